"""The pipeline in one process: the worker's engine and RocksDB state, with no broker."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout
from rocksdict import Rdict

from rumorwatch.core.records import Output, Record
from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.budget import Threshold
from rumorwatch.stream.engine import Batch, Engine
from rumorwatch.stream.grading import Ungraded
from rumorwatch.stream.heartbeat import Heartbeat
from rumorwatch.stream.state.cache import PartitionState
from rumorwatch.stream.state.purge import purge_cascades, purging
from rumorwatch.stream.state.rocks import RocksStore, open_database
from rumorwatch.stream.state.scratch import scratch_folder
from rumorwatch.stream.state.store import Change
from rumorwatch.stream.state.view import StateView

Deliver = Callable[[list[Output]], None]


def _discard(_outputs: list[Output]) -> None:
    pass


class Pipeline:
    """The engine over one partition's state."""

    def __init__(self, engine: Engine, store: RocksStore) -> None:
        self.engine = engine
        self.state = PartitionState(store, stories=engine.policy.stories)
        self.ungraded: Counter[Ungraded] = Counter()  # Verdicts that could grade nothing.
        self.unheard = 0  # Directives, where no stories stage takes them.
        self._store = store

    @property
    def threshold(self) -> Threshold:
        return self.engine.threshold_in_force(self.state.budget)

    @property
    def heartbeat(self) -> Heartbeat:
        return Heartbeat.of(0, self.state.ledger, self.engine, self.threshold)

    def process(
        self, records: Sequence[Record], deliver: Deliver = _discard
    ) -> list[tuple[int, str]]:
        """Returns the index of each record that was refused, with the reason.

        The state is stored after the outputs are delivered, so a crash can repeat a check but not
        lose one.
        """
        batch = self.state.open_batch(records, [time.time()] * len(records))
        self._run(batch, deliver)
        return batch.rejected

    def finish(self, deliver: Deliver = _discard) -> None:
        """The input has ended, so cascades whose verdicts came first get their closing checks."""
        self._run(self.state.open_last_batch(), deliver)

    def _run(self, batch: Batch, deliver: Deliver) -> None:
        self.engine.process([batch])
        deliver(batch.outputs)
        changes = self.state.close_batch(batch)
        self._store.write([*changes, *self._pass_on(batch)])
        self.ungraded.update(reason for _, reason in batch.ungraded)

    def _pass_on(self, batch: Batch) -> list[Change]:
        """Where a second stage takes the batch. Its writes are stored with the first stage's."""
        self.unheard += len(batch.briefs)
        return []


@contextmanager
def open_pipeline(engine: Engine, folder: Path | None = None) -> Iterator[Pipeline]:
    with open_state_folder(folder) as database:
        yield Pipeline(engine, RocksStore(database))


@contextmanager
def open_state_folder(folder: Path | None) -> Iterator[Rdict]:
    """With no folder, the state lasts as long as the block."""
    with ExitStack() as stack:
        is_kept = folder is not None
        folder = folder or stack.enter_context(scratch_folder())
        folder.mkdir(parents=True, exist_ok=True)
        try:
            stack.enter_context(FileLock(folder / "lock", blocking=False))
        except Timeout:
            raise RumorwatchError(f"another process is using the state in {folder}") from None
        database = open_database(folder / "cascades")
        stack.callback(database.close)
        store = RocksStore(database)
        StateView(store).ledger()  # Refuses a newer format, before anything is rewritten.
        stack.enter_context(purging(lambda: purge_cascades(store), outlives_us=is_kept))
        yield database
