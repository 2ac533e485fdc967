"""Arranges a window's replies and quotes in threads, with the doubts first."""

from collections import defaultdict
from collections.abc import Sequence

from rumorwatch.console.posts import readable
from rumorwatch.core.records import Event
from rumorwatch.model.text.doubting import DOUBTING_WORDS

_SHOWN = ("kind", "user_id", "handle", "time", "text", "url")


def threaded(events: Sequence[Event]) -> list[dict[str, object]]:
    """In reading order, each with its depth. A doubt starts a thread, wherever it was said."""
    replies = {e.id: readable(e) for e in events if e.text and e.kind in ("reply", "quote")}
    above = _nearest_replies(events, replies)
    doubts = {name for name, e in replies.items() if DOUBTING_WORDS.search((e.text or "").lower())}
    beneath = defaultdict(list)
    for name in sorted(replies, key=lambda each: each not in doubts):
        beneath[None if name in doubts else above[name]].append(name)

    rows: list[dict[str, object]] = []
    waiting = [(name, 0) for name in reversed(beneath[None])]
    while waiting:
        name, depth = waiting.pop()
        reply = replies[name]
        shown = {field: getattr(reply, field) for field in _SHOWN}
        if not depth and (answered := replies.get(above[name] or "")):
            shown["answers"] = answered.text
        rows.append(shown | {"depth": depth, "doubts": name in doubts})
        waiting += [(child, depth + 1) for child in reversed(beneath[name])]
    return rows


def _nearest_replies(events: Sequence[Event], replies: dict[str, Event]) -> dict[str, str | None]:
    """The reply that each event is under, past any reposts and deleted posts.

    Only an earlier event can be above another, so that a cycle in the data cannot hide a reply.
    """
    above: dict[str, str | None] = {}
    for event in sorted(events, key=lambda each: each.time):
        parent = event.parent_id or ""
        above[event.id] = parent if parent in above and parent in replies else above.get(parent)
    return above
