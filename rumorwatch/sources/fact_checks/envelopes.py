"""Cuts JSON into entries, each with its line, even inside a feed that is one huge object.

An envelope is an object that holds the list of entries. Opening it, and not parsing it whole,
saves memory and lets a damaged entry spoil no other.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import msgspec

from rumorwatch.core.source import Reject
from rumorwatch.core.wire import MAX_RECORD_BYTES
from rumorwatch.sources.json_objects import without_lone_surrogates

_DEEPEST = 16
_STRING = rb'"(?:[^"\\]++|\\.)*+"'
_LIST = rb'"(?P<list>dataFeedElement|claims|@graph)"\s*:\s*\['


def _members(depth: int) -> bytes:
    """A pattern for the inside of an object."""
    inner = rb"|\{%b\}" % _members(depth - 1) if depth else b""
    return rb'(?:[^"{}]++|%b%b)*+' % (_STRING, inner)


_OBJECT_OR_OPENING = re.compile(
    rb'\{(?:[^"{}]++|(?!%b)%b|\{%b\})*+(?:\}|%b)'
    % (_LIST.replace(b"P<list>", b":"), _STRING, _members(_DEEPEST), _LIST)
)
_CLOSING = re.compile(_members(_DEEPEST) + rb"\}")
_BETWEEN = re.compile(rb"(?:[\s,\[\]]++|\xef\xbb\xbf|</?script[^<>]*+>)*+")
_FIRST_KEY = re.compile(rb'\{\s*"[^"\n]{0,50}"')
_INDENT = re.compile(rb"(?:\A|[\r\n])([ \t]*)\Z")


class Piece(NamedTuple):
    fields: dict[str, Any]
    line: int
    graph: int | None  # The same for all the nodes of one `@graph`, which may refer to each other.


def pieces(data: bytes, reject: Reject) -> Iterator[Piece]:
    envelopes: list[int | None] = []  # Those that are open, each as a `graph`.
    line_end = b"\n" if b"\n" in data else b"\r"
    start = end = open_lists = 0
    line, is_damaged = 1, False
    while True:
        between = _BETWEEN.match(data, end)
        assert between is not None
        open_lists += between[0].count(b"[") - between[0].count(b"]")
        line += data.count(line_end, start, between.end())
        if (start := between.end()) == len(data):
            break
        limit = start + MAX_RECORD_BYTES
        if envelopes and data[start] in b'"}' and (closing := _CLOSING.match(data, start, limit)):
            envelopes.pop()
            end = closing.end()
            continue
        found = _OBJECT_OR_OPENING.match(data, start, limit)
        if found and found["list"]:
            envelopes.append(start if found["list"] == b"@graph" else None)
            end, open_lists = found.end(), open_lists + 1
            continue
        try:
            if not found:
                raise ValueError(
                    f"the object does not end, or is over the limit of {MAX_RECORD_BYTES:,} bytes"
                    if data[start : start + 1] == b"{"
                    else f"{data[start : start + 30].decode(errors='replace')!r} is not an object"
                )
            fields, end = _decode(found[0]), found.end()
        except (ValueError, RecursionError) as error:
            below = error.lineno - 1 if isinstance(error, json.JSONDecodeError) else 0
            reject(line + below, f"the JSON is damaged: {getattr(error, 'msg', error)}")
            end, is_damaged = _next_entry(data, start), True
        else:
            yield Piece(fields, line, envelopes[-1] if envelopes else None)
    if (envelopes or open_lists > 0) and not is_damaged:
        reject(line, "the JSON is cut short")


def _decode(raw: bytes) -> Any:
    try:
        return msgspec.json.decode(raw)
    except msgspec.DecodeError:  # Web pages have line breaks in strings, and Python writes NaN.
        text = without_lone_surrogates(raw).decode()
        return json.loads(text, strict=False, parse_constant=lambda _: None)


def _next_entry(data: bytes, damaged: int) -> int:
    """The next object that is indented no further, or in unbroken text the next that starts so."""
    if data[damaged : damaged + 1] != b"{":
        pattern = rb"(?=\{)"
    elif indent := _INDENT.search(data[max(damaged - 100, 0) : damaged]):
        pattern = rb"[\r\n][ \t]{0,%d}(?=\{)" % len(indent[1])
    else:
        first_key = _FIRST_KEY.match(data, damaged)
        pattern = rb"[,\r\n>]\s*(?=%b)" % re.escape(first_key[0] if first_key else b"{")
    found = re.compile(pattern).search(data, damaged + 1)
    return found.end() if found else len(data)
