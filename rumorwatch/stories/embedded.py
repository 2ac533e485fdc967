"""Both stages in one process, over one RocksDB database, so that they are stored together."""

import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from itertools import batched
from pathlib import Path
from typing import NamedTuple

from rumorwatch.core.briefs import Thread
from rumorwatch.core.stories import Flag, StoryOutput
from rumorwatch.stories.engine import StoryEngine
from rumorwatch.stories.gist import encoders_of
from rumorwatch.stories.store import read_ledger
from rumorwatch.stream.embedded import Pipeline, open_state_folder
from rumorwatch.stream.engine import Batch, Engine
from rumorwatch.stream.state.rocks import RocksStore
from rumorwatch.stream.state.store import Change

CONSOLE_FILE = "console.sqlite"
_RECORDS_AT_ONCE = 5000


class Published(NamedTuple):
    """What one batch changed. It is not stored yet, so a crash may bring it again."""

    threads: Sequence[Thread]
    stories: Sequence[StoryOutput]
    flags: Sequence[Flag] = ()


Publish = Callable[[Published], None]


class StoryPipeline(Pipeline):
    """A pipeline whose briefs go on to the stories stage."""

    def __init__(self, engine: Engine, store: RocksStore, publish: Publish | None = None) -> None:
        super().__init__(Engine(engine.model, replace(engine.policy, stories=True)), store)
        self.stories = StoryEngine(store, encoders_of(engine.model))
        self._publish = publish
        while not self.state.ledger.is_briefed:
            self.process([])

    def published(self) -> Iterator[Published]:
        """All that the state holds, for a reader that starts with nothing."""
        for threads in batched(self.state.view.threads(), _RECORDS_AT_ONCE):
            yield Published(threads, ())
        for records in batched(self.stories.published(), _RECORDS_AT_ONCE):
            yield Published((), records)

    def _pass_on(self, batch: Batch) -> list[Change]:
        results = self.stories.process(batch.briefs, [time.time()] * len(batch.briefs))
        if self._publish is not None:
            self._publish(Published(batch.threads, results.outputs, results.flags))
        return results.changes


@contextmanager
def open_stories(
    engine: Engine, folder: Path | None, publish: Publish | None = None
) -> Iterator[StoryPipeline]:
    with _open_store(folder) as store:
        yield StoryPipeline(engine, store, publish)


@contextmanager
def open_stages(
    engine: Engine, folder: Path | None, publish: Publish | None = None
) -> Iterator[Pipeline]:
    """The first stage alone, unless there is someone to `publish` to, or the state has stories
    already, which would otherwise miss its deletes."""
    with _open_store(folder) as store:
        wants_stories = publish is not None or read_ledger(store) is not None
        yield StoryPipeline(engine, store, publish) if wants_stories else Pipeline(engine, store)


@contextmanager
def _open_store(folder: Path | None) -> Iterator[RocksStore]:
    """The console's file would miss this run's deletes. It goes, to be rebuilt from the state."""
    with open_state_folder(folder) as database:
        for path in folder.glob(f"{CONSOLE_FILE}*") if folder else ():
            path.unlink()
        yield RocksStore(database)
