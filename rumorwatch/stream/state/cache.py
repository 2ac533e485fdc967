"""One partition's cascades: loads them for a batch, and turns the batch's effect into writes."""

from collections import OrderedDict
from collections.abc import Iterable, Sequence
from itertools import chain, filterfalse, islice
from math import ceil

from rumorwatch.core.records import Event, Record
from rumorwatch.stream.engine import Batch
from rumorwatch.stream.state import layout
from rumorwatch.stream.state.migration import migrate
from rumorwatch.stream.state.store import Change, Store
from rumorwatch.stream.state.stored_budget import load_budget, save_budget
from rumorwatch.stream.state.stored_cascade import StoredCascade
from rumorwatch.stream.state.view import StateView
from rumorwatch.stream.tracked import Lone, TrackedCascade

CACHE_BYTES = 600 * 1024**2
# A live feed would fill the cache with small cascades that are over, and are cheap to read again.
_BYTES_FOR_EACH_PLACE = 20_000
_SWEEP_EVERY_SECONDS = 3600
_SWEEP_STEP = 1000


class PartitionState:
    """A write-back cache of one partition's cascades.

    Call `open_batch`, run the engine, and write all that `close_batch` returns at once.

    If any of that fails, the cache is ahead of the store, and this object must be dropped.
    """

    def __init__(
        self, store: Store, cache_bytes: int = CACHE_BYTES, *, stories: bool = False
    ) -> None:
        """With `stories`, the sweep also brings in cascades that were checked without them."""
        self.ledger = layout.decode_ledger(store.get(layout.LEDGER_KEY))
        self.view = StateView(store)
        migrate(self.ledger, self.view)
        self.budget = load_budget(store, self.ledger)
        self._store, self._stories = store, stories
        self._cache: OrderedDict[str, StoredCascade] = OrderedDict()
        self._free_bytes, self._places = cache_bytes, ceil(cache_bytes / _BYTES_FOR_EACH_PLACE)
        self._clock = self.ledger.clock
        self._full: OrderedDict[str, None] = OrderedDict()  # Cached windows that could be evicted.
        self._unsaved: set[str] = set()
        self._unsaved_deletes = 0
        self._lone: dict[str, Lone] = {}  # Once stored, these take no room in the cache.
        self._sweep_from: bytes | None = None
        self._next_sweep = 0.0

    def open_batch(
        self, records: Sequence[Record], arrivals: Sequence[float], clock: float = 0
    ) -> Batch:
        """`clock` moves time on in a partition that has nothing to read."""
        clock = max(clock, self._clock)
        ids = {record.cascade_id for record in records}
        swept = self._expired(max(clock, max(arrivals, default=0)), len(ids))
        cascades = self._known_in_order(swept) | self._known(ids)
        if evicted := {name for name, each in cascades.items() if each.evicted_ids is not None}:
            for record in records:
                if record.cascade_id in evicted and (
                    not isinstance(record, Event) or record.kind == "post"
                ):
                    self._cache[record.cascade_id].reload_window()
                    self._full[record.cascade_id] = None
        grades = self.ledger.grades
        return Batch(records, arrivals, cascades, grades, clock, self.budget, lone=self._lone)

    def open_last_batch(self) -> Batch:
        """For the end of the input: the cascades whose verdicts came first are now complete,
        and the stories stage is owed each cascade's last count."""
        heads = self.view.heads() if self.ledger.waiting_verdicts or self._stories else ()
        cascades = self._known_in_order(
            name
            for name, head in heads
            if head.awaits_closing
            or (self._stories and head.checks and head.briefed_at != head.retweets)
        )
        return Batch([], [], cascades, self.ledger.grades, self._clock, self.budget, True)

    def close_batch(self, batch: Batch) -> list[Change]:
        """The writes that bring the store up to date."""
        self._note(batch)
        self.ledger.clock = batch.clock
        self.ledger.deletes += self._unsaved_deletes
        self.ledger.live_cascades += len(self._lone)
        changes: list[Change] = [
            (layout.head_key(name), layout.encode_lone(lone)) for name, lone in self._lone.items()
        ]
        changes += self._save(batch, self._unsaved)
        self._lone, self._unsaved, self._unsaved_deletes = {}, set(), 0
        self._make_room()
        return changes

    def close_batch_lazily(self, batch: Batch) -> list[Change]:
        """Only the writes for cascades that had a check or a brief. The batch must be repeatable.

        The rest wait for `close_batch`. After a crash, read the input again from the last of those.
        """
        self._note(batch)
        checked = {output.cascade_id for output in chain(batch.outputs, batch.briefs)}
        self._unsaved -= checked
        return self._save(batch, checked) if checked else []

    def _note(self, batch: Batch) -> None:
        for name in filterfalse(self._cache.__contains__, batch.changed):
            self._admit(name, None).tracked = batch.cascades[name]
        self._unsaved |= batch.changed
        self._unsaved_deletes += batch.deletes
        self._clock = batch.clock

    def _save(self, batch: Batch, cascade_ids: set[str]) -> list[Change]:
        changes: list[Change] = []
        for cascade_id in cascade_ids:
            stored = self._cache[cascade_id]
            was_live, was_waiting, memory = stored.live, stored.waiting, stored.memory
            tracked = batch.cascades.get(cascade_id, stored.tracked)
            if self._stories:
                batch.threads += stored.unpublished(tracked)
            stored.save(tracked, changes)
            self.ledger.live_cascades += stored.live - was_live
            self.ledger.waiting_verdicts += stored.waiting - was_waiting
            self._free_bytes += memory - stored.memory
            if stored.tracked.overflow is not None and stored.tracked.evicted_ids is None:
                self._full[cascade_id] = None
        save_budget(self.budget, changes)
        self.ledger.threshold = batch.threshold
        changes.append((layout.LEDGER_KEY, layout.encode(self.ledger)))
        return changes

    def _make_room(self) -> None:
        """A full window gets no more checks, so those go before any whole cascade does."""
        while self._free_bytes < 0 and self._full:
            stored = self._cache[self._full.popitem(last=False)[0]]
            memory = stored.memory
            stored.evict_window()
            self._free_bytes += memory - stored.memory
        while self._free_bytes < 0 or len(self._cache) > self._places:
            cascade_id, stored = self._cache.popitem(last=False)
            self._full.pop(cascade_id, None)
            self._free_bytes += stored.memory

    def _expired(self, clock: float, batch_cascades: int) -> list[str]:
        """One step of an hourly pass over the heads. It keeps ahead of the new ones.

        It changes no result: the engine closes or expires a cascade before any later record of it,
        whether or not it was swept.
        """
        if self._sweep_from is None:
            if clock < self._next_sweep:
                return []
            self._sweep_from, self._next_sweep = layout.HEAD_PREFIX, clock + _SWEEP_EVERY_SECONDS
        step = _SWEEP_STEP + 2 * batch_cascades
        heads = list(islice(self._store.scan(layout.HEAD_PREFIX, self._sweep_from), step + 1))
        self._sweep_from = heads.pop()[0] if len(heads) > step else None
        due_at = layout.closes_or_expires_at if self.ledger.waiting_verdicts else layout.expires_at
        is_briefing = self._stories and not self.ledger.is_briefed
        self.ledger.is_briefed |= is_briefing and self._sweep_from is None
        return [
            layout.cascade_id_of(key)
            for key, head in heads
            if clock > due_at(head) or (is_briefing and layout.lacks_brief(head))
        ]

    def _known(self, cascade_ids: Iterable[str]) -> dict[str, TrackedCascade]:
        """Those that are in the cache or the store. The engine starts the others."""
        cache, known, missing = self._cache, {}, []
        for name in cascade_ids:
            if (stored := cache.get(name)) is None:
                missing.append(name)
            else:
                cache.move_to_end(name)
                known[name] = stored.tracked
        heads = self._store.get_many([layout.head_key(name) for name in missing])
        for name, head in zip(missing, heads, strict=True):
            if head is not None:
                known[name] = self._admit(name, head).tracked
        return known

    def _known_in_order(self, cascade_ids: Iterable[str]) -> dict[str, TrackedCascade]:
        """Their briefs come in this order, which decides the stories, so the cache has no say."""
        return dict(sorted(self._known(cascade_ids).items()))

    def _admit(self, cascade_id: str, head: bytes | None) -> StoredCascade:
        stored = self._cache[cascade_id] = StoredCascade(self._store, cascade_id, head)
        self._free_bytes -= stored.memory
        return stored
