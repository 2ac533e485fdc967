"""What every text encoder provides."""

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from math import inf
from threading import Lock
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from torch import nn

from rumorwatch.model.text.cache import TextCache

Vectors = NDArray[np.float32]
_RECENT_TEXTS = 20_000
_ENCODING = Lock()  # The two stages share encoders, whose caches and tokenizers serve one thread.


class TextEncoder(nn.Module):
    """A text always gets the same vector, and one that was seen lately is not encoded again."""

    size: int

    def __init__(self) -> None:
        super().__init__()
        self.train()

    def train(self, mode: bool = True) -> Self:
        """Training meets every text again at each epoch, so it keeps all their vectors."""
        self._cached = TextCache(self._encode, inf if mode else _RECENT_TEXTS)
        return super().train(mode)

    def split(self) -> "list[TextEncoder]":
        """The encoders whose vectors it gives side by side."""
        return [self]

    def limit_tokens(self, most: int) -> None:
        """Read no more of a text, where its length sets the cost. Call it before any encoding."""

    def fit(self, texts: Sequence[str], seed: int) -> None:
        """Takes the distinct texts of the training cascades."""

    @abstractmethod
    def _encode(self, texts: Sequence[str]) -> Vectors: ...

    def encode(self, texts: Iterable[str | None]) -> Vectors:
        """One row for each text, which is zero where there is none."""
        texts = list(texts)
        present = {row: text for row, text in enumerate(texts) if text}
        vectors = np.zeros((len(texts), self.size), np.float32)
        if present:
            with _ENCODING:
                vectors[list(present)] = self._cached(list(present.values()))
        return vectors


class Encoders(NamedTuple):
    meaning: TextEncoder | None = None  # Alike for posts that say the same, in any language.
    style: TextEncoder | None = None  # It also tells how a post is written, but only in English.
