"""Posts as Bluesky's API gives them: alone, or in a page of a search, a feed or a thread."""

from collections.abc import Iterator

import msgspec
from msgspec import Struct

from rumorwatch.core.records import MAX_ID_LENGTH, Event, Profile
from rumorwatch.core.wire import epoch_seconds
from rumorwatch.errors import BadRecordError
from rumorwatch.sources.feeds.bluesky_records import POST, REPOST, Post
from rumorwatch.sources.feeds.platform import (
    Id,
    Item,
    Skipped,
    known_count,
    length,
    parse,
    short_name,
)

_UNVERIFIED_HANDLE = "handle.invalid"


class _Account(Struct, rename="camel"):
    did: Id
    handle: str | None = None
    display_name: str | None = None
    description: str | None = None
    created_at: str | None = None
    followers_count: int | None = None
    follows_count: int | None = None
    posts_count: int | None = None

    def profile(self) -> Profile | None:
        # The API writes the year 1 for a date that it does not know.
        is_dated = self.created_at is not None and self.created_at > "1970"
        profile = Profile(
            followers=known_count(self.followers_count),
            following=known_count(self.follows_count),
            posts=known_count(self.posts_count),
            created_at=epoch_seconds(str(self.created_at), "createdAt") if is_dated else None,
            name_length=length(self.display_name),
            description_length=length(self.description),
        )
        return None if profile == Profile() else profile


class _Reason(Struct, rename="camel"):
    """Why a post is in a feed. It has `by` if that account reposted it."""

    by: _Account | None = None
    uri: Id | None = None
    indexed_at: str | None = None


class _View(Struct, rename="camel"):
    """A post, or any of the things that hold posts. One that is blocked or gone has no record."""

    uri: Id | None = None
    author: _Account | None = None
    record: Post | None = None
    indexed_at: str | None = None
    reason: _Reason | None = None
    post: "_View | None" = None
    thread: "_View | None" = None
    reply: "_View | None" = None
    root: "_View | None" = None
    parent: "_View | None" = None
    posts: "list[_View] | None" = None
    feed: "list[_View] | None" = None
    replies: "list[_View] | None" = None


_decode = msgspec.json.Decoder(_View).decode


def translate(raw: bytes) -> Iterator[Item]:
    view = parse(_decode, raw, "a Bluesky post")
    if view == _View():
        raise BadRecordError(
            "not a Jetstream message or a Bluesky post: it lacks a `did` and a time, and a `uri`"
        )
    waiting = [view]
    while waiting:
        view = waiting.pop()
        waiting += filter(None, [view.post, view.thread, view.reply, view.root, view.parent])
        waiting += view.posts or view.feed or view.replies or ()
        try:
            yield from _items(view)
        except BadRecordError as error:
            yield error


def _items(view: _View) -> Iterator[Item]:
    if view.uri is not None and view.record is None:
        yield Skipped("posts that are blocked or gone")
    elif view.uri is not None and view.record is not None:
        did = view.uri.removeprefix("at://").partition("/")[0]
        if not view.uri.startswith(f"at://{did}/{POST}/") or view.indexed_at is None:
            raise BadRecordError(f"{view.uri!r:.100} is not a post's URI, or has no `indexedAt`")
        time = epoch_seconds(view.indexed_at, "indexedAt")
        profile = view.author.profile() if view.author else None
        handle = short_name(view.author.handle) if view.author else None
        handle = None if handle == _UNVERIFIED_HANDLE else handle
        yield from view.record.events(view.uri, did, time, profile, handle)
    elif view.post and view.post.uri and (reason := view.reason) and (by := reason.by):
        subject = view.post.uri
        prefix = f"at://{by.did}/{REPOST}/"
        # Older feeds do not give the repost's own URI. An account reposts a post only once.
        uri = reason.uri or f"{prefix}{subject.removeprefix('at://')}"[:MAX_ID_LENGTH]
        time = epoch_seconds(reason.indexed_at or "", "indexedAt")
        yield Event("repost", subject, uri, by.did, time, subject, None, by.profile())
