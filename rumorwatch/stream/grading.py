"""Grades a cascade's checks against its verdict."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal, get_args

from msgspec import Struct, field
from msgspec.structs import astuple

from rumorwatch.core.records import Alert, Check, Label, Verdict
from rumorwatch.model.tasks import TASKS

Side = Literal["harmless", "rumor"]
SIDES: tuple[Side, ...] = get_args(Side)

Ungraded = Literal["no cascade", "outside the task", "trained on"]
_WHY_UNGRADED: dict[Ungraded, str] = {
    "no cascade": "no event had the `cascade_id`",
    "outside the task": "the label is outside the model's task",
    "trained on": "the model was trained on the cascade",
}


class CheckSummary(Struct, array_like=True, gc=False):
    """What is remembered of a check."""

    retweets: int
    elapsed_s: float
    score: float
    predicted: str
    task: str
    closing: bool
    trained_on: bool

    @classmethod
    def of(cls, check: Check) -> "CheckSummary":
        predicted = max(check.probabilities, key=check.probabilities.__getitem__)
        return cls(
            check.retweets,
            check.elapsed_s,
            check.score,
            predicted,
            check.task,
            check.closing,
            check.trained_on,
        )

    def truth(self, label: Label) -> str | None:
        """The class that this check should have predicted, or None if it cannot be graded."""
        return None if self.trained_on else TASKS[self.task].class_of.get(label)


class Tally(Struct):
    """How many cascades are graded, and correct, at each retweet count.

    A cascade's last check is carried forward. The tally holds the steps of those two curves, so it
    stays right if the schedule of checks changes.
    """

    graded_steps: dict[int, int] = field(default_factory=dict)
    correct_steps: dict[int, int] = field(default_factory=dict)
    judged: dict[Side, int] = field(default_factory=dict)  # The graded cascades, by their verdict.
    alerted: dict[Side, int] = field(default_factory=dict)  # Those of them that raised an alert.
    # The same two of the cascades that were drawn at random. Only these give fair rates.
    sampled: dict[Side, int] = field(default_factory=dict)
    sampled_alerted: dict[Side, int] = field(default_factory=dict)

    def add(
        self,
        checks: Iterable[CheckSummary],
        verdict: Verdict,
        alert: Alert | None = None,
        sign: int = 1,
    ) -> None:
        """Count a cascade, or with a sign of -1 take it back."""
        graded = correct = alerted = False
        for check in checks:
            if (truth := check.truth(verdict.label)) is None:
                continue
            if not graded:
                _step(self.graded_steps, check.retweets, sign)
            _step(self.correct_steps, check.retweets, sign * ((check.predicted == truth) - correct))
            graded, correct = True, check.predicted == truth
            alerted |= alert is not None and alert.retweets == check.retweets
            side: Side = "harmless" if truth == TASKS[check.task].classes[0] else "rumor"
        if graded:
            self.judged[side] = self.judged.get(side, 0) + sign
            self.alerted[side] = self.alerted.get(side, 0) + sign * alerted
            if verdict.sampled:
                _step(self.sampled, side, sign)
                _step(self.sampled_alerted, side, sign * alerted)

    def include(self, other: "Tally") -> None:
        for own, more in zip(astuple(self), astuple(other), strict=True):
            for key, count in more.items():
                _step(own, key, count)

    def graded(self, retweets: int) -> int:
        return sum(step for at, step in self.graded_steps.items() if at <= retweets)

    def correct(self, retweets: int) -> int:
        return sum(step for at, step in self.correct_steps.items() if at <= retweets)


class Grades(Struct):
    """A tally for each task, since accuracy at one says nothing about another."""

    task: str = ""  # That of the model in use.
    tallies: dict[str, Tally] = field(default_factory=dict)

    @property
    def current(self) -> Tally:
        return self.tallies.setdefault(self.task, Tally())

    def add(
        self, checks: Sequence[CheckSummary], verdict: Verdict, alert: Alert | None, sign: int = 1
    ) -> None:
        for task in {check.task for check in checks}:
            own = (check for check in checks if check.task == task)
            self.tallies.setdefault(task, Tally()).add(own, verdict, alert, sign)


def total(partitions: Iterable[Grades], task: str) -> Tally:
    """A partition that is still in state format 1 has one tally, with no task."""
    tally = Tally()
    for grades in partitions:
        tally.include(grades.tallies.get(task if grades.task else "", Tally()))
    return tally


def describe_ungraded(counts: Mapping[Ungraded, int]) -> list[str]:
    return [
        f"verdicts that grade nothing, since {_WHY_UNGRADED[reason]}: {count:,}"
        for reason, count in counts.items()
    ]


def _step[Key](counts: dict[Key, int], key: Key, change: int) -> None:
    if change:
        counts[key] = counts.get(key, 0) + change
