"""Posts and users as X's APIs write them. Those of v1.1 are converted to v2's.

X has renamed "tweet" to "post" in some field names, and recordings have either.
"""

import re
from collections.abc import Iterator

from msgspec import Struct, field

from rumorwatch.core.records import Profile
from rumorwatch.core.wire import epoch_seconds, usable_links
from rumorwatch.errors import BadRecordError
from rumorwatch.sources.feeds.platform import Id, Text, known_count, length, short_name
from rumorwatch.sources.times import Calendar

AnyId = Id | int
_CALENDAR = Calendar()
_POST_ADDRESS = re.compile(r"https?://(?:\w+\.)?(?:twitter|x)\.com/[\w/]+?/status(?:es)?/(\d+)")
# X has two outdated codes, and several for posts with no words.
_LANGUAGES = {"in": "id", "iw": "he"} | dict.fromkeys(
    ["und", "zxx", "art", "qam", "qct", "qht", "qme", "qst"]
)


class _Counts(Struct):
    followers_count: int | None = None
    following_count: int | None = None
    tweet_count: int | None = None
    post_count: int | None = None


class User(Struct):
    id: AnyId | None = None
    name: str | None = None
    username: str | None = None
    description: str | None = None
    created_at: str | None = None
    verified: bool | None = None
    geo_enabled: bool | None = None  # Only v1.1 has it.
    public_metrics: _Counts = field(default_factory=_Counts)

    def profile(self) -> Profile | None:
        counts = self.public_metrics
        posts = counts.tweet_count if counts.post_count is None else counts.post_count
        profile = Profile(
            followers=known_count(counts.followers_count),
            following=known_count(counts.following_count),
            posts=known_count(posts),
            created_at=self._created(),
            verified=self.verified,
            geo_enabled=self.geo_enabled,
            name_length=length(self.name),
            description_length=length(self.description),
        )
        return None if profile == Profile() else profile

    def _created(self) -> float | None:
        try:
            return seconds(self.created_at) if self.created_at else None
        except BadRecordError:  # Such as the date before 1970 that some old accounts have.
            return None


class _Url(Struct):
    expanded_url: str | None = None


class _Entities(Struct):
    mentions: list[User] = []
    urls: list[_Url] | None = None


class _Note(Struct):
    text: Text | None = None
    entities: _Entities | None = None


class Post(Struct):
    """Also a reference to a post, which twarc fills in with the post itself."""

    id: AnyId | None = None
    type: str | None = None
    author_id: AnyId | None = None
    author: User | None = None
    created_at: str | None = None
    conversation_id: AnyId | None = None
    text: Text | None = None
    lang: str | None = None
    note_tweet: _Note | None = None
    note_post: _Note | None = None
    entities: _Entities | None = None
    referenced_tweets: list["Post"] | None = None
    referenced_posts: list["Post"] | None = None
    edit_history_tweet_ids: list[AnyId] | None = None
    edit_history_post_ids: list[AnyId] | None = None

    @property
    def references(self) -> list["Post"]:
        return self.referenced_posts or self.referenced_tweets or []

    @property
    def versions(self) -> list[str]:
        """Each edit of a post gets a new id. Its cascade keeps the first."""
        history = self.edit_history_post_ids or self.edit_history_tweet_ids
        return [str(each) for each in history] if history else [str(self.id)]

    def language(self) -> str | None:
        return short_name(_LANGUAGES.get(self.lang or "", self.lang))

    def links(self) -> list[str] | None:
        """The quoted post comes first. Its own pictures and its "read more" lead to itself."""
        found = [address(each.versions[0]) for each in self.references if each.type == "quoted"]
        note = self.note_post or self.note_tweet
        for entities in filter(None, [self.entities, note.entities if note else None]):
            for url in filter(None, (each.expanded_url for each in entities.urls or ())):
                if not (post := _POST_ADDRESS.match(url)):
                    found.append(url)
                elif post[1] not in (str(self.id), *self.versions):
                    found.append(address(post[1]))
        return usable_links(found)


class _OldUser(Struct):
    id: AnyId | float | None = None
    id_str: Id | None = None
    screen_name: str | None = None
    name: str | None = None
    description: str | None = None
    created_at: str | None = None
    verified: bool | None = None
    geo_enabled: bool | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None

    def as_v2(self) -> User:
        # A whole user has a null description where v2 has an empty one.
        description = self.description or (None if self.name is None else "")
        return User(
            id=exact_id(self.id_str, self.id),
            name=self.name,
            username=self.screen_name,
            description=description,
            created_at=self.created_at,
            verified=self.verified,
            geo_enabled=self.geo_enabled,
            public_metrics=_Counts(self.followers_count, self.friends_count, self.statuses_count),
        )


class _Extended(Struct):
    full_text: Text | None = None
    entities: _Entities | None = None


class _History(Struct):
    edit_tweet_ids: list[AnyId] | None = None


class OldTweet(Struct):
    """A tweet of the API v1.1."""

    user: _OldUser | None = None
    id: AnyId | float | None = None
    id_str: Id | None = None
    created_at: str | None = None
    text: Text | None = None
    full_text: Text | None = None
    lang: str | None = None
    entities: _Entities | None = None
    extended_tweet: _Extended | None = None
    retweeted_status: "OldTweet | None" = None
    quoted_status: "OldTweet | None" = None
    quoted_status_id: AnyId | float | None = None
    quoted_status_id_str: Id | None = None
    in_reply_to_status_id: AnyId | float | None = None
    in_reply_to_status_id_str: Id | None = None
    edit_history: _History | None = None

    def as_v2(self, reference: str | None = None) -> Post:
        author = self.user.as_v2() if self.user else None
        own_id = exact_id(self.id_str, self.id)
        parent = exact_id(self.in_reply_to_status_id_str, self.in_reply_to_status_id)
        extended = self.extended_tweet or _Extended()
        return Post(
            id=own_id,
            type=reference,
            author_id=author.id if author else None,
            author=author,
            created_at=self.created_at,
            conversation_id=parent or own_id,  # It names no thread. The index knows the parent's.
            text=extended.full_text or self.full_text or self.text,
            lang=self.lang,
            entities=extended.entities or self.entities,
            referenced_tweets=list(self._references(parent)),
            edit_history_tweet_ids=self.edit_history.edit_tweet_ids if self.edit_history else None,
        )

    def _references(self, parent: str | None) -> Iterator[Post]:
        if self.retweeted_status:
            yield self.retweeted_status.as_v2("retweeted")
        if parent:
            yield Post(parent, "replied_to")
        if self.quoted_status:
            yield self.quoted_status.as_v2("quoted")
        elif quoted := exact_id(self.quoted_status_id_str, self.quoted_status_id):
            yield Post(quoted, "quoted")


def address(post_id: str) -> str:
    """A post's page. It has no handle in it, so that every link to the post is spelled alike."""
    return f"https://x.com/i/web/status/{post_id}"


def exact_id(as_text: str | None, as_number: AnyId | float | None) -> str | None:
    """v1.1 writes each id twice, since many programs round a long number."""
    if as_text is None and isinstance(as_number, float):
        raise BadRecordError(f"an id was rounded to {as_number}, and has no `_str` field beside it")
    return as_text or (None if as_number is None else str(as_number))


def seconds(written: str, field: str = "created_at") -> float:
    """v2 writes RFC 3339, and v1.1 `Tue Jan 20 10:00:00 +0000 2026`."""
    return (
        epoch_seconds(written, field) if written[:1].isdigit() else _CALENDAR.moment(written, field)
    )
