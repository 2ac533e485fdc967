"""Makes the briefs and excerpts in which a cascade is published."""

from collections.abc import Iterator

from msgspec.structs import replace

from rumorwatch.core.briefs import EXCERPT_EVENTS, Brief, Excerpt, Thread
from rumorwatch.core.records import Event
from rumorwatch.stream.tracked import IDLE_SECONDS, RETIRED_SECONDS, TrackedCascade

# Between a cascade's checks and verdicts, the stories stage hears when it has grown this much.
BRIEF_GROWTH = 1.5
# These keep each record under Kafka's 1 MB, however its text is escaped.
_SOURCE_LENGTH, _REPLY_LENGTH = 25_000, 5000


def unscored_brief(cascade_id: str, tracked: TrackedCascade) -> Brief:
    """The cascade as it stands, less its checks and its alert, which may wait for the model."""
    source = tracked.source
    return Brief(
        cascade_id,
        tracked.cascade.retweets,
        tracked.latest_time or max((event.time for event in tracked.cascade.events), default=0),
        tracked.expires_at - IDLE_SECONDS - RETIRED_SECONDS * tracked.retired,
        source and _cut(source, _SOURCE_LENGTH),
        verdict=tracked.verdict,
        reviews=tracked.reviews,
    )


def with_scores(brief: Brief, tracked: TrackedCascade) -> Brief:
    brief.scores = [(check.retweets, check.score) for check in tracked.checks]
    brief.alert, brief.trained_on = tracked.alert, any(c.trained_on for c in tracked.checks)
    return brief


def threads_of(cascade_id: str, tracked: TrackedCascade, first: int = 0) -> Iterator[Thread]:
    """Its brief, and the excerpts that hold any event from the index `first` on."""
    yield with_scores(unscored_brief(cascade_id, tracked), tracked)
    if first < len(events := tracked.cascade.events):
        for start in range(first - first % EXCERPT_EVENTS, len(events), EXCERPT_EVENTS):
            some = events[start : start + EXCERPT_EVENTS]
            yield Excerpt(cascade_id, start // EXCERPT_EVENTS, list(map(_in_excerpt, some)))


def _in_excerpt(event: Event) -> Event:
    if event.links is not None:
        event = replace(event, links=None)
    return _cut(event, _REPLY_LENGTH)


def _cut(event: Event, length: int) -> Event:
    if event.text is None or len(event.text) <= length:
        return event
    return replace(event, text=f"{event.text[:length]}…")
