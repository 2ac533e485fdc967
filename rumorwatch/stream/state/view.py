"""The one way to read stored state from outside the engine. No other package knows its keys."""

from collections.abc import Container, Iterable, Iterator

from rumorwatch.core.briefs import Thread
from rumorwatch.core.cascade import Cascade
from rumorwatch.core.records import Event
from rumorwatch.stream.briefing import threads_of
from rumorwatch.stream.state import layout
from rumorwatch.stream.state.layout import WINDOW_PREFIX, Head, Ledger, Series
from rumorwatch.stream.state.store import Change, MemoryStore, Store
from rumorwatch.stream.state.stored_cascade import StoredCascade

__all__ = ["Head", "Ledger", "StateView", "decode_changes", "excerpt"]


class StateView:
    """One partition's store, or a copy of several partitions' changelogs, for reading."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def ledger(self) -> Ledger:
        return layout.decode_ledger(self._store.get(layout.LEDGER_KEY))

    def heads(self) -> Iterator[tuple[str, Head]]:
        for key, value in self._store.scan(layout.HEAD_PREFIX, layout.HEAD_PREFIX):
            yield layout.cascade_id_of(key), layout.decode_head(value)

    def threads(self) -> Iterator[Thread]:
        """All that the console has been told of the cascades that are here."""
        for cascade_id, head in self.heads():
            if head.checks:
                yield from threads_of(cascade_id, self._stored(cascade_id).tracked)

    def head(self, cascade_id: str) -> Head | None:
        value = self._store.get(layout.head_key(cascade_id))
        return None if value is None else layout.decode_head(value)

    def cascade(self, cascade_id: str) -> Cascade:
        """The whole stored graph, of which the engine holds only the window."""
        return self._stored(cascade_id).whole()

    def source_post(self, cascade_id: str, head: Head) -> Event | None:
        window = layout.decode_window(cascade_id, self._window_chunks(cascade_id, head.window))
        return next((event for event in window if event.kind == "post"), None)

    def _stored(self, cascade_id: str) -> StoredCascade:
        return StoredCascade(self._store, cascade_id, self._store.get(layout.head_key(cascade_id)))

    def _window_chunks(self, cascade_id: str, series: Series) -> Iterator[bytes]:
        for number in range(series.chunks):
            if chunk := self._store.get(layout.chunk_key(WINDOW_PREFIX, cascade_id, number)):
                yield chunk
        yield layout.encode(series.tail)


def decode_changes(changes: Iterable[Change]) -> Iterator[Ledger]:
    """The ledgers among these writes."""
    return (layout.decode_ledger(value) for key, value in changes if key == layout.LEDGER_KEY)


def excerpt(changelog: Iterable[Change], cascade_ids: Container[str]) -> StateView:
    """What a changelog leaves of these cascades."""
    store = MemoryStore()
    store.write(change for change in changelog if layout.cascade_id_of(change[0]) in cascade_ids)
    return StateView(store)
