"""What the stories stage publishes. Each record replaces the last of its type with the same id."""

from typing import Literal

from msgspec import Struct

from rumorwatch.core.records import Alert, Beat, Label

MAX_STORY_SIZE = 5000  # This bounds what a verdict or a merge rewrites.
SPEED_SECONDS = 3600  # A retweet's part in a story's speed falls by a factor of e in this time.


class Match(Struct, omit_defaults=True, gc=False):
    """A fact-check that may be about a post. Only a sure match is acted on."""

    id: str
    similarity: float
    sure: bool
    claim: str
    label: Label
    title: str | None = None
    rating: str | None = None
    publisher: str | None = None
    url: str | None = None


class Inherited(Struct, gc=False):
    """The verdict on another cascade of the story. Unless it is sure, it is only a suggestion."""

    cascade_id: str
    label: Label
    sure: bool


class Flag(Struct, tag_field="type", tag="flag", omit_defaults=True, gc=False):
    """A cascade surely repeats a debunked claim: a fact-check's, or that of a judged cascade."""

    cascade_id: str
    story: str
    retweets: int
    fact_check: str | None = None
    judged: str | None = None
    claim: str | None = None  # A judged cascade's text is never stored here: it may be deleted.
    publisher: str | None = None  # Or the verdict's reviewer.
    url: str | None = None


class Placement(Struct, tag_field="type", tag="placement", omit_defaults=True, gc=False):
    """A cascade's story, and what that and the fact-checks say of it."""

    cascade_id: str
    story: str
    matches: list[Match] = []  # The best first.
    inherited: Inherited | None = None
    flag: Flag | None = None


class Story(Struct, tag_field="type", tag="story", gc=False):
    """The cascades that spread one claim."""

    story: str
    headline: str  # The cascade that stands for it: its first with text that alerts, if any does.
    size: int = 0
    retweets: int = 0
    score: float = 0  # The highest of its cascades' checks.
    speed: float = 0  # Retweets an hour, at `time`.
    time: float = 0  # Of its latest event.
    arrival: float = 0  # When its latest record reached the stream.
    priority: float = 0  # From its score, reach and speed.
    alerts: int = 0
    flags: int = 0
    label: Label | None = None  # Of the desk's latest verdict on one of its cascades.
    judged: str | None = None  # That cascade.
    fact_checks: list[Match] = []  # The best of its cascades' matches.


class Dropped(Struct, tag_field="type", tag="dropped", gc=False):
    """A story or a placement is no more. In Kafka this is a tombstone."""

    what: Literal["story", "placement"]
    id: str


class Page(Struct, tag_field="type", tag="page", omit_defaults=True, gc=False):
    """A story that is worth a page. It comes again, with `ended`, when it has been dealt with."""

    story: str
    cascade_id: str
    raised: float
    size: int
    retweets: int
    speed: float
    alert: Alert | None = None
    flag: Flag | None = None
    ended: float | None = None
    verdict: Label | None = None


class Desk(Struct, tag_field="type", tag="desk", gc=False):
    """The stage's settings, and what it holds."""

    beat: Beat
    pages_per_day: int
    stories: int
    cascades: int
    fact_checks: int


StoryOutput = Story | Placement | Dropped | Desk  # The stories topic. Pages have their own.
