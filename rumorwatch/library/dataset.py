"""Cascades in memory, from any source."""

import logging
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from os import PathLike
from pathlib import Path
from typing import Any, Literal, overload

import numpy as np
import torch
from torch_geometric.data import Data

from rumorwatch.core.recording import Recording
from rumorwatch.core.source import Reject
from rumorwatch.errors import RumorwatchError
from rumorwatch.evaluation.fold_files import read_splits
from rumorwatch.evaluation.folds import KINDS, Split, make_split
from rumorwatch.library.recipes import TaskName, find_task, require_within
from rumorwatch.model.batch import GraphBatch
from rumorwatch.model.examples import labelled_for
from rumorwatch.model.layers.post_vectors import scaled_vectors
from rumorwatch.model.pyg import to_data
from rumorwatch.model.tasks import Task
from rumorwatch.model.text.named import BUILT_IN, make_encoder
from rumorwatch.sources.opening import open_source
from rumorwatch.sources.spellings import Spellings
from rumorwatch.sources.times import TimeFormat

Location = str | PathLike[str]
Format = Literal["events", "csv", "x", "bluesky"]


class Dataset(Sequence[Recording]):
    """A source's cascades. To use a part of one, make another: `Dataset(filter(...), "name")`."""

    def __init__(self, recordings: Iterable[Recording], name: str = "cascades") -> None:
        self.name, self._recordings = name, list(recordings)
        for cascade_id, count in Counter(each.cascade_id for each in self).most_common(1):
            if count > 1:  # It could be trained on, and then tested.
                raise RumorwatchError(f"{name} holds the cascade {cascade_id!r:.60} {count} times")

    def __len__(self) -> int:
        return len(self._recordings)

    def __iter__(self) -> Iterator[Recording]:
        return iter(self._recordings)

    @overload
    def __getitem__(self, index: int) -> Recording: ...
    @overload
    def __getitem__(self, index: slice) -> "Dataset": ...
    def __getitem__(self, index: int | slice) -> "Recording | Dataset":
        if isinstance(index, slice):
            return Dataset(self._recordings[index], self.name)
        return self._recordings[index]

    def __repr__(self) -> str:
        labels = Counter(each.label or "unlabelled" for each in self)
        counts = "".join(f", {count:,} {label}" for label, count in labels.most_common())
        return f"<Dataset {self.name}: {len(self):,} cascades{counts}>"

    def to_pyg(
        self, retweets: int | None = None, *, task: TaskName = "rumor", encoder: str = ""
    ) -> list[Data]:
        """Each cascade that has events, cut after `retweets`, with one edge for each retweet.

        `y` is the class under `task`. A cascade whose label is outside the task is left out, and
        one with no label has -1. With an `encoder`, each post's embedding ends its row of `x`.
        """
        require_within("retweets", retweets or 0, 0)
        if BUILT_IN.keys() & set(encoder.split("+")):
            raise RumorwatchError(
                f"{encoder} would be fitted on your test posts too; name a pretrained encoder, or "
                "pass your class to `evaluate`, which fits it on each fold"
            )
        chosen, graphs = find_task(task), []
        embed = make_encoder(encoder) if encoder else None
        for each in self:
            if not each.events or (each.label and each.label not in chosen.class_of):
                continue
            graph = each.cascade(len(each.events) if retweets is None else retweets).graph()
            profiles = torch.from_numpy(np.nan_to_num(np.log1p(graph.profiles)))
            embeddings = np.zeros((graph.size, 0), np.float32)
            if embed is not None:
                embeddings = scaled_vectors(embed, graph.texts)
            (data,) = to_data(GraphBatch([graph], torch.device("cpu")), profiles, embeddings)
            target = chosen.target(each.label)
            data.y = torch.tensor([-1 if target is None else target])
            data.cascade_id = each.cascade_id
            graphs.append(data)
        return graphs

    def folds(
        self,
        split: Location = "random",
        *,
        task: TaskName = "rumor",
        folds: int | None = None,
        seed: int = 0,
    ) -> list[tuple["Dataset", "Dataset"]]:
        """The training and test cascades of each fold that `evaluate` makes with these options."""
        labelled = labelled_for(find_task(task), self)
        chosen = make_splits(labelled, find_task(task), split, folds, [seed])[0]
        parts = (chosen.parts(labelled, fold) for fold in chosen.folds)
        return [(Dataset(train, self.name), Dataset(test, self.name)) for train, test in parts]


def load(
    source: Location,
    format: Format = "events",
    *,
    columns: Mapping[str, str] | None = None,
    kinds: Mapping[str, str] | None = None,
    labels: Mapping[Any, str] | None = None,
    time_zone: str | None = None,
    time_format: TimeFormat | None = None,
    on_rejected: Reject | None = None,
) -> Dataset:
    """Read any SOURCE that the commands take: a dataset's name, `simulated`, a folder or a file.

    `columns`, `kinds` and `labels` map your file's words to ours. A line that cannot be used is
    logged and left out. Give `on_rejected`, a function of its number and the reason, to be told.
    """
    reasons = []

    def reject(line: int, reason: str) -> None:
        reasons.append(f"line {line}: {reason}")
        if on_rejected is None:
            logging.getLogger(__name__).warning("line %d was left out: %s", line, reason)
        else:
            on_rejected(line, reason)

    def pairs(words: Mapping[Any, str] | None) -> list[str]:
        return [f"{theirs}={ours}" for theirs, ours in (words or {}).items()]

    spellings = Spellings.from_options(
        pairs(columns), pairs(kinds), pairs(labels), time_zone, time_format
    )
    opened = open_source(os.fspath(source), reject, format, spellings=spellings)
    dataset = Dataset(opened.recordings(), opened.name)
    if reasons and not dataset:
        raise RumorwatchError(f"nothing in {source} could be read as {format!r}; {reasons[0]}")
    return dataset


def as_dataset(data: object) -> Dataset:
    if not isinstance(data, Dataset | str | PathLike):
        raise RumorwatchError(
            f"data is a Dataset, a name or a path, and not a {type(data).__name__}"
        )
    return data if isinstance(data, Dataset) else load(data)


def make_splits(
    recordings: Sequence[Recording],
    task: Task,
    split: Location,
    folds: int | None,
    seeds: Sequence[int],
) -> list[Split]:
    if folds is not None:
        require_within("folds", folds, 2)
    if split in KINDS:
        return [make_split(recordings, task, str(split), folds, seed) for seed in seeds]
    return read_splits(recordings, Path(split), seeds)
