"""Early-detection curves and alert figures, from graded cascades."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from operator import attrgetter
from statistics import median

import numpy as np
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray

from rumorwatch.core.records import Alert
from rumorwatch.errors import RumorwatchError
from rumorwatch.evaluation.histories import Histories
from rumorwatch.model.tasks import TASKS, Task
from rumorwatch.replay.simulator import is_simulated
from rumorwatch.stream.grading import CheckSummary

MINUTES = (1, 2, 5, 10, 15, 30, 60, 120, 240, 480, 720, 1440, 2880)
DEFAULT_PREVALENCE = 0.02
Classes = NDArray[np.int64]
_ONLY_RUMORS = (
    "No cascade is labelled non-rumor, so these figures cannot show false alarms. The label "
    "`true` means a rumor that proved true; if yours means real news, give --label true=non-rumor."
)


class Figures(Struct):
    accuracy: float
    # These three are for flagging: any class but the harmless one. None where nothing counts.
    precision: float | None
    recall: float | None
    f1: float | None
    macro_f1: float
    class_f1: dict[str, float]


class RetweetPoint(Figures, kw_only=True, omit_defaults=True):
    retweets: int
    accuracy_interval: tuple[float, float] | None = None
    macro_f1_interval: tuple[float, float] | None = None


class TimePoint(Figures, kw_only=True):
    minutes: int
    checked: float  # The share of cascades with a check by then. The rest count as not flagged.


class AlertFigures(Struct):
    false_alarm_rate: float | None
    recall: float | None
    median_retweets: float | None
    median_minutes: float | None
    median_still_to_come: float | None  # The share of a rumor's retweets that follow its alert.
    prevalence: float
    precision: float | None  # If that share of all cascades were rumors.
    caution: str | None = None


class Curves(Struct):
    task: str
    simulated: bool
    cascades: int
    left_out: dict[str, int]
    majority: float  # The accuracy of always naming the commonest class.
    curve: list[RetweetPoint]
    time_curve: list[TimePoint]
    alerts: AlertFigures | None


@dataclass(frozen=True)
class Graded:
    """The cascades that a curve covers. Every point covers all of them."""

    task: Task
    cascade_ids: list[str]
    checks: list[list[CheckSummary]]
    alerts: list[Alert | None]
    truth: Classes
    left_out: dict[str, int]

    def predicted(self, limit: float, axis: Callable[[CheckSummary], float]) -> Classes:
        """Each cascade's last check within the limit, or -1 if it has had none."""
        index = {name: number for number, name in enumerate(self.task.classes)}
        ends = (bisect_right(list(accumulate(map(axis, m), max)), limit) for m in self.checks)
        pairs = zip(self.checks, ends, strict=True)
        return np.array([index[checks[end - 1].predicted] if end else -1 for checks, end in pairs])

    def at_retweets(self, retweets: int) -> Classes:
        return self.predicted(retweets, attrgetter("retweets")).clip(min=0)


def grade(histories: Histories) -> Graded:
    """Checks made under another task than the commonest, or by a model that was trained on the
    cascade, are left out."""
    tasks = Counter(check.task for history in histories.values() for check in history.checks)
    if not tasks:
        raise RumorwatchError("there are no checks to draw a curve from")
    task = TASKS[tasks.most_common(1)[0][0]]
    left_out: Counter[str] = Counter()
    kept = []
    for cascade_id, history in sorted(histories.items()):
        checks = [check for check in history.checks if check.task == task.name]
        if not checks:
            left_out["no check"] += 1
        elif history.verdict is None:
            left_out["no verdict"] += 1
        elif (target := task.target(history.verdict.label)) is None:
            left_out["label outside the task"] += 1
        elif not (unseen := [check for check in checks if not check.trained_on]):
            left_out["used in training"] += 1
        else:
            kept.append((cascade_id, unseen, history.alert, target))
    if not kept:
        raise RumorwatchError(f"no cascade can be graded ({describe_left_out(left_out)})")
    ids, all_checks, alerts, truth = map(list, zip(*kept, strict=True))
    return Graded(task, ids, all_checks, alerts, np.array(truth), dict(left_out))


def describe_left_out(left_out: dict[str, int]) -> str:
    return ", ".join(f"{reason}: {count:,}" for reason, count in sorted(left_out.items()))


