"""One cascade, decoded from the store, and the writes that keep the store in step with it."""

from collections.abc import Iterator
from typing import cast

from msgspec import Raw

from rumorwatch.cascade import Cascade
from rumorwatch.stream import layout
from rumorwatch.stream.grading import Mark
from rumorwatch.stream.layout import OVERFLOW_PREFIX, WINDOW_PREFIX, Series
from rumorwatch.stream.overflow import Overflow
from rumorwatch.stream.store import Change, DamagedStateError, Store
from rumorwatch.stream.watch import Watch

# What Python's objects take, beyond their encoded size. A test holds these against tracemalloc.
_CASCADE_BYTES = 1500
_EVENT_BYTES = 450
_MARK_BYTES = 190
_NO_MARKS = Raw(layout.encode([]))


class StoredCascade:
    __slots__ = (
        "_id",
        "_marks",
        "_overflow",
        "_saved_events",
        "_saved_marks",
        "_saved_overflow",
        "_store",
        "_window",
        "_window_bytes",
        "live",
        "memory",
        "watch",
    )

    def __init__(self, store: Store, cascade_id: str) -> None:
        self._store, self._id = store, cascade_id
        self.watch = Watch()
        self._marks, self._saved_marks = _NO_MARKS, 0  # Encoded: most saves add none.
        self._window, self._overflow, self._window_bytes = Series(), Series(), 0
        if (value := store.get(layout.head_key(cascade_id))) is not None:
            self._load(layout.decode_head(value))
        self._note_saved()

    def save(self, watch: Watch, changes: list[Change]) -> None:
        """Add the writes that store `watch`, which is this one's or has taken its place."""
        if watch is not self.watch or watch.erased:
            self._clear(WINDOW_PREFIX, self._window, changes)
            self._saved_events = self._window_bytes = 0
        if watch.overflow is not self._saved_overflow:
            self._clear(OVERFLOW_PREFIX, self._overflow, changes)
        if watch is not self.watch or len(watch.marks) != self._saved_marks:
            self._marks, self._saved_marks = Raw(layout.encode(watch.marks)), len(watch.marks)
        self.watch, watch.erased = watch, False

        cascade, overflow = watch.cascade, watch.overflow
        runs = layout.encode_window(cascade.events[self._saved_events :])
        self._window_bytes += sum(map(len, runs))
        # A full window leaves the head, which is written with every batch.
        longest_tail = layout.MAX_TAIL_BYTES if overflow is None else 0
        self._append(WINDOW_PREFIX, self._window, runs, longest_tail, changes)
        if overflow is not None:
            runs = layout.encode_overflow(overflow.unsaved, cascade.retweets)
            self._append(OVERFLOW_PREFIX, self._overflow, runs, layout.MAX_TAIL_BYTES, changes)
            overflow.unsaved = []
        head = None if watch.is_blank else layout.encode(self._head())
        changes.append((layout.head_key(self._id), head))
        self._note_saved()

    def shelve(self) -> None:
        """Call only once what `save` gave is sure to be in the store before the next batch."""
        if self.watch.shelve():
            self._note_saved()

    def unshelve(self) -> None:
        if (watch := self.watch).shelved is not None:
            retweets, watch.cascade = watch.cascade.retweets, self._read_window()
            watch.cascade.retweets, watch.shelved = retweets, None
            self._saved_events = len(watch.cascade.events)

    def whole(self) -> Cascade:
        cascade = Cascade()
        later = layout.decode_overflow(self._id, self._chunks(OVERFLOW_PREFIX, self._overflow))
        for event in (*self.watch.cascade.events, *later):
            cascade.add(event)
        cascade.retweets = self.watch.cascade.retweets
        return cascade

    def _head(self) -> layout.Head:
        watch = self.watch
        return layout.Head(
            watch.expires_at,
            watch.retired,
            watch.cascade.retweets,
            watch.checked_at,
            cast("list[Mark]", self._marks),
            watch.alert,
            watch.verdict,
            sorted(watch.early_deletes),
            self._window,
            self._overflow,
        )

    def _load(self, head: layout.Head) -> None:
        self._window, self._overflow = head.window, head.overflow
        cascade, overflow = self._read_window(), None
        if head.retweets > cascade.retweets:
            overflow = Overflow(
                layout.overflow_hashes(self._chunks(OVERFLOW_PREFIX, head.overflow))
            )
        cascade.retweets = head.retweets
        self.watch = Watch(
            cascade,
            head.marks,
            head.checked_at,
            head.alert,
            head.verdict,
            head.expires_at,
            head.retired,
            overflow,
            frozenset(head.early_deletes),
        )

    def _read_window(self) -> Cascade:
        cascade, chunks = Cascade(), list(self._chunks(WINDOW_PREFIX, self._window))
        self._window_bytes = sum(map(len, chunks))
        for event in layout.decode_window(self._id, chunks):
            cascade.add(event)
        return cascade

    def _note_saved(self) -> None:
        watch = self.watch
        self._saved_events, self._saved_overflow = len(watch.cascade.events), watch.overflow
        self.live = bool(self._saved_events or watch.shelved) and not watch.retired
        self.memory = _CASCADE_BYTES + _MARK_BYTES * len(watch.marks)
        if watch.shelved is None:
            self.memory += _EVENT_BYTES * self._saved_events + self._window_bytes
        else:
            self.memory += 8 * len(watch.shelved)
        if watch.overflow is not None:
            self.memory += watch.overflow.memory

    def _chunks(self, prefix: bytes, series: Series) -> Iterator[bytes]:
        for number in range(series.chunks):
            if (chunk := self._store.get(layout.chunk_key(prefix, self._id, number))) is None:
                raise DamagedStateError(f"part of the stored cascade {self._id!r} is missing")
            yield chunk
        yield layout.encode(series.tail)

    def _append(
        self,
        prefix: bytes,
        series: Series,
        runs: list[Raw],
        longest_tail: int,
        changes: list[Change],
    ) -> None:
        series.tail += runs
        if sum(map(len, series.tail)) > longest_tail:
            for chunk in layout.pack_chunks(series.tail):
                changes.append((layout.chunk_key(prefix, self._id, series.chunks), chunk))
                series.chunks += 1
            series.tail = []

    def _clear(self, prefix: bytes, series: Series, changes: list[Change]) -> None:
        changes += [(layout.chunk_key(prefix, self._id, n), None) for n in range(series.chunks)]
        series.chunks, series.tail = 0, []
