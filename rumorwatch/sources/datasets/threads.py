"""Reads PHEME and RumourEval 2019, which keep each thread as a folder of tweets in JSON."""

import json
import re
from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from email.utils import parsedate_to_datetime
from pathlib import PurePosixPath
from typing import Literal

import msgspec
from msgspec import Struct

from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Event, Kind, Label, Profile
from rumorwatch.errors import RumorwatchError
from rumorwatch.sources.datasets.archives import Files, decoded

_SOURCE_FOLDERS = ("source-tweets", "source-tweet")
_TWEET_FOLDERS = (*_SOURCE_FOLDERS, "reactions", "replies")


class _User(Struct):
    id: int
    created_at: str | None = None
    name: str | None = None
    description: str | None = None
    followers_count: int | None = None
    friends_count: int | None = None
    statuses_count: int | None = None
    verified: bool | None = None
    geo_enabled: bool | None = None


class _Tweet(Struct):
    id: int
    text: str
    created_at: str
    user: _User
    in_reply_to_status_id: int | None = None


class _Annotation(Struct):
    is_rumour: Literal["rumour", "nonrumour", "unclear"]
    misinformation: bool | None = None
    true: bool | None = None


class _Key(Struct):
    subtaskbenglish: dict[str, Label]


def wanted(name: PurePosixPath) -> bool:
    if name.suffix != ".json" or (len(name.parts) > 3 and name.parts[-4].startswith("reddit")):
        return False
    labels = name.name == "annotation.json" or name.name.endswith("key.json")
    return labels or name.parent.name in _TWEET_FOLDERS


def read_pheme(files: Files) -> list[Recording]:
    """A thread's story is its event."""

    def label(thread: PurePosixPath) -> Label:
        if (name := thread / "annotation.json") not in files:
            raise RumorwatchError(f"{name} is missing")
        annotation = parse_json(files, name, _Annotation)
        if annotation.is_rumour != "rumour":  # One non-rumor says "unclear".
            return "non-rumor"
        return "false" if annotation.misinformation else "true" if annotation.true else "unverified"

    def story(thread: PurePosixPath) -> str:
        return thread.parent.parent.name.removesuffix("-all-rnr-threads")

    return _read_threads(files, "source-tweets", label, story)


def read_rumoureval(files: Files) -> list[Recording]:
    """The Twitter threads alone, as in the PLRD paper. A thread's story is its topic."""
    labels: dict[str, Label] = {}
    for name in files:
        if name.name.endswith("key.json"):
            labels |= parse_json(files, name, _Key).subtaskbenglish

    def label(thread: PurePosixPath) -> Label:
        if thread.name not in labels:
            raise RumorwatchError(f"no *key.json file has a label for {thread}")
        return labels[thread.name]

    return _read_threads(files, "source-tweet", label, lambda thread: thread.parent.name)


def _read_threads(
    files: Files,
    source_folder: str,
    label: Callable[[PurePosixPath], Label],
    story: Callable[[PurePosixPath], str],
) -> list[Recording]:
    sources, replies = {}, defaultdict(list)
    for name in files:
        if (folder := name.parent).name == source_folder:
            sources[folder.parent] = name
        elif folder.name in _TWEET_FOLDERS:
            replies[folder.parent].append(name)
    recordings = []
    for thread in sorted(sources, key=lambda thread: thread.name):
        root = _event(files, sources[thread], "post", thread.name)
        events = (_event(files, name, "reply", thread.name) for name in replies[thread])
        # The source may be among the replies too. Ids break ties, as they grow with time.
        distinct = {event.id: event for event in events if event.id != root.id}
        ordered = sorted(distinct.values(), key=lambda event: (event.time, int(event.id)))
        recordings.append(Recording(thread.name, [root, *ordered], label(thread), story(thread)))
    return recordings


def _event(files: Files, name: PurePosixPath, kind: Kind, cascade_id: str) -> Event:
    tweet = parse_json(files, name, _Tweet)
    user, parent = tweet.user, tweet.in_reply_to_status_id
    profile = Profile(
        followers=known_count(user.followers_count),
        following=known_count(user.friends_count),
        posts=known_count(user.statuses_count),
        created_at=twitter_time(name, user.created_at) if user.created_at else None,
        verified=user.verified,
        geo_enabled=user.geo_enabled,
        name_length=len(user.name or ""),
        description_length=len(user.description or ""),
    )
    parent_id = str(parent) if parent and kind != "post" else None
    time = twitter_time(name, tweet.created_at)
    return Event(
        kind, cascade_id, str(tweet.id), str(user.id), time, parent_id, tweet.text, profile
    )


def known_count(value: int | None) -> int | None:
    return None if value is None or value < 0 else value


def twitter_time(name: PurePosixPath, text: str) -> float:
    # Twitter writes "Fri Oct 24 20:13:31 +0000 2008".
    with suppress(ValueError):
        if (moment := parsedate_to_datetime(re.sub(r"(\S+) (\d{4})$", r"\2 \1", text))).tzinfo:
            return moment.timestamp()
    raise RumorwatchError(f"{name}: {text!r:.60} is not a time as Twitter writes it")


def parse_json[T](files: Files, name: PurePosixPath, kind: type[T]) -> T:
    text = decoded(name, files[name])
    try:
        return msgspec.convert(json.loads(text), kind, strict=False)
    except json.JSONDecodeError as error:
        raise RumorwatchError(f"{name}, line {error.lineno}: {error.msg}") from None
    except (msgspec.ValidationError, RecursionError) as error:
        raise RumorwatchError(f"{name}: {error}") from None
