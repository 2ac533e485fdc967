"""Turns a user's own names for fields, kinds and labels, and their way with values, into ours."""

import logging
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from math import isfinite
from typing import get_args
from unicodedata import normalize

from rumorwatch.core import wire
from rumorwatch.core.records import LABELS, Kind, Profile, Record
from rumorwatch.errors import BadRecordError, RumorwatchError
from rumorwatch.sources.times import Calendar, TimeFormat, zone_named

logger = logging.getLogger(__name__)

REQUIRED = ("kind", "cascade_id", "time")
IDS = ("cascade_id", "id", "user_id", "parent_id")
PROFILE = Profile.__struct_fields__
PROSE = ("text", "note")
_OF_VERDICTS = ("label", "story", "reviewer", "note", "url", "sampled")
OF_POSTS = ("url", "handle", "lang", "links")
FIELDS = tuple(dict.fromkeys((*REQUIRED, *IDS, "text", *PROFILE, *OF_POSTS, *_OF_VERDICTS)))
_SOMETIMES = {*_OF_VERDICTS, *OF_POSTS}
# Which of those each kind keeps. A repost's are copies, which would outlive the source's delete.
_KEPT = {
    "post": OF_POSTS,
    "reply": ("url", "handle"),
    "quote": ("url", "handle"),
    "verdict": _OF_VERDICTS,
}
_OPTIONAL = ("parent_id", *PROFILE, "sampled")  # Those that can be unreadable.
_FLAGS = ("verified", "geo_enabled", "sampled")

KINDS = (*get_args(Kind), "verdict", "delete")
_USUAL_KINDS = {kind: kind for kind in KINDS} | {
    **dict.fromkeys(["tweet", "source", "source_tweet", "original", "root", "submission"], "post"),
    **dict.fromkeys(["retweet", "retweeted", "rt", "reposted", "share", "reblog"], "repost"),
    **dict.fromkeys(["comment", "replied_to"], "reply"),
    **dict.fromkeys(["quoted", "quote_tweet", "quote_post"], "quote"),
}
_USUAL_LABELS = {label: label for label in LABELS} | {
    **dict.fromkeys(["non_rumor", "non_rumour", "nonrumor", "nonrumour"], "non-rumor"),
    "rumour": "rumor",
}
_TRUTH = dict.fromkeys(["true", "t", "yes", "y", "1"], True) | dict.fromkeys(
    ["false", "f", "no", "n", "0"], False
)
# Links stand between spaces, commas, semicolons or bars, or in a list as Python or JSON writes it.
_LINK = re.compile(r"""https?://(?:(?![,;]\s|[,;]https?:|'[,\]])[^\s"|])+""")
_ROUNDED = re.compile(r"\d(?:[.,]\d+)?[eE]\+\d\d")
_ROUNDED_TIME = re.compile(r"\d(?:[.,]\d{1,8})?[eE]\+\d\d")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,.'’\s])\d{3}(?:\1\d{3})*")  # noqa: RUF001
_GROUPED_TIME = re.compile(r"([1-9]\d{0,2}([,.'\s])\d{3}(?:\2\d{3}){2,})(?:(?!\2)[.,](\d+))?")


@lru_cache(maxsize=256)
def plain(name: str) -> str:
    """One spelling for `Cascade ID`, `cascade-id` and `cascade_id`, and for `1` and `1.0`."""
    name = re.sub(r"(?<=\d)\.0$|\.$", "", normalize("NFKC", name).strip().lower())
    return re.sub(r"(?<=.)[\s.-]+", "_", name)


@dataclass(frozen=True)
class Spellings:
    """What a user has said about their file."""

    columns: Mapping[str, str] = field(default_factory=dict)  # Their heading, by our field.
    kinds: Mapping[str, str] = field(default_factory=dict)  # Ours, by theirs in `plain` form.
    labels: Mapping[str, str] = field(default_factory=dict)  # The same.
    calendar: Calendar = field(default_factory=Calendar)

    @classmethod
    def from_options(
        cls,
        columns: Iterable[str] = (),
        kinds: Iterable[str] = (),
        labels: Iterable[str] = (),
        time_zone: str | None = None,
        time_format: TimeFormat | None = None,
        fields: tuple[str, ...] = FIELDS,
    ) -> "Spellings":
        """Each of the first three holds pairs written THEIRS=OURS. Columns become `fields`."""
        return cls(
            {ours: theirs for theirs, ours in _pairs("--column", columns, fields)},
            {plain(theirs): ours for theirs, ours in _pairs("--kind", kinds, KINDS)},
            {plain(theirs): ours for theirs, ours in _pairs("--label", labels, LABELS)},
            Calendar(None if time_zone is None else zone_named(time_zone), time_format),
        )

    def __bool__(self) -> bool:
        return self != Spellings()


