"""When cascades are checked, and what score raises an alert."""

from dataclasses import dataclass

from rumorwatch.core.schedule import DEFAULT_EVERY, DEFAULT_FALSE_ALARMS, check_points
from rumorwatch.errors import RumorwatchError


@dataclass(frozen=True)
class Policy:
    """A user's choices for scoring, which hold for any model."""

    every: int = DEFAULT_EVERY
    at: tuple[int, ...] = ()
    false_alarms: float = DEFAULT_FALSE_ALARMS
    threshold: float | None = None  # Takes the place of the false-alarm budget.
    rumor_rich: bool = False  # Rumors are too common in this feed for its scores to set a bound.
    stories: bool = False  # Whether cascades are published, for the stories stage and the console.

    def __post_init__(self) -> None:
        if self.every < 1:
            raise RumorwatchError(f"--every is at least 1, not {self.every}")
        if not 0 < self.false_alarms < 1:
            raise RumorwatchError(f"--false-alarms is between 0 and 1, not {self.false_alarms}")
        if self.threshold is not None and not 0 <= self.threshold <= 1:
            raise RumorwatchError(f"--threshold is from 0 to 1, not {self.threshold}")

    def points(self, window: int) -> list[int]:
        """The retweet counts at which checks are made. The last is the full window."""
        for point in self.at:
            if not 0 <= point <= window:
                raise RumorwatchError(
                    f"--at {point} is outside the model's window of 0 to {window} retweets"
                )
        return sorted({*check_points(window, self.every), *self.at})
