"""X's messages, in the APIs v2 and v1.1: stream lines, pages, twarc's lines, notices and errors."""

import re
from collections.abc import Iterator
from typing import Any
from xml.sax.saxutils import unescape

import msgspec
from msgspec import Raw, Struct, field

from rumorwatch.core.records import Event
from rumorwatch.core.wire import epoch_seconds
from rumorwatch.errors import BadRecordError
from rumorwatch.sources.feeds import x_notices
from rumorwatch.sources.feeds.platform import (
    BatchRemoval,
    Item,
    Platform,
    Skipped,
    StandIn,
    parse,
    placed,
    short_name,
)
from rumorwatch.sources.feeds.x_objects import AnyId, OldTweet, Post, User, address, seconds

_EXPECTED = "an object of X's API"
_RETWEET = re.compile(r"RT @(\w{1,50}): (.*)", re.DOTALL)
_SNOWFLAKE_EPOCH_MS = 1_288_834_974_657
_FIRST_SNOWFLAKE = 3 * 10**10  # Later ids hold the time of their post.


class _Includes(Struct):
    users: list[User] = []
    tweets: list[Post] = []
    posts: list[Post] = []


class _Response(Struct):
    data: Post | list[Post]
    includes: _Includes = field(default_factory=_Includes)


class _BatchResult(Struct):
    id: AnyId
    action: str
    reason: str | None = None
    created_at: str | None = None
    redacted_at: str | None = None


_decode_keys = msgspec.json.Decoder(dict[str, Raw]).decode
_decode_response = msgspec.json.Decoder(_Response, strict=False).decode
_decode_post = msgspec.json.Decoder(Post, strict=False).decode
_decode_old_tweet = msgspec.json.Decoder(OldTweet).decode
_decode_old_tweets = msgspec.json.Decoder(list[OldTweet]).decode
_decode_batch_result = msgspec.json.Decoder(_BatchResult).decode


class Translator:
    """Translates the messages of one input."""

    def __init__(self) -> None:
        self._has_references = False  # Until it does, a text that starts "RT @" shows their lack.

    def translate(self, raw: bytes) -> Iterator[Item]:
        keys = parse(_decode_keys, raw, _EXPECTED)
        if "data" in keys and bytes(keys["data"]) != b"null":
            response = parse(_decode_response, raw, _EXPECTED)
            if isinstance(data := response.data, Post) and data.id is None:
                yield from _notices(parse(_decode_keys, keys["data"], _EXPECTED))
            else:
                yield from self._page(data if isinstance(data, list) else [data], response.includes)
        elif "action" in keys:
            yield _batch_result(parse(_decode_batch_result, raw, _EXPECTED))
        elif "user" in keys or "id_str" in keys:
            yield from self._old([parse(_decode_old_tweet, raw, "a tweet of the API v1.1")])
        elif "statuses" in keys:
            yield from self._old(parse(_decode_old_tweets, keys["statuses"], "a v1.1 search page"))
        elif "id" in keys:
            yield from self._page([parse(_decode_post, raw, _EXPECTED)], _Includes())
        elif keys.keys() & {"errors", "title", "detail", "disconnect", "warning"}:
            raise BadRecordError(f"X sent an error: {_said(parse(msgspec.json.decode, raw, ''))}")
        elif keys.keys() & {"meta", "limit"}:
            yield Skipped("empty pages" if "meta" in keys else "limit notices")
        elif keys.keys() & x_notices.NAMES:
            yield from _notices(keys)
        else:
            raise BadRecordError(f"not {_EXPECTED}: it has neither `data` nor `id`")

    def _old(self, tweets: list[OldTweet]) -> Iterator[Item]:
        self._has_references = True  # They cannot be left out of v1.1.
        return self._page([tweet.as_v2() for tweet in tweets], _Includes())

    def _page(self, posts: list[Post], includes: _Includes) -> Iterator[Item]:
        page = _Page(includes)
        self._has_references |= any(post.references for post in posts)
        for post in reversed(posts):
            try:
                if not self._has_references and _RETWEET.match(post.text or ""):
                    raise BadRecordError(
                        f"the retweet {post.id} has no referenced_tweets; ask X for that field"
                    )
                yield from page.items(post)
            except BadRecordError as error:
                yield error


