"""Reads a file of fact-checks, in whichever format its contents show."""

import logging
import re
from collections.abc import Iterable, Iterator
from io import BytesIO
from itertools import groupby
from pathlib import Path
from types import MappingProxyType

from rumorwatch.core import wire
from rumorwatch.core.records import FactCheck
from rumorwatch.core.source import Lines, Reject
from rumorwatch.errors import BadRecordError, RumorwatchError
from rumorwatch.sources.fact_checks.cells import unguarded
from rumorwatch.sources.fact_checks.claim_review import Node, of_google_claim, of_json_ld
from rumorwatch.sources.fact_checks.entries import HEADINGS, Entry, FactCheckMaker, wording
from rumorwatch.sources.fact_checks.envelopes import Piece, pieces
from rumorwatch.sources.fact_checks.ratings import usual_label
from rumorwatch.sources.formats import refuse_another_format
from rumorwatch.sources.lines import blocks, name_of
from rumorwatch.sources.sheets import NOT_UTF8, Sheet
from rumorwatch.sources.spellings import Spellings, plain

logger = logging.getLogger(__name__)

MAX_FILE_BYTES = 1024**3
_BATCH_RECORDS = 10_000
_BLOCK_BYTES = 1024**2
# A few lines of notes, or of a response's headers, may come first.
_JSON = re.compile(
    rb"(?:\xef\xbb\xbf)?\s*+(?:\{|(?:[^{\r\n]{1,200}+[\r\n]\s*+){0,5}?(?:<script[^<>]*+>\s*+)?"
    rb'(?:[\[\s]*+\{\s*+["}]|\[\s*+\]))'
)
_UNDECODED = re.compile("[\udc80-\udcff]")

_Numbered = tuple[FactCheck, int]


def read_fact_checks(
    path: Path, reject: Reject, spellings: Spellings | None = None
) -> list[FactCheck]:
    """One for each id. Raises RumorwatchError if the file has faults and no good entry."""
    return [each for each, _ in _read(path, reject, spellings or Spellings())]


def read_batches(path: Path | None, reject: Reject, spellings: Spellings) -> Iterator[Lines]:
    found = _read(path, reject, spellings)
    for start in range(0, len(found), _BATCH_RECORDS):
        some = found[start : start + _BATCH_RECORDS]
        yield [each for each, _ in some], [line for _, line in some]


def _read(path: Path | None, reject: Reject, spellings: Spellings) -> list[_Numbered]:
    name, first_fault = name_of(path), ""

    def report(line: int, reason: str) -> None:
        nonlocal first_fault
        first_fault = first_fault or f"line {line}: {reason}"
        reject(line, reason)

    data, maker = _contents(path, report), FactCheckMaker(name, spellings)
    if _JSON.match(data):
        found = _JsonReader(name, report, spellings, maker).read(data)
    else:
        sheet = _FactCheckSheet(data, name, report, spellings, maker)
        found = (each for batch in sheet.batches() for each in batch)
    kept = _latest(found, name)
    if first_fault and not kept:
        raise RumorwatchError(f"{name} has no fact-check that can be used; {first_fault}")
    maker.finish()
    return kept


def _contents(path: Path | None, reject: Reject) -> bytes:
    """Of a compressed file that is cut short, its whole lines."""
    held = BytesIO()
    try:
        for block in blocks(path):
            if held.write(block) and held.tell() > MAX_FILE_BYTES:
                break
    except RumorwatchError as error:
        if not (data := held.getvalue()):
            raise
        reject(data.count(b"\n") + 1, str(error))
        return data if _JSON.match(data) else data[: data.rfind(b"\n") + 1]
    if held.tell() > MAX_FILE_BYTES:
        raise RumorwatchError(f"{name_of(path)} is over the limit of 1 GiB; split it")
    return held.getvalue()


def _latest(found: Iterator[_Numbered], name: str) -> list[_Numbered]:
    """Pages of a search overlap, and a feed lists a review again when it is corrected."""
    kept: dict[str, _Numbered] = {}
    clashes = []
    for new, line in found:
        old, old_line = kept.setdefault(new.id, (new, line))
        if old is not new and wording(old.claim) != wording(new.claim):
            clashes.append((old_line, line))
        if new.time >= old.time or new.withdrawn:
            kept[new.id] = new, line
    if clashes:
        logger.warning(
            "%s: lines %d and %d have one id and different claims, so only the later is kept "
            "(%d such in all)",
            *(name, *clashes[0], len(clashes)),
        )
    return list(kept.values())


