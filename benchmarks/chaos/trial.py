"""A deployment under a steady load, and the undisturbed run that it must equal."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count, cycle, islice
from pathlib import Path
from random import Random
from typing import Any

from kafka import KafkaAdminClient
from kafka.admin import ConfigResource
from msgspec.structs import replace

from benchmarks.chaos import sabotage
from benchmarks.chaos.stories import verify_stories
from benchmarks.chaos.undisturbed import run_undisturbed
from deploy.kafka.broker import Broker
from rumorwatch.core.records import Delete, Detach, Event, FactCheck, Merge, Record, Verdict
from rumorwatch.replay.simulator import simulate
from rumorwatch.replay.timeline import Staging, stage
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.rollout import roll_out
from rumorwatch.stream.kafka.topics import connect
from rumorwatch.stream.policy import Policy
from rumorwatch.stream.state.store import MemoryStore
from rumorwatch.stream.state.view import StateView
from testbed.deployment import Deployment
from testbed.process import Worker
from testbed.results import assert_same_results
from testbed.waiting import wait_for

PARTITIONS = 3
BROKER_SETTINGS = {"group.min.session.timeout.ms": "1000", "log.cleaner.backoff.ms": "500"}
_RECORDS_A_STEP = 100
# The budget is wide enough that many alerts depend on the feed's bound.
POLICY = Policy(false_alarms=0.2, stories=True)
_WARM_UP_RECORDS = 4000
_EAGER_COMPACTION = {"segment.ms": "1000", "min.cleanable.dirty.ratio": "0.01"}


@dataclass
class Seat:
    """A worker's place, which outlives its processes."""

    folder: Path
    worker: Worker

    @property
    def trigger(self) -> Path:
        return _trigger_of(self.folder)


class Trial:
    def __init__(
        self, broker: Broker, deployment: Deployment, models: Sequence[Path], seed: int
    ) -> None:
        self.broker, self.deployment, self.rng = broker, deployment, Random(seed)
        self._load, self._models = _endless_load(seed), cycle(models)
        self._model_files, self._sent = [next(self._models)], 0
        self.seats: list[Seat] = []
        self.step(_WARM_UP_RECORDS)

    def add_seat(self) -> Seat:
        folder = self.deployment.folder / f"seat-{len(self.seats)}"
        self.seats.append(Seat(folder, self._start(folder)))
        return self.seats[-1]

    def restart(self, seat: Seat) -> None:
        seat.worker = self._start(seat.folder)

    def roll_out_next_model(self) -> None:
        self._model_files.append(next(self._models))
        roll_out(self.deployment.cluster, self._model_files[-1], wait=0)

    def step(self, size: int = _RECORDS_A_STEP) -> None:
        self._sent += size
        self.deployment.send(islice(self._load, size))

    def run_until(self, condition: Callable[[], object], what: str) -> None:
        def step_and_look() -> object:
            self.step()
            return condition()

        wait_for(step_and_look, what, 180)

    def run_a_while(self) -> None:
        steps = iter(range(self.rng.randint(1, 6), -1, -1))
        self.run_until(lambda: not next(steps), "a few steps")

    def settle(self) -> None:
        """Wait until the workers share all the partitions. One that exits by itself is an error."""

        def settled() -> bool:
            shares = [seat.worker.metric("rumorwatch_partitions") for seat in self.seats]
            return sum(shares) == PARTITIONS and all(shares)

        self.run_until(settled, "the workers to share the partitions")

    def leader(self) -> Seat:
        """The one whose worker runs the stories stage, once one does."""

        def running() -> list[Seat]:
            return [s for s in self.seats if "rumorwatch_stories " in s.worker.get("/metrics")[1]]

        self.run_until(lambda: len(running()) == 1, "the stories stage to run")
        return running()[0]

    def verify(self) -> int:
        """Returns how many checks, alerts, verdicts, briefs, stories and pages were compared."""
        outputs = self.deployment.drain(180)
        log = self.deployment.messages(self.deployment.cluster.events)
        expected = run_undisturbed(log, PARTITIONS, self._model_files, POLICY)
        assert expected.records == self._sent, "the log does not hold what was sent"
        assert_same_results(outputs, expected.outputs)
        assert self._stored_sizes() == expected.sizes, "the cascades differ in size"
        assert expected.reports, "the workers never pooled the feed's scores"
        assert expected.feed_alerts, "no alert was under the feed's bound"
        return len(outputs) + verify_stories(self.deployment, expected)

    def changelog(self) -> list[Any]:
        return self.deployment.messages(self.deployment.cluster.changelog)

    def _stored_sizes(self) -> dict[str, int]:
        store = MemoryStore()
        store.write((message.key, message.value) for message in self.changelog())
        return {name: head.retweets for name, head in StateView(store).heads()}

    def _start(self, folder: Path) -> Worker:
        prepare = partial(sabotage.install, _trigger_of(folder))
        budget = f"--false-alarms={POLICY.false_alarms}"
        return self.deployment.start_worker(budget, state=folder, prepare=prepare)


@contextmanager
def open_trial(
    broker: Broker, folder: Path, models: Sequence[Path], seed: int, standbys: int
) -> Iterator[Trial]:
    cluster = Cluster(broker.address, f"chaos-{secrets.token_hex(4)}")
    options = [f"--model={models[0]}", f"--standbys={standbys}", "--session-timeout=2"]
    with closing(Deployment(cluster, folder, options, PARTITIONS)) as deployment:
        with closing(connect(KafkaAdminClient, cluster)) as admin:
            admin.alter_configs([ConfigResource("TOPIC", cluster.changelog, _EAGER_COMPACTION)])
        trial = Trial(broker, deployment, models, seed)
        trial.add_seat()
        trial.settle()
        yield trial


def _trigger_of(folder: Path) -> Path:
    return folder.with_suffix(".fault")


def _endless_load(seed: int) -> Iterator[Record]:
    """Interleaved cascades with their verdicts, and some repeats, deletes and directives."""
    rng = Random(seed)
    for wave in count(seed * 1_000_000):
        # Most are short and never judged, so that the feed's own bound soon applies, and moves.
        cast = [
            each if number < 7 else replace(each.until(20), label=None)
            for number, each in enumerate(simulate(70, wave))
        ]
        first, second, third = (each.cascade_id for each in cast[7:10])
        claim = cast[1].events[0].text or ""
        yield FactCheck(str(wave % 3), claim, "false", 0)
        for record in stage(cast, Staging(spread=600), 1.7e9).records:
            yield record
            if rng.random() < 0.02:
                yield record
            if rng.random() < 0.02 and isinstance(record, Event):
                yield Delete(record.cascade_id, record.id, record.time)
        yield from (Merge(first, second, 0), Detach(third, 0))
        yield Verdict(cast[11].cascade_id, "false", 0, reviewer="ana")
