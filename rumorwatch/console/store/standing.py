"""Works out a story's totals, and which lists it is in, from its cascades."""

from collections.abc import Sequence
from math import log
from typing import NamedTuple

from msgspec import msgpack

from rumorwatch.console.posts import heat
from rumorwatch.console.store.database import Sql
from rumorwatch.core.stories import Story
from rumorwatch.stories.pager import priority

_FADING_SECONDS = 86_400  # A quiet story's priority falls by a factor of e in this time.

_decode_story = msgpack.Decoder(Story).decode


class _Member(NamedTuple):
    number: int
    id: str
    retweets: int
    score: float
    arrival: float
    has_text: bool
    on_beat: bool
    alerted_at: float | None
    label: str | None
    judged_at: float | None
    is_sampled: bool
    is_covered: bool
    is_flagged: bool


_MEMBERS = f"SELECT {', '.join(_Member._fields)} FROM cascades WHERE story = ? AND brief NOT NULL"


def restate(sql: Sql, name: str) -> None:
    members = list(map(_Member._make, sql.execute(_MEMBERS, [name])))
    (record,) = sql.execute("SELECT record FROM stories WHERE id = ?", [name]).fetchone() or [None]
    if not members:
        sql.execute("DELETE FROM stories WHERE id = ?", [name])
        if record is not None:  # Its briefs have yet to come.
            sql.execute("INSERT INTO stories (id, record) VALUES (?, ?)", [name, record])
        return

    story = _decode_story(record) if record else Story(name, name)
    story.retweets, story.flags = sum(each.retweets for each in members), 0
    story.score = max(story.score, *(each.score for each in members))
    arrival = max(each.arrival for each in members)
    # Whoever judged a drawn post that had not alerted may not have seen the story's alerts.
    settling = [e for e in members if e.label and (e.alerted_at or not e.is_sampled)]
    verdicts = [(each.judged_at or 0, each.label) for each in settling]
    since, label = max(verdicts, default=(0, None))
    on_beat = [each for each in members if each.on_beat]
    unjudged = [each for each in on_beat if each.label is None]
    # A verdict settles the story's alerts so far. A later alert may be a new turn of the claim,
    # unless the claim is false: then it belongs among those that are back.
    alerts = [e for e in unjudged if e.alerted_at and e.alerted_at > since and not e.is_covered]
    last_judged = max(each.judged_at or 0 for each in members)
    returned = [each for each in unjudged if each.is_flagged and each.arrival > last_judged]
    sql.execute(
        "INSERT OR REPLACE INTO stories VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
        [
            name,
            len(members),
            story.retweets,
            story.score,
            arrival,
            log(priority(story)) + arrival / _FADING_SECONDS,
            heat(story.speed, story.time, story.arrival),
            label,
            None if label == "false" else _lead(alerts, story),
            _lead(on_beat, story),
            _lead(returned, story),
            record,
        ],
    )


def _lead(members: Sequence[_Member], story: Story) -> int | None:
    """The headline if it is among these, or else the first with text."""
    if not members:
        return None
    return min(members, key=lambda e: (not e.has_text, e.id != story.headline, e.number)).number
