"""What the first stage publishes of each cascade that has had a check.

The stories stage gets a `Brief` at fixed places in a cascade's life. The console gets the latest
`Brief` and the window's `Excerpt`s whenever the cascade is stored. Each replaces the last with its
key, so compaction removes what a delete has erased.
"""

from typing import Literal

from msgspec import Struct

from rumorwatch.core.records import Alert, Event, Verdict

EXCERPT_EVENTS = 10

# A conflict was refused, since its reviewer had not seen another's verdict. An outranked one has no
# reviewer, and came after a person's.
Outcome = Literal["accepted", "conflict", "outranked", "withdrawn"]


class Review(Struct, gc=False):
    """A verdict, and what became of it."""

    verdict: Verdict
    outcome: Outcome


class Brief(Struct, tag_field="type", tag="brief", omit_defaults=True, gc=False):
    cascade_id: str
    retweets: int
    time: float  # Of its latest event.
    arrival: float  # When its latest record reached the stream.
    source: Event | None = None
    scores: list[tuple[int, float]] = []  # The retweets and the score of each check.
    alert: Alert | None = None
    verdict: Verdict | None = None  # The one in force.
    reviews: list[Review] = []  # The latest, oldest first. Empty until a person gives a verdict.
    trained_on: bool = False

    @property
    def score(self) -> float:
        """Its highest."""
        return max((score for _, score in self.scores), default=0)


class Excerpt(Struct, tag_field="type", tag="excerpt", gc=False):
    """A run of the window's events, in arrival order, from `number * EXCERPT_EVENTS` on."""

    cascade_id: str
    number: int
    events: list[Event]


class Expired(Struct, tag_field="type", tag="expired", gc=False):
    """The cascade has left the state. In Kafka this is a tombstone for each of its keys."""

    cascade_id: str
    excerpts: int = 0


Thread = Brief | Excerpt | Expired  # What the console gets.
