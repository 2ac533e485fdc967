"""Looks up cascades, with their stories and events."""

import zlib
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from msgspec import json, msgpack

from rumorwatch.console.store.database import Sql, read_note
from rumorwatch.core.briefs import Brief
from rumorwatch.core.records import Beat, Event, Label
from rumorwatch.core.stories import Match, Placement, Story
from rumorwatch.stream.heartbeat import Heartbeat

BEAT, HEARTBEAT, SIMULATED = "beat", "heartbeat ", "simulated"  # Names of notes.

decode_brief = msgpack.Decoder(Brief).decode
_decode_placement = msgpack.Decoder(Placement).decode
_decode_events = msgpack.Decoder(list[Event]).decode


class Entry(NamedTuple):
    """A cascade that has had a check, and how its story stands."""

    number: int
    brief: Brief
    placement: Placement
    story_size: int
    story_retweets: int
    story_heat: float
    story_label: Label | None


def entries(sql: Sql, numbers: Iterable[int]) -> list[Entry]:
    """In the same order."""
    return _entries(sql, "number", list(numbers))


def named(sql: Sql, cascade_ids: Sequence[str]) -> list[Entry]:
    """In the same order, less those that are not here."""
    return _entries(sql, "id", cascade_ids)


def _entries(sql: Sql, column: str, keys: Sequence[int | str]) -> list[Entry]:
    query = (
        "SELECT number, brief, placement, size, stories.retweets, heat, stories.label "
        "FROM cascades JOIN stories ON stories.id = story "
        f"WHERE cascades.{column} = ? AND brief NOT NULL"
    )
    return [_entry(*row) for key in keys for row in sql.execute(query, [key])]


def _entry(number: int, encoded: bytes, placed: bytes | None, *story: Any) -> Entry:
    brief = decode_brief(encoded)
    alone = Placement(brief.cascade_id, brief.cascade_id)
    return Entry(number, brief, _decode_placement(placed) if placed else alone, *story)


def pack_events(events: Sequence[Event]) -> bytes:
    """They are most of the file, and repeat their cascade's id."""
    return zlib.compress(msgpack.encode(events), 1)


def unpack_events(packed: bytes) -> list[Event]:
    return _decode_events(zlib.decompress(packed))


def events(sql: Sql, entry: Entry) -> list[Event]:
    """The window, in arrival order. The source post is the brief's, which is whole and newest."""
    rows = sql.execute(
        "SELECT events FROM excerpts WHERE cascade = ? ORDER BY number", [entry.number]
    )
    later = [event for (some,) in rows for event in unpack_events(some) if event.kind != "post"]
    return [entry.brief.source, *later] if entry.brief.source else later


class Span(NamedTuple):
    number: int
    retweets: int
    started: float
    time: float


def spans_of(sql: Sql, story: str) -> list[Span]:
    """Its cascades, the largest first."""
    rows = sql.execute(
        "SELECT number, retweets, started, time FROM cascades "
        "WHERE story = ? AND brief NOT NULL ORDER BY retweets DESC, number",
        [story],
    )
    return list(map(Span._make, rows))


def fact_checks_of(sql: Sql, story: str) -> list[Match]:
    row = sql.execute("SELECT record FROM stories WHERE id = ?", [story]).fetchone()
    return msgpack.decode(row[0], type=Story).fact_checks if row and row[0] else []


def read_beat(sql: Sql) -> Beat:
    return read_note(sql, BEAT, Beat) or Beat()


def heartbeats(sql: Sql) -> list[Heartbeat]:
    """The latest of each partition, however old."""
    rows = sql.execute("SELECT value FROM notes WHERE name GLOB ?", [f"{HEARTBEAT}*"])
    return [msgpack.decode(value, type=Heartbeat) for (value,) in rows]


def as_array(numbers: Sequence[int]) -> str:
    """For `json_each`, which takes a list of any length."""
    return json.encode(numbers).decode()
