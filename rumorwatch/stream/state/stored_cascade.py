"""One cascade, decoded from the store, and the writes that keep the store in step with it."""

from collections.abc import Iterator
from math import ceil

from msgspec import Raw

from rumorwatch.core.briefs import EXCERPT_EVENTS, Expired, Thread
from rumorwatch.core.cascade import Cascade
from rumorwatch.stream.briefing import threads_of
from rumorwatch.stream.overflow import Overflow
from rumorwatch.stream.state import layout
from rumorwatch.stream.state.layout import OVERFLOW_PREFIX, WINDOW_PREFIX, Series
from rumorwatch.stream.state.store import Change, DamagedStateError, Store
from rumorwatch.stream.tracked import NEVER_BRIEFED, TrackedCascade

# What Python's objects take, beyond their encoded size. A test holds these against tracemalloc.
_CASCADE_BYTES = 1500
_EVENT_BYTES = 450
_CHECK_BYTES = 190


class StoredCascade:
    """A `TrackedCascade`, and how much of it the store already holds."""

    __slots__ = (
        "_id",
        "_overflow",
        "_published_events",
        "_saved_events",
        "_saved_overflow",
        "_store",
        "_window",
        "_window_bytes",
        "live",
        "memory",
        "tracked",
        "waiting",
    )

    def __init__(self, store: Store, cascade_id: str, head: bytes | None) -> None:
        """`head` is the stored value, or None for a new cascade."""
        self._store, self._id = store, cascade_id
        self.tracked = TrackedCascade()
        self._window, self._overflow, self._window_bytes = Series(), Series(), 0
        if head is not None:
            self._load(layout.decode_head(head))
        self._note_saved()

    def unpublished(self, tracked: TrackedCascade) -> Iterator[Thread]:
        """What the console has yet to be told of `tracked`. Call it before `save`."""
        first = self._published_events
        if first is not None and tracked is not self.tracked:
            yield Expired(self._id, excerpts=ceil(first / EXCERPT_EVENTS))
        if tracked.briefed_at != NEVER_BRIEFED:
            if first is None or tracked.erased or tracked is not self.tracked:
                first = 0
            yield from threads_of(self._id, tracked, first)

    def save(self, tracked: TrackedCascade, changes: list[Change]) -> None:
        """Add the writes that store `tracked`, which is this one's or has taken its place."""
        if tracked is not self.tracked or tracked.erased:
            self._clear(WINDOW_PREFIX, self._window, changes)
            self._saved_events = self._window_bytes = 0
        if tracked.overflow is not self._saved_overflow:
            self._clear(OVERFLOW_PREFIX, self._overflow, changes)
            if tracked.overflow is not None:  # If it has retired, it keeps only these.
                self._overflow.tail = layout.encode_hashes(tracked.overflow.earlier_hashes())
        self.tracked, tracked.erased = tracked, False

        cascade, overflow = tracked.cascade, tracked.overflow
        runs = layout.encode_window(cascade.events[self._saved_events :])
        self._window_bytes += sum(map(len, runs))
        # A full window leaves the head, which is written with every batch.
        longest_tail = layout.MAX_TAIL_BYTES if overflow is None else 0
        self._append(WINDOW_PREFIX, self._window, runs, longest_tail, changes)
        if overflow is not None:
            runs = layout.encode_overflow(overflow.unsaved, cascade.retweets)
            self._append(OVERFLOW_PREFIX, self._overflow, runs, layout.MAX_TAIL_BYTES, changes)
            overflow.unsaved = []
        head = None if tracked.is_blank else layout.encode(self._head())
        changes.append((layout.head_key(self._id), head))
        self._note_saved()

    def evict_window(self) -> None:
        """Call only once what `save` gave is sure to be in the store before the next batch."""
        if self.tracked.evict_window():
            self._note_saved()

    def reload_window(self) -> None:
        if (tracked := self.tracked).evicted_ids is not None:
            retweets, tracked.cascade = tracked.cascade.retweets, self._read_window()
            tracked.cascade.retweets, tracked.evicted_ids = retweets, None
            self._saved_events = len(tracked.cascade.events)

    def whole(self) -> Cascade:
        cascade = Cascade()
        later = layout.decode_overflow(self._id, self._chunks(OVERFLOW_PREFIX, self._overflow))
        for event in (*self.tracked.cascade.events, *later):
            cascade.add(event)
        cascade.retweets = self.tracked.cascade.retweets
        return cascade

    def _head(self) -> layout.Head:
        tracked = self.tracked
        return layout.Head(
            tracked.expires_at,
            tracked.retired,
            tracked.cascade.retweets,
            tracked.checked_at,
            tracked.checks,
            tracked.alert,
            tracked.verdict,
            sorted(tracked.deleted),
            self._window,
            self._overflow,
            tracked.standing,
            tracked.awaits_closing,
            tracked.reviews,
            tracked.latest_time,
            tracked.briefed_at,
        )

    def _load(self, head: layout.Head) -> None:
        self._window, self._overflow = head.window, head.overflow
        cascade, overflow = self._read_window(), None
        if head.retweets > cascade.retweets:
            overflow = Overflow(
                layout.overflow_hashes(self._chunks(OVERFLOW_PREFIX, head.overflow))
            )
        cascade.retweets = head.retweets
        self.tracked = TrackedCascade(
            cascade,
            head.checks,
            head.checked_at,
            head.alert,
            head.verdict,
            head.expires_at,
            head.retired,
            overflow,
            frozenset(head.deleted),
            head.standing,
            head.awaits_closing,
            head.reviews,
            head.latest_time,
            head.briefed_at,
        )

    def _read_window(self) -> Cascade:
        cascade, chunks = Cascade(), list(self._chunks(WINDOW_PREFIX, self._window))
        self._window_bytes = sum(map(len, chunks))
        for event in layout.decode_window(self._id, chunks):
            cascade.add(event)
        return cascade

    def _note_saved(self) -> None:
        tracked = self.tracked
        self._saved_events, self._saved_overflow = len(tracked.cascade.events), tracked.overflow
        self.live = bool(self._saved_events or tracked.evicted_ids) and not tracked.retired
        window = len(tracked.evicted_ids or tracked.cascade.events)
        self._published_events = None if tracked.briefed_at == NEVER_BRIEFED else window
        self.waiting = tracked.awaits_closing
        self.memory = _CASCADE_BYTES + _CHECK_BYTES * len(tracked.checks)
        if tracked.evicted_ids is None:
            self.memory += _EVENT_BYTES * self._saved_events + self._window_bytes
        else:
            self.memory += 8 * len(tracked.evicted_ids)
        if tracked.overflow is not None:
            self.memory += tracked.overflow.memory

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
