"""What some of the remembered cascades say about new posts and accounts."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rumorwatch.model.architectures.fusion.memory.accounts import TrackRecords
from rumorwatch.model.architectures.fusion.memory.experts import View, topic_kernel
from rumorwatch.model.architectures.fusion.memory.index import MemoryIndex
from rumorwatch.model.architectures.fusion.memory.ridge import Matrix
from rumorwatch.model.text.terms import Terms

_NO_MATCH_BELOW = (0.1, 0.3)  # The cosine of terms, and of embeddings.
_TIE = 1e-4
_NEAR_COPY = 0.5  # The cosine of terms.
_FULL_MATCH = 0.25  # How far above that the cosine of terms must be.


class Sources(NamedTuple):
    votes: Matrix  # Several kinds, each with a column for each class.
    closest: NDArray[np.int64]  # The entry whose terms are most alike...
    similarity: Matrix  # ...and their cosine.


class MemoryScorer:
    """Gives each class votes from nearest neighbours, ridge regressions and accounts' records."""

    def __init__(self, index: MemoryIndex, view: View, duals: Matrix) -> None:
        """`duals` are what `solve` gave for this view."""
        self.index = index
        known = index.truth * view.known[:, None]
        self._copies_only = np.flatnonzero(view.copies_only)
        self._matchable = index.truth * (view.known | view.copies_only)[:, None]
        self.participants = TrackRecords(index.participants, known)
        self.authors = TrackRecords(index.authors, known)
        self._topic, terms, meaning, replies, *style = duals
        self._term_weights = index.sources.T @ terms
        encoded = zip(index.by_encoder(index.embeddings), [meaning, *style], strict=True)
        self._embedding_weights = [rows.T @ dual for rows, dual in encoded]
        self._reply_weights = index.replies.T @ replies

    def describe_sources(self, documents: Sequence[Terms], embeddings: Matrix) -> Sources:
        index = self.index
        sources, embeddings = index.vocabulary.vectors(documents), index.centred(embeddings)
        similarities = index.similarities(sources, embeddings)
        if len(copies_only := self._copies_only):
            is_copy = similarities[0][:, copies_only] >= _NEAR_COPY
            for similarity in similarities:
                similarity[:, copies_only] *= is_copy
        topic = topic_kernel(similarities) @ self._topic
        matches = np.hstack(list(map(self._matches, similarities, _NO_MATCH_BELOW)))
        closeness = matches[:, : topic.shape[1]].max(axis=1, keepdims=True) / _FULL_MATCH
        by_encoder = map(np.matmul, index.by_encoder(embeddings), self._embedding_weights)
        styles = sources @ self._term_weights, *by_encoder
        votes = np.hstack([topic * closeness.clip(max=1), topic, *styles, matches])
        by_terms = similarities[0] if index.entries else np.zeros((len(documents), 1), np.float32)
        # Copies tie but for rounding, which changes with the batch, so the first of them is taken.
        best = by_terms.max(axis=1)
        return Sources(votes, (by_terms > best[:, None] - _TIE).argmax(axis=1), best)

    def describe_replies(self, documents: Sequence[Terms]) -> Matrix:
        return np.asarray(self.index.reply_vocabulary.vectors(documents) @ self._reply_weights)

    def _matches(self, similarity: Matrix, floor: float) -> Matrix:
        """For each class, its closest cascade and a vote of all. Both are zero with no match."""
        rows, columns = np.divmod(np.flatnonzero(similarity > floor), max(similarity.shape[1], 1))
        excess = (
            (similarity[rows, columns] - floor)[:, None] / (1 - floor) * self._matchable[columns]
        )
        best, votes = np.zeros((2, len(similarity), self._matchable.shape[1]), np.float32)
        starts = np.flatnonzero(np.diff(rows, prepend=-1))
        best[rows[starts]] = np.maximum.reduceat(excess, starts)
        votes[rows[starts]] = np.add.reduceat(excess**2, starts)
        return np.hstack([best, votes / (votes.sum(axis=1, keepdims=True) + 0.01)])
