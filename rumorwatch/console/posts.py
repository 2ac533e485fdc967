"""What the console makes of a brief: its post as people read it, its verdicts and its speed."""

from math import exp, log
from xml.sax.saxutils import unescape

from msgspec.structs import replace

from rumorwatch.core.briefs import Brief
from rumorwatch.core.records import Event, Verdict
from rumorwatch.core.stories import SPEED_SECONDS

_PREVIEW_LENGTH = 280
_LEAST = 1e-9


def readable(event: Event) -> Event:
    """Twitter's archives write &, < and > as entities."""
    has_entities = event.text is not None and "&" in event.text
    return replace(event, text=unescape(event.text or "")) if has_entities else event


def preview(brief: Brief) -> str | None:
    text = readable(brief.source).text if brief.source else None
    return f"{text[:_PREVIEW_LENGTH]}…" if text and len(text) > _PREVIEW_LENGTH else text


def desk_verdict(brief: Brief) -> Verdict | None:
    """The one in force, unless it is a dataset's label, which must not sway a reviewer."""
    return None if brief.verdict is None or brief.verdict.is_answer_key else brief.verdict


def answer_key(brief: Brief) -> Verdict | None:
    verdicts = [*(review.verdict for review in brief.reviews), brief.verdict]
    return next((each for each in reversed(verdicts) if each and each.is_answer_key), None)


def started(brief: Brief) -> float:
    return min(brief.source.time, brief.time) if brief.source else brief.time


def mean_speed(brief: Brief) -> float:
    """Retweets an hour, from its post to its latest event."""
    return 3600 * brief.retweets / max(brief.time - started(brief), 60)


def heat(speed: float, time: float, arrival: float) -> float:
    """A speed in a form that can be indexed, since the order of two heats never changes.

    A speed fades from its latest event, so an old post has none, however lately it was read.
    """
    return log(max(speed, _LEAST)) + min(time, arrival) / SPEED_SECONDS


def speed_at(heat: float, now: float) -> float:
    # A broker's clock may be a little ahead of this one, and a wrong one must not overflow.
    return exp(min(heat - now / SPEED_SECONDS, 20))
