"""Checks a second of a model alone, by batch size, and whether CUDA agrees with the CPU.

python -m benchmarks.scoring [--model FILE] [--trials]

It needs no Kafka, RocksDB or dataset. The cascades are simulated, and so is the training data of
the PLRD that it uses unless it is given a model.
"""

import argparse
import copy
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from benchmarks.peers import eager
from benchmarks.printing import print_table
from rumorwatch.core.cascade import Graph
from rumorwatch.model.architectures.plrd import PLRD, PLRDSettings
from rumorwatch.model.classifier import Fitting, choose_device
from rumorwatch.model.file import load_model
from rumorwatch.model.network import Network
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.text.pretrained import Pretrained
from rumorwatch.model.training.train import Recipe, train
from rumorwatch.replay.simulator import simulate

Predict = Callable[[Sequence[Graph]], NDArray[Any]]
BATCH_SIZES = (1, 16, 256, 4096)
TOLERANCE = 1e-4
_SECONDS = 0.5
_ROUNDS = 4


def contenders(
    network: Network, device: torch.device, trials: bool
) -> Iterator[tuple[str, Predict]]:
    """Each has a copy of its own."""
    ours = copy.deepcopy(network).to(device)
    yield "rumorwatch", ours.predict
    if not isinstance(ours, PLRD) or ours.settings != PLRDSettings():
        return
    yield "plain eager", partial(eager.predict, ours)
    if trials:
        yield "with bf16", torch.autocast(device.type, torch.bfloat16)(ours.predict)
        compiled = copy.deepcopy(network).to(device)
        for name in ("influence", "susceptibility", "feature_attention", "user_attention"):
            compiled.get_submodule(name).compile(dynamic=True)
        yield "with torch.compile", compiled.predict


def in_32_bits(network: Network) -> Network:
    """A copy whose encoders run on a CPU as they do on a GPU. It must not have scored yet."""
    network = copy.deepcopy(network)
    for part in network.modules():
        if isinstance(part, Pretrained):
            part.loaded = replace(part.loaded, is_int8=False)
    return network


def checks_per_second(predict: Predict, graphs: Sequence[Graph], size: int) -> int:
    """`predict` returns an array in host memory, so a GPU's work is inside the timing."""
    started, done = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - started) < _SECONDS:
        first = done % len(graphs)
        done += len(predict(graphs[first : first + size]))
    return round(done / elapsed)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path)
    parser.add_argument("--trials", action="store_true", help="also try bf16 and torch.compile")
    options = parser.parse_args()
    torch.set_num_threads(1)
    if options.model:
        model = load_model(options.model)
    else:
        model = train(list(simulate(100, 1)), Recipe("plrd", TASKS["rumor"]), Fitting(), points=[])
    network = model.classifier
    assert isinstance(network, Network)
    cascades = (recording.cascade(model.window) for recording in simulate(600))
    graphs = [each.graph(n) for each in cascades for n in range(10, each.retweets + 1, 10)]
    graphs = [graphs[index] for index in np.random.default_rng(0).integers(len(graphs), size=4096)]
    agrees = True

    for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        expected = (copy.deepcopy if device == "cpu" else in_32_bits)(network).predict(graphs)
        rows, each = {}, dict(contenders(network, choose_device(device), options.trials))
        speeds: dict[tuple[str, int], int] = {}
        # They take turns and keep their best, so that warming up and a busy moment count for none.
        for _, size, name in product(range(_ROUNDS), BATCH_SIZES, each):
            speed = checks_per_second(each[name], graphs, size)
            speeds[name, size] = max(speed, speeds.get((name, size), 0))
        for name, predict in each.items():
            difference = np.abs(predict(graphs) - expected).max()
            agrees &= difference <= TOLERANCE or name.startswith("with")
            by_size = {f"batch of {size}": speeds[name, size] for size in BATCH_SIZES}
            rows[name] = {**by_size, "largest_difference": float(f"{difference:.1g}")}
        hardware = torch.cuda.get_device_name() if device == "cuda" else "one CPU core"
        print_table(f"Checks a second on {hardware}", rows)
    if not torch.cuda.is_available():
        print("There is no CUDA device, so its agreement with the CPU was not checked.")
    if not agrees:
        print(f"Scores differ from the CPU's by more than {TOLERANCE}.")
    return int(not agrees)


if __name__ == "__main__":
    sys.exit(main())
