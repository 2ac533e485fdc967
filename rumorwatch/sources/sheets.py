"""The header and rows of a CSV file, as spreadsheets, R and pandas save them."""

import csv
import logging
import re
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import ClassVar

from rumorwatch.core.source import Reject
from rumorwatch.core.wire import MAX_RECORD_BYTES
from rumorwatch.errors import BadRecordError, RumorwatchError
from rumorwatch.sources.formats import refuse_another_format
from rumorwatch.sources.lines import line_batches
from rumorwatch.sources.spellings import IDS, PROFILE, PROSE, plain

logger = logging.getLogger(__name__)


NOT_UTF8 = "it is not UTF-8; save the file as CSV UTF-8"
_DELIMITERS = ",;\t|"
_TITLE_LINES = 20
_BATCH_ROWS = 10_000
_NAMES = ("cascade_id", "id", "user_id", "handle")
_EMPTY = {"", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "\\N", "NaN", "NaT"}
_EMPTY_UNLESS_A_NAME = _EMPTY | {"null", "nan", "None"}  # An account may be called so.
_WHOLE = re.compile(r"(\d+)\.0")


class _Lines:
    """Feeds the CSV parser, and can take back the lines that a stray quote swallowed."""

    def __init__(self, source: Iterable[bytes], name: str, decoding_errors: str) -> None:
        self._name, self._decoding_errors = name, decoding_errors
        self._batches = line_batches(source, MAX_RECORD_BYTES)
        self.waiting: deque[bytes] = deque()
        self.row: list[bytes] = []  # The lines of the row in hand.
        self.number = 1  # Of the first of them.
        self._size = 0

    def __iter__(self) -> "_Lines":
        return self

    def __next__(self) -> str:
        if not self.waiting:
            self.waiting.extend(next(self._batches))
        self.row.append(line := self.waiting.popleft())
        self._size += len(line) + 1
        if len(line) > MAX_RECORD_BYTES:
            raise self._refusal(f"it is longer than the limit of {MAX_RECORD_BYTES:,} bytes")
        if self._size > MAX_RECORD_BYTES + 1:
            raise csv.Error
        try:
            return f"{line.decode(errors=self._decoding_errors)}\n"
        except UnicodeDecodeError:
            if self.number == 1:
                refuse_another_format(line, "csv", self._name)
            raise self._refusal(NOT_UTF8) from None

    def start_row(self) -> None:
        self.number += len(self.row)
        self.row, self._size = [], 0

    def keep_first_only(self) -> str:
        self.waiting.extendleft(reversed(self.row[1:]))
        del self.row[1:]
        return self.row[0].decode(errors=self._decoding_errors)

    def _refusal(self, reason: str) -> RumorwatchError:
        return RumorwatchError(f"{self._name}, line {self.number + len(self.row) - 1}: {reason}")


