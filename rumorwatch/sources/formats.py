"""Says what a file is, when its start cannot be read in the format that was asked for."""

import json
import re
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from contextlib import suppress

from rumorwatch.errors import RumorwatchError

_NAMES = {
    "events": "our own JSON",
    "csv": "CSV",
    "x": "X's JSON",
    "bluesky": "Bluesky's JSON",
    "fact-checks": "fact-checks",
}
# An object with all the keys of one of these sets is in that format.
_KEYS = [
    ("events", {"kind", "cascade_id"}),
    ("events", {"kind", "claim"}),
    ("fact-checks", {"claim", "rating"}),
    ("fact-checks", {"claim", "label"}),
    ("bluesky", {"did", "time_us"}),
    ("bluesky", {"$type", "payload"}),
    ("bluesky", {"uri", "record"}),
    ("bluesky", {"posts"}),
    ("bluesky", {"feed"}),
    ("bluesky", {"thread"}),
    ("x", {"data"}),
    ("x", {"statuses"}),
    ("x", {"id_str", "user"}),
    ("x", {"id", "author_id", "created_at"}),
    ("x", {"id", "action", "reason"}),
]
_ROW = re.compile(rb'sep=.|(?:"?[\w .-]*"?[,;\t|]){3}[^{}]*')
_FACT_CHECK_KEY = re.compile(rb'"(?:claimReview(?:ed)?|dataFeedElement)"\s*:')
_FACT_CHECK_HEADER = re.compile(
    rb'(?!.*\bkind\b)(?:[^{}]*[,;\t|])?"?(?:v?claim(?:.?text|.?reviewed)?|statement)"?(?:[,;\t|].*)?',
    re.IGNORECASE,
)


def refuse_another_format(start: bytes, asked: str, name: str) -> None:
    """`start` is the first line or object."""
    if start.startswith((BOM_UTF16_LE, BOM_UTF16_BE)):
        raise RumorwatchError(f"{name} is UTF-16, and must be UTF-8; save it again as that")
    if start.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise RumorwatchError(f"{name} is a workbook or a zip; unpack it, or save it as CSV UTF-8")
    found = _format_of(start.strip())
    if (found, asked) == ("csv", "fact-checks") and b"cascade_id" not in start:
        return  # Fact-checks may be CSV too.
    if found and found != asked:
        raise RumorwatchError(f"{name} looks like {_NAMES[found]}; give --format {found}")
    if asked == "csv" and start.lstrip().startswith((b"{", b"[")):
        raise RumorwatchError(
            f"{name} looks like JSON; give --format events, x, bluesky or fact-checks"
        )


def _format_of(start: bytes) -> str | None:
    with suppress(ValueError, RecursionError):
        keys = fields.keys() if isinstance(fields := json.loads(start), dict) else set()
        if found := next((name for name, needed in _KEYS if needed <= keys), None):
            return found
    if _FACT_CHECK_KEY.search(start) or _FACT_CHECK_HEADER.fullmatch(start[:4096]):
        return "fact-checks"
    return "csv" if _ROW.fullmatch(start[:4096]) else None
