"""What a worker does with its partitions: claims them, processes their batches, gives them up."""

import asyncio
import logging
import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from aiokafka.errors import KafkaError
from msgspec import msgpack

from rumorwatch.stream.cluster import Cluster
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.layout import Ledger
from rumorwatch.stream.sending import Destination, Message
from rumorwatch.stream.state import CACHE_BYTES
from rumorwatch.stream.store import DamagedStateError
from rumorwatch.stream.topics import Topics
from rumorwatch.stream.worker.engines import Engines
from rumorwatch.stream.worker.faust_bridge import Bridge
from rumorwatch.stream.worker.metrics import Committed, Metrics
from rumorwatch.stream.worker.partition import (
    KafkaRecord,
    Partition,
    Work,
    rollout_in,
    split_at_rollouts,
)
from rumorwatch.stream.worker.writer import Writer, Writers

logger = logging.getLogger(__name__)

_SURVEY_SECONDS = 0.5
_MAX_FAILED_COMMITS = 4
_CLOCK_MARGIN_SECONDS = 600  # An idle partition's clock trails ours, in case Kafka's does too.


class PartitionOwner:
    def __init__(
        self,
        engine: Engine,
        cluster: Cluster,
        topics: Topics,
        folder: Path,
        standbys: int,
        session_timeout: float,
        device: str,
    ) -> None:
        self._cluster = cluster
        self._topics = topics
        self._writers = Writers(cluster, topics.partitions, set())
        self._claims: dict[int, int] = {}
        self._live: dict[int, Partition] = {}
        self._engine_of: dict[int, Engine] = {}
        self._committed: dict[int, Committed] = {}  # Copies, for other threads.
        self._finished: dict[int, int] = {}  # All input before these offsets is processed.
        self._published: dict[int, int] = {}
        self._caught_up: set[int] = set()
        self._failures: Counter[range] = Counter()  # Commits that failed in a row.
        self._busy = asyncio.Lock()
        self.failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.last_progress = time.monotonic()
        self.metrics = Metrics(engine, lambda: list(self._committed.values()))
        self._engines = Engines(engine, cluster, device, self.metrics.refused_models.inc)
        self.bridge = Bridge(cluster, folder, standbys, session_timeout, self)

    @property
    def ready(self) -> bool:
        return self.bridge.settled and len(self._live) == self._writers.partitions

    def note_progress(self) -> None:
        self.last_progress = time.monotonic()
        self.metrics.last_progress.set_to_current_time()

    def fail(self, error: BaseException) -> None:
        self._live = {}  # Their caches may be ahead of what was committed.
        self._claims = {}
        if not self.failure.done():
            self.failure.set_exception(error)

    async def claim(self, partitions: set[int]) -> dict[int, int]:
        await self.release()
        self._writers = writers = Writers(self._cluster, self._topics.partitions, partitions)
        try:
            claims = await writers.claim()
        except KafkaError as error:
            await self._rejoin(f"a claim failed ({error})")
            return await asyncio.Future()  # Faust cancels this when the rebalance starts.
        for number, offset in claims.items():
            if self.bridge.replica(number).offset >= offset:
                await self._restore_afresh(number, "the local state is ahead of the changelog")
                return await asyncio.Future()
        if self._writers is writers:
            self._claims = claims
        return claims

    async def release(self) -> None:
        async with self._busy:
            await self._publish_offsets()
            writers = self._writers
            self._writers = Writers(self._cluster, self._topics.partitions, set())
            self._claims, self._live, self._engine_of, self._committed = {}, {}, {}, {}
            self._finished, self._published, self._caught_up = {}, {}, set()
            self.metrics.forget_lag()
            await writers.close()

    async def activate(self, recovered: set[int]) -> set[int]:
        async with self._busy:
            for number in sorted(recovered & self._claims.keys()):
                replica = self.bridge.replica(number)
                if replica.offset < self._claims[number]:
                    continue
                del self._claims[number]
                share = CACHE_BYTES // self._writers.partitions
                partition = Partition(number, self._cluster, self._topics, replica, share)
                self._engine_of[number] = await self._engines.restore(partition.ledger)
                await self._seek(partition)
                self._live[number] = partition
                self._finished[number] = partition.ledger.next_offset
                self._copy_ledger(partition)
                if self.ready:
                    logger.info("reading partitions %s", sorted(self._live))
            return set(self._live)

    async def process(
        self, records: Mapping[int, Sequence[KafkaRecord]], positions: Mapping[int, int]
    ) -> None:
        async with self._busy:
            for runs in list(zip_longest(*map(split_at_rollouts, records.values()))) or [()]:
                await self._process_runs(
                    {number: run for number, run in zip(records, runs, strict=True) if run}
                )
            self._finished |= {n: position for n, position in positions.items() if n in self._live}

    async def survey(self) -> None:
        """Keep the lag and the group's offsets current. With no lag, an answer is progress."""
        while True:
            await asyncio.sleep(_SURVEY_SECONDS)
            if not self.ready:
                continue
            live = self._live
            with suppress(KafkaError, TimeoutError):  # The watchdog notices if it goes on.
                ends = (
                    await asyncio.wait_for(self.bridge.end_offsets(list(live)), 5) if live else {}
                )
                if live is self._live:
                    lag = {n: max(end - self._finished.get(n, 0), 0) for n, end in ends.items()}
                    self.metrics.set_lag(lag)
                    self._caught_up = {number for number, count in lag.items() if not count}
                    if len(self._caught_up) == len(live):
                        self.note_progress()
                    await self._publish_offsets()

    async def _process_runs(self, records: Mapping[int, Sequence[KafkaRecord]]) -> None:
        works = await self._open(records)
        batches = defaultdict(list)
        for partition, work in works.items():
            batches[self._engine_of[partition.number]].append(work.batch)
        for engine, some in batches.items():
            engine.process(some)
        if works and records:
            self.metrics.count_batch(sum(map(len, records.values())))
        await asyncio.gather(
            *(
                self._commit(writer, own)
                for writer in self._writers.each
                if (own := {p: work for p, work in works.items() if p.number in writer.block})
            )
        )

    async def _open(self, records: Mapping[int, Sequence[KafkaRecord]]) -> dict[Partition, Work]:
        now, works = time.time(), {}
        caught_up, self._caught_up = self._caught_up, set()
        # Checkpoints take turns, so that they do not all hold up one batch.
        first = max(self._live.values(), key=lambda each: each.urgency(now), default=None)
        for number, partition in list(self._live.items()):
            due = partition.urgency(now) >= 1 and (partition is first or not records)
            try:
                if number in records:
                    await self._follow_rollout(partition, records[number][0])
                    works[partition] = partition.open(records[number], now, checkpoint=due)
                elif number in caught_up:  # Its cascades must expire too.
                    works[partition] = partition.open([], now, now - _CLOCK_MARGIN_SECONDS)
                elif due:
                    works[partition] = partition.open([], now)
            except DamagedStateError as error:
                await self._restore_afresh(number, str(error))
        return works

    async def _follow_rollout(self, partition: Partition, message: KafkaRecord) -> None:
        """The ledger names the model, so the swap commits with the offset of its record."""
        rollout = rollout_in(message)
        if rollout and (engine := await self._engines.advance(partition.ledger, rollout)):
            self._engine_of[partition.number] = engine

    async def _commit(self, writer: Writer, works: dict[Partition, Work]) -> None:
        messages: dict[Destination, list[Message]] = defaultdict(list)
        for partition, work in works.items():
            for destination, some in partition.close(work).items():
                messages[destination] += some
        try:
            offsets = await writer.commit(messages) if messages else {}
        except KafkaError as error:
            # Whether it was fenced or Kafka was away, only the changelog knows what counted.
            for number in writer.block:
                self._live.pop(number, None)
            self.metrics.failed_commits.inc()
            self._failures[writer.block] += 1
            if self._failures[writer.block] >= _MAX_FAILED_COMMITS:
                raise
            await self._rejoin(f"partitions {list(writer.block)} could not commit ({error})")
            return
        if messages:
            del self._failures[writer.block]
        self.metrics.count(works.values(), time.time())
        if messages or any(work.accepted for work in works.values()):
            self.note_progress()
        for partition, work in works.items():
            try:
                if work.changes:
                    partition.store(work, offsets[partition.number])
                if work.changes and work.checkpoint:
                    self._copy_ledger(partition)
            except DamagedStateError as error:
                await self._restore_afresh(partition.number, str(error))

    async def _seek(self, partition: Partition) -> None:
        number, offset = partition.number, partition.ledger.next_offset
        if offset and (lost := await self.bridge.first_offset(number) - offset) > 0:
            logger.error(
                "Kafka deleted %d records of partition %d before they were read", lost, number
            )
        await self.bridge.seek(number, offset)

    def _copy_ledger(self, partition: Partition) -> None:
        ledger = msgpack.decode(msgpack.encode(partition.ledger), type=Ledger)
        self._committed[partition.number] = Committed(ledger, self._engine_of[partition.number])

    async def _publish_offsets(self) -> None:
        offsets = {
            number: partition.ledger.next_offset
            if partition.unsaved_records
            else self._finished[number]
            for number, partition in self._live.items()
        }
        if offsets and offsets != self._published:
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(self.bridge.publish_offsets(offsets), 1)
                self._published = offsets

    async def _restore_afresh(self, number: int, reason: str) -> None:
        self._live.pop(number, None)
        self.bridge.discard(number)
        await self._rejoin(f"{reason}; partition {number} will be restored from the changelog")

    async def _rejoin(self, reason: str) -> None:
        logger.warning("%s; joining the group again", reason)
        await self.bridge.rejoin()
