"""Puts whole batches in the place of Faust's per-message path.

Faust keeps the group, the assignor, the table, its recovery and its standbys. This is the only
module that uses private names of Faust and aiokafka, which is why both are pinned exactly.
"""

import asyncio
import logging
import shutil
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, Protocol, cast

import faust
import faust.app
from aiokafka import AIOKafkaConsumer, TopicPartition
from aiokafka.consumer import fetcher
from aiokafka.errors import InconsistentGroupProtocolError
from aiokafka.producer import sender
from faust.assignor import PartitionAssignor
from faust.exceptions import ConsumerNotStarted
from faust.stores import rocksdb
from faust.transport.drivers import aiokafka as driver
from faust.types import TP

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.state.purge import purge_cascades
from rumorwatch.stream.worker.incoming import KafkaRecord
from rumorwatch.stream.worker.replica import Replica, open_or_discard
from rumorwatch.stream.worker.settings import OtherSettingsError, require_same_settings

# The subclasses below log each of Faust's steps under this name.
logging.getLogger(__name__).setLevel(logging.WARNING)

# A transaction must wait for the last one's markers. They take a few milliseconds, not 20.
sender.BACKOFF_OVERRIDE = 0.002

_wrap_record = fetcher.PartitionRecords._consumer_record
_POLL_SECONDS = 0.25
_MAX_BATCH_RECORDS = 20_000
_BACKLOG_RECORDS = 5000


class Owner(Protocol):
    """The worker, as the bridge sees it."""

    async def claim(self, partitions: set[int]) -> dict[int, int]:
        """Take these partitions, and return the changelog offset to which each must recover."""

    async def release(self) -> None:
        """Finish the batch in flight, and give up every partition."""

    async def activate(self, recovered: set[int]) -> set[int]:
        """Return the partitions whose events should be read."""

    async def process(
        self, records: Mapping[int, Sequence[KafkaRecord]], positions: Mapping[int, int]
    ) -> None:
        """`positions` are where reading goes on, past any transaction markers."""

    def note_progress(self) -> None: ...

    def fail(self, error: BaseException) -> None: ...


class Bridge:
    """A Faust app, and the few calls on it that the owner of the partitions needs."""

    def __init__(
        self,
        cluster: Cluster,
        folder: Path,
        standbys: int,
        session_timeout: float,
        settings: str,
        owner: Owner,
    ) -> None:
        self.cluster, self.owner, self.session_timeout = cluster, owner, session_timeout
        self.settings = settings
        self._app = app = _App(
            cluster.app,
            broker=[f"kafka://{server}" for server in cluster.client_options["bootstrap_servers"]],
            store="rocksdb://",
            datadir=str(folder).replace("{", "{{").replace("}", "}}"),  # Faust formats this one.
            tabledir=folder,
            table_standby_replicas=standbys,
            broker_session_timeout=session_timeout,
            stream_recovery_delay=0,
            topic_allow_declare=False,
            topic_disable_leader=True,
            web_enabled=False,
            key_serializer="raw",
            value_serializer="raw",
            Table=_Table,
            PartitionAssignor=_Assignor,
            loop=asyncio.get_running_loop(),
        )
        app.bridge = self
        _leave_unwrapped(cluster.events)
        cast(Any, app.transport).Consumer = _Consumer
        changelog = app.topic(cluster.changelog, acks=False, allow_empty=True)
        self._table = app.Table("cascades", changelog_topic=changelog)

        @app.agent(app.topic(cluster.events))
        async def hold_subscription(stream: faust.StreamT[bytes]) -> None:
            async for _ in stream:
                raise AssertionError("events are taken out before they reach Faust's agents")

    async def run(self) -> None:
        """Returns only by raising what crashed Faust."""
        await require_same_settings(self.cluster, self.settings, self.session_timeout)
        await asyncio.gather(self._run_app(), self._watch_for_refusal())

    async def stop(self) -> None:
        await self._app.stop()

    @property
    def settled(self) -> bool:
        """Whether the worker is in the group, with its recovery finished."""
        return bool(self._app.tables.actives_ready)

    def replica(self, partition: int) -> Replica:
        return Replica(self._store._db_for_partition(partition), self._store.offset_key)

    def discard(self, partition: int) -> None:
        self._store._dbs.pop(partition, None)
        if (database := self._store.opened.pop(partition, None)) is not None:
            database.close()
        shutil.rmtree(self._store.partition_path(partition))

    async def purge(self, partitions: int) -> None:
        """Take deleted text off the disk. A copy that is no longer kept up goes whole."""
        store, assignor = self._store, self._app.assignor
        for number in range(partitions):
            while not self.settled:
                await asyncio.sleep(1)
            held = assignor.assigned_actives() | assignor.assigned_standbys()
            if TP(self.cluster.changelog, number) in held:
                await asyncio.to_thread(purge_cascades, self.replica(number))
            elif store.partition_path(number).exists():
                self.discard(number)

    async def seek(self, partition: int, offset: int) -> None:
        await self._call(self._consumer.seek, self._events(partition), offset)

    async def first_offset(self, partition: int) -> int:
        tp = self._events(partition)
        return int((await self._call(self._consumer.beginning_offsets, [tp]))[tp])

    async def end_offsets(self, partitions: Iterable[int]) -> dict[int, int]:
        """Asks the broker, so an answer also shows that it can be reached."""
        ends = await self._call(self._consumer.end_offsets, [self._events(p) for p in partitions])
        return {tp.partition: end for tp, end in ends.items()}

    async def publish_offsets(self, offsets: Mapping[int, int]) -> None:
        """For tools that watch a group's lag. The offsets that count are those in the state."""
        await self._call(self._consumer.commit, {self._events(p): o for p, o in offsets.items()})

    async def rejoin(self) -> None:
        await self._call(self._consumer._coordinator.request_rejoin)

    async def _run_app(self) -> None:
        await self._app.start()
        await self._app._crashed.wait()
        raise self._app.crash_reason or RumorwatchError("Faust crashed and gave no reason")

    async def _watch_for_refusal(self) -> None:
        """aiokafka keeps the error for the next fetch, which never comes outside the group."""
        while True:
            await asyncio.sleep(0.5)
            with suppress(ConsumerNotStarted):
                error = (
                    self._consumer._coordinator and self._consumer._coordinator._pending_exception
                )
                if isinstance(error, InconsistentGroupProtocolError):
                    raise OtherSettingsError(self.cluster.app, self.settings)

    def _events(self, partition: int) -> TopicPartition:
        return TopicPartition(self.cluster.events, partition)

    @property
    def _store(self) -> "_Store":
        return cast(_Store, self._table.data)

    @property
    def _consumer(self) -> AIOKafkaConsumer:
        return cast(_Consumer, self._app.consumer)._thread._ensure_consumer()

    async def _call(self, function: Any, *arguments: Any) -> Any:
        """The Kafka consumer lives on its own thread, so its heartbeats go on during a batch."""

        async def call() -> Any:
            result = function(*arguments)
            return await result if asyncio.iscoroutine(result) else result

        loop = cast(_Consumer, self._app.consumer)._thread.thread_loop
        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(call(), loop))