class Sheet[T](ABC):
    """A CSV file whose header has been found, and the reading of the rows below it."""

    FORMAT: ClassVar[str]  # As --format has it.
    HEADINGS: ClassVar[Mapping[str, Sequence[str]]]  # Each field's usual ones, the best first.
    REQUIRED: ClassVar[Sequence[str]]
    DECODING_ERRORS: ClassVar[str] = "strict"

    def __init__(
        self, source: Iterable[bytes], name: str, reject: Reject, renamed: Mapping[str, str]
    ) -> None:
        """`renamed` has the user's own heading for some fields."""
        csv.field_size_limit(2 * MAX_RECORD_BYTES)
        self._name, self._reject, self._renamed = name, reject, renamed
        self._lines = _Lines(source, name, self.DECODING_ERRORS)
        self._delimiter, self._headings = self._find_header()
        self._columns = self._place_fields()

    @abstractmethod
    def _make(self, cells: dict[str, str], line: int) -> T:
        """`cells` is by field, and has no empty ones."""

    @abstractmethod
    def _looks_like_a_row(self, cells: list[str]) -> bool: ...

    def batches(self) -> Iterator[list[tuple[T, int]]]:
        """Records and their lines, in the file's order. Each batch is whatever has arrived."""
        lines, batch = self._lines, []
        rows = csv.reader(lines, delimiter=self._delimiter, skipinitialspace=True, strict=True)
        while True:
            lines.start_row()
            try:
                if (record := self._next_record(rows)) is not None:
                    batch.append((record, lines.number))
            except BadRecordError as error:
                self._reject(lines.number, str(error))
            except StopIteration:
                break
            if batch and (not lines.waiting or len(batch) == _BATCH_ROWS):
                yield batch
                batch = []

    def _next_record(self, rows: Iterator[list[str]]) -> T | None:
        try:
            row = next(rows)
        except csv.Error:
            return self._record_with_stray_quote(self._lines.keep_first_only())
        if len(self._lines.row) > 1:
            self._warn_of_swallowed_rows()
        return self._record(row)

    def _record_with_stray_quote(self, line: str) -> T | None:
        """A program that never quotes its cells leaves a text's own quotes as they are."""
        if len(row := line.split(self._delimiter)) == len(self._headings):
            with suppress(BadRecordError):
                return self._record(row)
        raise BadRecordError('it has a stray quote; inside a quoted cell, " is written ""')

    def _warn_of_swallowed_rows(self) -> None:
        """They are not read as rows, or a post's author could forge some in its text."""
        for line in self._lines.row[1:]:
            cells = line.decode(errors="replace").split(self._delimiter)
            if len(cells) >= len(self._headings) and self._looks_like_a_row(cells):
                logger.warning(
                    "line %d: a quoted cell holds lines that look like rows; is its quote a stray?",
                    self._lines.number,
                )
                return

    def _record(self, row: list[str]) -> T | None:
        """None for an empty row, or for the header again where files were joined."""
        if any(cell.strip() for cell in row[len(self._headings) :]):
            raise BadRecordError("it has more cells than the header; quote text with a delimiter")
        cells = {}
        for name, index in self._columns.items():
            cell = row[index].strip() if index < len(row) else ""
            if cell not in (_EMPTY if name in _NAMES else _EMPTY_UNLESS_A_NAME):
                whole = name in IDS and _WHOLE.fullmatch(cell)  # pandas writes 7 as 7.0.
                cells[name] = row[index] if name in PROSE else whole[1] if whole else cell
        first = self.REQUIRED[0]
        if (
            not cells
            or cells.get(first, "").lower() == self._headings[self._columns[first]].lower()
        ):
            return None
        return self._make(cells, self._lines.number)

    def _find_header(self) -> tuple[str, list[str]]:
        """Reads past any title. Gives the delimiter and the headings."""
        needed = {name: self._columns_for(name) for name in self.REQUIRED}
        lines, start = self._lines, b""
        nearest: tuple[list[str], list[str]] = list(needed), []
        while lines.number < _TITLE_LINES:
            lines.start_row()
            if (line := next(lines, None)) is None:
                break
            start = start or lines.row[0].strip()
            for delimiter in _DELIMITERS:
                cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
                headings = [cell.strip() for cell in cells]
                columns = set(map(_column, headings))
                missing = [name for name in needed if columns.isdisjoint(needed[name])]
                if not missing:
                    return delimiter, headings
                if (len(missing), -len(headings)) < (len(nearest[0]), -len(nearest[1])):
                    nearest = missing, headings
        if not start:
            raise RumorwatchError(f"{self._name} is empty")
        refuse_another_format(start, self.FORMAT, self._name)
        missing, headings = nearest
        raise RumorwatchError(
            f"{self._name} has no header with {', '.join(needed[name][0] for name in missing)} in "
            f"its first {_TITLE_LINES} lines (the nearest is {', '.join(headings)!r:.300}); "
            f"name your columns, as in --column YOURS={missing[0]}"
        )

    def _place_fields(self) -> dict[str, int]:
        """The index of each field that the file has. A column that is renamed loses its name."""
        columns, renamed = list(map(_column, self._headings)), self._renamed
        taken = set(map(_column, renamed.values()))
        places = {}
        for name in self.HEADINGS:
            wanted = self._columns_for(name)
            column = next((each for each in wanted if each in columns), wanted[0])
            if columns.count(column) > 1:
                raise RumorwatchError(f"{self._name} has two columns called {column}")
            if column in columns and (name in renamed or column not in taken):
                places[name] = columns.index(column)
            elif name in renamed or name in self.REQUIRED:
                raise RumorwatchError(
                    f"{self._name} has no column {renamed.get(name, name)!r} to read as `{name}`; "
                    "see --column"
                )
        return places

    def _columns_for(self, name: str) -> Sequence[str]:
        return [_column(self._renamed[name])] if name in self._renamed else self.HEADINGS[name]


def _column(heading: str) -> str:
    field = (column := plain(heading)).removeprefix("profile_")
    return field if field in PROFILE else column
