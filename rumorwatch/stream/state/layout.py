"""How a partition's state is laid out as keys and values, in RocksDB and in the changelog.

    p                        The partition's Ledger.
    h + cascade id           The cascade's Head, with the events that are not yet in chunks.
    c + cascade id + number  A chunk of the events in its window. Only a delete rewrites these.
    x + cascade id + number  A chunk of the later ones, with no text or profile.
    f + period + bin         A piece of the counts of the feed's highest scores.
    r + partition            The latest report of those counts from another partition.
    s + ...                  An embedded run's stories, as `stories/store.py` lays them out.
    o                        The claim of the worker that last took the partition.

Rewriting a whole graph as it grows would make changelog traffic quadratic; this keeps it linear.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from operator import attrgetter

import msgspec
from msgspec import Raw, Struct, field

from rumorwatch.core.briefs import Review
from rumorwatch.core.cascade import MAX_NODES, stable_hash
from rumorwatch.core.records import Alert, Event, Kind, Profile, Rollout, Verdict
from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.budget import Standing, Summary, Threshold
from rumorwatch.stream.grading import CheckSummary, Grades, Tally
from rumorwatch.stream.tracked import NEVER_BRIEFED, NEVER_CHECKED, Lone, closes_at

FORMAT = 2
LEDGER_KEY = b"p"
CLAIM_KEY = b"o"
HEAD_PREFIX = b"h"
WINDOW_PREFIX = b"c"
OVERFLOW_PREFIX = b"x"
COUNTS_PREFIX = b"f"
REPORT_PREFIX = b"r"
MAX_TAIL_BYTES = 1024
_NUMBER_BYTES = 4
_CHUNK_BYTES = 256 * 1024  # With one record of the largest size, still under Kafka's 1 MB.

encode = msgspec.msgpack.Encoder().encode


class _Versioned(Struct):
    format: int = FORMAT


class _Format1(Struct):
    tally: Tally


class Refusal(Struct):
    rollout: Rollout
    reason: str


class Ledger(_Versioned):
    """What a partition knows apart from its cascades."""

    clock: float = 0
    grades: Grades = field(default_factory=Grades)
    feed: Summary = field(default_factory=Summary)
    threshold: Threshold | None = None  # The one in force.
    live_cascades: int = 0
    waiting_verdicts: int = 0  # Those that came before their cascades, which are not closed yet.
    deletes: int = 0
    log: str = ""  # Which input `next_offset` counts in.
    next_offset: int = 0
    partitions: int = 0  # How many there were, which decided the cascades that are here.
    rollout: Rollout | None = None  # The model in use, unless that is the worker's own.
    rollout_ms: int = 0  # When it was uploaded.
    refusal: Refusal | None = None  # The latest.
    is_briefed: bool = False  # Whether every cascade with a check has had a brief.

    @property
    def tally(self) -> Tally:
        """The grades at the task of the model in use."""
        return self.grades.current


class Series(Struct, array_like=True, gc=False):
    """Rows in arrival order: whole chunks under their own keys, and then a short tail.

    Each is a list of runs, and a run is the list of rows that were encoded together.
    """

    chunks: int = 0
    tail: list[Raw] = field(default_factory=list)


class Head(Struct, array_like=True, gc=False):
    """A `TrackedCascade` as it is stored, less the events that are in chunks."""

    expires_at: float
    retired: bool
    retweets: int
    checked_at: int
    checks: list[CheckSummary]
    alert: Alert | None
    verdict: Verdict | None
    deleted: list[int]
    window: Series
    overflow: Series
    standing: Standing | None = None
    awaits_closing: bool = False
    reviews: list[Review] = []
    latest_time: float = 0
    briefed_at: int = NEVER_BRIEFED

    def __post_init__(self) -> None:
        # Format 1 has no such field.
        self.awaits_closing |= self.verdict is not None and self.checked_at == NEVER_CHECKED


class _Expiry(Struct, array_like=True, gc=False):
    expires_at: float


class _Row(Struct, array_like=True, gc=False):
    kind: Kind
    id: str
    user_id: str
    time: float
    parent_id: str | None
    text: str | None
    profile: Profile | None
    url: str | None = None  # Format 1 ends before these.
    handle: str | None = None
    lang: str | None = None
    links: list[str] | None = None


_NONE = Series()
_Node = tuple[Kind, str, str, float, str | None]
_row_of = attrgetter(*_Row.__struct_fields__)
_node_of = attrgetter("kind", "id", "user_id", "time", "parent_id")
_decode_rows = msgspec.msgpack.Decoder(list[list[_Row]]).decode
_decode_nodes = msgspec.msgpack.Decoder(list[list[_Node | int]]).decode
_decode_expiry = msgspec.msgpack.Decoder(_Expiry).decode
decode_head = msgspec.msgpack.Decoder(Head).decode


def head_key(cascade_id: str) -> bytes:
    return HEAD_PREFIX + cascade_id.encode()


def cascade_id_of(key: bytes) -> str:
    """Of a head's key or a chunk's."""
    return (key[1:] if key.startswith(HEAD_PREFIX) else key[1:-_NUMBER_BYTES]).decode()


def chunk_key(prefix: bytes, cascade_id: str, number: int) -> bytes:
    return prefix + cascade_id.encode() + number.to_bytes(_NUMBER_BYTES)


def decode_ledger(value: bytes | None) -> Ledger:
    if value is None:
        return Ledger()
    if (version := msgspec.msgpack.decode(value, type=_Versioned).format) > FORMAT:
        raise RumorwatchError(
            f"the stored state has format {version}, and this release reads up to {FORMAT}; "
            "upgrade rumorwatch"
        )
    ledger = msgspec.msgpack.decode(value, type=Ledger)
    if version == 1:
        ledger.tally.include(msgspec.msgpack.decode(value, type=_Format1).tally)
    return ledger


def expires_at(head: bytes) -> float:
    return _decode_expiry(head).expires_at


def closes_or_expires_at(value: bytes) -> float:
    """Slower than `expires_at`, since it decodes the whole head."""
    head = decode_head(value)
    has_events = head.window.chunks or head.window.tail
    return closes_at(head.expires_at) if head.awaits_closing and has_events else head.expires_at


def lacks_brief(value: bytes) -> bool:
    head = decode_head(value)
    return bool(head.checks) and head.briefed_at == NEVER_BRIEFED


def encode_lone(lone: Lone) -> bytes:
    """The head of a cascade with this one event."""
    event = lone.event
    window = Series(0, [Raw(encode([_row_of(event)]))])
    retweets = int(event.kind != "post")
    head = Head(lone.expires_at, False, retweets, NEVER_CHECKED, [], None, None, [], window, _NONE)
    head.latest_time = event.time
    return encode(head)


def encode_window(events: Iterable[Event]) -> list[Raw]:
    return _runs(list(map(_row_of, events)))


def encode_overflow(events: Sequence[Event], retweets: int) -> list[Raw]:
    """The events that took a cascade to `retweets`. Past MAX_NODES each is only its id's hash."""
    room = max(MAX_NODES - 1 - (retweets - len(events)), 0)
    return _runs([*map(_node_of, events[:room]), *[stable_hash(e.id) for e in events[room:]]])


