"""The console over both stages in its own process, with no broker."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from threading import Lock

from rumorwatch.console.backend import Backend
from rumorwatch.console.judging import outcome
from rumorwatch.console.store.database import read_note
from rumorwatch.console.store.reading import named
from rumorwatch.console.store.writing import PLACE, Store, open_store
from rumorwatch.core import wire
from rumorwatch.core.files import replacing
from rumorwatch.core.records import Record, Verdict
from rumorwatch.errors import RumorwatchError
from rumorwatch.model.trained import Model
from rumorwatch.stories.embedded import CONSOLE_FILE, Published, StoryPipeline
from rumorwatch.stream.embedded import open_state_folder
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.loading import load_engine
from rumorwatch.stream.state.rocks import RocksStore
from rumorwatch.stream.state.scratch import scratch_folder

_STEP_RECORDS = 500  # A verdict waits for at most this many, which may all have text to encode.


class EmbeddedConsole(Backend):
    """A pipeline that takes a feed's records and the pages' in turn."""

    def __init__(
        self,
        engine: Engine,
        state: RocksStore,
        store: Store,
        folder: Path,
        verdict_file: Path | None,
        device: str,
    ) -> None:
        # What was taught to one model is no use to a run with another.
        super().__init__(store, folder / "models" / engine.model.name)
        self._verdict_file, self._device = verdict_file, device
        self._in_use = self.models / "in-use.safetensors"
        self._lock, self._turn = Lock(), Lock()
        self._unshown: list[Published] = []
        if self._in_use.exists():
            engine = load_engine(self._in_use, engine.policy, device)
        self.pipeline = StoryPipeline(engine, state, self._unshown.append)
        self._catch_up()

    def process(self, records: Sequence[Record]) -> list[tuple[int, str]]:
        """Returns the index of each record that was refused, with the reason."""
        rejected = []
        for start in range(0, len(records), _STEP_RECORDS):
            with self._step():
                refused = self.pipeline.process(records[start : start + _STEP_RECORDS])
            rejected += [(start + index, reason) for index, reason in refused]
        return rejected

    def finish(self) -> None:
        """The source has ended."""
        with self._step():
            self.pipeline.finish()

    def send(self, records: Sequence[Record]) -> None:
        self.process(records)
        verdicts = [each for each in records if isinstance(each, Verdict)]
        if self._verdict_file is not None and (kept := list(filter(self._counts, verdicts))):
            with self._verdict_file.open("ab") as file:
                file.write(wire.encode_lines(kept))

    @contextmanager
    def model_in_use(self) -> Iterator[Model]:
        with self._step():
            yield self.pipeline.engine.model

    def put_to_work(self, model_file: Path) -> None:
        engine = load_engine(model_file, self.pipeline.engine.policy, self._device)
        with replacing(self._in_use) as file:
            file.write(model_file.read_bytes())
        with self._step():
            self.pipeline.engine = engine

    def _counts(self, verdict: Verdict) -> bool:
        with self.store.reading() as sql:
            briefs = [entry.brief for entry in named(sql, [verdict.cascade_id])]
        return all(outcome(b, verdict.reviewer or "", verdict.time) != "conflict" for b in briefs)

    @contextmanager
    def _step(self) -> Iterator[None]:
        """The pages see what a step changed only once the state holds it."""
        with self._turn:  # Locks are not fair: without it, a busy feed would starve verdicts.
            self._lock.acquire()
        try:
            yield
            self._show()
        finally:
            self._lock.release()

    def _show(self) -> None:
        records = [record for each in self._unshown for record in (*each.threads, *each.stories)]
        self.store.apply([*records, self.pipeline.heartbeat], self.pipeline.state.ledger.clock)
        self._unshown.clear()

    def _catch_up(self) -> None:
        """The state's clock moves with each record, so it tells whether the store missed any."""
        with self.store.reading() as sql:
            shown_until = read_note(sql, PLACE, float)
        if shown_until != self.pipeline.state.ledger.clock:
            self.store.clear()
            self._unshown.clear()
            for some in self.pipeline.published():
                self.store.apply([*some.threads, *some.stories])
        self._show()
        self.is_caught_up = True


@contextmanager
def embedded_console(
    engine: Engine,
    folder: Path | None = None,
    verdict_file: Path | None = None,
    device: str = "auto",
) -> Iterator[EmbeddedConsole]:
    """`folder` is laid out as that of `score --state`. With none, nothing outlasts the block."""
    with ExitStack() as stack:
        folder = folder or stack.enter_context(scratch_folder())
        state = RocksStore(stack.enter_context(open_state_folder(folder)))
        store = stack.enter_context(open_store(folder / CONSOLE_FILE))
        yield EmbeddedConsole(engine, state, store, folder, verdict_file, device)


def require_writable(verdict_file: Path) -> None:
    try:
        verdict_file.parent.mkdir(parents=True, exist_ok=True)
        is_new = not verdict_file.exists()
        verdict_file.open("ab").close()
        if is_new:
            verdict_file.resolve().unlink()
    except OSError as error:
        raise RumorwatchError(
            f"cannot add verdicts to {verdict_file} ({error.strerror}); set --verdicts"
        ) from None
