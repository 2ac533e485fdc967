"""The remembered cascades as matrices."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rumorwatch.model.memory.accounts import Accounts
from rumorwatch.model.memory.entries import Entry, unpack
from rumorwatch.model.memory.ridge import Matrix
from rumorwatch.model.text.vocabulary import Vocabulary

_COMMON_SHARE = 1 / 40


class Library:
    def __init__(self, entries: Sequence[Entry], classes: int, meaning_size: int) -> None:
        self.entries = entries
        self.truth = np.eye(classes, dtype=np.float32)[[entry.target for entry in entries]]
        self.stories = np.unique([entry.story for entry in entries], return_inverse=True)[1]
        self.participants = Accounts([unpack(entry.participants) for entry in entries])
        self.authors = Accounts([np.array([entry.author]) for entry in entries])

        documents = [unpack(entry.source_terms) for entry in entries]
        self.vocabulary = Vocabulary.fit(documents)
        self.sources = self.vocabulary.vectors(documents)
        # A few common terms are nearly all of a sparse product's work, and little in a dense one.
        by_term = self.sources.T.tocsr()
        common = np.diff(by_term.indptr) > _COMMON_SHARE * len(entries) + 20
        self._common, self._by_common_term = np.flatnonzero(common), by_term[common].toarray()
        self._by_rare_term = by_term.multiply(~common[:, None]).tocsr()
        self._by_rare_term.eliminate_zeros()

        packed = np.frombuffer(b"".join(entry.meaning for entry in entries), "<f2")
        meanings = packed.reshape(len(entries), meaning_size).astype(np.float32)
        self._usual_meaning = meanings.sum(axis=0) / (len(entries) + 1)
        self.meanings = self.centred(meanings)

        documents = [unpack(entry.reply_words) for entry in entries]
        self.reply_vocabulary = Vocabulary.fit(documents)
        self.replies = self.reply_vocabulary.vectors(documents)

    def centred(self, meanings: Matrix) -> Matrix:
        """Less what all posts share, so that unrelated ones are orthogonal under any encoder."""
        own = (meanings - self._usual_meaning) * meanings.any(axis=1, keepdims=True)
        return np.asarray(own / np.linalg.norm(own, axis=1, keepdims=True).clip(min=1e-6))

    def similarities(self, sources: Any, meanings: Matrix) -> list[Matrix]:
        """Cosines with each remembered source: of terms and, with an encoder, of meaning."""
        by_terms = (sources @ self._by_rare_term).toarray()
        common = sources[:, self._common]
        if len(meanings) < 8:  # Too few to be worth reading the whole dense matrix.
            by_terms += common @ self._by_common_term
        else:
            by_terms += common.toarray() @ self._by_common_term
        return [by_terms, meanings @ self.meanings.T] if meanings.shape[1] else [by_terms]
