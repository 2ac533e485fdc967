"""Finds the few gists, of millions, that are worth comparing with a new one.

What it finds depends only on what it holds, and not on the order in which that came or went. So an
index that is rebuilt after a crash gives the same stories. A graph index, such as HNSW, would not.
"""

import sys
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator

import numpy as np
from numpy.typing import NDArray

from rumorwatch.model.text.terms import Terms
from rumorwatch.model.text.vocabulary import positions
from rumorwatch.stories.gist import CODE_BYTES, unpacked

Numbers = NDArray[np.int64]

_POSTINGS_TO_READ = 4000
_CHANGES_TO_MERGE = 5000
_NUMBER_BITS = 32
_WORTH_FAISS = 10_000  # Codes.
_BUCKETS = 2**22
# Past the first quarter, a candidate must be this near: in bits, or against the best by words.
_NEAR_BITS, _NEAR_SHARE = 88, 0.45


class Index:
    """Each gist has a number, and is found by its meaning's code and by its rarest words."""

    def __init__(self, held: Iterable[tuple[int, bytes, bytes]] = ()) -> None:
        """`held` has each gist's number, keys and code."""
        self._codes = _Codes()
        all_keys, numbers, counts = bytearray(), array("q"), array("q")
        for number, keys, code in held:
            self._codes.add(number, code)
            all_keys += keys
            numbers.append(number)
            counts.append(len(keys) // 4)
        self._words = _Postings(
            unpacked(bytes(all_keys)), np.repeat(np.asarray(numbers), np.asarray(counts))
        )

    def add(self, number: int, keys: bytes, code: bytes) -> None:
        self._codes.add(number, code)
        self._words.add(number, unpacked(keys))

    def remove(self, number: int, keys: bytes) -> None:
        self._codes.remove(number)
        self._words.remove(number, unpacked(keys))

    def candidates(self, keys: bytes, code: bytes, each_way: int) -> list[int]:
        by_words = self._words.sharing_most(unpacked(keys), each_way)
        return sorted({*by_words.tolist(), *self._codes.nearest(code, each_way).tolist()})


class _Codes:
    """Binary codes in one block of memory, which is scanned by Hamming distance."""

    def __init__(self) -> None:
        self._block, self._numbers = bytearray(), array("q")
        self._places: dict[int, int] = {}

    def add(self, number: int, code: bytes) -> None:
        if code:
            self._places[number] = len(self._numbers)
            self._block += code
            self._numbers.append(number)

    def remove(self, number: int) -> None:
        """The last code takes its place."""
        if (place := self._places.pop(number, None)) is None:
            return
        last, code = self._numbers.pop(), self._block[-CODE_BYTES:]
        del self._block[-CODE_BYTES:]
        if last != number:
            self._block[place * CODE_BYTES : (place + 1) * CODE_BYTES] = code
            self._numbers[place], self._places[last] = last, place

    def nearest(self, code: bytes, most: int) -> Numbers:
        numbers = np.frombuffer(self._numbers, np.int64)
        if not code or len(numbers) <= most:
            return numbers.copy() if code else numbers[:0].copy()
        distances, places = _scan(code, self._block, most + 1)
        # Which of those that tie for the last place are listed depends on their order.
        is_near = (distances <= _NEAR_BITS) | (distances < distances[most // 4])
        return np.asarray(numbers[places[is_near & (distances < distances[-1])]])


class _Postings:
    """An inverted index: one sorted array of key and number, and the changes since it was made."""

    def __init__(self, keys: Terms, numbers: Numbers) -> None:
        self._sorted = _postings(keys, numbers)
        self._sorted.sort()
        self._counts = np.zeros(_BUCKETS, np.int32)
        np.add.at(self._counts, keys % _BUCKETS, np.int32(1))
        self._added: dict[int, list[int]] = defaultdict(list)
        self._removed = np.zeros(0, np.int64)
        self._changes = 0

    def add(self, number: int, keys: Terms) -> None:
        for key in keys.tolist():
            self._added[key].append(number)
        np.add.at(self._counts, keys % _BUCKETS, np.int32(1))
        self._note_change()

    def remove(self, number: int, keys: Terms) -> None:
        self._removed = np.insert(self._removed, self._removed.searchsorted(number), number)
        np.add.at(self._counts, keys % _BUCKETS, np.int32(-1))
        self._note_change()

    def sharing_most(self, keys: Terms, most: int) -> Numbers:
        """It reads the rarest keys. Those weigh more, and later gists win ties."""
        counts = self._counts[keys % _BUCKETS]
        order = np.flatnonzero(counts)[counts[counts > 0].argsort(kind="stable")]
        order = order[: max(counts[order].cumsum().searchsorted(_POSTINGS_TO_READ), 1)]
        if not (lists := list(self._latest_with(keys[order]))):
            return np.zeros(0, np.int64)
        rarities = np.log1p(_POSTINGS_TO_READ / counts[order])
        found, places = np.unique(np.concatenate(lists), return_inverse=True)
        weights = np.bincount(places, np.repeat(rarities, list(map(len, lists))))
        best = (-weights[::-1]).argsort(kind="stable")[:most]
        found, weights = found[::-1][best], weights[::-1][best]
        return found[: max(np.count_nonzero(weights >= _NEAR_SHARE * weights[:1]), most // 4)]

    def _latest_with(self, keys: Terms) -> Iterator[Numbers]:
        starts, ends = self._sorted.searchsorted([_postings(keys, 0), _postings(keys, 2**32 - 1)])
        starts = np.maximum(starts, ends - _POSTINGS_TO_READ - len(self._removed))
        for key, start, end in zip(keys.tolist(), starts.tolist(), ends.tolist(), strict=True):
            numbers = self._sorted[start:end] & (2**_NUMBER_BITS - 1)
            if added := self._added.get(key):
                numbers = np.concatenate([numbers, added])
            if len(self._removed):
                numbers = numbers[~positions(self._removed, numbers)[1]]
            yield numbers[-_POSTINGS_TO_READ:]

    def _note_change(self) -> None:
        self._changes += 1
        if self._changes < _CHANGES_TO_MERGE:
            return
        added = [key << _NUMBER_BITS | n for key, numbers in self._added.items() for n in numbers]
        new = np.sort(np.array(added, np.int64))
        self._sorted = np.insert(self._sorted, self._sorted.searchsorted(new), new)
        if len(self._removed):
            numbers = self._sorted.view(np.uint32)[0 if np.little_endian else 1 :: 2]
            self._sorted = self._sorted[~np.isin(numbers, self._removed.astype(np.uint32))]
        self._added.clear()
        self._removed, self._changes = self._removed[:0], 0


def _scan(code: bytes, block: bytearray, count: int) -> tuple[Numbers, Numbers]:
    """The least Hamming distances in order, and their places. Both ways give the same."""
    asked, held = (np.frombuffer(each, np.uint8).reshape(-1, CODE_BYTES) for each in (code, block))
    # On macOS and Windows, Faiss and PyTorch each bring an OpenMP, and together they crash.
    if sys.platform == "linux" and len(held) > _WORTH_FAISS:
        import faiss

        (distances,), (places,) = faiss.knn_hamming(asked, held, count)
        return distances, places
    distances = np.bitwise_count(held.view(np.uint64) ^ asked.view(np.uint64)).sum(axis=1)
    places = distances.astype(np.uint16).argsort(kind="stable")[:count]
    return distances[places], places


def _postings(keys: Terms, numbers: Numbers | int) -> Numbers:
    postings = keys.astype(np.int64)
    postings <<= _NUMBER_BITS
    postings |= numbers
    return postings