def _leave_unwrapped(topic: str) -> None:
    """aiokafka's own records have all that a `KafkaRecord` needs, and copying each costs a tenth of
    an event's whole time."""

    def wrap(records: Any, tp: TopicPartition, record: Any) -> Any:
        return record if tp[0] == topic else _wrap_record(records, tp, record)

    fetcher.PartitionRecords._consumer_record = wrap


class _Boot(faust.app.BootStrategy):
    enable_kafka_producer = False  # Each partition has its own.


class _App(faust.App):
    BootStrategy = _Boot
    bridge: Bridge


class _Assignor(PartitionAssignor):
    @property
    def name(self) -> str:
        return cast(_App, self.app).bridge.settings


class _Store(rocksdb.Store):
    """Faust leaves a lost partition's database for the garbage collector to close, and cannot open
    it again while a purge still refers to it. So here each stays open until it is discarded."""

    @cached_property
    def opened(self) -> dict[int, Any]:
        return {}

    def _open_for_partition(self, partition: int) -> Any:
        if partition not in self.opened:
            self.opened[partition] = open_or_discard(
                self.partition_path(partition), self.offset_key
            )
        return self.opened[partition]


class _Table(faust.Table[bytes, bytes]):
    def _new_store(self) -> _Store:
        return _Store("rocksdb://", self.app, self, table_name=self.name, loop=self.loop)

    def persisted_offset(self, tp: TP) -> int:
        # Never None, which would let Faust keep an offset from before the copy was discarded.
        return cast(_App, self.app).bridge.replica(tp.partition).offset

    def apply_changelog_batch(self, batch: Iterable[Any]) -> None:
        """`_Consumer` has applied these records, with the rest of their fetch."""


