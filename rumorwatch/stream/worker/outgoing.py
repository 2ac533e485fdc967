"""Addresses all that a processed batch gives to its topics."""

from collections import defaultdict
from collections.abc import Sequence

from rumorwatch.core import wire
from rumorwatch.core.records import Alert, Check, Verdict
from rumorwatch.stream.engine import Batch
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.published import messages_of
from rumorwatch.stream.kafka.sending import Message, Messages, keyed_by_cascade
from rumorwatch.stream.kafka.topics import MAX_DEAD_LETTER_BYTES
from rumorwatch.stream.state.store import Change
from rumorwatch.stream.worker.incoming import Decoded, KafkaRecord
from rumorwatch.stream.worker.partition import Partition


def outgoing(
    partition: Partition, decoded: Decoded, batch: Batch, changes: Sequence[Change]
) -> Messages:
    """The results, dead letters and state that one transaction must take for the batch to count."""
    cluster, number = partition.cluster, partition.number
    # A missing or wrong key would split a cascade, so the record goes on to its own partition.
    misplaced = ((cascade_id, message.value) for message, cascade_id in decoded.misplaced)
    messages = defaultdict(list, keyed_by_cascade(cluster, partition.ledger.partitions, misplaced))
    topic_of = {Check: cluster.checks, Alert: cluster.alerts, Verdict: cluster.verdicts}
    for output in batch.outputs:
        messages[topic_of[type(output)], number].append(
            Message(output.cascade_id.encode(), wire.encode(output))
        )
    refused = [(decoded.accepted[index], reason) for index, reason in batch.rejected]
    for message, reason in sorted(decoded.unreadable + refused, key=lambda pair: pair[0].offset):
        messages[cluster.dead_letters, number].append(
            _dead_letter(cluster, number, message, reason)
        )
    if batch.briefs:
        messages[cluster.briefs, 0] = messages_of(batch.briefs)
    if batch.threads:
        messages[cluster.threads, number] = messages_of(batch.threads)
    messages[cluster.changelog, number] = [Message(*change) for change in changes]
    return messages


def _dead_letter(cluster: Cluster, number: int, message: KafkaRecord, reason: str) -> Message:
    key, value = (part and part[:MAX_DEAD_LETTER_BYTES] for part in (message.key, message.value))
    if (key, value) != (message.key, message.value):
        reason += f" (only its first {MAX_DEAD_LETTER_BYTES:,} bytes are kept here)"
    origin = f"{cluster.events}:{number}:{message.offset}"
    return Message(key, value, [("reason", reason.encode()), ("origin", origin.encode())])
