"""The one engine: records and stored cascades in; changed cascades, checks and alerts out.

It does no I/O and reads no clock, so the worker, the embedded runner and the evaluation agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rumorwatch.core.briefs import Brief, Expired, Thread
from rumorwatch.core.cascade import Graph, stable_hash
from rumorwatch.core.records import (
    Alert,
    AnyDirective,
    Check,
    Delete,
    Event,
    Evidence,
    Output,
    Record,
    Verdict,
    is_replayed,
)
from rumorwatch.errors import BadRecordError, RumorwatchError
from rumorwatch.model.evidence import explain
from rumorwatch.model.trained import Model
from rumorwatch.stream.briefing import BRIEF_GROWTH, unscored_brief, with_scores
from rumorwatch.stream.budget import FeedBudget, Threshold
from rumorwatch.stream.grading import CheckSummary, Grades, Ungraded
from rumorwatch.stream.policy import Policy
from rumorwatch.stream.tracked import (
    IDLE_SECONDS,
    NEVER_BRIEFED,
    NEVER_CHECKED,
    Lone,
    TrackedCascade,
)

# Bounds the memory of prefixes that wait for the model, when nearly every event is checked.
_MAX_DUE_NODES = 1_000_000


@dataclass
class Batch:
    """One partition's records and stored state. The engine updates it in place."""

    records: Sequence[Record]
    arrivals: Sequence[float]
    # Those that `records` name and that are known already, and any that may have expired.
    cascades: dict[str, TrackedCascade]
    grades: Grades = field(default_factory=Grades)
    clock: float = 0  # The latest arrival so far.
    budget: FeedBudget | None = None  # With none, the model's bound applies alone.
    is_last: bool = False  # Whether the input has ended.
    lone: dict[str, Lone] = field(default_factory=dict)  # Not yet stored, nor in `cascades`.

    changed: set[str] = field(default_factory=set)
    outputs: list[Output] = field(default_factory=list)
    briefs: list[Brief | Expired | AnyDirective] = field(default_factory=list)  # For stories.
    threads: list[Thread] = field(default_factory=list)  # For the console. Storing it adds these.
    check_arrivals: list[float] = field(default_factory=list)  # Of the record behind each check.
    rejected: list[tuple[int, str]] = field(default_factory=list)  # Index in `records`, and why.
    ungraded: list[tuple[str, Ungraded]] = field(default_factory=list)  # Verdicts, by cascade id.
    deletes: int = 0
    threshold: Threshold | None = None  # The one in force at its end.
    # Whether it only added and deleted events, which changes nothing if it is done a second time.
    repeatable: bool = True


class _Due(NamedTuple):
    batch: Batch
    cascade_id: str
    tracked: TrackedCascade
    graph: Graph
    retweets: int
    closing: bool
    time: float  # Of its latest event.
    verdict: Verdict | None


class _Judged(NamedTuple):
    """A verdict's place among the checks, which is where it leaves the feed's sample."""

    batch: Batch
    tracked: TrackedCascade
    verdict: Verdict | None


class _Told(NamedTuple):
    """A record's place among the checks, which is where the stories stage is told of it."""

    batch: Batch
    tracked: TrackedCascade
    record: Brief | Expired | AnyDirective
    only_if_it_alerts: bool = False


