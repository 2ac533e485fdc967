"""What the platforms' readers share: what they yield, and how a post joins cascades."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Annotated, Any, NamedTuple

import msgspec
from msgspec import structs

from rumorwatch.core.records import MAX_COUNT, MAX_ID_LENGTH, Event, Kind
from rumorwatch.errors import BadRecordError
from rumorwatch.sources.json_objects import without_lone_surrogates

Id = Annotated[str, msgspec.Meta(min_length=1, max_length=MAX_ID_LENGTH)]

MAX_TEXT_LENGTH = 50_000  # Twice X's longest post, and it keeps a record within its limit.
Text = Annotated[str, msgspec.Meta(max_length=MAX_TEXT_LENGTH)]
MAX_MESSAGE_BYTES = 32 * 1024**2  # A search page of 500 posts, with all expansions, has about 2 MB.


class Removal(NamedTuple):
    """A platform's word that a post is gone. It never says which cascades the post is in."""

    id: str
    time: float


class AccountRemoval(NamedTuple):
    """An account is deleted, suspended or protected, with all that it had posted by `time`."""

    id: str
    time: float


class BatchRemoval(NamedTuple):
    """A result of X's batch compliance, which does not say whether `id` is a post or an account."""

    id: str
    time: float
    is_dated: bool  # If not, `time` is when the post or the account was made.


class Return(NamedTuple):
    """A post or an account that was removed is public again. What was erased stays erased."""

    id: str
    time: float
    is_account: bool


class Edit(NamedTuple):
    """`id` is a later version of the post `first_id`."""

    id: str
    first_id: str


class StandIn(NamedTuple):
    """A source post made from a retweet's copy of it, for use until the real one is seen."""

    post: Event


class Skipped(NamedTuple):
    """Something valid that spreads nothing, such as a like."""

    what: str


Change = Event | StandIn | Edit | Removal | AccountRemoval | BatchRemoval | Return
Item = Change | Skipped | BadRecordError  # An error spares the rest of its message.
Translate = Callable[[bytes], Iterable[Item]]


@dataclass(frozen=True)
class Platform:
    """What differs between platforms, once their messages have been translated."""

    name: str  # As --format has it.
    # Given an early message, whether the input may run backwards, as search results do.
    is_unordered: Callable[[bytes], bool]
    # Given an account, what the ids of all its events start with. The index leaves it out.
    id_prefix: Callable[[str], str] = lambda _: ""
    # Whether a post may be named by a later version's id, and a reply's thread by its parent's.
    has_loose_ids: bool = False


def placed(
    post: Event, thread: str | None = None, parent: str | None = None, quoted: str | None = None
) -> Iterator[Event]:
    """A post in each cascade that it belongs to, given the post as the root of its own."""
    if thread is None or quoted is not None:
        yield post
    if thread is not None:
        yield _joining(post, "reply", thread, parent)
    if quoted is not None and quoted != thread:
        yield _joining(post, "quote", quoted, quoted)


def _joining(post: Event, kind: Kind, cascade_id: str, parent_id: str | None) -> Event:
    """Only a source post's language and links are used."""
    return structs.replace(
        post, kind=kind, cascade_id=cascade_id, parent_id=parent_id, lang=None, links=None
    )


def short_name(name: str | None) -> str | None:
    """A handle or a language, if an event can hold it."""
    return name if name and len(name) <= MAX_ID_LENGTH else None


def known_count(count: int | None) -> float | None:
    """Platforms send a negative count when they do not know it."""
    return None if count is None or count < 0 else min(count, MAX_COUNT)


def length(text: str | None) -> int | None:
    return None if text is None else len(text)


def parse[T](decode: Callable[[Any], T], raw: bytes | msgspec.Raw, expected: str) -> T:
    if len(raw) > MAX_MESSAGE_BYTES:
        raise BadRecordError(f"the line is longer than the limit of {MAX_MESSAGE_BYTES:,} bytes")
    try:
        try:
            return decode(raw)
        except msgspec.DecodeError:
            return decode(without_lone_surrogates(bytes(raw)))
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise BadRecordError(f"not {expected}: {error!s:.300}") from None
