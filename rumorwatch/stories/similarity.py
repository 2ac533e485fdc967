"""How alike two gists are, from 0 for unrelated ones to 1 for copies."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from rumorwatch.model.features import Column
from rumorwatch.model.text.terms import Terms
from rumorwatch.model.text.vocabulary import positions
from rumorwatch.stories.gist import Gist, unpacked

_BUCKETS = 2**22
_IMAGINED_TEXTS = 1000  # Or in a young feed, a word that two posts share would look common.
_UNRELATED_STYLE = 0.76  # The style encoder's cosine of two posts that have nothing in common.
# Where each of these is all there is, it is brought to the scale of the whole.
_WORDING_ALONE_POWER, _TRANSLATION_DISCOUNT = 0.72, 0.35


class Rarities:
    """Inverse document frequencies over the gists that are held.

    They follow the feed, so the words in every post of a breaking event soon count for little.
    """

    def __init__(self) -> None:
        self._counts = np.zeros(_BUCKETS, np.int32)
        self._texts = 0

    def count(self, gists: Sequence[Gist], sign: int = 1) -> None:
        hashes = unpacked(b"".join(gist.terms for gist in gists))
        np.add.at(self._counts, hashes % _BUCKETS, np.int32(sign))
        self._texts += sign * len(gists)

    def counting(self, stored: Iterable[tuple[bytes, Gist]]) -> Iterator[tuple[int, Gist]]:
        """Counts stored gists as they pass, and gives each with its number."""
        for some in batched(stored, 1000):
            self.count([gist for _, gist in some])
            yield from ((int.from_bytes(key), gist) for key, gist in some)

    def of(self, hashes: Terms) -> Column:
        counts = self._counts[hashes % _BUCKETS]
        return np.asarray(np.log((self._texts + _IMAGINED_TEXTS) / (counts + 1)))


class Comparison(NamedTuple):
    """One gist against several others. A cosine of embeddings is NaN where either has none."""

    wording: Column  # The cosine of TF-IDF vectors.
    coverage: Column  # The share of the other's vector that this one has too.
    meaning: Column
    style: Column
    shares_link: NDArray[np.bool_]

    @property
    def similarity(self) -> Column:
        in_english = 0.4 * self.wording + 0.3 * self.meaning + 0.3 * self.style
        in_any = np.maximum((self.wording + self.meaning) / 2, self.meaning - _TRANSLATION_DISCOUNT)
        found = np.where(np.isnan(in_english), in_any, in_english)
        return np.where(np.isnan(found), self.wording**_WORDING_ALONE_POWER, found).clip(0, 1)


def compare(gist: Gist, others: Sequence[Gist], rarities: Rarities) -> Comparison:
    own, theirs = unpacked(gist.terms), unpacked(b"".join(other.terms for other in others))
    owners = np.repeat(np.arange(len(others)), [len(other.terms) // 4 for other in others])
    squares = rarities.of(theirs) ** 2
    lengths = np.bincount(owners, squares, len(others)).clip(min=1e-9)
    shared = np.bincount(owners, squares * positions(own, theirs)[1], len(others))
    style = _cosines(gist.style, [other.style for other in others])
    links = set(gist.links)
    return Comparison(
        shared / np.sqrt(lengths * max((rarities.of(own) ** 2).sum(), 1e-9)),
        shared / lengths,
        _cosines(gist.meaning, [other.meaning for other in others]),
        (style - _UNRELATED_STYLE) / (1 - _UNRELATED_STYLE),
        np.array([not links.isdisjoint(other.links) for other in others], bool),
    )


def _cosines(own: bytes, others: Sequence[bytes]) -> Column:
    """The sums are of small whole numbers, so they are exact, and the same on every machine."""
    cosines = np.full(len(others), np.nan)
    if own and (present := [n for n, other in enumerate(others) if other]):
        rows = np.frombuffer(b"".join([own, *others]), np.int8).reshape(-1, len(own))
        vectors = rows.astype(np.float32)
        lengths = np.sqrt(np.einsum("ij,ij->i", vectors, vectors), dtype=np.float64).clip(min=1)
        cosines[present] = vectors[1:] @ vectors[0] / (lengths[1:] * lengths[0])
    return cosines
