"""The keys and values of the briefs, threads, stories and pages topics.

A key is the record's type, a colon and its id, so that compaction keeps the latest of each.
"""

import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import msgspec

from rumorwatch.core import wire
from rumorwatch.core.briefs import Brief, Excerpt, Expired, Thread
from rumorwatch.core.records import AnyDirective, Detach, Directive, FactCheck, Merge
from rumorwatch.core.stories import Desk, Dropped, Page, Placement, Story, StoryOutput
from rumorwatch.errors import BadRecordError
from rumorwatch.stream.heartbeat import Heartbeat
from rumorwatch.stream.kafka.sending import Message

logger = logging.getLogger(__name__)

Publishable = Thread | AnyDirective | StoryOutput | Page | Heartbeat
_decode = msgspec.json.Decoder(Brief | Excerpt | Story | Placement | Desk | Page | Heartbeat).decode


def messages_of(records: Iterable[Publishable]) -> list[Message]:
    return [Message(key.encode(), value) for record in records for key, value in _keyed(record)]


def _keyed(record: Publishable) -> Iterator[tuple[str, bytes | None]]:
    match record:
        case Expired():
            yield from ((f"excerpt:{n}:{record.cascade_id}", None) for n in range(record.excerpts))
            yield f"brief:{record.cascade_id}", None
        case Dropped():
            yield f"{record.what}:{record.id}", None
        case _:
            yield f"{record.__struct_config__.tag}:{_id_of(record)}", wire.encode(record)


def _id_of(record: Publishable) -> str:
    match record:
        case Brief() | Placement():
            return record.cascade_id
        case Excerpt():
            return f"{record.number}:{record.cascade_id}"
        case Story() | Page() | Merge():
            return record.story
        case FactCheck():
            return record.id
        case Detach():
            return record.cascade
        case Heartbeat():
            return str(record.partition)
    return ""


def record_in(message: Any) -> Publishable | None:
    """None for what a reader skips: a claim, an excerpt's tombstone, or a stranger's record."""
    kind, has_id, name = (message.key or b"").decode(errors="replace").partition(":")
    if not has_id:
        return None
    if message.value is None:
        gone: dict[str, Publishable] = {
            "brief": Expired(name),
            "story": Dropped("story", name),
            "placement": Dropped("placement", name),
        }
        return gone.get(kind)
    decode: Callable[[bytes], Any] = wire.decode if kind in wire.DIRECTIVE_KINDS else _decode
    try:
        record: Publishable = decode(message.value)
    except (msgspec.DecodeError, UnicodeDecodeError, BadRecordError) as error:
        place = f"{message.topic}:{message.partition}:{message.offset}"
        logger.warning("%s was not written by a worker, and is skipped: %s", place, error)
        return None
    return record


def brief_in(message: Any) -> Brief | Expired | AnyDirective | None:
    record = record_in(message)
    return record if isinstance(record, Brief | Expired | Directive) else None
