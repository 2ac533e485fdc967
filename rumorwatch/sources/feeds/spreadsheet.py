"""Events and verdicts as the rows of a CSV file."""

from collections.abc import Iterator
from pathlib import Path
from types import MappingProxyType

from rumorwatch.core.records import Record
from rumorwatch.core.source import Lines, Reject
from rumorwatch.errors import RumorwatchError
from rumorwatch.sources.lines import blocks, has_end, name_of
from rumorwatch.sources.sheets import Sheet
from rumorwatch.sources.sorting import Entry, in_time_order
from rumorwatch.sources.spellings import FIELDS, REQUIRED, RecordMaker, Spellings
from rumorwatch.sources.times import EARLIEST_DATE

_DAY_NUMBERS = (36_526, 73_051)  # A spreadsheet's numbers for the years 2000 to 2099.


def read_batches(path: Path | None, reject: Reject, spellings: Spellings) -> Iterator[Lines]:
    """A file is put in time order. A pipe is passed on as it arrives."""
    batches = _EventSheet(path, reject, spellings).batches()
    if has_end(path):
        entries = (Entry(each, line, each.time) for some in batches for each, line in some)
        batches = in_time_order(entries)
    for some in batches:
        yield [record for record, _ in some], [line for _, line in some]


class _EventSheet(Sheet[Record]):
    FORMAT = "csv"
    HEADINGS = MappingProxyType({name: [name] for name in FIELDS})
    REQUIRED = REQUIRED

    def __init__(self, path: Path | None, reject: Reject, spellings: Spellings) -> None:
        super().__init__(blocks(path), name_of(path), reject, spellings.columns)
        self._maker = RecordMaker(spellings)
        self._has_checked_times = spellings.calendar.has_delays

    def batches(self) -> Iterator[list[tuple[Record, int]]]:
        yield from super().batches()
        self._maker.finish()

    def _make(self, cells: dict[str, str], line: int) -> Record:
        self._check_times(record := self._maker.record(cells, line))
        return record

    def _looks_like_a_row(self, cells: list[str]) -> bool:
        return self._maker.is_kind(cells[self._columns["kind"]])

    def _check_times(self, first: Record) -> None:
        if not self._has_checked_times and first.time < EARLIEST_DATE:
            cause = (
                "looks like a spreadsheet's day number; format the column as a date and time"
                if _DAY_NUMBERS[0] <= first.time < _DAY_NUMBERS[1]
                else "would be in 1970; if the times are delays after the source post, "
                "give their unit with --time-format seconds, minutes or hours"
            )
            raise RumorwatchError(
                f"{self._name}, line {self._lines.number}: the time {first.time:g} {cause}"
            )
        self._has_checked_times = True
