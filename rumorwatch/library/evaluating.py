"""`evaluate`, for Python and for the command."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import Literal

import numpy as np

from rumorwatch.core.recording import Recording
from rumorwatch.core.schedule import DEFAULT_EVERY, DEFAULT_FALSE_ALARMS
from rumorwatch.errors import RumorwatchError
from rumorwatch.evaluation import notes
from rumorwatch.evaluation.curves import DEFAULT_PREVALENCE
from rumorwatch.evaluation.folds import Split, across_corpora
from rumorwatch.evaluation.predictions import Predictions, read_predictions
from rumorwatch.evaluation.result import compare, summarise
from rumorwatch.evaluation.run import Protocol, cross_validate
from rumorwatch.evaluation.samples import pgnn_sample
from rumorwatch.evaluation.shortcuts import without_accounts
from rumorwatch.evaluation.tabular import read_rows
from rumorwatch.library.dataset import Dataset, Location, as_dataset, make_splits
from rumorwatch.library.recipes import Device, Settings, TaskName, make_recipe, require_within
from rumorwatch.library.result import Result
from rumorwatch.model.classifier import Advance, Fitting, choose_device, ignore_progress
from rumorwatch.model.examples import labelled_for
from rumorwatch.model.own.registry import Arch
from rumorwatch.model.tasks import Task
from rumorwatch.model.training.train import Recipe
from rumorwatch.stream.policy import Policy

Outside = Location | Result | Iterable[Mapping[str, object]]


def evaluate(
    data: Dataset | Location,
    arch: Arch = "fusion",
    *,
    task: TaskName = "rumor",
    split: Location = "random",
    at: Iterable[int] = (),
    folds: int | None = None,
    test: Dataset | Location | None = None,
    against: Arch | Outside | None = None,
    predictions: Outside | None = None,
    encoder: str | None = None,
    settings: Settings | None = None,
    alerts: bool = True,
    every: int = DEFAULT_EVERY,
    false_alarms: float = DEFAULT_FALSE_ALARMS,
    threshold: float | None = None,
    prevalence: float = DEFAULT_PREVALENCE,
    label_share: float = 0.1,
    label_delay: float = 3600,
    sample: Literal["pgnn"] | None = None,
    hide_accounts: bool = False,
    paper_graph: bool = False,
    window: int = 200,
    seed: int = 0,
    seeds: int | Iterable[int] = 1,
    device: Device = "auto",
    on_progress: Advance = ignore_progress,
) -> Result:
    """Cross-validate an architecture, or grade `predictions` that were made on the same folds.

    The options are those of `rumorwatch evaluate`. `arch` may also be a `torch.nn.Module` class.
    `against` is another architecture, an earlier result, or predictions. `on_progress` is called
    with each share of the training as it is finished.
    """
    recipe = make_recipe(arch, task, window, encoder, settings)
    rival = None if against is None else _rival(against, recipe)
    if paper_graph and not recipe.architecture.startswith("plrd"):
        raise RumorwatchError("--paper-graph is for PLRD and its variants")
    require_within("prevalence", prevalence, 0, 1)
    require_within("label_share", label_share, 0, 1)
    require_within("label_delay", label_delay, 0)
    asked = sorted({int(count) for count in at})
    # The curve's extra points must not raise alerts that a worker with this N would not.
    policy = Policy(every, false_alarms=false_alarms, threshold=threshold, rumor_rich=True)
    if predictions is None:
        replace(policy, at=tuple(asked)).points(window)
    protocol = Protocol(
        asked or [0, *policy.points(window)],
        policy if alerts else None,
        paper_graph,
        label_share,
        label_delay,
    )
    trial = _prepare(as_dataset(data), test, recipe.task, split, folds, _seeds(seed, seeds), sample)
    if hide_accounts:
        trial.recordings = without_accounts(trial.recordings)
    trial.notes += [notes.HIDDEN_ACCOUNTS] * hide_accounts + [notes.LEAK] * paper_graph

    trainings = (predictions is None) + isinstance(rival, Recipe)
    fitting = Fitting(seed, choose_device(device), on_progress).share(trainings)
    # What is only read comes first, so that a fault in it is found before any training.
    given = None if predictions is None else trial.read(predictions, asked)
    if given is not None:
        protocol = replace(protocol, points=given[1][0].points)
    theirs = None
    if rival is not None and not isinstance(rival, Recipe):
        theirs = trial.read(rival, protocol.points)
    name, runs = given or trial.run(recipe, protocol, fitting)
    if isinstance(rival, Recipe):
        theirs = trial.run(rival, replace(protocol, alerting=None), fitting)
    if alerts and given is None:
        trial.notes += notes.uncalibrated(runs)

    summary = summarise(
        runs,
        trial.recordings,
        recipe.task,
        prevalence,
        source=trial.source,
        architecture=name,
        notes=list(dict.fromkeys(trial.notes)),
    )
    if theirs is not None:
        targets = np.array(recipe.task.targets(trial.recordings))
        summary.against = compare(runs, theirs[1], theirs[0], targets)
    return Result(summary, runs, trial.recordings)


@dataclass
class _Trial:
    """The cascades and folds that every model of one evaluation gets."""

    source: str
    recordings: list[Recording]
    task: Task
    splits: list[Split]  # One for each seed.
    notes: list[str]

    def run(
        self, recipe: Recipe, protocol: Protocol, fitting: Fitting
    ) -> tuple[str, list[Predictions]]:
        self.notes += notes.missing_inputs(recipe.architecture, self.recordings)
        each = fitting.share(len(self.splits))
        return recipe.architecture, [
            cross_validate(self.recordings, split, recipe, protocol, replace(each, seed=split.seed))
            for split in self.splits
        ]

    def read(self, outside: Outside, points: Sequence[int]) -> tuple[str, list[Predictions]]:
        rows: Iterable[tuple[str, Mapping[str, object]]]
        if isinstance(outside, str | PathLike):
            name, rows = Path(outside).name, read_rows(Path(outside))
        else:
            name = outside.summary.architecture if isinstance(outside, Result) else "predictions"
            records = outside.predictions if isinstance(outside, Result) else list(outside)
            if not all(isinstance(record, Mapping) for record in records):
                raise RumorwatchError(
                    "predictions are dicts, as from a data frame's to_dict('records')"
                )
            rows = ((f"{name}, row {number}", row) for number, row in enumerate(records))
        self.notes += [notes.OUTSIDE] * (not isinstance(outside, Result))
        return name, read_predictions(name, rows, self.recordings, self.task, self.splits, points)


def _prepare(
    data: Dataset,
    test: Dataset | Location | None,
    task: Task,
    split: Location,
    folds: int | None,
    seeds: list[int],
    sample: str | None,
) -> _Trial:
    recordings = labelled_for(task, data)
    if sample not in (None, "pgnn"):
        raise RumorwatchError(f"the only sample is 'pgnn', not {sample!r}")
    if sample:
        recordings = pgnn_sample(recordings, seed=0)  # The seed deals the folds, not the sample.
    if test is None:
        splits = make_splits(recordings, task, split, folds, seeds)
        reading = notes.SPLITS.get(splits[0].name)
        return _Trial(data.name, recordings, task, splits, [reading] if reading else [])
    if split not in ("random", "story") or folds is not None:
        raise RumorwatchError("--test makes one fold; it takes no --folds, and only --split story")
    other = as_dataset(test)
    candidates = labelled_for(task, other)
    both, fold, stories = across_corpora(recordings, candidates, task, split == "story")
    note = (
        f"Trained on {data.name}. Of {other.name}'s {len(candidates):,} cascades, "
        f"{len(candidates) - len(fold.test):,} overlap it and were left out."
    )
    if known := np.isin(stories[fold.test], stories[fold.train]).sum():
        note += f" Another {known:,} are of its stories; `--split story` leaves them out too."
    splits = [Split("cross-corpus", [fold], stories, seed) for seed in seeds]
    return _Trial(other.name, both, task, splits, [note])


def _rival(against: Arch | Outside, ours: Recipe) -> Recipe | Outside:
    if isinstance(against, type) or (
        isinstance(against, str) and not against.lower().endswith(".csv")
    ):
        return make_recipe(against, ours.task.name, ours.window, None, None)
    return against


def _seeds(first: int, seeds: int | Iterable[int]) -> list[int]:
    chosen = [*dict.fromkeys(range(first, first + seeds) if isinstance(seeds, int) else seeds)]
    require_within("the number of seeds", len(chosen), 1)
    for seed in chosen:
        require_within("a seed", seed, 0, 2**32 - 1)
    return [int(seed) for seed in chosen]
