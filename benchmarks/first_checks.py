"""The default model's checks a second where every text is new, as most are on a live feed.

python -m benchmarks.first_checks

It needs no Kafka, RocksDB or dataset. The plain contender is the same model, with its encoders on
sentence-transformers. On a CPU the difference in scores is that between 8 bits and 32.
"""

import copy
import time
from collections import defaultdict
from collections.abc import Sequence
from itertools import product
from statistics import median

import numpy as np
import torch

from benchmarks.firehose import firehose
from benchmarks.printing import print_table
from benchmarks.scoring import in_32_bits
from rumorwatch.core.cascade import Cascade, Graph
from rumorwatch.core.records import Event
from rumorwatch.model.classifier import choose_device
from rumorwatch.model.file import load_model
from rumorwatch.model.network import Network
from rumorwatch.sources.datasets.posts import INVENTED

_CHECKS_BY_BATCH_SIZE = {1: 64, 16: 256, 256: 512}
_MESSAGES, _RETWEETS, _ROUNDS = 170_000, 10, 3


def first_checks() -> list[Graph]:
    """Of the firehose's cascades that have a source post, with the text of invented posts."""
    texts = [line for path in sorted(INVENTED.iterdir()) for line in path.read_text().splitlines()]
    cascades: dict[str, Cascade] = defaultdict(Cascade)
    for record in firehose(_MESSAGES, texts=texts):
        if isinstance(record, Event):
            cascades[record.cascade_id].add(record)
    return [c.graph(_RETWEETS) for c in cascades.values() if c.root and c.retweets >= _RETWEETS]


def checks_a_second(network: Network, graphs: Sequence[Graph], size: int) -> float:
    started = time.perf_counter()
    for start in range(0, len(graphs), size):
        network.predict(graphs[start : start + size])
    return len(graphs) / (time.perf_counter() - started)


def main() -> None:
    torch.set_num_threads(1)
    network, graphs, device = load_model().classifier, first_checks(), choose_device("auto")
    assert isinstance(network, Network)
    assert len(graphs) >= max(_CHECKS_BY_BATCH_SIZE.values())
    contenders = {"rumorwatch": network, "plain eager": in_32_bits(network)}

    def unused(name: str) -> Network:
        """A copy with empty caches."""
        return copy.deepcopy(contenders[name]).to(device)

    speeds = defaultdict(list)
    # The first round only warms up.
    for _, (size, count), name in product(
        range(1 + _ROUNDS), _CHECKS_BY_BATCH_SIZE.items(), contenders
    ):
        speeds[name, size].append(checks_a_second(unused(name), graphs[:count], size))
    ours, plain = (unused(name).predict(graphs) for name in contenders)
    rows = {
        name: {f"batch of {n}": round(median(speeds[name, n][1:])) for n in _CHECKS_BY_BATCH_SIZE}
        for name in contenders
    }
    hardware = torch.cuda.get_device_name() if device.type == "cuda" else "one CPU core"
    print_table(f"First checks a second on {hardware}", rows)
    differences = np.abs(ours - plain)
    print(f"Mean difference in score: {differences.mean():.2g}. Largest: {differences.max():.2g}.")


if __name__ == "__main__":
    main()
