"""Takes what deletes have erased off the disk.

RocksDB keeps an overwritten value in its files until it compacts them, which may be never.
"""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from threading import Event, Thread

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.state.rocks import RocksStore
from rumorwatch.stream.state.view import StateView

logger = logging.getLogger(__name__)

PURGE_SECONDS = 6 * 3600
_PURGED_KEY = b"e"  # The ledger's count of deletes at the last purge. It is this copy's own.


def purge_cascades(store: RocksStore) -> None:
    purge(store, StateView(store).ledger().deletes)


def purge(store: RocksStore, deletes: int) -> None:
    """Rewrite a store's files, if its count of deletes has changed since the last time."""
    if deletes != int(store.get(_PURGED_KEY) or 0):
        store.rewrite_files()
        store.write([(_PURGED_KEY, b"%d" % deletes)])


@contextmanager
def purging(job: Callable[[], None], *, outlives_us: bool) -> Iterator[None]:
    """Run it every few hours. For a folder that stays, also at the start and at the end."""

    def attempt() -> None:
        try:
            job()
        except RumorwatchError as error:
            logger.warning("deleted text may still be on the disk: %s", error)

    def repeat() -> None:
        if outlives_us:  # The last process to use it may have been killed.
            attempt()
        while not ended.wait(PURGE_SECONDS):
            attempt()

    ended = Event()
    (thread := Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        ended.set()
        thread.join()
        if outlives_us:
            attempt()