class _FactCheckSheet(Sheet[FactCheck]):
    FORMAT = "fact-checks"
    HEADINGS = MappingProxyType(HEADINGS)
    REQUIRED = ("claim",)
    DECODING_ERRORS = "surrogateescape"  # So that a bad byte costs only its row.

    def __init__(
        self, data: bytes, name: str, reject: Reject, spellings: Spellings, maker: FactCheckMaker
    ) -> None:
        source = (data[at : at + _BLOCK_BYTES] for at in range(0, len(data), _BLOCK_BYTES))
        super().__init__(source, name, reject, spellings.columns)
        self._maker = maker
        self._rulings = [self._columns[key] for key in ("label", "rating") if key in self._columns]
        refuse_another_format(self._lines.row[0], self.FORMAT, name)  # Events have text and labels.
        if not self._rulings:
            raise RumorwatchError(
                f"{name}, line {self._lines.number}: the header has no rating or label; "
                "name your column, as in --column YOURS=rating"
            )

    def _make(self, cells: dict[str, str], line: int) -> FactCheck:
        if _UNDECODED.search("".join(cells.values())):
            raise BadRecordError(NOT_UTF8)
        return self._maker.make({name: unguarded(cell) for name, cell in cells.items()}, line)

    def _looks_like_a_row(self, cells: list[str]) -> bool:
        return any(usual_label(cells[index]) for index in self._rulings)


class _JsonReader:
    """Each object is recognised by its own keys, so files of different formats may be joined."""

    def __init__(
        self, name: str, reject: Reject, spellings: Spellings, maker: FactCheckMaker
    ) -> None:
        self._name, self._reject, self._maker = name, reject, maker
        self._headings = HEADINGS | {ours: [plain(its)] for ours, its in spellings.columns.items()}
        self._has_found_any = False

    def read(self, data: bytes) -> Iterator[_Numbered]:
        for graph, group in groupby(pieces(data, self._reject), lambda piece: piece.graph):
            members: Iterable[Piece] = group
            nodes = {}
            if graph is not None:
                members = list(members)
                nodes = {str(m.fields["@id"]): m.fields for m in members if "@id" in m.fields}
            for piece in members:
                for entry in self._entries(piece, nodes):
                    try:
                        yield self._maker.make(entry, piece.line), piece.line
                    except BadRecordError as error:
                        self._reject(piece.line, str(error))
            if graph is not None and not self._has_found_any:
                self._reject(piece.line, "the @graph that ends here has no ClaimReview")

    def _entries(self, piece: Piece, graph: dict[str, Node]) -> list[Entry]:
        fields = piece.fields
        try:
            if "claimReview" in fields:
                entries = list(of_google_claim(fields))
            elif piece.graph is not None or fields.keys() & {"@type", "@context", "reviewRating"}:
                entries = list(of_json_ld(fields, graph))
                if not entries and piece.graph is None:
                    raise BadRecordError("it holds no ClaimReview")
            elif fields.keys() <= {"nextPageToken"}:  # A search that found nothing.
                return []
            elif isinstance(error := fields.get("error"), dict):
                raise BadRecordError(f"Google sent an error: {error.get('message')!s:.300}")
            else:
                entries = [self._flat(fields)]
        except BadRecordError as error:
            self._reject(piece.line, str(error))
            return []
        self._has_found_any |= bool(entries)
        return entries

    def _flat(self, fields: Node) -> Entry:
        """Our own record, or a table's row as an object."""
        given = {plain(key): value for key, value in fields.items() if value not in (None, "")}
        entry = {}
        for name, headings in self._headings.items():
            value = next((given[each] for each in headings if each in given), "")
            if isinstance(value, bool) and name in ("label", "rating"):
                raise BadRecordError(
                    f"`{name}` is true or false with no quotes, which may mean a rumor or none"
                )
            if not isinstance(value, list | dict) and (text := str(value).strip()):
                entry[name] = text
        is_ruling = "claim" in entry and ("label" in entry or "rating" in entry)
        if fields.get("kind") == "fact-check" or (is_ruling and "cascade_id" not in fields):
            return entry
        if not self._has_found_any:
            refuse_another_format(wire.encode(fields), "fact-checks", self._name)
        raise BadRecordError(
            "not a fact-check: it has no `claimReviewed`, `claimReview`, or `claim` with a rating"
        )