class Engine:
    """Applies records to cascades, and scores each prefix that falls due under the policy."""

    def __init__(self, model: Model, policy: Policy) -> None:
        self.model = model
        self.policy = policy
        self.points = policy.points(model.window)
        self.threshold = (  # A feed's bound can only raise it.
            model.calibration.threshold(self.points, policy.false_alarms)
            if policy.threshold is None
            else policy.threshold
        )
        self._is_point = frozenset(self.points)
        self._checks_lone_events = self.points[0] <= 1
        self._scorer = f"{model.name} {stable_hash(str(self.points)):x}"
        self._heeds_feed = policy.threshold is None and not policy.rumor_rich
        self._due: list[_Due | _Judged | _Told] = []
        self._due_nodes = 0

    def process(self, batches: Sequence[Batch]) -> None:
        """Apply the records in order. The checks of all batches go through the model together."""
        self._due, self._due_nodes = [], 0
        for batch in batches:
            batch.grades.task = self.model.task.name
            if batch.budget is not None:
                batch.budget.use(self._scorer)
        regrade = [(batch, self._apply(batch)) for batch in batches]
        self._score_due()
        for batch, cascades in regrade:
            batch.threshold = self.threshold_in_force(batch.budget)
            for tracked in cascades:
                if tracked.verdict is not None:
                    batch.grades.add(tracked.checks, tracked.verdict, tracked.alert)

    def threshold_in_force(self, budget: FeedBudget | None) -> Threshold:
        if self._heeds_feed and budget is not None:
            budget.use(self._scorer)
            if (bound := budget.bound(self.policy.false_alarms)) > self.threshold:
                return Threshold(bound, "feed")
        return Threshold(self.threshold, "model" if self.policy.threshold is None else "option")

    def _apply(self, batch: Batch) -> set[TrackedCascade]:
        """Returns the cascades that may get new grades. Their old ones are taken back."""
        cascades, clock = batch.cascades, batch.clock
        touched: set[TrackedCascade] = set()
        window, is_point, changed = self.model.window, self._is_point, batch.changed
        briefs, lone = self.policy.stories, batch.lone
        for index, (record, arrival) in enumerate(zip(batch.records, batch.arrivals, strict=True)):
            if arrival > clock:
                clock = arrival
            if (tracked := cascades.get(record.cascade_id)) is None:
                first = lone.pop(record.cascade_id, None)
                if first is None and isinstance(record, Event) and not self._checks_lone_events:
                    lone[record.cascade_id] = Lone(record, clock + IDLE_SECONDS)
                    continue
                tracked = first.tracked() if first else TrackedCascade()
                cascades[record.cascade_id] = tracked
                if first:
                    changed.add(record.cascade_id)
            if clock > tracked.expires_at or tracked.awaits_closing:
                tracked = self._pass_time(batch, record.cascade_id, clock, touched)
            if tracked not in touched:
                _touch(batch, tracked, touched)
            try:
                if isinstance(record, Event):
                    if tracked.add(record, window):
                        changed.add(record.cascade_id)
                        tracked.expires_at, tracked.retired = clock + IDLE_SECONDS, False
                        tracked.latest_time, retweets = record.time, tracked.cascade.retweets
                        if retweets in is_point:
                            self._check(batch, record, tracked, clock)
                        if briefs and (
                            retweets > BRIEF_GROWTH * tracked.briefed_at >= 0
                            or record.kind == "post"
                        ):
                            self._brief(batch, record.cascade_id, tracked)
                    continue
                if isinstance(record, Delete):
                    self._delete(batch, tracked, record, clock)
                    continue
                if isinstance(record, Verdict):
                    self._add_verdict(batch, tracked, record, clock)
                else:
                    self._due.append(_Told(batch, tracked, record))
            except BadRecordError as error:
                batch.rejected.append((index, str(error)))
            batch.repeatable = False
        batch.clock = clock
        for cascade_id, tracked in cascades.items():
            if clock > tracked.expires_at or tracked.awaits_closing:
                tracked = self._pass_time(batch, cascade_id, clock, touched)
            is_stale = batch.is_last and tracked.briefed_at != tracked.cascade.retweets
            if briefs and tracked.checks and (is_stale or tracked.briefed_at == NEVER_BRIEFED):
                self._brief(batch, cascade_id, tracked)
                changed.add(cascade_id)
        return touched

    def _pass_time(
        self, batch: Batch, cascade_id: str, clock: float, touched: set[TrackedCascade]
    ) -> TrackedCascade:
        """Close a cascade that has gone quiet after its verdict, and expire one that is idle."""
        tracked = batch.cascades[cascade_id]
        has_expired = clock > tracked.expires_at
        has_ended = batch.is_last or tracked.is_due_closing(clock)
        closes = tracked.awaits_closing and has_ended and bool(tracked.cascade.events)
        if closes:
            _touch(batch, tracked, touched)
            self._close(batch, cascade_id, tracked, clock)
        elif tracked.awaits_closing and (batch.is_last or has_expired):
            batch.ungraded.append((cascade_id, "no cascade"))
        if has_expired:
            was_briefed = tracked.briefed_at != NEVER_BRIEFED
            tracked = batch.cascades[cascade_id] = tracked.expire(clock)
            if was_briefed and tracked.is_blank:
                self._due.append(_Told(batch, tracked, Expired(cascade_id)))
        if closes or has_expired:
            batch.changed.add(cascade_id)
            batch.repeatable = False
        return tracked

    def _check(self, batch: Batch, event: Event, tracked: TrackedCascade, clock: float) -> None:
        retweets = tracked.cascade.retweets
        if retweets > tracked.checked_at and tracked.overflow is None:
            name, graph = event.cascade_id, tracked.cascade.graph()
            due = _Due(batch, name, tracked, graph, retweets, False, event.time, tracked.verdict)
            self._fall_due(due, clock)

    def _delete(self, batch: Batch, tracked: TrackedCascade, delete: Delete, clock: float) -> None:
        batch.deletes += 1
        source = tracked.source
        if tracked.delete(delete.id):
            batch.changed.add(delete.cascade_id)
            if tracked.source != source:
                self._brief(batch, delete.cascade_id, tracked)
            # It must outlast the wait for its event. Read again, it must not shorten that.
            is_early = not tracked.retired and delete.id not in tracked.cascade
            if is_early and (tracked.is_blank or tracked.expires_at < clock + IDLE_SECONDS):
                tracked.expires_at = clock + IDLE_SECONDS

    def _add_verdict(
        self, batch: Batch, tracked: TrackedCascade, verdict: Verdict, clock: float
    ) -> None:
        earlier = tracked.verdict
        if not tracked.judge(verdict):
            return
        batch.changed.add(verdict.cascade_id)
        if tracked.verdict is earlier:
            return
        if verdict.withdrawn:
            tracked.awaits_closing &= tracked.verdict is not None
            self._due.append(_Judged(batch, tracked, tracked.verdict))
            self._brief(batch, verdict.cascade_id, tracked)
            batch.outputs += filter(None, [verdict, tracked.verdict])
            return
        if not tracked.retired:
            tracked.expires_at = clock + IDLE_SECONDS
        if tracked.cascade.events:
            self._close(batch, verdict.cascade_id, tracked, clock)
        else:
            tracked.awaits_closing = True
        if verdict.label not in self.model.task.class_of:
            batch.ungraded.append((verdict.cascade_id, "outside the task"))
        elif self.model.trained_on(verdict.cascade_id):
            batch.ungraded.append((verdict.cascade_id, "trained on"))
        self._due.append(_Judged(batch, tracked, verdict))
        self._brief(batch, verdict.cascade_id, tracked)
        batch.outputs.append(verdict)

    def _close(self, batch: Batch, cascade_id: str, tracked: TrackedCascade, clock: float) -> None:
        cascade, tracked.awaits_closing = tracked.cascade, False
        retweets = min(cascade.kept_retweets, self.model.window)
        if retweets > tracked.checked_at:
            graph = cascade.graph(None if retweets == cascade.kept_retweets else retweets)
            self._fall_due(_Due(batch, cascade_id, tracked, graph, retweets, True, 0, None), clock)

    def _fall_due(self, due: _Due, arrival: float) -> None:
        due.tracked.checked_at = due.retweets
        if due.retweets == self.model.window:
            due.tracked.cascade.release_columns()
            due.tracked.awaits_closing = False
        due.batch.check_arrivals.append(arrival)
        self._due.append(due)
        self._brief(due.batch, due.cascade_id, due.tracked, only_if_it_alerts=True)
        self._due_nodes += due.retweets
        if self._due_nodes > _MAX_DUE_NODES:
            self._score_due()

    def _brief(
        self,
        batch: Batch,
        cascade_id: str,
        tracked: TrackedCascade,
        only_if_it_alerts: bool = False,
    ) -> None:
        """A cascade's first check always brings one, and before that there is none."""
        if self.policy.stories and tracked.checked_at != NEVER_CHECKED:
            only_if_it_alerts &= tracked.briefed_at != NEVER_BRIEFED
            if not only_if_it_alerts:
                tracked.briefed_at = tracked.cascade.retweets
            brief = unscored_brief(cascade_id, tracked)
            self._due.append(_Told(batch, tracked, brief, only_if_it_alerts))

    def _score_due(self) -> None:
        waiting, self._due, self._due_nodes = self._due, [], 0
        rows = iter(self._predict([due.graph for due in waiting if isinstance(due, _Due)]))
        classes = self.model.task.classes
        alerts = []
        alert = None
        for due in waiting:
            if isinstance(due, _Told):
                if alert or not due.only_if_it_alerts:
                    _tell(due)
                continue
            if isinstance(due, _Judged):
                if due.batch.budget is not None and due.tracked.standing is not None:
                    due.batch.budget.note_verdict(due.tracked.standing, self._is_rumor(due.verdict))
                continue
            row = next(rows)
            if alert := self._emit(due, dict(zip(classes, row, strict=True)), round(1 - row[0], 6)):
                alerts.append((due, alert))
        if alerts:
            self._add_evidence(alerts)

    def _predict(self, graphs: list[Graph]) -> list[list[float]]:
        if not graphs:
            return []
        probabilities = self.model.classifier.predict(graphs)
        if not np.isfinite(probabilities).all():
            raise RumorwatchError(f"the model {self.model.name} gave a score that is not a number")
        return list(probabilities.round(6).tolist())

    def _is_rumor(self, verdict: Verdict | None) -> bool:
        """Under the veracity task, a true rumor is the harmless kind."""
        if verdict is None or verdict.label == "non-rumor":
            return False
        return self.model.task.target(verdict.label) != 0

    def _add_evidence(self, alerts: list[tuple[_Due, Alert]]) -> None:
        explanations = explain(self.model.classifier, [due.graph for due, _ in alerts])
        for (due, alert), why in zip(alerts, explanations, strict=True):
            prefix = due.tracked.cascade.events[: due.retweets + 1]
            user_ids = {stable_hash(event.user_id): event.user_id for event in prefix}
            participants = {user_ids[user]: weight for user, weight in why.participants.items()}
            alert.evidence = Evidence(why.signals, participants, why.resembles)

    def _emit(self, due: _Due, probabilities: dict[str, float], score: float) -> Alert | None:
        model, cascade_id, tracked = self.model, due.cascade_id, due.tracked
        elapsed_s = float(due.graph.delays[-1])
        check = Check(
            id=f"{cascade_id}:{due.retweets}",
            cascade_id=cascade_id,
            retweets=due.retweets,
            elapsed_s=elapsed_s,
            score=score,
            probabilities=probabilities,
            model=model.name,
            task=model.task.name,
            closing=due.closing,
            trained_on=model.trained_on(cascade_id),
        )
        tracked.checks.append(CheckSummary.of(check))
        due.batch.outputs.append(check)
        if due.closing:
            return None
        threshold = self._weigh(due, score)
        if score <= threshold or tracked.alert is not None:
            return None
        tracked.alert = Alert(
            cascade_id, cascade_id, due.retweets, elapsed_s, score, threshold, model.name
        )
        if due.batch.budget is not None and tracked.standing is not None:
            due.batch.budget.note_alert(tracked.standing)
        due.batch.outputs.append(tracked.alert)
        return tracked.alert

    def _weigh(self, due: _Due, score: float) -> float:
        """Count the score in the feed's sample, and return the threshold that it must pass."""
        budget, tracked, threshold = due.batch.budget, due.tracked, self.threshold
        if budget is None or not self._heeds_feed:
            return threshold
        if tracked.standing is not None:
            if score > threshold and tracked.alert is None:
                threshold = max(threshold, budget.bound(self.policy.false_alarms))
            budget.note_score(tracked.standing, score)
        elif not is_replayed(due.cascade_id):
            tracked.standing, threshold = budget.admit(
                score, due.time, self._is_rumor(due.verdict), self.policy.false_alarms, threshold
            )
        return threshold


def _tell(told: _Told) -> None:
    record = told.record
    told.batch.briefs.append(
        with_scores(record, told.tracked) if isinstance(record, Brief) else record
    )


def _touch(batch: Batch, tracked: TrackedCascade, touched: set[TrackedCascade]) -> None:
    if tracked not in touched and tracked.verdict is not None:
        batch.grades.add(tracked.checks, tracked.verdict, tracked.alert, sign=-1)
    touched.add(tracked)