def _pairs(option: str, given: Iterable[str], ours: tuple[str, ...]) -> list[tuple[str, str]]:
    pairs = []
    for pair in given:
        theirs, _, name = map(str.strip, pair.rpartition("="))
        if not theirs or name not in ours:
            raise RumorwatchError(
                f"{option} is YOURS=OURS, where OURS is one of {', '.join(ours)}; got {pair!r}"
            )
        pairs.append((theirs, name))
    return pairs


class RecordMaker:
    """Makes records from fields that have our names, and values in any usual spelling.

    An optional field that cannot be read is left unknown, and is reported.
    """

    def __init__(self, spellings: Spellings) -> None:
        self._calendar = spellings.calendar
        self._kinds = _USUAL_KINDS | dict(spellings.kinds)
        self._labels = _USUAL_LABELS | dict(spellings.labels)
        self._unread: Counter[str] = Counter()

    def is_kind(self, text: str) -> bool:
        return plain(text) in self._kinds

    def record(self, cells: Mapping[str, str], line: int) -> Record:
        """`cells` has no empty ones."""
        for name in REQUIRED:
            if name not in cells:
                raise BadRecordError(
                    f"it has no `{name}`; if that has another name, give --column YOURS={name}"
                )
        kind = self._kinds.get(cells["kind"]) or self._kinds.get(plain(cells["kind"]))
        if kind is None:
            raise BadRecordError(
                f"`kind` is {cells['kind']!r:.60}, not one of {', '.join(KINDS)}; "
                "say which with --kind YOURS=OURS"
            )
        fields: dict[str, object] = {}
        profile: dict[str, object] = {}
        unread = []
        for name, cell in cells.items():
            if name not in _SOMETIMES or name in _KEPT.get(kind, ()):
                try:
                    (profile if name in PROFILE else fields)[name] = self._value(name, cell)
                except (BadRecordError, ValueError):
                    if name not in _OPTIONAL:
                        raise
                    unread.append(name)
        record = wire.decode(wire.encode(fields | {"kind": kind, "profile": profile or None}))
        for name in unread:
            if not self._unread[name]:
                logger.warning(
                    "line %d: `%s` is %.60r, which cannot be read, so it is taken as unknown",
                    *(line, name, cells[name]),
                )
            self._unread[name] += 1
        return record

    def finish(self) -> None:
        for name, count in self._unread.items():
            if count > 1:
                logger.warning("`%s` could not be read in %s records", name, f"{count:,}")

    def _value(self, name: str, cell: str) -> object:
        if name in IDS:
            return unrounded(name, cell)
        if name == "time":
            return self._calendar.moment(_time_with_point(name, cell))
        if name == "created_at":  # Beside delays, a date would give no account's age.
            calendar = self._calendar
            return None if calendar.has_delays else calendar.day(_time_with_point(name, cell))
        if name in _FLAGS:
            if (flag := _TRUTH.get(plain(cell))) is None:
                raise ValueError(cell)
            return flag
        if name in PROFILE:  # Counts are whole, so three digits after a mark are thousands.
            count = float(re.sub(r"\D", "", cell) if _GROUPED.fullmatch(cell) else cell)
            if not isfinite(count):
                raise ValueError(cell)
            return count
        if name == "handle":
            return cell.removeprefix("@")
        if name == "links":
            return _LINK.findall(cell)
        if name == "label":
            if (label := self._labels.get(plain(cell))) is None:
                raise BadRecordError(
                    f"`label` is {cell!r:.60}, not one of {', '.join(LABELS)}; "
                    "say which with --label YOURS=OURS, as in --label 0=non-rumor --label 1=false"
                )
            return label
        return cell


def unrounded(name: str, cell: str, rounded: re.Pattern[str] = _ROUNDED) -> str:
    if rounded.fullmatch(cell):
        raise BadRecordError(f"`{name}` was rounded to {cell}; format the column as text")
    return cell


def _time_with_point(name: str, cell: str) -> str:
    """A number loses its thousands separators, and takes a point for its decimal comma."""
    if grouped := _GROUPED_TIME.fullmatch(cell):
        return f"{grouped[1].replace(grouped[2], '')}.{grouped[3] or 0}"
    return re.sub(r"^(\d+),(?=[\dE+]+$)", r"\1.", unrounded(name, cell, _ROUNDED_TIME))
