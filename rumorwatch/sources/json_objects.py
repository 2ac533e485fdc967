"""Cuts JSON into its objects, whether they are one to a line, indented or in an array."""

import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from rumorwatch.core.wire import MAX_RECORD_BYTES
from rumorwatch.errors import RumorwatchError
from rumorwatch.sources.formats import refuse_another_format
from rumorwatch.sources.lines import blocks, line_batches, name_of

Messages = tuple[list[bytes], Sequence[int]]  # Each with the line on which it starts.

_HEAD_BYTES = 64 * 1024
# An array, or an object that goes on below its first line. A few lines of notes may come first.
_NOT_ONE_TO_A_LINE = re.compile(
    rb"([^{\[\n][^\n]*\n\s*){0,5}?(\[\s*([{\]]|$)|\{([^\r\n]*[{\[])?[ \t]*[\r\n])"
)
_UP_TO_A_BRACE = re.compile(rb'(?:[^"{}]++|"(?:[^"\\\n]++|\\.)*+")*+')
_BETWEEN_OBJECTS = b"[], \t\r\n" + BOM_UTF8
_ESCAPE = re.compile(
    rb"\\ud[89ab]\w\w\\ud[c-f]\w\w|(?P<lone>\\ud[89a-f]\w\w)|\\.", re.IGNORECASE | re.DOTALL
)


def message_batches(path: Path | None, longest: int) -> Iterator[Messages]:
    """Each batch is whatever has arrived. A blank line is a message too."""
    source, head, start = blocks(path), b"", b""
    for block in source:
        head += block
        start = head.removeprefix(BOM_UTF8).lstrip()
        if b"\n" in start or b"\r" in start or len(head) > _HEAD_BYTES:
            break
    whole = chain([head], source)
    if _NOT_ONE_TO_A_LINE.match(start):
        return _objects(whole, longest, name_of(path))
    return numbered(line_batches(whole, longest))


def numbered(batches: Iterable[list[bytes]]) -> Iterator[Messages]:
    first = 1
    for batch in batches:
        yield batch, range(first, first + len(batch))
        first += len(batch)


def without_lone_surrogates(raw: bytes) -> bytes:
    """A client that cuts a text to length may leave half an emoji, which is not Unicode."""
    return _ESCAPE.sub(lambda escape: rb"\ufffd" if escape["lone"] else escape[0], raw)


def _objects(source: Iterable[bytes], longest: int, name: str) -> Iterator[Messages]:
    """The outermost objects, found by their braces, and anything stray that lies between them."""
    held, scanned, depth, line = bytearray(), 0, 0, 1
    messages: list[bytes] = []
    lines: list[int] = []

    def cut(length: int) -> None:
        nonlocal line, scanned
        piece = bytes(held[:length])
        if message := piece.strip(_BETWEEN_OBJECTS):
            messages.append(message)
            lines.append(line + piece.count(b"\n", 0, piece.index(message[:1])))
        del held[:length]
        line, scanned = line + piece.count(b"\n"), scanned - length

    for block in source:
        held += block
        while True:
            skipped = _UP_TO_A_BRACE.match(held, scanned)
            assert skipped is not None
            scanned = skipped.end()
            if (brace := bytes(held[scanned : scanned + 1])) not in (b"{", b"}"):
                break  # The block's end, or a string that it does not close.
            if not depth:
                cut(scanned)
            scanned += 1
            depth = depth + 1 if brace == b"{" else max(depth - 1, 0)
            if not depth:
                cut(scanned)
        yield messages, lines
        messages, lines = [], []
        if held.find(b"\n", scanned) >= 0 or len(held) - scanned > MAX_RECORD_BYTES:
            line += held.count(b"\n", 0, scanned)
            raise RumorwatchError(
                f"{name}, line {line}: a JSON string does not end on its line, "
                f"or is longer than the limit of {MAX_RECORD_BYTES:,} bytes"
            )
        if len(held) > longest:
            refuse_another_format(bytes(held[:_HEAD_BYTES]), "", name)
            raise RumorwatchError(
                f"{name}, line {line}: the object is longer than the limit of {longest:,} bytes"
            )
    cut(len(held))
    yield messages, lines
