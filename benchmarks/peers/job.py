"""What every peer does with a record, over whatever keyed state its engine gives it.

The state is in small values, so that no event reads or writes a whole cascade.
"""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

import msgspec
import torch

from rumorwatch.core import wire
from rumorwatch.core.cascade import Cascade, Graph
from rumorwatch.core.records import Check, Event, Verdict
from rumorwatch.model.file import load_model
from rumorwatch.stream.allocation import tune_memory
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.policy import Policy

Get = Callable[[str], bytes | None]
Put = Callable[[str, bytes], None]

_EVERY = Policy().every
_decode_block = msgspec.json.Decoder(Event).decode_lines


class Due(NamedTuple):
    cascade_id: str
    graph: Graph
    closing: bool


class Job:
    def __init__(self) -> None:
        broker, app, model, folder = sys.argv[1:]
        self.cluster, self.folder = Cluster(broker, app), Path(folder)
        self.model = load_model(Path(model))
        torch.set_num_threads(1)
        tune_memory()  # As the worker does.

    def apply(self, value: bytes, get: Get, put: Put) -> Due | None:
        """Takes a source post before its retweets, as the workloads have it."""
        record = wire.decode(value)
        retweets = int(get("retweets") or -1)
        if isinstance(record, Verdict):
            unscored = retweets < self.model.window and (retweets % _EVERY or not retweets)
            return _due(record.cascade_id, retweets, get, closing=True) if unscored else None
        if not isinstance(record, Event) or get(f"event {record.id}") is not None:
            return None
        retweets += 1
        put(f"event {record.id}", value)
        put("retweets", b"%d" % retweets)
        if retweets > self.model.window:
            return None
        block = f"block {retweets // _EVERY}"
        put(block, (get(block) or b"") + value + b"\n")
        if retweets and not retweets % _EVERY:
            return _due(record.cascade_id, retweets, get, closing=False)
        return None

    def score(self, waiting: Sequence[Due]) -> list[bytes]:
        model, checks = self.model, []
        rows = model.classifier.predict([due.graph for due in waiting]).round(6).tolist()
        for (cascade_id, graph, closing), row in zip(waiting, rows, strict=True):
            check = Check(
                id=f"{cascade_id}:{graph.size - 1}",
                cascade_id=cascade_id,
                retweets=graph.size - 1,
                elapsed_s=float(graph.delays[-1]),
                score=round(1 - row[0], 6),
                probabilities=dict(zip(model.task.classes, row, strict=True)),
                model=model.name,
                task=model.task.name,
                closing=closing,
                trained_on=model.trained_on(cascade_id),
            )
            checks.append(wire.encode(check))
        return checks


def _due(cascade_id: str, retweets: int, get: Get, closing: bool) -> Due:
    cascade = Cascade()
    for block in range(retweets // _EVERY + 1):
        for event in _decode_block(get(f"block {block}") or b""):
            cascade.add(event)
    return Due(cascade_id, cascade.graph(), closing)
