"""Tables as lists of flat records, and as CSV files."""

import csv
import io
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath
from typing import Any

import msgspec

from rumorwatch.errors import RumorwatchError
from rumorwatch.sources.datasets.archives import decoded

Row = dict[str, Any]
# A spreadsheet would run such a cell as a formula, so it is written after an apostrophe.
_FORMULA = re.compile(r"'*[=+\-@\t\r]")


def write_rows(path: Path, rows: Sequence[Row]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(rows[0])
        for row in rows:
            writer.writerow(
                f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
                for cell in row.values()
            )


def read_rows(path: Path) -> Iterator[tuple[str, Row]]:
    """Each row that is not blank, after the words for where it is."""
    if not path.is_file():
        raise RumorwatchError(f"there is no file {path}")
    text = decoded(PurePosixPath(path.name), path.read_bytes())
    delimiter = max(",;\t", key=text.lstrip().partition("\n")[0].count)
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    rows = ([_as_written(cell.strip()) for cell in row] for row in reader if "".join(row).strip())
    try:
        columns = [name.lower() for name in next(rows, [])]
        for row in rows:
            where = f"{path}, line {reader.line_num}"
            if any(row[len(columns) :]):
                raise RumorwatchError(f"{where}: there are more cells than the first line names")
            yield where, dict(zip(columns, row, strict=False))
    except csv.Error as error:
        raise RumorwatchError(f"{path}, line {reader.line_num}: {error}") from None


def _as_written(cell: str) -> str:
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


def typed[T: msgspec.Struct](where: str, row: Mapping[str, object], kind: type[T]) -> T:
    """Cells are read from their text, so a file's and a data frame's give the same."""
    fields = msgspec.structs.fields(kind)
    if missing := [f.encode_name for f in fields if f.required and f.encode_name not in row]:
        raise RumorwatchError(
            f"{where}: there is no {missing[0]!r} among the columns {list(row)!s:.200}"
        )
    try:
        return msgspec.convert({name: str(cell) for name, cell in row.items()}, kind, strict=False)
    except msgspec.ValidationError as error:
        raise RumorwatchError(f"{where}: {error}") from None