def draw_curves(
    graded: Graded,
    points: Sequence[int] | None = None,
    prevalence: float = DEFAULT_PREVALENCE,
    sizes: Sequence[int] | None = None,
) -> Curves:
    """`sizes` are the cascades' final retweet counts, where those are known."""
    task, truth = graded.task, graded.truth
    curve = [
        RetweetPoint(*astuple(figures(task, truth, graded.at_retweets(point))), retweets=point)
        for point in points or _points(graded)
    ]
    time_curve = []
    for minutes in MINUTES:
        predicted = graded.predicted(minutes * 60, attrgetter("elapsed_s"))
        time_curve.append(
            TimePoint(
                *astuple(figures(task, truth, predicted.clip(min=0))),
                minutes=minutes,
                checked=float((predicted >= 0).mean()),
            )
        )
    return Curves(
        task=task.name,
        simulated=any(map(is_simulated, graded.cascade_ids)),
        cascades=len(truth),
        left_out=graded.left_out,
        majority=float(np.bincount(truth).max() / len(truth)),
        curve=curve,
        time_curve=time_curve,
        alerts=_alert_figures(graded, prevalence, sizes),
    )


def figures(task: Task, truth: Classes, predicted: Classes) -> Figures:
    size = len(task.classes)
    confusion = np.bincount(truth * size + predicted, minlength=size * size).reshape(size, size)
    caught, flagged, present = confusion[1:, 1:].sum(), confusion[:, 1:].sum(), confusion[1:].sum()
    involved = confusion.sum(axis=0) + confusion.sum(axis=1)
    class_f1 = {
        name: float(2 * confusion[i, i] / involved[i])
        for i, name in enumerate(task.classes)
        if involved[i]
    }
    return Figures(
        accuracy=float(confusion.trace() / len(truth)),
        precision=_ratio(caught, flagged),
        recall=_ratio(caught, present),
        f1=_ratio(2 * caught, flagged + present),
        macro_f1=sum(class_f1.values()) / len(class_f1),
        class_f1=class_f1,
    )


def _points(graded: Graded) -> list[int]:
    """Where checks were scheduled, and the last closing check if it lies beyond them."""
    checks = [check for some in graded.checks for check in some]
    return sorted({m.retweets for m in checks if not m.closing} | {max(m.retweets for m in checks)})


def _alert_figures(graded: Graded, prevalence: float, sizes: Sequence[int] | None) -> AlertFigures:
    rumors = graded.truth > 0
    caught = {index: alert for index, alert in enumerate(graded.alerts) if alert and rumors[index]}
    false_alarms = sum(alert is not None for alert in graded.alerts) - len(caught)
    rate, recall = _ratio(false_alarms, (~rumors).sum()), _ratio(len(caught), rumors.sum())
    precision = None
    if rate and recall is not None:  # No false alarm in a sample does not make it 100%.
        precision = _ratio(recall * prevalence, recall * prevalence + rate * (1 - prevalence))
    to_come = [1 - a.retweets / sizes[i] for i, a in caught.items() if sizes and sizes[i]]
    return AlertFigures(
        false_alarm_rate=rate,
        recall=recall,
        median_retweets=_median([alert.retweets for alert in caught.values()]),
        median_minutes=_median([alert.elapsed_s / 60 for alert in caught.values()]),
        median_still_to_come=_median(to_come),
        prevalence=prevalence,
        precision=precision,
        caution=_ONLY_RUMORS if rumors.all() and graded.task.classes[0] == "non-rumor" else None,
    )


def describe_alerts(alerts: AlertFigures) -> str:
    def percent(share: float | None) -> str:
        return "-" if share is None else f"{share:.1%}"

    text = (
        f"Alerts: recall {percent(alerts.recall)}, false alarms {percent(alerts.false_alarm_rate)}"
    )
    if alerts.median_retweets is not None:
        text += f", at a median of {alerts.median_retweets:g} retweets"
        text += f" and {alerts.median_minutes:.0f} min"
    if alerts.median_still_to_come is not None:
        text += f", with {alerts.median_still_to_come:.0%} of the spread still to come"
    if alerts.precision is not None:
        text += f". If {alerts.prevalence * 100:g}% of cascades are rumors, their precision is "
        text += f"{alerts.precision:.0%}"
    return f"{text}. {alerts.caution}" if alerts.caution else f"{text}."


def _median(values: Sequence[float]) -> float | None:
    return median(values) if values else None


def _ratio(part: float | np.integer, whole: float | np.integer) -> float | None:
    return float(part / whole) if whole else None
