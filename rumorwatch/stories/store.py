"""How the stories stage's state is laid out as keys and values, and read through a cache.

    sl                            The Ledger.
    ss + story id                 A Group.
    sx + story id + 255 + cascade  Empty. It lists a story's cascades. No text has that byte.
    sm + cascade id               A Member.
    sg + number                   The Gist of a cascade's source post.
    sf + fact-check id            A Filed fact-check.
    sc + number                   The Gist of its claim.

A gist is written once. The indexes and the rarities of words are rebuilt from them at each start.
"""

from collections.abc import Iterator
from typing import Generic, TypeVar

import msgspec
from msgspec import Struct, field

from rumorwatch.core.records import Alert, Beat, FactCheck, Verdict
from rumorwatch.core.stories import Page, Placement, Story
from rumorwatch.errors import RumorwatchError
from rumorwatch.stories.gist import Gist
from rumorwatch.stories.paging import Pager
from rumorwatch.stream.state.store import Change, Store

FORMAT = 1
LEDGER_KEY = b"sl"
_MEMBERSHIP_PREFIX = b"sx"

T = TypeVar("T")
_encode = msgspec.msgpack.Encoder().encode


class _Versioned(Struct):
    format: int = FORMAT


class Ledger(_Versioned):
    beat: Beat = field(default_factory=Beat)
    pager: Pager = field(default_factory=Pager)
    stories: int = 0
    cascades: int = 0
    fact_checks: int = 0
    next_number: int = 0
    oldest_number: int = 0  # No cascade before it is left, but for judged ones.
    deletes: int = 0
    log: str = ""  # Which input `next_offset` counts in.
    next_offset: int = 0


class Member(Struct, array_like=True, gc=False):
    """A cascade in a story."""

    placement: Placement
    number: int  # Of its gist.
    source_hash: int
    has_text: bool
    time: float
    retweets: int = 0
    score: float = 0
    alert: Alert | None = None
    verdict: Verdict | None = None
    is_on_beat: bool = True

    @property
    def name(self) -> str:
        return self.placement.cascade_id

    @property
    def desk_verdict(self) -> Verdict | None:
        """A dataset's label is not passed on, or a replay would flag what it is there to test."""
        return None if self.verdict is None or self.verdict.is_answer_key else self.verdict


class Group(Struct, array_like=True, gc=False):
    """A story, with what only this stage needs."""

    story: Story
    latest: list[int] = field(default_factory=list)  # The numbers of its latest gists.
    judged: list[str] = field(default_factory=list)  # Its latest cascades with a desk's verdict.
    headline_rank: int = -1
    page: Page | None = None
    last_joined: float = 0
    may_page_again: bool = False  # It has come back after a quiet day.
    stays_apart: bool = False  # People have shaped it, so it is never merged away unasked.


class Filed(Struct, array_like=True, gc=False):
    fact_check: FactCheck
    number: int  # Of its gist.


class Table(Generic[T]):
    """The rows under one prefix. One that is changed in place must be `put` again."""

    def __init__(self, store: Store, prefix: bytes, kind: type[T]) -> None:
        self._store, self._prefix = store, prefix
        self._decode = msgspec.msgpack.Decoder(kind).decode
        self._cached: dict[bytes, T] = {}
        self._changed: dict[bytes, T | None] = {}

    def get(self, name: str | int) -> T | None:
        if (key := self._key(name)) in self._changed:
            return self._changed[key]
        if (row := self._cached.get(key)) is None and (value := self._store.get(key)):
            row = self._cached[key] = self._decode(value)
        return row

    def __getitem__(self, name: str | int) -> T:
        if (row := self.get(name)) is None:
            raise KeyError(name)
        return row

    def put(self, name: str | int, row: T | None) -> None:
        self._changed[key := self._key(name)] = row
        self._cached.pop(key, None)

    def stored(self) -> Iterator[tuple[bytes, T]]:
        """As of the last write to the store. Keys come without the prefix."""
        for key, value in self._store.scan(self._prefix, self._prefix):
            yield key[len(self._prefix) :], self._decode(value)

    def take_changes(self) -> list[Change]:
        changed, self._changed = self._changed, {}
        self._cached = {}  # RocksDB has a cache of its own for longer than a batch.
        return [(key, None if row is None else _encode(row)) for key, row in changed.items()]

    def _key(self, name: str | int) -> bytes:
        return self._prefix + (name.encode() if isinstance(name, str) else name.to_bytes(4))


class StoryState:
    """Write all that `take_changes` gives, at once, before the next batch."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self.ledger = read_ledger(store) or Ledger()
        self.groups = Table(store, b"ss", Group)
        self.members = Table(store, b"sm", Member)
        self.posts = Table(store, b"sg", Gist)
        self.fact_checks = Table(store, b"sf", Filed)
        self.claims = Table(store, b"sc", Gist)
        self._memberships: dict[str, dict[str, bool]] = {}  # Those that are not stored yet.

    def take_number(self) -> int:
        self.ledger.next_number += 1
        return self.ledger.next_number - 1

    def note_membership(self, story: str, cascade_id: str, belongs: bool) -> None:
        self._memberships.setdefault(story, {})[cascade_id] = belongs

    def members_of(self, story: str) -> list[Member]:
        """The oldest first."""
        prefix = _membership_key(story, "")
        names = {key[len(prefix) :].decode(): True for key, _ in self._store.scan(prefix, prefix)}
        names |= self._memberships.get(story, {})
        members = [self.members[name] for name, belongs in names.items() if belongs]
        return sorted(members, key=lambda member: member.number)

    def take_changes(self) -> list[Change]:
        tables = self.groups, self.members, self.posts, self.fact_checks, self.claims
        changes = [change for table in tables for change in table.take_changes()]
        memberships, self._memberships = self._memberships, {}
        changes += [
            (_membership_key(story, name), b"" if belongs else None)
            for story, names in memberships.items()
            for name, belongs in names.items()
        ]
        return [*changes, (LEDGER_KEY, _encode(self.ledger))]


def read_ledger(store: Store) -> Ledger | None:
    """None if the store holds no stories."""
    if (value := store.get(LEDGER_KEY)) is None:
        return None
    if (version := msgspec.msgpack.decode(value, type=_Versioned).format) > FORMAT:
        raise RumorwatchError(
            f"the stored stories have format {version}, and this release reads up to {FORMAT}; "
            "upgrade rumorwatch"
        )
    return msgspec.msgpack.decode(value, type=Ledger)


def _membership_key(story: str, cascade_id: str) -> bytes:
    return _MEMBERSHIP_PREFIX + story.encode() + b"\xff" + cascade_id.encode()
