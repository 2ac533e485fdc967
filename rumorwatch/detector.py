"""The Python API: the worker's engine and state, inside your own program."""

import logging
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import Literal, Self

from rumorwatch.core import wire
from rumorwatch.core.records import Alert, Check, FactCheck, Output, Record
from rumorwatch.core.schedule import DEFAULT_EVERY, DEFAULT_FALSE_ALARMS
from rumorwatch.core.stories import Flag
from rumorwatch.errors import BadRecordError, RumorwatchError
from rumorwatch.sources.fact_checks.reading import read_fact_checks
from rumorwatch.stories.embedded import Published, StoryPipeline, open_stages
from rumorwatch.stories.reports import StoryReport, story_reports
from rumorwatch.stream.grading import describe_ungraded
from rumorwatch.stream.loading import load_engine
from rumorwatch.stream.policy import Policy

Input = Record | Mapping[str, object] | str | bytes
FactChecks = str | PathLike[str] | Iterable[FactCheck | Mapping[str, object]]  # Or their file.
Rejection = Callable[[Input, str], None]  # Takes the record and the reason.


class Detector:
    """Events in, checks and alerts out. The options are those of `rumorwatch score`.

    With `stories` or `fact_checks`, it also groups cascades into stories, and gives flags.
    With no `state` folder, cascades are forgotten when it is closed. Use it from one thread at a
    time.
    """

    def __init__(
        self,
        model: str | PathLike[str] | None = None,
        *,
        every: int = DEFAULT_EVERY,
        at: Iterable[int] = (),
        false_alarms: float = DEFAULT_FALSE_ALARMS,
        threshold: float | None = None,
        rumor_rich: bool = False,
        device: Literal["auto", "cpu", "cuda"] = "auto",
        state: str | PathLike[str] | None = None,
        stories: bool = False,
        fact_checks: FactChecks = (),
    ) -> None:
        policy = Policy(every, tuple(at), false_alarms, threshold, rumor_rich)
        engine = load_engine(model, policy, device)
        known = as_fact_checks(fact_checks)
        self._flags: list[Flag] = []
        publish = self._keep_flags if stories or fact_checks else None
        self._resources = ExitStack()
        self._pipeline = self._resources.enter_context(
            open_stages(engine, None if state is None else Path(state), publish)
        )
        self._closed = False
        with self._running():
            self._pipeline.process(known)

    @property
    def threshold(self) -> float:
        """A check with a higher score raises its cascade's alert. It follows the feed's scores."""
        return self._pipeline.threshold.value

    @property
    def threshold_source(self) -> Literal["model", "feed", "option"]:
        return self._pipeline.threshold.source

    def process(
        self, records: Iterable[Input], on_rejected: Rejection | None = None
    ) -> list[Check | Alert | Flag]:
        """Apply records in order: objects, dicts or JSON. Batching never changes a result.

        A malformed record raises BadRecordError before any is applied. One that conflicts with
        its cascade, such as a second source post, is logged and left out. Give `on_rejected` to
        be told of both kinds instead.
        """
        self._require_open()
        if isinstance(records, Record | Mapping | str | bytes):
            raise TypeError("process() takes a list of records; put this one in a list")
        given, decoded = [], []
        for index, record in enumerate(records):
            try:
                decoded.append(_validated(record))
                given.append(record)
            except BadRecordError as error:
                if on_rejected is None:
                    raise BadRecordError(f"record {index}: {error}") from None
                on_rejected(record, str(error))
        outputs: list[Output] = []
        with self._running():
            rejected = self._pipeline.process(decoded, outputs.extend)
        for index, reason in rejected:
            (on_rejected or _log_rejection)(given[index], reason)
        flags, self._flags = self._flags, []
        return [*(each for each in outputs if isinstance(each, Check | Alert)), *flags]

    def finish(self) -> list[Check]:
        """Say that the input has ended. Gives the closing checks of verdicts that came first."""
        self._require_open()
        outputs: list[Output] = []
        with self._running():
            self._pipeline.finish(outputs.extend)
        return [each for each in outputs if isinstance(each, Check)]

    def stories(self) -> list[StoryReport]:
        """Each story as it stands, the highest priority first. `finish` makes the counts exact."""
        self._require_open()
        if not isinstance(self._pipeline, StoryPipeline):
            raise RumorwatchError("this detector keeps no stories; give it stories=True")
        return story_reports(self._pipeline)

    def close(self) -> None:
        self._closed = True
        self._resources.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _keep_flags(self, published: Published) -> None:
        self._flags += published.flags

    def _require_open(self) -> None:
        if self._closed:
            raise RumorwatchError("the detector is closed")

    @contextmanager
    def _running(self) -> Iterator[None]:
        try:
            yield
        except BaseException:
            self.close()  # Its cache is now ahead of its state.
            raise
        for line in describe_ungraded(self._pipeline.ungraded):
            logging.getLogger(__name__).warning(line)
        if self._pipeline.unheard:
            logging.getLogger(__name__).warning("directives are ignored without stories=True")
        self._pipeline.ungraded.clear()
        self._pipeline.unheard = 0


def as_fact_checks(fact_checks: FactChecks) -> list[FactCheck]:
    """A file's entries that cannot be used are logged and left out."""
    if isinstance(fact_checks, str | PathLike):
        return read_fact_checks(Path(fact_checks), _log_line)
    given = ({"kind": "fact-check", **e} if isinstance(e, Mapping) else e for e in fact_checks)
    records = list(map(_validated, given))
    if len(known := [each for each in records if isinstance(each, FactCheck)]) < len(records):
        raise BadRecordError("`fact_checks` has a record of another kind")
    return known


def _log_line(line: int, reason: str) -> None:
    logging.getLogger(__name__).warning("line %d was left out: %s", line, reason)


def _validated(record: Input) -> Record:
    """Objects take the same path as JSON, since nothing has checked their fields."""
    try:
        if isinstance(record, str):
            record = record.encode()
        elif isinstance(record, Mapping):
            record = wire.encode(dict(record))
        elif not isinstance(record, bytes):
            record = wire.encode(record)
    except (TypeError, UnicodeEncodeError) as error:
        raise BadRecordError(str(error)) from None
    return wire.decode(record)


def _log_rejection(_record: Input, reason: str) -> None:
    logging.getLogger(__name__).warning("a record was left out: %s", reason)
