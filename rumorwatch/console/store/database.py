"""The SQLite file: its transactions, and its notes, which are small values with names."""

import logging
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from threading import Condition, Lock

from msgspec import msgpack

from rumorwatch.errors import RumorwatchError

logger = logging.getLogger(__name__)

FORMAT = 1
_WRITER_CACHE_KIB = 64 * 1024

Sql = sqlite3.Connection


class Database:
    """One writer at a time, and any number of readers, which never wait for it.

    All that it holds can be had again, so a damaged file, or one of another format, is replaced.
    """

    def __init__(self, path: Path) -> None:
        self._path, self._lock = path, Lock()
        self._readers, self._reader_left = 0, Condition()
        self.is_rewriting = False
        with self._explaining_errors():
            try:
                self._writer = self._open()
            except sqlite3.OperationalError:
                raise  # The disk is at fault, and not the file.
            except sqlite3.DatabaseError as error:
                logger.warning("%s is made anew: %s", path, error)
                self._writer = self._open_empty()

    @contextmanager
    def reading(self) -> Iterator[Sql]:
        """Every query in the block sees the same moment."""
        with self._reader_left:
            self._readers += 1
        try:
            with self._explaining_errors(), closing(sqlite3.connect(self._path)) as sql:
                sql.execute("BEGIN")
                yield sql
        finally:
            with self._reader_left:
                self._readers -= 1
                self._reader_left.notify_all()

    @contextmanager
    def writing(self) -> Iterator[Sql]:
        with self._lock, self._explaining_errors(), self._writer:
            yield self._writer

    def clear(self) -> None:
        """The file is replaced, so no reader may have it open meanwhile."""
        with self._lock, self._reader_left, self._explaining_errors():
            self._reader_left.wait_for(lambda: not self._readers)
            self._writer.close()
            self._writer = self._open_empty()

    def rewrite(self, script: str) -> None:
        """Runs a script that keeps writers waiting for long, and then empties the log."""
        with self._lock, self._explaining_errors():
            self.is_rewriting = True
            try:
                self._writer.executescript(f"{script} PRAGMA wal_checkpoint(TRUNCATE);")
            finally:
                self.is_rewriting = False

    def close(self) -> None:
        with self._lock:
            self._writer.close()

    def _open(self) -> Sql:
        sql = sqlite3.connect(self._path, check_same_thread=False)
        try:
            sql.executescript(
                "PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON;"
                f"PRAGMA cache_size = -{_WRITER_CACHE_KIB};"
                "PRAGMA wal_autocheckpoint = 10000;"
            )
            (found,) = sql.execute("PRAGMA user_version").fetchone()
            if found == 0:
                schema = Path(__file__).with_name("schema.sql").read_text()
                sql.executescript(f"BEGIN; {schema} PRAGMA user_version = {FORMAT}; COMMIT;")
            elif found != FORMAT:
                raise sqlite3.DatabaseError(f"it has format {found}, and not {FORMAT}")
        except sqlite3.Error:
            sql.close()
            raise
        return sql

    def _open_empty(self) -> Sql:
        for suffix in ("-wal", "-shm", ""):
            Path(f"{self._path}{suffix}").unlink(missing_ok=True)
        return self._open()

    @contextmanager
    def _explaining_errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.DatabaseError as error:
            raise RumorwatchError(f"cannot use {self._path}: {error}") from error


def read_note[T](sql: Sql, name: str, kind: type[T]) -> T | None:
    row = sql.execute("SELECT value FROM notes WHERE name = ?", [name]).fetchone()
    return msgpack.decode(row[0], type=kind) if row else None


def write_note(sql: Sql, name: str, value: object) -> None:
    sql.execute("INSERT OR REPLACE INTO notes VALUES (?, ?)", [name, msgpack.encode(value)])
