"""Puts a file's contents in time order, without holding them in memory.

SQLite does the sorting, in temporary files that it unlinks as it opens them. So no text outlives
the reading, even if the process is killed.
"""

import pickle
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import batched
from typing import Any, NamedTuple

from rumorwatch.core.records import Event
from rumorwatch.errors import RumorwatchError

_BATCH_ITEMS = 10_000
_SCHEMA = """
PRAGMA temp_store = FILE;
PRAGMA journal_mode = OFF;
PRAGMA cache_size = -16384;
CREATE TABLE entries (time REAL, rank INT, tie TEXT, key INT, is_stand_in INT, line INT, item BLOB);
CREATE UNIQUE INDEX by_key ON entries (key) WHERE key NOT NULL;
"""
_ADD = """
INSERT INTO entries VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)
ON CONFLICT (key) WHERE key NOT NULL
DO UPDATE SET time = ?1, is_stand_in = ?5, line = ?6, item = ?7 WHERE (?5, ?1) < (is_stand_in, time)
"""


class Entry(NamedTuple):
    """Something to sort. Of those that share a `key`, only the earliest is kept."""

    item: object
    line: int
    time: float
    tie: str = ""  # Settles the order at one time. After it, the file's own order does.
    key: int | None = None
    is_stand_in: bool = False  # It gives way to any other with its key.


def in_time_order(entries: Iterable[Entry]) -> Iterator[list[tuple[Any, int]]]:
    """Batches of items, with their lines. A file and its reverse give the same."""
    trend = 0

    def rows() -> Iterator[tuple[object, ...]]:
        nonlocal trend
        last = None
        for item, line, time, tie, key, is_stand_in in entries:
            if last is not None:
                trend += (time > last) - (time < last)
            last = time
            yield time, _rank(item), tie, key, is_stand_in, line, pickle.dumps(item)

    try:
        with closing(sqlite3.connect("", check_same_thread=False)) as database:
            database.executescript(_SCHEMA)
            database.executemany(_ADD, rows())
            direction = "DESC" if trend < 0 else "ASC"
            found = database.execute(
                f"SELECT item, line FROM entries ORDER BY time, rank, tie, rowid {direction}"
            )
            for some in batched(found, _BATCH_ITEMS):
                yield [(pickle.loads(item), line) for item, line in some]
    except sqlite3.Error as error:
        raise RumorwatchError(
            f"cannot sort the input in a temporary file: {error}; "
            "set TMPDIR to a folder with room for twice its size"
        ) from None


def _rank(item: object) -> int:
    """At one time, a source post comes before its spread, and deletes and verdicts come last."""
    return (item.kind != "post") if isinstance(item, Event) else 2
