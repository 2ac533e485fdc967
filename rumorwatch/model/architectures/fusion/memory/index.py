"""The remembered cascades as matrices."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from rumorwatch.model.architectures.fusion.memory.accounts import Accounts
from rumorwatch.model.architectures.fusion.memory.entries import Entry, unpack
from rumorwatch.model.architectures.fusion.memory.ridge import Matrix
from rumorwatch.model.text.vocabulary import Vocabulary

_COMMON_SHARE = 1 / 40
_STYLE_SHARE = 0.7  # Of the cosine of two embeddings, where there is a style encoder.


class Widths(NamedTuple):
    embedding: int = 0
    style: int = 0  # The last of its columns, which come from a style encoder.


class MemoryIndex:
    """A row for each entry: its class, story, accounts, TF-IDF vectors and embedding."""

    def __init__(self, entries: Sequence[Entry], classes: int, widths: Widths) -> None:
        self.entries, self.widths = entries, widths
        self.truth = np.eye(classes, dtype=np.float32)[[entry.target for entry in entries]]
        self.stories = np.unique([entry.story for entry in entries], return_inverse=True)[1]
        self.participants = Accounts([unpack(entry.participants) for entry in entries])
        self.authors = Accounts([np.array([entry.author], np.int32) for entry in entries])

        documents = [unpack(entry.source_terms) for entry in entries]
        self.vocabulary = Vocabulary.fit(documents)
        self.sources = self.vocabulary.vectors(documents)
        # A few common terms are nearly all of a sparse product's work, and little in a dense one.
        by_term = self.sources.T.tocsr()
        common = np.diff(by_term.indptr) > _COMMON_SHARE * len(entries) + 20
        self._common, self._by_common_term = np.flatnonzero(common), by_term[common].toarray()
        self._by_rare_term = by_term.multiply(~common[:, None]).tocsr()
        self._by_rare_term.eliminate_zeros()

        packed = np.frombuffer(b"".join(entry.embedding for entry in entries), "<f2")
        embeddings = packed.reshape(len(entries), widths.embedding).astype(np.float32)
        self._usual_embedding = embeddings.sum(axis=0) / (len(entries) + 1)
        self.embeddings = self.centred(embeddings)

        documents = [unpack(entry.reply_words) for entry in entries]
        self.reply_vocabulary = Vocabulary.fit(documents)
        self.replies = self.reply_vocabulary.vectors(documents)

    def centred(self, embeddings: Matrix) -> Matrix:
        """Less what all posts share, so that unrelated ones are orthogonal under any encoder."""
        own = (embeddings - self._usual_embedding) * embeddings.any(axis=1, keepdims=True)
        if not self.widths.style:
            return _unit(own)
        meaning, style = map(_unit, np.hsplit(own, [-self.widths.style]))
        return np.hstack([meaning * (1 - _STYLE_SHARE) ** 0.5, style * _STYLE_SHARE**0.5])

    def by_encoder(self, centred: Matrix) -> list[Matrix]:
        """The main encoder's part of each row, and then the style encoder's if there is one."""
        if not self.widths.style:
            return [centred]
        return list(map(_unit, np.hsplit(centred, [-self.widths.style])))

    def similarities(self, sources: Any, embeddings: Matrix) -> list[Matrix]:
        """Cosines with each remembered source: of terms and, with an encoder, of embeddings."""
        by_terms = (sources @ self._by_rare_term).toarray()
        common = sources[:, self._common]
        if len(embeddings) < 8:  # Too few to be worth reading the whole dense matrix.
            by_terms += common @ self._by_common_term
        else:
            by_terms += common.toarray() @ self._by_common_term
        return [by_terms, embeddings @ self.embeddings.T] if embeddings.shape[1] else [by_terms]


def _unit(rows: Matrix) -> Matrix:
    return np.asarray(rows / np.linalg.norm(rows, axis=1, keepdims=True).clip(min=1e-6))
