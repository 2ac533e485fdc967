"""The cascades that have had a verdict, read from the state that an embedded run keeps."""

from collections.abc import Iterable
from contextlib import closing
from pathlib import Path

from rocksdict import AccessType, Options, Rdict

from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Verdict
from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.state.rocks import RocksStore
from rumorwatch.stream.state.view import StateView


def read_judged_in(folder: Path) -> list[Recording]:
    return [recording for _, recording in read_verdicts_in(folder)]


def read_verdicts_in(folder: Path) -> list[tuple[Verdict, Recording]]:
    """It only reads, so the console may go on running."""
    if not (path := folder / "cascades").is_dir():
        raise RumorwatchError(f"{folder} is not the --state of `console` or `score`")
    try:
        database = Rdict(str(path), Options(raw_mode=True), access_type=AccessType.read_only())
    except Exception as error:  # rocksdict raises nothing narrower.
        raise RumorwatchError(f"cannot read the state in {folder}: {error}") from None
    with closing(database):
        state = StateView(RocksStore(database))
        state.ledger()  # Refuses a newer format.
        return with_events(state, [head.verdict for _, head in state.heads() if head.verdict])


def with_events(state: StateView, verdicts: Iterable[Verdict]) -> list[tuple[Verdict, Recording]]:
    """The oldest verdict first."""
    return [
        (each, Recording.judged(each.cascade_id, state.cascade(each.cascade_id).events, each))
        for each in sorted(verdicts, key=lambda verdict: verdict.time)
    ]
