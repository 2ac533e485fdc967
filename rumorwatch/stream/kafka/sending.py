"""Writes to Kafka in whole batches, which costs far less than a call for each message."""

import asyncio
from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress

from aiokafka import AIOKafkaProducer
from aiokafka.errors import KafkaError
from msgspec import Struct

from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.logs import quieten_retries
from rumorwatch.stream.kafka.topics import (
    TRANSACTION_SECONDS,
    KafkaTroubleError,
    explain,
    partition_of,
)

BATCH_BYTES = 900_000  # Under Kafka's default limit of 1 MB.
_DELIVERY_SECONDS = 60

Destination = tuple[str, int]


class Message(Struct, gc=False):
    key: bytes | None
    value: bytes | None
    headers: Sequence[tuple[str, bytes]] = ()


Messages = Mapping[Destination, Sequence[Message]]
Offsets = dict[Destination, range]  # From the first message's offset to the last one's.
Deliver = Callable[[Messages], Offsets]


def keyed_by_cascade(
    cluster: Cluster, partitions: int, records: Iterable[tuple[str, bytes | None]]
) -> dict[Destination, list[Message]]:
    """Takes cascade ids and encoded records, and addresses each to its cascade's partition."""
    topic = cluster.events
    messages: dict[Destination, list[Message]] = defaultdict(list)
    for cascade_id, value in records:
        messages[topic, partition_of(cascade_id, partitions)].append(
            Message(cascade_id.encode(), value)
        )
    return messages


async def deliver(producer: AIOKafkaProducer, messages: Messages) -> Offsets:
    """Returns once Kafka has acknowledged them all."""
    sends = [_deliver_to(producer, destination, some) for destination, some in messages.items()]
    return dict(zip(messages, await asyncio.gather(*sends), strict=True))


async def transact(producer: AIOKafkaProducer, messages: Messages) -> Offsets:
    """Write all of these or none."""
    await producer.begin_transaction()
    offsets = await deliver(producer, messages)
    await producer.commit_transaction()
    return offsets


def new_producer(cluster: Cluster, transactional_id: str | None) -> AIOKafkaProducer:
    """Call it within the event loop that will use it."""
    return AIOKafkaProducer(
        **cluster.client_options,
        enable_idempotence=True,
        transactional_id=transactional_id,
        max_batch_size=BATCH_BYTES,
        retry_backoff_ms=20 if transactional_id else 100,
        transaction_timeout_ms=TRANSACTION_SECONDS * 1000,
    )


async def close(producer: AIOKafkaProducer) -> None:
    with suppress(KafkaError, TimeoutError):
        await asyncio.wait_for(producer.stop(), 1)


@contextmanager
def sending(cluster: Cluster, transactional_id: str | None = None) -> Iterator[Deliver]:
    """`deliver` or, with an id, `transact`, for callers with no event loop."""

    async def create() -> AIOKafkaProducer:
        return new_producer(cluster, transactional_id)

    def wait[T](job: Awaitable[T]) -> T:
        try:
            return runner.run(asyncio.wait_for(job, _DELIVERY_SECONDS))
        except (KafkaError, TimeoutError) as error:
            reason = explain(error) or f"no answer in {_DELIVERY_SECONDS} s"
            raise KafkaTroubleError(f"cannot use Kafka at {cluster.brokers}: {reason}") from None

    quieten_retries()
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:
        producer = runner.run(create())
        try:
            wait(producer.start())
            yield lambda messages: wait(
                (transact if transactional_id else deliver)(producer, messages)
            )
        finally:
            runner.run(close(producer))


async def _deliver_to(
    producer: AIOKafkaProducer, destination: Destination, messages: Sequence[Message]
) -> range:
    batches = [producer.create_batch()]
    for message in messages:
        key, value, headers = message.key, message.value, [*message.headers]
        while not batches[-1].append(key=key, value=value, headers=headers, timestamp=None):
            batches.append(producer.create_batch())
    topic, partition = destination
    starts = [
        (await (await producer.send_batch(batch, topic, partition=partition))).offset
        for batch in batches
    ]
    return range(starts[0], starts[-1] + batches[-1].record_count())
