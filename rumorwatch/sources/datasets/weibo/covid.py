"""Reads the COVID-19 Weibo rumor dataset: a folder for each post, in Weibo's own JSON."""

import html
import re
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from msgspec import Struct

from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Event, Kind, Label, Profile
from rumorwatch.sources.datasets.archives import Files, read_files
from rumorwatch.sources.datasets.threads import known_count, parse_json, twitter_time
from rumorwatch.sources.datasets.weibo.posts import in_order, own_words

_LABELS: dict[str, Label] = {"rumor": "false", "non-rumor": "non-rumor"}
_STORIES = "same_event.txt"
_RESPONSES: dict[Kind, tuple[str, str]] = {
    "repost": ("reposts.json", "repo_edges.json"),
    "reply": ("comments.json", "comm_edges.json"),
}
_FILES = {"detail.json", *(name for names in _RESPONSES.values() for name in names)}
_TAG = re.compile(
    r"""<img [^>]*?alt=["']?(\[[^\]>]*\])[^>]*>|<[^>]*>"""
)  # An emoji keeps its name.


class _User(Struct):
    id: int | str
    screen_name: str | None = None
    description: str | None = None
    followers_count: int | None = None
    follow_count: int | None = None
    statuses_count: int | None = None
    verified: bool | None = None


class _Post(Struct):
    id: int | str
    created_at: str
    text: str | None = None
    user: _User | None = None
    comments: "list[_Post] | bool | None" = None  # The replies to a comment, or false.


def wanted(name: PurePosixPath) -> bool:
    return name.name in _FILES and name.parent.parent.name in _LABELS


def read(path: Path) -> list[Recording]:
    """A post that is in no group of `same_event.txt`, as no non-rumor is, is a story of its own."""
    files = read_files(path, lambda name: wanted(name) or name.name == _STORIES)
    groups = [g for name in files if name.name == _STORIES for g in _list(files, name, list[str])]
    story_of = {post: group[0] for group in groups for post in group}
    recordings = []
    for name in sorted(name for name in files if name.name == "detail.json"):
        folder, post = name.parent, name.parent.name
        source = _event(name, parse_json(files, name, _Post), "post", None)
        events = in_order(source, _responses(files, folder))
        story = story_of.get(post, post) if groups else None
        recordings.append(Recording(post, events, _LABELS[folder.parent.name], story))
    return recordings


def _responses(files: Files, folder: PurePosixPath) -> Iterator[Event]:
    for kind, (posts, edges) in _RESPONSES.items():
        pairs = _list(files, folder / edges, tuple[int | str, int | str])
        parent_of = {str(child): str(parent) for parent, child in pairs}
        for post in _list(files, name := folder / posts, _Post):
            yield _event(name, post, kind, parent_of.get(str(post.id)))
            for reply in post.comments if isinstance(post.comments, list) else ():
                yield _event(name, reply, kind, str(post.id))


def _list[T](files: Files, name: PurePosixPath, item: type[T]) -> list[T]:
    """A post that nobody answered has no such file."""
    return parse_json(files, name, list[item]) if name in files else []  # type: ignore[valid-type]


def _event(name: PurePosixPath, post: _Post, kind: Kind, parent: str | None) -> Event:
    user, profile = post.user, None
    if user is not None:
        profile = Profile(
            followers=known_count(user.followers_count),
            following=known_count(user.follow_count),
            posts=known_count(user.statuses_count),
            verified=user.verified,
            name_length=len(user.screen_name or ""),
            description_length=len(user.description or ""),
        )
    return Event(
        kind,
        name.parent.name,
        str(post.id),
        str(user.id) if user else f"unknown-{post.id}",
        twitter_time(name, post.created_at),
        parent,
        own_words(html.unescape(_TAG.sub(r"\1", (post.text or "").replace("<br />", "\n")))),
        profile,
    )
