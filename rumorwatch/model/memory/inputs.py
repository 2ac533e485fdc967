"""Turns graphs into the inputs of `fusion`'s network, with the help of a memory."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rumorwatch.cascade import UNKNOWN_USER, time_bins
from rumorwatch.model.batch import Batch
from rumorwatch.model.features import text_figures
from rumorwatch.model.memory.entries import Entry, short_hashes
from rumorwatch.model.memory.recall import Recall
from rumorwatch.model.memory.ridge import Matrix
from rumorwatch.model.text.encoder import TextEncoder
from rumorwatch.model.text.terms import distinct_words, terms

_RECENT_TEXTS = 100_000
_PACE_AT = np.array([1, 3, 6, 10, 30])
_TEXT_TRAITS = len(text_figures([]))
_REPLY_TRAITS = 2


class Inputs(NamedTuple):
    """A clue is something that the memory says of each class, and a trait is anything else.

    Clues come in several kinds, each with a column for each class.
    """

    edge_clues: Matrix  # Of the retweet.
    edge_traits: Matrix  # Of the retweet, and of its parent.
    source_clues: Matrix
    source_traits: Matrix

    @property
    def edges(self) -> Matrix:
        return _joined(self.edge_clues, self.edge_traits)


class _OncePerText:
    """A post is read at its cascade's first check that holds it, and not at every later one."""

    def __init__(self, describe: Callable[[list[str]], Matrix]) -> None:
        self._describe = describe
        self._rows: dict[int, Matrix] = {}

    def __call__(self, texts: Sequence[str]) -> Matrix:
        if len(self._rows) > _RECENT_TEXTS:
            self._rows.clear()
        keys, rows = list(map(hash, texts)), self._rows
        new = {key: text for key, text in zip(keys, texts, strict=True) if key not in rows}
        new_keys, new_texts = list(new), list(new.values())
        for start in range(0, len(new), 256):
            some = slice(start, start + 256)
            rows.update(zip(new_keys[some], self._describe(new_texts[some]), strict=True))
        return np.array([rows[key] for key in keys])


class Reader:
    def __init__(self, recall: Recall, encoder: TextEncoder | None) -> None:
        self._recall, self._encoder = recall, encoder
        self._sources = _OncePerText(self._describe_sources)
        self._replies = _OncePerText(self._describe_replies)
        self._classes = recall.library.truth.shape[1]

    def read(self, batch: Batch, retweets: NDArray[np.int64]) -> Inputs:
        """`retweets` are the nodes of the batch whose edges are wanted."""
        roots, parents = batch.starts, batch.parents[retweets]
        users, delays, texts, profiles = map(batch.column, ("users", "delays", "texts", "profiles"))

        # One look-up serves the three groups of nodes.
        nodes, edges = np.concatenate([retweets, parents, roots]), len(retweets)
        own, above, top = slice(edges), slice(edges, 2 * edges), slice(2 * edges, None)
        hashes, profiles = short_hashes(users[nodes]), np.log1p(profiles.take(nodes, axis=0))
        records = self._recall.participants.describe(hashes)
        as_author = self._recall.authors.describe(hashes[top])[:, : 2 * self._classes]

        said = texts[retweets]
        replies = np.zeros((edges, self._classes + _REPLY_TRAITS), np.float32)
        if (spoken := said.astype(bool)).any():
            replies[spoken] = self._replies(said[spoken].tolist())
        sources = self._sources([text or "" for text in texts[roots]])[:, :-2]
        pace = np.log1p(delays[roots[:, None] + np.minimum(_PACE_AT, batch.sizes[:, None] - 1)])
        return Inputs(
            _joined(records[own], replies[:, : self._classes]),
            _joined(
                _timing_and_place(retweets, parents, roots, delays, users),
                replies[:, self._classes :],
                profiles[own],
                profiles[above],
                records[above, : self._classes],
            ),
            _joined(sources[:, :-_TEXT_TRAITS], as_author, records[top]),
            _joined(sources[:, -_TEXT_TRAITS:], profiles[top], pace, np.log(batch.sizes[:, None])),
        )

    def closest(self, text: str) -> tuple[Entry, float]:
        """The remembered cascade whose source shares most terms with this one, and their cosine."""
        number, similarity = self._sources([text])[0, -2:].tolist()
        return self._recall.library.entries[int(number)], similarity

    def _describe_sources(self, texts: list[str]) -> Matrix:
        clues, closest, similarity = self._recall.describe_sources(
            [terms(text) for text in texts], meanings(self._encoder, texts)
        )
        figures = np.array([text_figures([text]) for text in texts])
        return _joined(clues, figures, closest[:, None], similarity[:, None])

    def _describe_replies(self, texts: list[str]) -> Matrix:
        clues = self._recall.describe_replies([distinct_words(text) for text in texts])
        traits = np.log1p([len(text) for text in texts]), ["?" in text for text in texts]
        return _joined(clues, np.column_stack(traits))


def meanings(encoder: TextEncoder | None, texts: Sequence[str | None]) -> Matrix:
    return encoder.encode(texts) if encoder else np.zeros((len(texts), 0), np.float32)


def _timing_and_place(
    retweets: NDArray[np.int64],
    parents: NDArray[np.int64],
    roots: NDArray[np.int64],
    delays: NDArray[np.float64],
    users: NDArray[np.int64],
) -> Matrix:
    own_roots = roots[roots.searchsorted(retweets, side="right") - 1]
    delay, user = delays[retweets], users[retweets]
    gap = delay - delays[retweets - 1]
    waits = np.log1p(np.maximum([delay, gap, delay - delays[parents]], 0))
    by_author = (user != UNKNOWN_USER) & (user == users[own_roots])
    columns = [*waits, time_bins(delay), parents == own_roots, by_author, gap <= 0]
    return np.array(columns, np.float32).T


def _joined(*columns: NDArray[np.generic]) -> Matrix:
    return np.concatenate(columns, axis=1, dtype=np.float32)
