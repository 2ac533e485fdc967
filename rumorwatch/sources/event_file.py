"""Reads our own records as JSON, from a file or a pipe."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import get_args

from rumorwatch.core import wire
from rumorwatch.core.cascade import MAX_NODES
from rumorwatch.core.recording import Recording
from rumorwatch.core.records import AnyDirective, Delete, Directive, Event, Record, Verdict
from rumorwatch.core.source import Lines, Reject
from rumorwatch.errors import BadRecordError
from rumorwatch.sources.formats import refuse_another_format
from rumorwatch.sources.json_objects import message_batches, without_lone_surrogates
from rumorwatch.sources.lines import name_of
from rumorwatch.sources.spellings import FIELDS, IDS, OF_POSTS, PROFILE, RecordMaker, Spellings
from rumorwatch.sources.times import may_be_compact_date
from rumorwatch.stream.tracked import TrackedCascade

_LARGEST_EXACT_FLOAT = 2**53
_DIRECTIVES = [each.__struct_config__.tag for each in get_args(AnyDirective)]


def read_batches(
    path: Path | None, reject: Reject, spellings: Spellings | None = None
) -> Iterator[Lines]:
    """Each batch is whatever has arrived, so a slow pipe is scored without delay."""
    spellings = spellings or Spellings()
    maker, is_respelled, is_first = RecordMaker(spellings), bool(spellings), True
    paths = {name: f"profile.{name}" if name in PROFILE else name for name in FIELDS}
    paths |= spellings.columns

    def decode(raw: bytes, line: int) -> Record:
        fault = None
        try:
            record = wire.decode(raw)  # Many times faster, and enough for most files.
            if not is_respelled and not may_be_compact_date(record.time):
                return record
            if isinstance(record, Directive):
                return record
        except BadRecordError as error:
            fault = error
        if (fields := _fields(raw)) is None:
            raise fault or BadRecordError("not one JSON object")
        if fault and fields.get("kind") in _DIRECTIVES:
            raise fault
        is_verdict = fields.get("kind") == "verdict"
        if is_verdict and isinstance(fields.get("label"), bool) and not spellings.labels:
            raise BadRecordError(
                "`label` is true or false with no quotes, which may mean a rumor or none; "
                "say which, as in --label true=rumor --label false=non-rumor"
            )
        return maker.record(_cells(fields, paths), line)

    for messages, lines in message_batches(path, wire.MAX_RECORD_BYTES):
        records, numbers = [], []
        for raw, line in zip(messages, lines, strict=True):
            try:
                records.append(decode(raw, line))
                numbers.append(line)
            except BadRecordError as error:
                if not raw.strip() and len(raw) <= wire.MAX_RECORD_BYTES:
                    continue
                if is_first:
                    refuse_another_format(raw, "events", name_of(path))
                reject(line, str(error))
            is_first = False
        if records:
            yield records, numbers
    maker.finish()


def _fields(raw: bytes) -> dict[str, object] | None:
    """Python's parser takes the NaN that Python's own programs write for a missing value."""
    if len(raw) > wire.MAX_RECORD_BYTES:
        return None
    try:
        fields = json.loads(without_lone_surrogates(raw).decode(), parse_constant=lambda _: None)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def _cells(fields: dict[str, object], paths: dict[str, str]) -> dict[str, str]:
    """Each of our fields as text. A path with dots in it, such as `user.id`, may lead inwards."""
    cells = {}
    for name, path in paths.items():
        value: object = fields
        for key in [path] if path in fields else path.split("."):
            value = value.get(key) if isinstance(value, dict) else None
        if isinstance(value, float) and value.is_integer() and abs(value) < _LARGEST_EXACT_FLOAT:
            value = int(value)  # pandas writes 7 as 7.0 in a column that has gaps.
        if name == "links" and isinstance(value, list):
            value = " ".join(link for link in value if isinstance(link, str))
        if name in OF_POSTS and not isinstance(value, str):
            continue  # Producers may have fields of their own with these names.
        if name not in PROFILE and isinstance(value, list | dict):
            raise BadRecordError(f"`{name}` is a list or an object, not one value")
        if isinstance(value, bool) and name in IDS:
            raise BadRecordError(f"`{name}` is true or false, not an id")
        if value not in (None, ""):
            cells[name] = str(value)
    return cells


def read_recordings(path: Path | None, reject: Reject) -> list[Recording]:
    return by_cascade(read_batches(path, reject), reject)


def by_cascade(batches: Iterable[Lines], reject: Reject) -> list[Recording]:
    """Group a file by cascade, under the stream's rules for repeats, verdicts and deletes."""
    cascades: dict[str, TrackedCascade] = defaultdict(TrackedCascade)
    for records, numbers in batches:
        for record, number in zip(records, numbers, strict=True):
            tracked = cascades[record.cascade_id]
            try:
                if isinstance(record, Event):
                    tracked.add(record, window=MAX_NODES - 1)
                elif isinstance(record, Delete):
                    tracked.delete(record.id)
                elif isinstance(record, Verdict):
                    tracked.judge(record)
            except BadRecordError as error:
                reject(number, str(error))
    return [
        tracked.recording(cascade_id)
        for cascade_id, tracked in cascades.items()
        if tracked.cascade.events or tracked.verdict
    ]
