"""The path of an event from Kafka to its check and its alert."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from rumorwatch.core.records import Rollout
from rumorwatch.stream.engine import Batch, Engine
from rumorwatch.stream.worker.engines import Engines
from rumorwatch.stream.worker.feed_reports import FeedReports
from rumorwatch.stream.worker.incoming import Decoded, control_in, decode
from rumorwatch.stream.worker.outgoing import outgoing
from rumorwatch.stream.worker.partition import Turn
from rumorwatch.stream.worker.writer import Writers


class Committed(NamedTuple):
    """What became of one partition's records."""

    number: int
    decoded: Decoded
    batch: Batch
    written: bool  # Whether it needed a transaction.


async def commit(
    turns: Sequence[Turn], engines: Engines, writers: Writers, now: float
) -> list[Committed]:
    """Process one fetch, so that its results and its state count together or not at all.

    1. Change the model, or the feed's threshold, where a partition begins with a control record.
    2. Decode the records, and load the cascades that they touch.
    3. Run the engine, which grows the cascades and makes the checks and alerts, on its thread.
    4. Encode the changed state, with the input offset if this is a checkpoint.
    5. Write results and state to Kafka, in one transaction for each block of partitions.
    6. Copy the state to RocksDB.

    If it raises, the partitions must be dropped.
    """
    # 1. The state holds both, so the change commits with the checks that it affects.
    for partition, messages, *_ in turns:
        match control_in(messages[0]) if messages else None:
            case Rollout() as rollout:
                engine = await engines.advance(partition.ledger, rollout)
                partition.engine = engine or partition.engine
            case FeedReports(reports):
                partition.hear(reports)

    # 2. Records that cannot be used are set aside, for the dead-letter topic.
    loaded = []
    for turn in turns:
        partition = turn.partition
        decoded = decode(turn.messages, partition.number, partition.ledger.partitions, now)
        loaded.append((turn, decoded, partition.load(turn, decoded, now)))

    # 3. The checks of all the partitions that share a model go through it together.
    batches_of: dict[Engine, list[Batch]] = defaultdict(list)
    for turn, _, batch in loaded:
        batches_of[turn.partition.engine].append(batch)
    for engine, batches in batches_of.items():
        await engines.process(engine, batches)

    # 4. A batch with no check and no checkpoint has nothing to write.
    writes, transactions = {}, {}
    for turn, decoded, batch in loaded:
        partition = turn.partition
        if (own := partition.save(turn, decoded, batch, now)).changes:
            writes[partition] = own
            transactions[partition.number] = outgoing(partition, decoded, batch, own.changes)

    # 5. This is the moment at which the batch counts.
    changelog_offsets = await writers.commit(transactions)

    # 6. A crash before this loses nothing, since RocksDB is restored from the changelog.
    for partition, own in writes.items():
        partition.store(own, changelog_offsets[partition.number])

    return [
        Committed(turn.partition.number, decoded, batch, turn.partition in writes)
        for turn, decoded, batch in loaded
    ]
