"""Finds the few gists, of millions, that are worth comparing with a new one.

What it finds depends only on what it holds, and not on the order in which that came or went. So an
index that is rebuilt after a crash gives the same stories. A graph index, such as HNSW, would not.
"""

from array import array
from collections import defaultdict
from collections.abc import Iterable

import faiss
import numpy as np
from numpy.typing import NDArray

from rumorwatch.model.text.vocabulary import positions
from rumorwatch.stories.gist import CODE_BYTES, unpacked

Numbers = NDArray[np.int64]

_POSTINGS_TO_READ = 4000
_CHANGES_TO_MERGE = 5000
_NUMBER_BITS = 32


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
        self._words.add(number, unpacked(keys).tolist())

    def remove(self, number: int) -> None:
        self._codes.remove(number)
        self._words.remove(number)

    def candidates(self, keys: bytes, code: bytes, each_way: int) -> list[int]:
        by_words = self._words.sharing_most(unpacked(keys), each_way)
        return sorted({*by_words.tolist(), *self._codes.nearest(code, each_way).tolist()})


class _Codes:
    """Binary codes in one block of memory, which Faiss scans by Hamming distance."""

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
        asked, block = (
            np.frombuffer(each, np.uint8).reshape(-1, CODE_BYTES) for each in (code, self._block)
        )
        (distances,), (places,) = faiss.knn_hamming(asked, block, most + 1)
        # Which of those that tie for the last place are listed depends on their order.
        return np.asarray(numbers[places[distances < distances[-1]]])


class _Postings:
    """An inverted index: one sorted array of key and number, and the changes since it was made."""

    def __init__(self, keys: NDArray[np.int32], numbers: Numbers) -> None:
        self._sorted = _postings(keys, numbers)
        self._sorted.sort()
        self._added: dict[int, list[int]] = defaultdict(list)
        self._removed = np.zeros(0, np.int64)
        self._changes = 0

    def add(self, number: int, keys: list[int]) -> None:
        for key in keys:
            self._added[key].append(number)
        self._note_change()

    def remove(self, number: int) -> None:
        self._removed = np.insert(self._removed, self._removed.searchsorted(number), number)
        self._note_change()

    def sharing_most(self, keys: NDArray[np.int32], most: int) -> Numbers:
        """Rare keys weigh more, and later gists win ties."""
        lists, read = [], 0
        for numbers in self._rarest_first(keys):
            if read >= _POSTINGS_TO_READ:
                break
            lists.append(numbers)
            read += len(numbers)
        if not lists:
            return np.zeros(0, np.int64)
        sizes = np.array(list(map(len, lists)))
        found, places = np.unique(np.concatenate(lists), return_inverse=True)
        weights = np.bincount(places, np.repeat(np.log(2 * _POSTINGS_TO_READ / sizes), sizes))
        return found[weights.argsort(kind="stable")[-most:]]

    def _rarest_first(self, keys: NDArray[np.int32]) -> list[Numbers]:
        """Each key's gists. Of a common key only the latest, which leaves it last in the order."""
        starts, ends = self._sorted.searchsorted([_postings(keys, 0), _postings(keys, 2**32 - 1)])
        starts = np.maximum(starts, ends - _POSTINGS_TO_READ - len(self._removed))
        lists = []
        for key, start, end in zip(keys.tolist(), starts.tolist(), ends.tolist(), strict=True):
            numbers = self._sorted[start:end] & (2**_NUMBER_BITS - 1)
            if added := self._added.get(key):
                numbers = np.concatenate([numbers, added])
            if len(self._removed):
                numbers = numbers[~positions(self._removed, numbers)[1]]
            if len(numbers):
                lists.append(numbers[-_POSTINGS_TO_READ:])
        return sorted(lists, key=len)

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


def _postings(keys: NDArray[np.int32], numbers: Numbers | int) -> Numbers:
    postings = keys.astype(np.int64)
    postings <<= _NUMBER_BITS
    postings |= numbers
    return postings
