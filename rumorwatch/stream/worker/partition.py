"""All that a worker knows of one partition, and when it takes a checkpoint."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from msgspec import msgpack

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.budget import FeedReport, Threshold
from rumorwatch.stream.engine import Batch, Engine
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.topics import Topics
from rumorwatch.stream.state.cache import PartitionState
from rumorwatch.stream.state.layout import Ledger
from rumorwatch.stream.state.store import Change, DamagedStateError
from rumorwatch.stream.worker.feed_reports import Versioned
from rumorwatch.stream.worker.incoming import Decoded, KafkaRecord
from rumorwatch.stream.worker.replica import Replica

# Between checkpoints only cascades with a check are stored. These bound what a crash makes it read
# again, and how long a checkpoint holds up a batch.
_CHECKPOINT_SECONDS = 1
_CHECKPOINT_RECORDS = 50_000
_CLOCK_MARGIN_SECONDS = 600  # An idle partition's clock trails ours, in case Kafka's does too.


class DamagedPartitionError(DamagedStateError):
    def __init__(self, number: int, reason: str) -> None:
        super().__init__(reason)
        self.number = number


class Claim(NamedTuple):
    """A partition that is this worker's, once its changelog is restored up to this offset."""

    offset: int


class Snapshot(NamedTuple):
    """A partition as of its last checkpoint. It is a copy, so other threads may read it."""

    ledger: Ledger
    engine: Engine
    threshold: Threshold
    feed: Versioned


class Turn(NamedTuple):
    """A partition's part in one commit."""

    partition: "Partition"
    messages: Sequence[KafkaRecord] = ()
    checkpoint: bool = True  # Whether one is due, whatever the messages hold.
    clock: float = 0  # Moves time on in a partition that has nothing to read.


class Writes(NamedTuple):
    changes: list[Change]
    checkpoint: bool  # Whether they hold every changed cascade, and the input offset.


class Partition:
    """A restored partition: its cached state, its model and its place in the events topic.

    `commit` calls `load`, `save` and `store` in turn. After a failure between them the cache is
    ahead of Kafka, and this object must be dropped.
    """

    def __init__(
        self,
        number: int,
        cluster: Cluster,
        topics: Topics,
        replica: Replica,
        engine: Engine,
        cache_bytes: int,
    ) -> None:
        self.number, self.cluster, self.engine = number, cluster, engine
        self._replica = replica
        self._state = PartitionState(replica, cache_bytes, stories=engine.policy.stories)
        self.ledger = ledger = self._state.ledger
        if ledger.partitions not in (0, topics.partitions):
            raise RumorwatchError(
                f"the state was built for {ledger.partitions} partitions and {cluster.events} now "
                f"has {topics.partitions}; start a new deployment with --app"
            )
        if ledger.is_briefed and not engine.policy.stories:
            raise RumorwatchError(
                f"{cluster.app} has stories, which would miss deletes under --no-stories; "
                "leave that out, or start a new deployment with --app"
            )
        ledger.partitions = self._state.budget.partitions = topics.partitions
        if ledger.log != topics.events_id:
            ledger.log, ledger.next_offset = topics.events_id, 0
        self.position = ledger.next_offset  # Where reading goes on, past any transaction markers.
        self.published_offset: int | None = None  # The group's, for tools that watch lag.
        self.caught_up = False
        self.lag = 0
        self.snapshot = self._copy()
        self._next_offset = ledger.next_offset  # Just after the last record that was loaded.
        self._unsaved_since = 0.0
        self._unstored: dict[bytes, bytes | None] = {}

    @property
    def unsaved_records(self) -> int:
        """Those since the last checkpoint."""
        return self._next_offset - self.ledger.next_offset

    @property
    def finished_offset(self) -> int:
        """No record before this one will be read again."""
        return self.ledger.next_offset if self.unsaved_records else self.position

    def urgency(self, now: float) -> float:
        """At 1 a checkpoint is due, and at 2 it no longer waits for its turn."""
        unsaved, waited = self.unsaved_records, now - self._unsaved_since
        return max(unsaved / _CHECKPOINT_RECORDS, waited / _CHECKPOINT_SECONDS) if unsaved else 0

    def hear(self, reports: Iterable[FeedReport]) -> None:
        for report in reports:
            if report.partition != self.number and report.partition < self.ledger.partitions:
                self._state.budget.hear(report)

    def load(self, turn: Turn, decoded: Decoded, now: float) -> Batch:
        """The records, with the cascades that they touch."""
        if turn.messages:
            if not self.unsaved_records:
                self._unsaved_since = now
            self._next_offset = turn.messages[-1].offset + 1
        # The sweep reads RocksDB, so idle time passes only once all is stored there.
        clock = 0 if self.unsaved_records else turn.clock
        with self._naming_damage():
            return self._state.open_batch(decoded.records, decoded.arrivals, clock)

    def save(self, turn: Turn, decoded: Decoded, batch: Batch, now: float) -> Writes:
        """The writes for a batch that the engine has processed."""
        # After a crash, all since the last checkpoint is read again. Events and deletes allow that.
        # So do reports: all that were heard are heard again, in order, before any new check.
        repeatable = batch.repeatable and len(batch.records) + decoded.reports == len(turn.messages)
        if repeatable and not turn.checkpoint and self.urgency(now) < 2:
            return Writes(self._state.close_batch_lazily(batch), checkpoint=False)
        if not (self.unsaved_records or batch.changed):
            return Writes([], checkpoint=True)
        self.ledger.next_offset = self._next_offset
        return Writes(self._state.close_batch(batch), checkpoint=True)

    def store(self, writes: Writes, changelog_offset: int) -> None:
        """Call once Kafka has them. Whatever a crash keeps from RocksDB is in the changelog, and
        until a checkpoint every changed cascade stays in the cache."""
        self._unstored.update(writes.changes)
        if writes.checkpoint:
            with self._naming_damage():
                self._replica.apply(self._unstored.items(), changelog_offset)
            self._unstored, self.snapshot = {}, self._copy()

    def _copy(self) -> Snapshot:
        engine, budget = self.engine, self._state.budget
        threshold = engine.threshold_in_force(budget)
        report = budget.report(self.number, engine.policy.false_alarms)
        ledger = msgpack.decode(msgpack.encode(self.ledger), type=Ledger)
        return Snapshot(ledger, engine, threshold, Versioned(report, ledger.feed.changes))

    @contextmanager
    def _naming_damage(self) -> Iterator[None]:
        try:
            yield
        except DamagedStateError as error:
            raise DamagedPartitionError(self.number, str(error)) from None


def take_turns(
    partitions: Sequence[Partition], fetched: Mapping[int, Sequence[KafkaRecord]], now: float
) -> list[Turn]:
    """The partitions that have records, a checkpoint due, or idle cascades that may expire."""
    # Checkpoints take turns, so that they do not all hold up one batch.
    first = max(partitions, key=lambda each: each.urgency(now), default=None)
    turns = []
    for partition in partitions:
        due = partition.urgency(now) >= 1 and (partition is first or not fetched)
        if messages := fetched.get(partition.number):
            turns.append(Turn(partition, messages, due))
        elif partition.caught_up:
            turns.append(Turn(partition, clock=now - _CLOCK_MARGIN_SECONDS))
        elif due:
            turns.append(Turn(partition))
        partition.caught_up = False
    return turns
