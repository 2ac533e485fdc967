"""What an events topic gives when it is read once, in order, with no worker and no fault."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from itertools import groupby
from pathlib import Path
from typing import Any

from rumorwatch.core import wire
from rumorwatch.core.briefs import Thread
from rumorwatch.core.records import Alert, Output, Rollout
from rumorwatch.model.file import load_model
from rumorwatch.stories.engine import StoryInput
from rumorwatch.stream.embedded import Pipeline, open_state_folder
from rumorwatch.stream.engine import Batch, Engine
from rumorwatch.stream.policy import Policy
from rumorwatch.stream.state.rocks import RocksStore
from rumorwatch.stream.state.store import Change
from rumorwatch.stream.worker.incoming import control_in


@dataclass
class Undisturbed:
    outputs: list[Output] = field(default_factory=list)
    sizes: dict[str, int] = field(default_factory=dict)  # Each cascade's retweets.
    briefs: list[StoryInput] = field(default_factory=list)
    threads: list[Thread] = field(default_factory=list)  # The last of each cascade.
    records: int = 0
    reports: int = 0  # Of the feed's scores, from one partition to another.
    feed_alerts: int = 0  # Those whose threshold was above the model's bound.


class _Briefing(Pipeline):
    def __init__(self, engine: Engine, store: RocksStore, briefs: list[StoryInput]) -> None:
        super().__init__(engine, store)
        self._briefs = briefs

    def _pass_on(self, batch: Batch) -> list[Change]:
        self._briefs += batch.briefs
        return []


def run_undisturbed(
    log: Sequence[Any], partitions: int, models: Sequence[Path], policy: Policy
) -> Undisturbed:
    """`models` starts with the workers' own, and has each that the log rolls out."""
    files = {sha256(path.read_bytes()).hexdigest(): path for path in models}
    engines = {digest: Engine(load_model(path), policy) for digest, path in files.items()}
    result = Undisturbed()
    for number in range(partitions):
        with open_state_folder(None) as database:
            pipeline = _Briefing(next(iter(engines.values())), RocksStore(database), result.briefs)
            pipeline.state.budget.partitions = partitions
            _read(pipeline, number, (m for m in log if m.partition == number), engines, result)
            result.threads += pipeline.state.view.threads()
            result.sizes |= {name: head.retweets for name, head in pipeline.state.view.heads()}
    bounds = {engine.model.name: engine.threshold for engine in engines.values()}
    alerts = [each for each in result.outputs if isinstance(each, Alert)]
    result.feed_alerts = sum(alert.threshold > bounds[alert.model] for alert in alerts)
    return result


def _read(
    pipeline: Pipeline,
    number: int,
    messages: Iterable[Any],
    engines: dict[str, Engine],
    result: Undisturbed,
) -> None:
    for control, run in groupby(messages, control_in):
        records = []
        if control is None:
            records = [wire.decode(message.value) for message in run]
        elif isinstance(control, Rollout):
            pipeline.engine = engines[control.sha256]
        else:
            for report in control.reports:
                if report.partition != number:
                    pipeline.state.budget.hear(report)
                    result.reports += 1
        pipeline.process(records, result.outputs.extend)
        result.records += len(records)
