"""A write-back cache of cascades over Quix's keyed state."""

from bisect import bisect_right
from collections import OrderedDict
from typing import Protocol

from msgspec import Struct

from benchmarks.peers.job import CascadeLog, Due

_MOST_CASCADES = 500_000
_CHUNK_MESSAGES = 500  # Keeps a chunk under Kafka's limit for one record of the changelog.


class State(Protocol):
    """One cascade's part of the store, within the open checkpoint."""

    def get_bytes(self, key: bytes) -> bytes | None: ...
    def set_bytes(self, key: bytes, value: bytes) -> None: ...


class _Cached(Struct, gc=False):
    log: CascadeLog
    bounds: list[int]  # Chunk n has the stored messages from `bounds[n]` to `bounds[n + 1]`.


class CascadeCache:
    """A cascade is read once, and costs one write in each checkpoint in which it changed.

    That write is a new chunk, of its new messages. The cache assumes that its process keeps its
    partitions, which spares Quix a read for each cascade in each checkpoint.
    """

    def __init__(self, window: int, most_cascades: int = _MOST_CASCADES) -> None:
        self._window, self._most_cascades = window, most_cascades
        self._cached: OrderedDict[bytes, _Cached] = OrderedDict()
        self._touched: dict[bytes, State] = {}
        self._due: list[Due] = []

    def take(self, key: bytes, message: bytes, state: State) -> None:
        if (cached := self._cached.get(key)) is None:
            cached = self._cached[key] = self._load(state)
        self._touched[key] = state
        if due := cached.log.take(message):
            self._due.append(due)

    def checkpoint(self) -> list[Due]:
        """Store what has changed. Returns the checks that fell due since the last call."""
        for key, state in self._touched.items():
            _store(self._cached[key], state)
            self._cached.move_to_end(key)
        while len(self._cached) > self._most_cascades:
            self._cached.popitem(last=False)
        due, self._due, self._touched = self._due, [], {}
        return due

    def _load(self, state: State) -> _Cached:
        chunks: list[bytes] = []
        bounds = [0]
        while chunk := state.get_bytes(b"%d" % len(chunks)):
            chunks.append(chunk)
            bounds.append(bounds[-1] + chunk.count(b"\n") + 1)
        return _Cached(CascadeLog(self._window, b"\n".join(chunks)), bounds)


def _store(cached: _Cached, state: State) -> None:
    log, bounds = cached.log, cached.bounds
    if log.rewritten:
        for chunk in {bisect_right(bounds, at) - 1 for at in log.rewritten if at < bounds[-1]}:
            state.set_bytes(b"%d" % chunk, log.snapshot(bounds[chunk], bounds[chunk + 1]))
        log.rewritten = ()
    while (start := bounds[-1]) < log.size:
        end = min(start + _CHUNK_MESSAGES, log.size)
        state.set_bytes(b"%d" % (len(bounds) - 1), log.snapshot(start, end))
        bounds.append(end)
