"""The regressions that are fitted on the remembered cascades."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from rumorwatch.model.architectures.fusion.memory.index import MemoryIndex, Widths
from rumorwatch.model.architectures.fusion.memory.ridge import Matrix, ridge

_ROWS_AT_ONCE = 128
_VERDICT_WEIGHT = 8


class View(NamedTuple):
    """A choice of the memory's entries."""

    known: NDArray[np.bool_]
    judged: NDArray[np.bool_]  # Those of them that came from verdicts, after training.
    copies_only: NDArray[np.bool_]  # Others, which count only for near copies of themselves.


def count_experts(widths: Widths) -> int:
    """Topic, and the styles of terms, of replies and of each encoder's embeddings."""
    return 5 if widths.style else 4


def solve(index: MemoryIndex, views: list[View]) -> Matrix:
    """The dual weights of each expert, in the shape (views, experts, entries, classes).

    Topic has a kernel in which near copies count most, so it knows a story again. The styles are
    linear, and each story of the training data has an offset of its own beside them, so they keep
    only what holds across stories. A verdict has no such offset, and is fitted more closely: it
    is about a story that is running now. The style encoder's regression has no offsets either, as
    it also learns what sets a whole event of rumors apart.
    """
    size, classes = index.truth.shape
    known, judged, _ = (np.stack(part, axis=1) for part in zip(*views, strict=True))
    priors = known.T @ index.truth / known.sum(axis=0).clip(min=1)[:, None].astype(np.float32)
    wanted = (index.truth[:, None] - priors).reshape(size, len(views) * classes)
    used, judged = known.repeat(classes, axis=1), judged.repeat(classes, axis=1)
    members = csr_array((np.ones(size, np.float32), (index.stories, np.arange(size))), (size, size))
    looseness = np.where(judged, 1 / _VERDICT_WEIGHT, 1).astype(np.float32)

    def style(features: Any, penalty: float, by_story: bool = True) -> Matrix:
        def kernel(v: Matrix) -> Matrix:
            offsets = (members @ (v * ~judged))[index.stories] * ~judged
            return np.asarray(features @ (features.T @ v) + by_story * offsets)

        return ridge(kernel, penalty * looseness, wanted, used)

    gram = np.empty((size, size), np.float32)
    for start in range(0, size, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        gram[rows] = topic_kernel(index.similarities(index.sources[rows], index.embeddings[rows]))
    meanings, *styles = index.by_encoder(index.embeddings)
    duals = [
        ridge(lambda v: gram @ v, np.full_like(looseness, 0.3), wanted, used),
        style(index.sources, penalty=4),
        style(meanings, penalty=7),
        style(index.replies, penalty=3),
        *(style(each, penalty=7, by_story=False) for each in styles),
    ]
    return np.reshape(duals, (len(duals), size, len(views), classes)).transpose(2, 0, 1, 3)


def topic_kernel(similarities: list[Matrix]) -> Matrix:
    by_terms, *by_embedding = similarities
    kernel = by_terms * (1 + by_terms)
    for similarity in by_embedding:
        kernel += 2 * (np.exp(3 * (similarity - 1)) + similarity * by_terms)
    return kernel