class _Page:
    """Reads posts with the help of the users and posts that came with them."""

    def __init__(self, includes: _Includes) -> None:
        self._users = {str(user.id): user for user in includes.users}
        self._posts = {str(post.id): post for post in (*includes.tweets, *includes.posts)}

    def items(self, post: Post) -> Iterator[Item]:
        own = self._as_root(post)
        named = {
            reference.type: self._posts.get(str(reference.id), reference)
            for reference in post.references
            if reference.id is not None
        }
        for each in (post, *named.values()):
            yield from x_notices.edits(each.versions)
        if shared := named.get("retweeted") or named.get("reposted"):
            # A retweet's conversation_id is its own id. Its text is a copy, which would outlive
            # the source's delete, so it is never kept on the retweet.
            root = shared.versions[0]
            yield from self._source(shared) or self._stand_in(root, own, post)
            yield Event("repost", root, own.id, own.user_id, own.time, root, None, own.profile)
            return
        parent, quoted = named.get("replied_to"), named.get("quoted")
        conversation = str(post.conversation_id or post.id)
        thread = None if conversation in (str(post.id), *post.versions) else conversation
        if parent and post.conversation_id is None:
            raise BadRecordError(
                f"the reply {post.id} has no conversation_id; ask X for that field"
            )
        if parent and thread in (str(parent.id), *parent.versions):
            thread = parent.versions[0]
            yield from self._source(parent)
        if quoted:
            yield from self._source(quoted)
        parent_id, quoted_id = (each.versions[0] if each else None for each in (parent, quoted))
        yield from placed(own, thread, parent_id, quoted_id)

    def _source(self, post: Post) -> list[Event]:
        """The post that another one spreads, if X sent it too. It is often older than the feed."""
        is_whole = post.author_id is not None and post.created_at is not None
        return [self._as_root(post)] if is_whole else []

    def _stand_in(self, root: str, own: Event, retweet: Post) -> list[StandIn]:
        if not (copy := _RETWEET.match(own.text or "")):
            return []
        handle, text = copy.groups()
        known = [*(retweet.entities.mentions if retweet.entities else ()), *self._users.values()]
        author_id = next(
            (str(u.id) for u in known if u.id and (u.username or "").lower() == handle.lower()),
            f"@{handle}",
        )
        author, time = self._users.get(author_id), min(_time_in(root) or own.time, own.time)
        profile = author.profile() if author else None
        post = Event(
            "post", root, root, author_id, time, None, text, profile, address(root), handle
        )
        post.lang = own.lang
        post.links = [link for link in own.links or () if link != post.url] or None
        return [StandIn(post)]

    def _as_root(self, post: Post) -> Event:
        if post.id is None or post.author_id is None or post.created_at is None:
            missing = next(f for f in ("id", "author_id", "created_at") if getattr(post, f) is None)
            raise BadRecordError(f"the post {post.id} has no {missing}; ask X for that field")
        author = post.author or self._users.get(str(post.author_id))
        note = post.note_post or post.note_tweet
        text = (note.text if note else None) or post.text
        first_id = post.versions[0]
        return Event(
            "post",
            first_id,
            first_id,
            str(post.author_id),
            seconds(post.created_at),
            text=unescape(text) if text else None,  # X writes &, < and > as entities.
            profile=author.profile() if author else None,
            url=address(first_id),
            handle=short_name(author.username) if author else None,
            lang=post.language(),
            links=post.links(),
        )


def _time_in(post_id: str) -> float | None:
    """In whole seconds, as X gives the times of the retweets."""
    if not post_id.isdecimal() or len(post_id) > 19 or int(post_id) < _FIRST_SNOWFLAKE:
        return None
    return ((int(post_id) >> 22) + _SNOWFLAKE_EPOCH_MS) // 1000


def _notices(keys: dict[str, Raw]) -> Iterator[Item]:
    for name, notice in keys.items():
        yield from x_notices.items(name, notice)


def _batch_result(result: _BatchResult) -> Item:
    if result.action != "delete" or result.reason == "scrub_geo":  # No location is ever kept.
        return Skipped("other compliance events")
    time = epoch_seconds(result.redacted_at or result.created_at or 0)
    return BatchRemoval(str(result.id), time, is_dated=result.redacted_at is not None)


def _said(body: dict[str, Any]) -> str:
    error = body.get("errors") or body.get("disconnect") or body.get("warning") or body
    error = error[0] if isinstance(error, list) else error
    if isinstance(error, dict):
        parts = (error.get(key) for key in ("status", "title", "detail", "message", "reason"))
        error = ": ".join(dict.fromkeys(str(part) for part in parts if part)) or error
    return f"{error!s:.300}"


X = Platform("x", is_unordered=lambda _: True, has_loose_ids=True)
