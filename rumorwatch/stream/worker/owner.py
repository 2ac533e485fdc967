"""What a worker does with its partitions: claims them, processes their batches, gives them up."""

import asyncio
import logging
import time
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from threading import Event, Thread

from aiokafka.errors import KafkaError

from rumorwatch.stream.engine import Engine
from rumorwatch.stream.heartbeat import Heartbeat
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.topics import Topics
from rumorwatch.stream.state.cache import CACHE_BYTES
from rumorwatch.stream.state.purge import PURGE_SECONDS
from rumorwatch.stream.state.view import StateView
from rumorwatch.stream.worker.commit import commit
from rumorwatch.stream.worker.engines import Engines
from rumorwatch.stream.worker.faust_bridge import Bridge
from rumorwatch.stream.worker.feed_reports import Reporter
from rumorwatch.stream.worker.incoming import Fetched, take_runs
from rumorwatch.stream.worker.metrics import Metrics
from rumorwatch.stream.worker.pacing import AbandonedError, CommitSize
from rumorwatch.stream.worker.partition import Claim, DamagedPartitionError, Partition, take_turns
from rumorwatch.stream.worker.settings import settings_of
from rumorwatch.stream.worker.writer import CommitError, Writers

logger = logging.getLogger(__name__)

_SURVEY_SECONDS = 0.5
_MAX_FAILED_COMMITS = 4
_FIRST_PURGE_SECONDS = 600  # By then a rolling restart has given the partitions back.


