"""A partition that this worker owns: Kafka records into a batch, and a batch into a transaction."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import pairwise
from typing import Protocol

import msgspec

from rumorwatch import events
from rumorwatch.errors import BadRecordError, RumorwatchError
from rumorwatch.stream.cluster import Cluster
from rumorwatch.stream.engine import Batch
from rumorwatch.stream.rollout import ROLLOUT_KEY
from rumorwatch.stream.sending import Destination, Message, keyed_by_cascade
from rumorwatch.stream.state import PartitionState
from rumorwatch.stream.store import Change
from rumorwatch.stream.topics import MAX_DEAD_LETTER_BYTES, Topics, partition_of
from rumorwatch.stream.worker.replica import Replica

# Between checkpoints only cascades with a check are stored. These bound what a crash makes it read
# again, and how long a checkpoint holds up a batch.
_CHECKPOINT_SECONDS = 1
_CHECKPOINT_RECORDS = 8000
_BACKLOG_RECORDS = 2000  # A batch this large is late already, so it is stored at once.


class KafkaRecord(Protocol):
    key: bytes | None
    value: bytes | None
    offset: int
    timestamp: int


def rollout_in(message: KafkaRecord) -> events.Rollout | None:
    if message.key == ROLLOUT_KEY:
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return msgspec.json.decode(message.value or b"", type=events.Rollout)
    return None


def split_at_rollouts(messages: Sequence[KafkaRecord]) -> list[Sequence[KafkaRecord]]:
    """Runs that one model scores. A control record is the first of its run."""
    starts = [i for i, message in enumerate(messages) if message.key == ROLLOUT_KEY and i]
    return [messages[start:end] for start, end in pairwise([0, *starts, len(messages)])]


@dataclass
class Work:
    """A batch on its way through the engine, and what was set aside from it."""

    batch: Batch
    accepted: list[KafkaRecord]  # The message behind each of the batch's records.
    rejected: list[tuple[KafkaRecord, str]] = field(default_factory=list)
    misplaced: list[tuple[KafkaRecord, str]] = field(default_factory=list)
    checkpoint: bool = False
    changes: list[Change] = field(default_factory=list)


class Partition:
    def __init__(
        self,
        number: int,
        cluster: Cluster,
        topics: Topics,
        replica: Replica,
        cache_bytes: int,
    ) -> None:
        self.number = number
        self._cluster = cluster
        self._replica = replica
        self._state = PartitionState(replica, cache_bytes)
        self.ledger = ledger = self._state.ledger
        if ledger.partitions not in (0, topics.partitions):
            raise RumorwatchError(
                f"the state was built for {ledger.partitions} partitions and {cluster.events} now "
                f"has {topics.partitions}; start a new deployment with --app"
            )
        ledger.partitions = topics.partitions
        if ledger.log != topics.events_id:
            ledger.log, ledger.next_offset = topics.events_id, 0
        self._next_offset = ledger.next_offset
        self._unsaved_since = 0.0
        self._unstored: dict[bytes, bytes | None] = {}

    @property
    def unsaved_records(self) -> int:
        """Those since the last checkpoint."""
        return self._next_offset - self.ledger.next_offset

    def urgency(self, now: float) -> float:
        """At 1 a checkpoint is due, and at 2 it no longer waits for its turn."""
        unsaved, waited = self.unsaved_records, now - self._unsaved_since
        return max(unsaved / _CHECKPOINT_RECORDS, waited / _CHECKPOINT_SECONDS) if unsaved else 0

    def open(
        self,
        messages: Sequence[KafkaRecord],
        now: float,
        clock: float = 0,
        checkpoint: bool = False,
    ) -> Work:
        records, accepted, arrivals, rejected, misplaced = [], [], [], [], []
        partitions = self.ledger.partitions
        for message in messages:
            try:
                record = events.decode(message.value or b"")
            except BadRecordError as error:
                if rollout_in(message) is None:
                    rejected.append((message, str(error)))
                continue
            if partition_of(record.cascade_id, partitions) == self.number:
                records.append(record)
                accepted.append(message)
                arrivals.append(message.timestamp / 1000)
            else:
                misplaced.append((message, record.cascade_id))
        # On a topic that keeps producers' timestamps, one far ahead must not expire everything.
        if max(arrivals, default=0) > now:
            arrivals = [min(arrival, now) for arrival in arrivals]
        if messages:
            if not self.unsaved_records:
                self._unsaved_since = now
            self._next_offset = messages[-1].offset + 1
        # The sweep reads RocksDB, so idle time passes only once all is stored there.
        batch = self._state.open_batch(records, arrivals, 0 if self.unsaved_records else clock)
        checkpoint |= not 0 < len(messages) < _BACKLOG_RECORDS or self.urgency(now) >= 2
        checkpoint |= len(accepted) < len(messages)
        return Work(batch, accepted, rejected, misplaced, checkpoint)

    def close(self, work: Work) -> dict[Destination, list[Message]]:
        """What one transaction must take for a processed batch to count: its results, its dead
        letters, its state and, at a checkpoint, its input offset."""
        batch = work.batch
        work.rejected += [(work.accepted[index], reason) for index, reason in batch.rejected]
        work.checkpoint |= not batch.repeatable
        if not work.checkpoint:
            work.changes = self._state.close_batch_lazily(batch)
        elif self.unsaved_records or batch.changed:
            self.ledger.next_offset = self._next_offset
            work.changes = self._state.close_batch(batch)
        if not work.changes:
            return {}
        messages = self._outgoing(work)
        messages[self._cluster.changelog, self.number] = [Message(*each) for each in work.changes]
        return messages

    def store(self, work: Work, changelog_offset: int) -> None:
        """Call after the commit. Whatever a crash keeps from RocksDB is in the changelog, and until
        a checkpoint every changed cascade stays in the cache."""
        self._unstored.update(work.changes)
        if work.checkpoint:
            self._replica.apply(self._unstored.items(), changelog_offset)
            self._unstored = {}

    def _outgoing(self, work: Work) -> dict[Destination, list[Message]]:
        cluster = self._cluster
        topic_of = {
            events.Check: cluster.checks,
            events.Alert: cluster.alerts,
            events.Verdict: cluster.verdicts,
        }
        # A missing or wrong key would split a cascade, so the record goes on to its own partition.
        misplaced = ((cascade_id, message.value) for message, cascade_id in work.misplaced)
        messages = defaultdict(list, keyed_by_cascade(cluster, self.ledger.partitions, misplaced))
        for output in work.batch.outputs:
            messages[topic_of[type(output)], self.number].append(
                Message(output.cascade_id.encode(), events.encode(output))
            )
        for message, reason in sorted(work.rejected, key=lambda pair: pair[0].offset):
            messages[cluster.dead_letters, self.number].append(self._dead_letter(message, reason))
        return messages

    def _dead_letter(self, message: KafkaRecord, reason: str) -> Message:
        key, value = (
            part and part[:MAX_DEAD_LETTER_BYTES] for part in (message.key, message.value)
        )
        if (key, value) != (message.key, message.value):
            reason += f" (only its first {MAX_DEAD_LETTER_BYTES:,} bytes are kept here)"
        origin = f"{self._cluster.events}:{self.number}:{message.offset}"
        return Message(key, value, [("reason", reason.encode()), ("origin", origin.encode())])