def encode_hashes(hashes: Sequence[int]) -> list[Raw]:
    return _runs(hashes)


def _runs(rows: Sequence[object]) -> list[Raw]:
    if not rows:
        return []
    if len(run := encode(rows)) <= _CHUNK_BYTES or len(rows) == 1:
        return [Raw(run)]
    return _runs(rows[: len(rows) // 2]) + _runs(rows[len(rows) // 2 :])


def pack_chunks(runs: list[Raw]) -> Iterator[bytes]:
    start = size = 0
    for end, run in enumerate(runs, start=1):
        size += len(run)
        if size >= _CHUNK_BYTES or end == len(runs):
            yield encode(runs[start:end])
            start, size = end, 0


def decode_window(cascade_id: str, chunks: Iterable[bytes]) -> Iterator[Event]:
    for kind, *rest in map(_row_of, _rows(chunks, _decode_rows)):
        yield Event(kind, cascade_id, *rest)


def decode_overflow(cascade_id: str, chunks: Iterable[bytes]) -> Iterator[Event]:
    for row in _rows(chunks, _decode_nodes):
        if not isinstance(row, int):
            yield Event(row[0], cascade_id, *row[1:])


def overflow_hashes(chunks: Iterable[bytes]) -> Iterator[int]:
    for row in _rows(chunks, _decode_nodes):
        yield row if isinstance(row, int) else stable_hash(row[1])


def _rows[T](chunks: Iterable[bytes], decode: Callable[[bytes], list[list[T]]]) -> Iterator[T]:
    return chain.from_iterable(run for chunk in chunks for run in decode(chunk))