class PartitionOwner:
    """Follows the group's assignments, and hands each fetch to `commit`."""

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
        self._partitions: dict[int, Claim | Partition] = {}
        self._failures: Counter[range] = Counter()  # Each block's commits that failed in a row.
        self._busy = asyncio.Lock()
        self._releases = 0  # Those that are waiting for a batch to end.
        self._commit_size = CommitSize()
        self.failure: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.last_progress = time.monotonic()
        self.metrics = Metrics(engine, lambda: [each.snapshot for each in self._live])
        on_refusal = self.metrics.refused_models.inc
        self._engines = Engines(engine, cluster, device, on_refusal, self._between_steps)
        self.bridge = Bridge(cluster, folder, standbys, session_timeout, settings_of(engine), self)

    @property
    def ready(self) -> bool:
        return self.bridge.settled and len(self._live) == self._writers.partitions

    @property
    def _live(self) -> list[Partition]:
        # The copy is for the threads that serve the metrics and report the feed's scores.
        return [each for each in self._partitions.copy().values() if isinstance(each, Partition)]

    def leads(self) -> bool | None:
        """Whether it holds partition 0, and so runs the stories stage. None during a rebalance."""
        return any(each.number == 0 for each in self._live) if self.ready else None

    def heartbeats(self, trouble: str | None) -> list[Heartbeat]:
        beats = []
        for partition in self._live:
            ledger, engine, threshold, _ = partition.snapshot
            beats.append(beat := Heartbeat.of(partition.number, ledger, engine, threshold))
            beat.lag, beat.trouble = partition.lag, trouble
        return beats

    def note_progress(self) -> None:
        self.last_progress = time.monotonic()
        self.metrics.last_progress.set_to_current_time()

    def fail(self, error: BaseException) -> None:
        self._partitions = {}  # Their caches may be ahead of what was committed.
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
            self._partitions = {number: Claim(offset) for number, offset in claims.items()}
        return claims

    async def release(self) -> None:
        self._releases += 1
        try:
            async with self._busy:
                await self._publish_offsets()
                writers = self._writers
                self._writers = Writers(self._cluster, self._topics.partitions, set())
                self._partitions = {}
                self.metrics.forget_lag()
                await writers.close()
        finally:
            self._releases -= 1

    async def activate(self, recovered: set[int]) -> set[int]:
        async with self._busy:
            for number in sorted(recovered):
                claim = self._partitions.get(number)
                if isinstance(claim, Claim) and self.bridge.replica(number).offset >= claim.offset:
                    self._partitions[number] = await self._resume(number)
                    if self.ready:
                        logger.info("reading partitions %s", sorted(self._partitions))
            return {partition.number for partition in self._live}

    async def process(self, records: Fetched, positions: Mapping[int, int]) -> None:
        async with self._busy:
            while True:
                runs, records = take_runs(records, self._commit_size.records)
                await self._commit(runs)
                if records and self._releases:
                    self._partitions = {}  # The rest of the fetch is left to the next owner.
                if not (records and self._live):
                    break
            for partition in self._live:
                partition.position = positions.get(partition.number, partition.position)

    async def survey(self) -> None:
        """Until it is cancelled, tell others how the partitions stand, and purge their files."""
        reporter = Reporter(
            self._cluster, self._topics.partitions, lambda: [p.snapshot.feed for p in self._live]
        )
        Thread(target=reporter.run, args=[stopped := Event()], daemon=True).start()
        try:
            await asyncio.gather(self._watch_lag(), self._purge())
        finally:
            stopped.set()

    def _between_steps(self) -> None:
        """Called on the engine's thread, during a batch that takes its model long."""
        if self._releases:
            raise AbandonedError
        self.note_progress()

    async def _purge(self) -> None:
        await asyncio.sleep(_FIRST_PURGE_SECONDS)
        while True:
            await self.bridge.purge(self._topics.partitions)
            await asyncio.sleep(PURGE_SECONDS)

    async def _watch_lag(self) -> None:
        """Keep the lag and the group's offsets current. With no lag, an answer is progress."""
        while True:
            await asyncio.sleep(_SURVEY_SECONDS)
            if not self.ready:
                continue
            live = self._live
            numbers = [partition.number for partition in live]
            with suppress(KafkaError, TimeoutError):  # The watchdog notices if it goes on.
                ends = await asyncio.wait_for(self.bridge.end_offsets(numbers), 5) if live else {}
                if live == self._live:
                    lag = {each.number: max(ends[each.number] - each.position, 0) for each in live}
                    self.metrics.set_lag(lag)
                    for partition in live:
                        partition.lag = lag[partition.number]
                        partition.caught_up = not partition.lag
                    if not any(lag.values()):
                        self.note_progress()
                    await self._publish_offsets()

    async def _commit(self, fetched: Fetched) -> None:
        """Whatever goes wrong in a commit, the cure is to go on from what Kafka holds."""
        now = time.time()
        turns = take_turns(self._live, fetched, now)
        try:
            committed = await commit(turns, self._engines, self._writers, now)
        except AbandonedError:
            self._partitions = {}
        except DamagedPartitionError as error:
            await self._restore_afresh(error.number, str(error))
        except CommitError as error:
            self.metrics.failed_commits.inc()
            self._failures[error.block] += 1
            if self._failures[error.block] >= _MAX_FAILED_COMMITS:
                raise
            await self._rejoin(str(error))
        else:
            size = sum(len(turn.messages) for turn in turns)
            self._commit_size.note(size, time.time() - now)
            self.metrics.count(committed, size, time.time())
            for turn in turns:
                if turn.messages:
                    turn.partition.position = turn.messages[-1].offset + 1
            written = {each.number for each in committed if each.written}
            for block in [block for block in self._failures if written.intersection(block)]:
                del self._failures[block]
            if written or any(turn.messages for turn in turns):
                self.note_progress()

    async def _resume(self, number: int) -> Partition:
        """A restored partition, with the model and the offset that its ledger names."""
        replica = self.bridge.replica(number)
        engine = await self._engines.restore(StateView(replica).ledger())
        share = CACHE_BYTES // self._writers.partitions
        partition = Partition(number, self._cluster, self._topics, replica, engine, share)
        offset = partition.position
        if offset and (lost := await self.bridge.first_offset(number) - offset) > 0:
            logger.error(
                "Kafka deleted %d records of partition %d before they were read", lost, number
            )
        await self.bridge.seek(number, offset)
        return partition

    async def _publish_offsets(self) -> None:
        offsets = {partition: partition.finished_offset for partition in self._live}
        if any(offset != partition.published_offset for partition, offset in offsets.items()):
            by_number = {partition.number: offset for partition, offset in offsets.items()}
            with suppress(KafkaError, TimeoutError):
                await asyncio.wait_for(self.bridge.publish_offsets(by_number), 1)
                for partition, offset in offsets.items():
                    partition.published_offset = offset

    async def _restore_afresh(self, number: int, reason: str) -> None:
        self.bridge.discard(number)
        await self._rejoin(f"{reason}; partition {number} will be restored from the changelog")

    async def _rejoin(self, reason: str) -> None:
        self._partitions = {}  # Their caches may be ahead of what was committed.
        logger.warning("%s; joining the group again", reason)
        await self.bridge.rejoin()
