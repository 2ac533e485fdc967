"""Sends records to the events topic, keyed by cascade."""

from collections.abc import Callable, Iterable, Sequence

from rumorwatch.core import wire
from rumorwatch.core.records import Record
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.sending import keyed_by_cascade, sending
from rumorwatch.stream.kafka.topics import Topics, ensure_topics


def send(
    cluster: Cluster,
    topics: Topics,
    batches: Iterable[Sequence[Record]],
    on_sent: Callable[[int], None],
) -> None:
    """`on_sent` follows Kafka's acknowledgement of each batch. Raises at the first that fails."""
    with sending(cluster) as deliver:
        for batch in batches:
            encoded = ((record.cascade_id, wire.encode(record)) for record in batch)
            deliver(keyed_by_cascade(cluster, topics.partitions, encoded))
            on_sent(len(batch))


def send_now(cluster: Cluster, record: Record) -> None:
    send(cluster, ensure_topics(cluster), [[record]], lambda _: None)
