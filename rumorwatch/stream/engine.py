"""The one engine: records and stored cascades in; changed cascades, checks and alerts out.

It does no I/O and reads no clock, so the worker, the embedded runner and the evaluation agree.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from rumorwatch.cascade import Graph, stable_hash
from rumorwatch.errors import BadRecordError, RumorwatchError
from rumorwatch.events import Alert, Check, Delete, Event, Evidence, Output, Record, Verdict
from rumorwatch.model.evidence import explain
from rumorwatch.model.trained import Model
from rumorwatch.stream.grading import Mark, Tally
from rumorwatch.stream.policy import Policy
from rumorwatch.stream.watch import IDLE_SECONDS, Watch

# Bounds the memory of prefixes that wait for the model, when nearly every event is checked.
_MAX_DUE_NODES = 1_000_000


@dataclass
class Batch:
    """One partition's records and stored state. The engine updates it in place."""

    records: Sequence[Record]
    arrivals: Sequence[float]
    watches: dict[str, Watch]  # One for each cascade in `records`, and any that may have expired.
    tally: Tally = field(default_factory=Tally)
    clock: float = 0  # The latest arrival so far.

    changed: set[str] = field(default_factory=set)
    outputs: list[Output] = field(default_factory=list)
    check_arrivals: list[float] = field(default_factory=list)  # Of the record behind each check.
    rejected: list[tuple[int, str]] = field(default_factory=list)  # Index in `records`, and why.
    # Whether it only added events, which are dropped as repeats if they are read a second time.
    repeatable: bool = True


class _Due(NamedTuple):
    batch: Batch
    cascade_id: str
    watch: Watch
    graph: Graph
    retweets: int
    closing: bool


class Engine:
    def __init__(self, model: Model, policy: Policy) -> None:
        self.model = model
        self.policy = policy
        self.points = policy.points(model.window)
        self.threshold = (
            model.calibration.threshold(self.points, policy.false_alarms)
            if policy.threshold is None
            else policy.threshold
        )
        self._is_point = frozenset(self.points)
        self._due: list[_Due] = []
        self._due_nodes = 0

    def process(self, batches: Sequence[Batch]) -> None:
        """Apply the records in order. The checks of all batches go through the model together."""
        self._due, self._due_nodes = [], 0
        regrade = [(batch.tally, self._apply(batch)) for batch in batches]
        self._score_due()
        for tally, watches in regrade:
            for watch in watches:
                if watch.verdict is not None:
                    tally.add(watch.marks, watch.verdict.label, watch.alert)

    def _apply(self, batch: Batch) -> set[Watch]:
        """Returns the cascades that have records here. Their old grades are taken back."""
        watches, clock, touched = batch.watches, batch.clock, set()
        window, is_point, changed = self.model.window, self._is_point, batch.changed
        for index, (record, arrival) in enumerate(zip(batch.records, batch.arrivals, strict=True)):
            if arrival > clock:
                clock = arrival
            watch = watches[record.cascade_id]
            if clock > watch.expires_at:
                watch = self._expire(batch, record.cascade_id, clock)
            if watch not in touched:
                touched.add(watch)
                if watch.verdict is not None:
                    batch.tally.add(watch.marks, watch.verdict.label, watch.alert, sign=-1)
            try:
                if isinstance(record, Event):
                    if watch.add(record, window):
                        changed.add(record.cascade_id)
                        watch.expires_at, watch.retired = clock + IDLE_SECONDS, False
                        if watch.cascade.retweets in is_point:
                            self._check(batch, record.cascade_id, watch, clock)
                    continue
                if isinstance(record, Delete):
                    self._delete(batch, watch, record, clock)
                else:
                    self._add_verdict(batch, watch, record, clock)
            except BadRecordError as error:
                batch.rejected.append((index, str(error)))
            batch.repeatable = False
        batch.clock = clock
        for cascade_id, watch in watches.items():
            if clock > watch.expires_at:
                self._expire(batch, cascade_id, clock)
        return touched

    def _expire(self, batch: Batch, cascade_id: str, clock: float) -> Watch:
        batch.changed.add(cascade_id)
        batch.repeatable = False
        watch = batch.watches[cascade_id].expire(clock)
        batch.watches[cascade_id] = watch
        return watch

    def _check(self, batch: Batch, cascade_id: str, watch: Watch, clock: float) -> None:
        retweets = watch.cascade.retweets
        if retweets > watch.checked_at and watch.overflow is None:
            due = _Due(batch, cascade_id, watch, watch.cascade.graph(), retweets, False)
            self._fall_due(due, clock)

    def _delete(self, batch: Batch, watch: Watch, delete: Delete, clock: float) -> None:
        if watch.delete(delete.id):
            batch.changed.add(delete.cascade_id)
            if watch.is_blank:
                watch.expires_at = clock + IDLE_SECONDS

    def _add_verdict(self, batch: Batch, watch: Watch, verdict: Verdict, clock: float) -> None:
        if not verdict.replaces(watch.verdict):
            return
        batch.changed.add(verdict.cascade_id)
        watch.verdict = verdict
        if not watch.retired:
            watch.expires_at = clock + IDLE_SECONDS
        cascade = watch.cascade
        retweets = min(cascade.kept_retweets, self.model.window)
        if cascade.events and retweets > watch.checked_at:
            graph = cascade.graph(None if retweets == cascade.kept_retweets else retweets)
            self._fall_due(_Due(batch, verdict.cascade_id, watch, graph, retweets, True), clock)
        batch.outputs.append(verdict)

    def _fall_due(self, due: _Due, arrival: float) -> None:
        due.watch.checked_at = due.retweets
        if due.retweets == self.model.window:
            due.watch.cascade.release_columns()
        due.batch.check_arrivals.append(arrival)
        self._due.append(due)
        self._due_nodes += due.retweets
        if self._due_nodes > _MAX_DUE_NODES:
            self._score_due()

    def _score_due(self) -> None:
        waiting, self._due, self._due_nodes = self._due, [], 0
        if not waiting:
            return
        probabilities = self.model.classifier.predict([due.graph for due in waiting])
        if not np.isfinite(probabilities).all():
            raise RumorwatchError(f"the model {self.model.name} gave a score that is not a number")
        classes = self.model.task.classes
        alerts = []
        for due, row in zip(waiting, probabilities.round(6).tolist(), strict=True):
            if alert := self._emit(due, dict(zip(classes, row, strict=True)), round(1 - row[0], 6)):
                alerts.append((due, alert))
        if alerts:
            self._add_evidence(alerts)

    def _add_evidence(self, alerts: list[tuple[_Due, Alert]]) -> None:
        explanations = explain(self.model.classifier, [due.graph for due, _ in alerts])
        for (due, alert), why in zip(alerts, explanations, strict=True):
            prefix = due.watch.cascade.events[: due.retweets + 1]
            user_ids = {stable_hash(event.user_id): event.user_id for event in prefix}
            participants = {user_ids[user]: weight for user, weight in why.participants.items()}
            alert.evidence = Evidence(why.signals, participants, why.resembles)

    def _emit(self, due: _Due, probabilities: dict[str, float], score: float) -> Alert | None:
        model, cascade_id, watch = self.model, due.cascade_id, due.watch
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
        watch.marks.append(Mark.of(check))
        due.batch.outputs.append(check)
        if score <= self.threshold or watch.alert is not None or due.closing:
            return None
        watch.alert = Alert(
            cascade_id, cascade_id, due.retweets, elapsed_s, score, self.threshold, model.name
        )
        due.batch.outputs.append(watch.alert)
        return watch.alert
