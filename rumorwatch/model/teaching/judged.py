"""A judged cascade as a model keeps it."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from rumorwatch.core.cascade import UNKNOWN_USER, Graph
from rumorwatch.core.records import Label
from rumorwatch.model.classifier import Classifier
from rumorwatch.model.features import EARLY_RETWEETS, first_nodes
from rumorwatch.model.text.cleaning import clean
from rumorwatch.model.text.terms import distinct_words, terms


class Start(Struct, array_like=True, gc=False):
    """A cascade's first retweets. Words and accounts are 32-bit hashes, as little-endian bytes."""

    source_terms: bytes
    reply_words: bytes
    author: bytes
    retweeters: bytes
    figures: bytes  # 32-bit floats, with NaN where unknown.
    embedding: bytes  # 16-bit floats, if the classifier has an encoder.

    @classmethod
    def of(cls, graph: Graph, embedding: NDArray[np.float32]) -> Self:
        users = graph.users
        replies = clean(" ".join(filter(None, graph.texts[1:])))
        pace = graph.delays[[1, -1]] if graph.size > 1 else [np.nan] * 2
        hashes = (
            terms(clean(graph.texts[0] or "")),
            distinct_words(replies),
            *(np.unique(some[some != UNKNOWN_USER] >> 32) for some in (users[:1], users[1:])),
        )
        source, words, author, retweeters = (np.asarray(each, "<i4").tobytes() for each in hashes)
        figures = np.log1p(np.append(graph.profiles[0], pace)).astype("<f4")
        return cls(
            source, words, author, retweeters, figures.tobytes(), embedding.astype("<f2").tobytes()
        )


def starts_of(graphs: Sequence[Graph], classifier: Classifier) -> list[Start]:
    embeddings = classifier.embed_sources([graph.texts[0] or "" for graph in graphs])
    return [
        Start.of(first_nodes(graph, EARLY_RETWEETS + 1), embedding)
        for graph, embedding in zip(graphs, embeddings, strict=True)
    ]


def scored_counts(window: int) -> NDArray[np.int64]:
    """The retweet counts at which a judged cascade's scores are kept."""
    return np.unique([*range(min(EARLY_RETWEETS, window)), *range(0, window, 10), window])


class Judged(Struct, array_like=True, gc=False):
    name: str
    label: Label
    target: int
    sampled: bool
    by_person: bool
    start: Start
    log_odds: list[float]  # The untaught classifier's, at each of `scored_counts`.

    @property
    def early_log_odds(self) -> float:
        return self.log_odds[: EARLY_RETWEETS + 1][-1]
