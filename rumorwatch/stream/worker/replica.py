"""A partition's RocksDB database: a local copy of its changelog, which can be thrown away."""

import logging
import shutil
import time
from collections.abc import Iterable
from itertools import chain
from pathlib import Path

from rocksdict import Rdict

from rumorwatch.stream.kafka.topics import TOMBSTONE_SECONDS
from rumorwatch.stream.state import layout
from rumorwatch.stream.state.rocks import RocksStore, open_database
from rumorwatch.stream.state.store import Change, DamagedStateError

logger = logging.getLogger(__name__)


class Replica(RocksStore):
    def __init__(self, database: Rdict, offset_key: bytes) -> None:
        super().__init__(database, logged=False)  # The changelog is its write-ahead log.
        self._offset_key = offset_key

    @property
    def offset(self) -> int:
        """Of the last changelog record that is here."""
        return int(self.get(self._offset_key) or -1)

    def apply(self, changes: Iterable[Change], offset: int) -> None:
        self.write(chain(changes, [(self._offset_key, b"%d" % offset)]))


def open_or_discard(path: Path, offset_key: bytes) -> Rdict:
    """Start afresh if the copy is damaged, or so old that it may have missed deletions."""
    database = None
    try:
        database = open_database(path, dense=True)
        # Faust's recovery reads the offset, and damage that it meets stops the worker.
        ledger, _ = map(RocksStore(database).get, (layout.LEDGER_KEY, offset_key))
        clock = layout.decode_ledger(ledger).clock
        if not clock or time.time() - clock < TOMBSTONE_SECONDS:
            return database
        reason = f"the state in {path} is out of date"
    except DamagedStateError as error:
        reason = str(error)
    logger.warning("%s; restoring it from the changelog", reason)
    if database is not None:
        database.close()
    shutil.rmtree(path)
    return open_database(path, dense=True)
