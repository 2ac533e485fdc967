"""Keeps a story's totals in step with its cascades."""

from collections.abc import Iterable
from math import exp, expm1

from rumorwatch.core.briefs import Brief
from rumorwatch.core.stories import SPEED_SECONDS, Match, Story
from rumorwatch.stories.grouping import LATEST_GISTS
from rumorwatch.stories.store import Group, Member

_LATEST_JUDGED = 20
_SHOWN_MATCHES = 3


def count(group: Group, member: Member, sign: int = 1) -> None:
    """With a sign of -1 it takes back the sums. The rest can only grow, until `recount`."""
    story = group.story
    story.size += sign
    story.retweets += sign * member.retweets
    story.alerts += sign * (member.alert is not None)
    story.flags += sign * (member.placement.flag is not None)
    if sign < 0:
        return
    story.score = max(story.score, member.score)
    story.fact_checks = _best([*story.fact_checks, *member.placement.matches])
    if (rank := _headline_rank(member)) > group.headline_rank:
        story.headline, group.headline_rank = member.name, rank
    if member.has_text and member.number not in group.latest:
        group.latest = sorted([*group.latest, member.number])[-LATEST_GISTS:]


def recount(group: Group, members: Iterable[Member]) -> None:
    story = group.story
    story.size = story.retweets = story.alerts = story.flags = 0
    story.score, story.fact_checks, group.latest, group.headline_rank = 0, [], [], -1
    # The headline keeps its place among equals, since a reviewer may be reading it.
    for member in sorted(members, key=lambda each: each.name != story.headline):
        count(group, member)


def note_verdicts(group: Group, members: Iterable[Member]) -> list[Member]:
    """Returns the latest of them that have a desk's verdict, which others may inherit."""
    verdicts = [(verdict, each) for each in members if (verdict := each.desk_verdict)]
    verdicts = sorted(verdicts, key=lambda pair: pair[0].time)[-_LATEST_JUDGED:]
    group.judged = [member.name for _, member in verdicts]
    group.story.label = verdicts[-1][0].label if verdicts else None
    group.story.judged = group.judged[-1] if verdicts else None
    return [member for _, member in verdicts]


def note_growth(story: Story, member: Member, brief: Brief) -> None:
    """The retweets since its last brief are taken to have come evenly."""
    span = (brief.time - member.time) / SPEED_SECONDS
    still_felt = -expm1(-span) / span if span > 0 else 1
    add_speed(story, max(brief.retweets - member.retweets, 0) * still_felt, brief.time)
    story.arrival = max(story.arrival, brief.arrival)


def add_speed(story: Story, speed: float, time: float) -> None:
    now = max(story.time, time)
    fading = [exp((then - now) / SPEED_SECONDS) for then in (story.time, time)]
    story.speed, story.time = round(story.speed * fading[0] + speed * fading[1], 3), now


def _headline_rank(member: Member) -> int:
    is_suspect = member.alert is not None or member.placement.flag is not None
    return 2 * member.has_text + is_suspect


def _best(matches: Iterable[Match]) -> list[Match]:
    best: dict[str, Match] = {}
    for match in sorted(matches, key=lambda each: (not each.sure, -each.similarity, each.id)):
        best.setdefault(match.id, match)
    return list(best.values())[:_SHOWN_MATCHES]
