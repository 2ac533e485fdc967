"""Bytewax, whose core is in Rust, with batched operators and recovery.

Cascades live in memory, and each epoch snapshots those that changed, with the input offsets, to
SQLite on the local disk. After a crash the state is exact, and checks come at least once.
"""

import os
import signal
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from bytewax import operators
from bytewax.connectors.kafka import KafkaSink, KafkaSinkMessage, KafkaSource
from bytewax.dataflow import Dataflow
from bytewax.inputs import StatefulSourcePartition
from bytewax.recovery import RecoveryConfig, init_db_dir
from bytewax.run import cli_main
from confluent_kafka import OFFSET_BEGINNING, Consumer, TopicPartition

from benchmarks.peers import settings
from benchmarks.peers.job import CascadeLog, Due, score
from rumorwatch.stream.kafka.cluster import Cluster

_BATCH_RECORDS = 5000  # Of each partition.
_IDLE_WAIT = timedelta(milliseconds=50)


class CascadeLogic(CascadeLog, operators.StatefulBatchLogic):  # type: ignore[misc]
    def on_batch(self, messages: list[bytes]) -> tuple[list[Due], bool]:
        return list(filter(None, map(self.take, messages))), self.RETAIN


class Events(KafkaSource):  # type: ignore[misc]
    """Cheaper than the stock source, which wraps each message, and it publishes its progress."""

    def __init__(self, cluster: Cluster) -> None:
        super().__init__([cluster.brokers], [cluster.events])
        self._cluster = cluster

    def build_part(self, _step: str, name: str, offset: int | None) -> "EventsPartition":
        return EventsPartition(self._cluster, int(name.partition("-")[0]), offset)


class EventsPartition(StatefulSourcePartition):  # type: ignore[misc]
    def __init__(self, cluster: Cluster, number: int, offset: int | None) -> None:
        options = {"bootstrap.servers": cluster.brokers, "group.id": cluster.app}
        self._consumer = Consumer(
            options | {"enable.auto.commit": False, "fetch.queue.backoff.ms": 100}
        )
        self._position = partial(TopicPartition, cluster.events, number)
        self._offset = OFFSET_BEGINNING if offset is None else offset
        self._snapshotted = self._published = self._offset
        self._is_idle = False
        self._consumer.assign([self._position(self._offset)])

    def next_batch(self) -> list[tuple[str, bytes]]:
        # Bytewax asks for more only once the last epoch's checks and snapshots are written.
        if self._published != self._snapshotted:
            self._consumer.commit(offsets=[self._position(self._snapshotted)])
            self._published = self._snapshotted
        messages: list[Any] = self._consumer.consume(_BATCH_RECORDS, 0)
        self._is_idle = not messages
        if messages:
            self._offset = messages[-1].offset() + 1
        return [(message.key().decode(), message.value()) for message in messages]

    def next_awake(self) -> datetime | None:
        return datetime.now(UTC) + _IDLE_WAIT if self._is_idle else None

    def snapshot(self) -> int:
        self._snapshotted = self._offset
        return int(self._offset)


def main() -> None:
    cluster, model, folder = settings.start()

    def checks_of(waiting: list[tuple[str, Due]]) -> list[KafkaSinkMessage]:
        return [KafkaSinkMessage(*check) for check in score(model, [due for _, due in waiting])]

    flow = Dataflow("cascades")
    events = operators.input("events", flow, Events(cluster))
    due = operators.stateful_batch("apply", events, partial(CascadeLogic, model.window))
    checks = operators.flat_map_batch("score", due, checks_of)
    operators.output(
        "checks", checks, KafkaSink([cluster.brokers], cluster.checks, settings.PRODUCER)
    )
    if not folder.exists():
        folder.mkdir()
        init_db_dir(folder, 1)
    signal.signal(signal.SIGTERM, lambda *_: os._exit(0))  # It has no orderly stop.
    epoch = timedelta(seconds=settings.CHECKPOINT_SECONDS)
    cli_main(flow, epoch_interval=epoch, recovery_config=RecoveryConfig(folder))


if __name__ == "__main__":
    main()
