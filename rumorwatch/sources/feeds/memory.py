"""What a feed remembers: where each post went, what was removed, and how far it has read.

It holds ids only. SQLite lets two processes share it, as X's posts and deletes come separately.
"""

import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.records import Event
from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.tracked import IDLE_SECONDS, RETIRED_SECONDS

# Each step leads to the next format. `post`, `account` and `subject` are hashes of ids, and `seen`
# is when the row was written. The first format set no number, so its step must be safe to repeat.
_MIGRATIONS = [
    [
        "CREATE TABLE IF NOT EXISTS places (post INTEGER, cascade_id TEXT, seen INTEGER)",
        "CREATE INDEX IF NOT EXISTS places_by_post ON places (post)",
        "CREATE TABLE IF NOT EXISTS cursors (feed TEXT PRIMARY KEY, cursor INTEGER)",
    ],
    [
        # `places` now has source posts too, whose `cascade_id` is null.
        "ALTER TABLE places ADD COLUMN account INTEGER",
        "ALTER TABLE places ADD COLUMN short_id TEXT",
        "ALTER TABLE places ADD COLUMN is_reply INTEGER",
        "CREATE INDEX places_by_account ON places (account) WHERE account NOT NULL",
        "CREATE TABLE removals (subject INTEGER UNIQUE, until REAL, seen INTEGER)",
        "CREATE TABLE edits (id TEXT UNIQUE, first_id TEXT, seen INTEGER)",
        "CREATE INDEX edits_by_first ON edits (first_id)",
        "CREATE TABLE resyncs (account INTEGER UNIQUE, rev TEXT, time REAL, seen INTEGER)",
    ],
]
FORMAT = len(_MIGRATIONS)
_EXPIRING = ("places", "removals", "edits", "resyncs")
_KEEP_SECONDS = IDLE_SECONDS + RETIRED_SECONDS
_RENEW_SECONDS = 86_400


