"""Decodes a partition's Kafka records, and sets aside those that the engine cannot take."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from math import ceil
from typing import NamedTuple, Protocol

import msgspec

from rumorwatch.core import wire
from rumorwatch.core.records import Record, Rollout
from rumorwatch.errors import BadRecordError
from rumorwatch.stream.kafka.rollout import ROLLOUT_KEY
from rumorwatch.stream.kafka.topics import partition_of
from rumorwatch.stream.worker.feed_reports import FEED_KEY, FeedReports


class KafkaRecord(Protocol):
    key: bytes | None
    value: bytes | None
    offset: int
    timestamp: int


_CONTROL: dict[bytes | None, type[Rollout | FeedReports]] = {
    ROLLOUT_KEY: Rollout,
    FEED_KEY: FeedReports,
}


def control_in(message: KafkaRecord) -> Rollout | FeedReports | None:
    if kind := _CONTROL.get(message.key):
        with suppress(msgspec.DecodeError, UnicodeDecodeError, RecursionError):
            return msgspec.json.decode(message.value or b"", type=kind)
    return None


Fetched = Mapping[int, Sequence[KafkaRecord]]  # By partition.


def take_runs(fetched: Fetched, most: int) -> tuple[Fetched, Fetched]:
    """About `most` of the records, for one commit, and the rest.

    A control record is the first of its partition's run, since it changes how the run is scored.
    """
    share = most / max(sum(map(len, fetched.values())), 1)
    runs, rest = {}, {}
    for number, messages in fetched.items():
        end = min(ceil(len(messages) * share), len(messages))
        end = next((i for i in range(1, end) if messages[i].key in _CONTROL), end)
        runs[number] = messages[:end]
        if end < len(messages):
            rest[number] = messages[end:]
    return runs, rest


class Decoded(NamedTuple):
    records: list[Record]
    arrivals: list[float]
    accepted: list[KafkaRecord]  # The message behind each of the records.
    unreadable: list[tuple[KafkaRecord, str]]  # With the reason.
    misplaced: list[tuple[KafkaRecord, str]]  # With the id of its cascade, which is elsewhere.
    reports: int  # How many of the messages were `FeedReports`.


def decode(messages: Sequence[KafkaRecord], number: int, partitions: int, now: float) -> Decoded:
    """`number` is that of the partition which they came from."""
    records, accepted, unreadable, misplaced, reports = [], [], [], [], 0
    for message in messages:
        try:
            record = wire.decode(message.value or b"")
        except BadRecordError as error:
            if (control := control_in(message)) is None:
                unreadable.append((message, str(error)))
            reports += isinstance(control, FeedReports)
            continue
        if partition_of(record.cascade_id, partitions) == number:
            records.append(record)
            accepted.append(message)
        else:
            misplaced.append((message, record.cascade_id))
    arrivals = [message.timestamp / 1000 for message in accepted]
    # On a topic that keeps producers' timestamps, one far ahead must not expire everything.
    if max(arrivals, default=0) > now:
        arrivals = [min(arrival, now) for arrival in arrivals]
    return Decoded(records, arrivals, accepted, unreadable, misplaced, reports)
