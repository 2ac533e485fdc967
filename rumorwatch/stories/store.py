"""How the stories stage's state is laid out as keys and values, and read through a cache.

    sl                      The Ledger.
    ss + story id           A Group.
    sm + cascade id         A Member.
    sg + number             The Gist of a cascade's source post.
    sf + fact-check id      A Filed fact-check.
    sc + number             The Gist of its claim.
    sx + story + cascade    Empty. These list a story's cascades...
    sy + fact-check + same  ...and these the cascades that surely match a fact-check.

A gist is written once. The indexes and the rarities of words are rebuilt from them at each start.
"""

from collections.abc import Iterable, Iterator

import msgspec
from msgspec import Struct, field

from rumorwatch.core.records import Alert, Beat, FactCheck, Verdict
from rumorwatch.core.stories import Page, Placement, Story
from rumorwatch.errors import RumorwatchError
from rumorwatch.stories.gist import Gist
from rumorwatch.stories.pager import Pager
from rumorwatch.stream.state.store import Change, Store

FORMAT = 1
LEDGER_KEY = b"sl"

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

    @property
    def is_known(self) -> bool:
        """Whether people know it by its id, which it must then keep."""
        return bool(self.judged or self.page or self.stays_apart)


class Filed(Struct, array_like=True, gc=False):
    fact_check: FactCheck
    number: int  # Of its gist.


class Table[T]:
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


class Lists:
    """Lists of cascades, with a key for each entry, so that a change to a long one is small."""

    def __init__(self, store: Store, prefix: bytes) -> None:
        self._store, self._prefix = store, prefix
        self._changed: dict[str, dict[str, bool]] = {}

    def note(self, owner: str, cascade_id: str, is_listed: bool) -> None:
        self._changed.setdefault(owner, {})[cascade_id] = is_listed

    def of(self, owner: str) -> list[str]:
        start = self._key(owner, "")
        names = {key[len(start) :].decode(): True for key, _ in self._store.scan(start, start)}
        return [
            name for name, is_listed in (names | self._changed.get(owner, {})).items() if is_listed
        ]

    def take_changes(self) -> list[Change]:
        changed, self._changed = self._changed, {}
        return [
            (self._key(owner, name), b"" if is_listed else None)
            for owner, names in changed.items()
            for name, is_listed in names.items()
        ]

    def _key(self, owner: str, cascade_id: str) -> bytes:
        return (
            self._prefix + owner.encode() + b"\xff" + cascade_id.encode()
        )  # No text has that byte.


class StoryState:
    """Write all that `take_changes` gives, at once, before the next batch."""

    def __init__(self, store: Store) -> None:
        self.ledger = read_ledger(store) or Ledger()
        self.groups = Table(store, b"ss", Group)
        self.members = Table(store, b"sm", Member)
        self.posts = Table(store, b"sg", Gist)
        self.fact_checks = Table(store, b"sf", Filed)
        self.claims = Table(store, b"sc", Gist)
        self.cascades_of_story = Lists(store, b"sx")
        self.cascades_of_fact_check = Lists(store, b"sy")

    def take_number(self) -> int:
        self.ledger.next_number += 1
        return self.ledger.next_number - 1

    def members_of(self, story: str) -> list[Member]:
        return self.in_order(self.cascades_of_story.of(story))

    def in_order(self, cascade_ids: Iterable[str]) -> list[Member]:
        """The oldest first."""
        return sorted(map(self.members.__getitem__, cascade_ids), key=lambda each: each.number)

    def group_of(self, member: Member) -> Group:
        return self.groups[member.placement.story]

    def take_changes(self) -> list[Change]:
        tables = self.groups, self.members, self.posts, self.fact_checks, self.claims
        parts = *tables, self.cascades_of_story, self.cascades_of_fact_check
        changes = [change for part in parts for change in part.take_changes()]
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