class FeedMemory:
    """The index of a feed's posts, by post and by account, with its removals and its cursor."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """One process's batch at a time, so a delete either finds its post or is found by it.

        It ends by forgetting the oldest rows, faster than new ones come.
        """
        database, changes = self._database, self._database.total_changes
        with database:
            database.execute("BEGIN IMMEDIATE")
            yield
            limits = [2 * (database.total_changes - changes), time.time() - _KEEP_SECONDS]
            for table in _EXPIRING:
                oldest = f"rowid < (SELECT min(rowid) FROM {table}) + ?"
                database.execute(f"DELETE FROM {table} WHERE {oldest} AND seen < ?", limits)

    def note(self, event: Event, id_prefix: str) -> None:
        """X sends a source post again with each retweet, which renews its row once a day."""
        self._database.execute(
            "INSERT INTO places SELECT ?1, ?2, ?3, ?4, ?5, ?6 WHERE NOT EXISTS (SELECT 1 FROM "
            "places WHERE post = ?1 AND cascade_id IS ?2 AND +account = ?4 AND seen > ?7)",
            [
                stable_hash(event.id),
                None if event.kind == "post" else event.cascade_id,
                now := int(time.time()),
                stable_hash(event.user_id),
                event.id.removeprefix(id_prefix),
                event.kind == "reply",
                now - _RENEW_SECONDS,
            ],
        )

    def cascades_of(self, post_id: str) -> list[str]:
        rows = self._rows("SELECT cascade_id FROM places WHERE post = ?", stable_hash(post_id))
        return [cascade_id or post_id for (cascade_id,) in rows]

    def thread_of(self, reply_id: str) -> str | None:
        query = "SELECT cascade_id FROM places WHERE post = ? AND is_reply"
        return next((row[0] for row in self._rows(query, stable_hash(reply_id))), None)

    def events_of(self, user_id: str, id_prefix: str) -> list[tuple[str, str]]:
        """The cascade and the id of each event of this account that had anything to erase."""
        query = "SELECT DISTINCT cascade_id, short_id FROM places WHERE account = ?"
        rows = self._rows(query, stable_hash(user_id))
        return [(cascade_id or id_prefix + short, id_prefix + short) for cascade_id, short in rows]

    def note_removal(self, removed_id: str, is_account: bool, until: float) -> None:
        """`until` is the latest time of the events that it covers."""
        self._database.execute(
            "REPLACE INTO removals SELECT ?1, max(?2, coalesce(max(until), 0)), ?3 "
            "FROM removals WHERE subject = ?1",
            [_subject(removed_id, is_account), until, int(time.time())],
        )

    def forget_removal(self, removed_id: str, is_account: bool, when: float) -> None:
        """An account's return does not undo a removal that came after it."""
        self._database.execute(
            "DELETE FROM removals WHERE subject = ? AND (NOT ? OR until <= ?)",
            [_subject(removed_id, is_account), is_account, when],
        )

    def is_removed(self, post_id: str, user_id: str = "", when: float = 0) -> bool:
        query = "SELECT 1 FROM removals WHERE subject IN (?, ?) AND until >= ?"
        return bool(self._rows(query, _subject(post_id, False), _subject(user_id, True), when))

    def note_edit(self, later_id: str, first_id: str) -> None:
        row = later_id, first_id, int(time.time())
        self._database.execute("INSERT OR IGNORE INTO edits VALUES (?, ?, ?)", row)

    def first_id(self, post_id: str) -> str:
        rows = self._rows("SELECT first_id FROM edits WHERE id = ?", post_id)
        return str(rows[0][0]) if rows else post_id

    def later_ids(self, first_id: str) -> list[str]:
        return [row[0] for row in self._rows("SELECT id FROM edits WHERE first_id = ?", first_id)]

    def note_resync(self, user_id: str, rev: str, when: float) -> None:
        row = stable_hash(user_id), rev, when, int(time.time())
        self._database.execute("REPLACE INTO resyncs VALUES (?, ?, ?, ?)", row)

    def last_resync(self, user_id: str) -> tuple[str, float] | None:
        """The revision from which Jetstream last resent the account's history, and when."""
        rows = self._rows("SELECT rev, time FROM resyncs WHERE account = ?", stable_hash(user_id))
        return rows[0] if rows else None

    def cursor(self, feed: str) -> int | None:
        rows = self._rows("SELECT cursor FROM cursors WHERE feed = ?", feed)
        return int(rows[0][0]) if rows else None

    def save_cursor(self, feed: str, cursor: int) -> None:
        self._database.execute("REPLACE INTO cursors VALUES (?, ?)", [feed, cursor])

    def _rows(self, query: str, *values: object) -> list[Any]:
        return self._database.execute(query, values).fetchall()


def _subject(removed_id: str, is_account: bool) -> int:
    """A hash is positive, so the sign keeps accounts apart from posts."""
    return -stable_hash(removed_id) if is_account else stable_hash(removed_id)


@contextmanager
def open_memory(folder: Path | None) -> Iterator[FeedMemory]:
    """With no folder, it lasts as long as the block."""
    if folder is not None:
        folder.mkdir(parents=True, exist_ok=True)
    path = "" if folder is None else folder.absolute() / "feed.sqlite"
    try:
        with closing(
            sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
        ) as database:
            database.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
            if _format_of(database) != FORMAT:
                _migrate(database, path)
            yield FeedMemory(database)
    except sqlite3.Error as error:
        raise RumorwatchError(f"cannot use {path or 'a temporary file'}: {error}") from None


def _format_of(database: sqlite3.Connection) -> int:
    return int(database.execute("PRAGMA user_version").fetchone()[0])


def _migrate(database: sqlite3.Connection, path: object) -> None:
    with database:
        database.execute("BEGIN IMMEDIATE")  # Another process may be at the same point.
        if (found := _format_of(database)) > FORMAT:
            raise RumorwatchError(f"{path} has format {found}, from a newer rumorwatch; upgrade")
        for step in _MIGRATIONS[found:]:
            for statement in step:
                database.execute(statement)
        database.execute(f"PRAGMA user_version = {FORMAT}")