class _Thread(driver.AIOKafkaConsumerThread):
    """Fetches ahead only while there is a backlog. Otherwise what it got would go stale during the
    batch in progress, and every check would be a whole batch later."""

    async def on_start(self) -> None:
        self._may_fetch = asyncio.Event()
        await super().on_start()
        source = self._ensure_consumer()._fetcher
        fetch = source._proc_fetch_request

        async def fetch_when_wanted(*arguments: Any) -> Any:
            with suppress(asyncio.CancelledError):  # As `fetch` does.
                await self._may_fetch.wait()
                return await fetch(*arguments)

        source._proc_fetch_request = fetch_when_wanted

    async def _fetch_records(self, *arguments: Any, **options: Any) -> Any:
        self._may_fetch.set()
        fetched = await super()._fetch_records(*arguments, **options)
        if 0 < sum(map(len, fetched.values())) < _BACKLOG_RECORDS:
            self._may_fetch.clear()
        return fetched

    def _create_worker_consumer(self, transport: Any) -> AIOKafkaConsumer:
        bridge = cast(_App, self.app).bridge
        session_ms = int(bridge.session_timeout * 1000)
        return AIOKafkaConsumer(
            **bridge.cluster.client_options,
            group_id=bridge.cluster.app,
            partition_assignment_strategy=[self.app.assignor],
            isolation_level="read_committed",
            enable_auto_commit=False,
            auto_offset_reset="earliest",
            max_poll_records=_MAX_BATCH_RECORDS,
            fetch_max_wait_ms=int(_POLL_SECONDS * 1000),
            session_timeout_ms=session_ms,
            heartbeat_interval_ms=min(session_ms // 6, 1000),
            rebalance_timeout_ms=60_000,
            max_poll_interval_ms=2**31 - 1,  # A slow model is no stall, and the watchdog knows.
            request_timeout_ms=max(session_ms, 60_000) + 5000,
        )


class _Consumer(driver.Consumer):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__(*arguments, **options)
        self._bridge = cast(_App, self.app).bridge
        self._fetching = asyncio.Lock()

    def _new_consumer_thread(self) -> _Thread:
        return _Thread(self, loop=self.loop, beacon=self.beacon)

    async def on_partitions_revoked(self, revoked: set[TP]) -> None:
        self.stop_flow()
        await self._bridge.owner.release()
        await super().on_partitions_revoked(revoked)

    async def on_partitions_assigned(self, assigned: set[TP], generation_id: int = 0) -> None:
        # A fetch from before the rebalance must not swallow what recovery is about to seek.
        async with self._fetching:
            await super().on_partitions_assigned(assigned, generation_id)

    async def highwaters(self, *partitions: TP) -> Mapping[TP, int]:
        """Recovery asks this first, so it is where the earlier owner is fenced."""
        if not self.app.assignor.assigned_actives().issuperset(partitions):
            return await super().highwaters(*partitions)
        claims = await self._bridge.owner.claim({tp.partition for tp in partitions})
        return {tp: claims[tp.partition] + 1 for tp in partitions}

    async def perform_seek(self) -> None:
        """The worker seeks to the offsets in its state, and not to the group's."""

    def verify_event_path(self, now: float, tp: TP) -> None:
        """Faust would report a stall, as it sees no events. The worker has its own watchdog."""

    async def _getmany(self, active_partitions: set[TP] | None, timeout: float) -> Any:
        async with self._fetching:
            try:
                return await self._fetch_and_process(set(active_partitions or ()))
            except Exception as error:
                self._bridge.owner.fail(error)
                self.stop_flow()
                return {}

    async def _fetch_and_process(self, resumed: set[TP]) -> dict[TP, list[KafkaRecord]]:
        owner, events = self._bridge.owner, self._bridge.cluster.events
        live = await owner.activate({tp.partition for tp in resumed if tp.topic == events})
        wanted = {tp for tp in resumed if tp.topic != events or tp.partition in live}
        if not wanted or not self.flow_active:
            await asyncio.sleep(0.05)
            return {}
        fetched = await super()._getmany(wanted, _POLL_SECONDS)
        last_restored = {}
        for tp, records in fetched.items():
            if tp.topic != events and tp in self.assignment():
                self._restore(tp.partition, records)
                last_restored[tp] = records[-1:]  # From this, recovery knows how far it has come.
        batch = {tp.partition: records for tp, records in fetched.items() if tp.topic == events}
        await owner.process(batch, self._positions(events))
        return last_restored

    def _positions(self, topic: str) -> dict[int, int]:
        assignment = self._thread._ensure_consumer()._subscription.subscription.assignment
        states = {tp: assignment.state_value(tp) for tp in assignment.tps} if assignment else {}
        return {
            tp.partition: position
            for tp, state in states.items()
            if tp.topic == topic and (position := state._position) is not None
        }

    def _restore(self, partition: int, records: Sequence[KafkaRecord]) -> None:
        replica = self._bridge.replica(partition)
        if records[-1].offset > (have := replica.offset):
            changes = {r.key: r.value for r in records if r.offset > have and r.key is not None}
            replica.apply(changes.items(), records[-1].offset)
            if not self._bridge.settled:
                self._bridge.owner.note_progress()
