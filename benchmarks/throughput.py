"""Runs the worker and its peers in turn on a real broker, and checks that their checks agree.

python -m benchmarks.throughput [--json] [--rounds N] [--workload NAME] [--no-shipped] [--scale X]
                                [--bytewax PYTHON]
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import msgspec
import torch

from benchmarks import inputs
from benchmarks.contest import (
    QUIX,
    Figures,
    Peer,
    bytewax_on,
    median_run,
    run_model_only,
    run_ours,
    run_peer,
    scratch_deployment,
)
from benchmarks.firehose import firehose
from benchmarks.printing import print_table
from deploy.kafka.broker import Broker, running_broker
from rumorwatch.core import wire
from rumorwatch.core.records import Alert, Check, Output, Record
from rumorwatch.model.file import load_model
from testbed.results import assert_same_results, without_verdicts

OURS, LITE, DEFAULTS = "rumorwatch", "rumorwatch, lite model", "rumorwatch, all defaults"
Results = Mapping[str, Mapping[str, Figures]]  # By workload, and then by contender.

# Sizes are in records, and give runs of about 6 to 12 seconds. A contest's rivals share one sample.
_CONTEST = {"whole": 400_000, "scored": 250_000, "firehose": 300_000}
_SHIPPED = {
    "whole": {LITE: 600_000, DEFAULTS: 150_000},
    "scored": {},
    "firehose": {LITE: 300_000, DEFAULTS: 120_000},
}
_SHIPPED_OPTIONS = {LITE: ["--model=lite"], DEFAULTS: ["--stories"]}
_OF_TWITTER15 = ("whole", "scored")


def samples_of(workload: str, window: int, scale: float) -> Callable[[int], list[Record]]:
    """A function that gives about so many of its records."""

    @cache
    def sample(size: int) -> list[Record]:
        size = round(size * scale)
        if workload == "firehose":
            return firehose(size)
        whole = inputs.twitter15()
        if workload == "scored":
            return inputs.interleaved(inputs.cloned(whole, window, size))
        share = size / sum(len(each.events) for each in whole)
        return inputs.interleaved(inputs.sample(whole, share))

    return sample


def contest(
    broker: Broker, records: Sequence[Record], model: Path, peers: Sequence[Peer]
) -> Iterator[tuple[str, Figures]]:
    # The peers raise no alerts, so with PLRD the worker raises none either.
    figures, outputs = run_ours(broker, records, f"--model={model}", "--threshold=1")
    yield OURS, figures
    for peer in peers:
        figures, theirs = run_peer(broker, records, peer, model)
        assert_same_results(theirs, [each for each in outputs if isinstance(each, Check)])
        yield peer.name, figures
    yield "model_only", run_model_only(records, model)


def shipped(
    broker: Broker, workload: str, sample: Callable[[int], list[Record]], against_score: bool
) -> Iterator[tuple[str, Figures]]:
    for name, size in _SHIPPED[workload].items():
        is_dataset = workload in _OF_TWITTER15
        options = [*_SHIPPED_OPTIONS[name], *(["--rumor-rich"] if is_dataset else [])]
        figures, outputs = run_ours(broker, sample(size), *options)
        # A feed's own threshold depends on its partitions, so only a dataset's alerts must agree.
        if against_score and is_dataset and name == DEFAULTS:
            assert_same_as_score(sample(size), outputs)
        yield name, figures


def assert_same_as_score(records: Sequence[Record], outputs: Sequence[Output]) -> None:
    with TemporaryDirectory() as folder:
        (path := Path(folder) / "events.jsonl").write_bytes(wire.encode_lines(records))
        command = [sys.executable, "-m", "rumorwatch", "score", str(path), "--rumor-rich"]
        scored = subprocess.run([*command, "--device=cpu"], check=True, stdout=subprocess.PIPE)
    expected = msgspec.json.Decoder(Check | Alert).decode_lines(scored.stdout)
    difference = assert_same_results(without_verdicts(outputs), expected)
    print(f"  checks and alerts are those of `score`, within {difference:.0e}", file=sys.stderr)


def replay_rate(broker: Broker) -> int:
    """Of the whole command, with its reading of the dataset."""
    records = sum(1 for each in inputs.twitter15() for _ in each.records())
    with scratch_deployment(broker) as deployment:
        kafka = [f"--broker={broker.address}", f"--app={deployment.cluster.app}"]
        started = time.monotonic()
        subprocess.run(
            [sys.executable, "-m", "rumorwatch", "replay", "twitter15", *kafka], check=True
        )
        return round(records / (time.monotonic() - started))


def over_each_rival(results: Results) -> dict[str, dict[str, float]]:
    """Our events a CPU-second over theirs, by rival and then by workload."""
    rivals = [name for name in next(iter(results.values())) if name not in (OURS, LITE, DEFAULTS)]
    return {
        rival: {name: _over(figures[OURS], figures[rival]) for name, figures in results.items()}
        for rival in rivals
    }


def headline_ratios(results: Results) -> dict[str, float]:
    """Each is the lowest among its rivals and workloads, and is left out if one was not run."""
    over = over_each_rival(results)
    peers = [rival for rival in over if rival != "model_only"]
    ratios = {
        name: min(over[rival][workload] for rival in rivals for workload in workloads)
        for name, rivals, workloads in [
            ("quix_batched", peers, _OF_TWITTER15),
            ("firehose", peers, ("firehose",)),
            ("model_only", ["model_only"], _OF_TWITTER15),
        ]
        if all(workload in results for workload in workloads)
    }
    if all(LITE in results.get(workload, {}) for workload in ("whole", "firehose")):
        cost = _over(results["whole"][LITE], results["firehose"][LITE])
        ratios["firehose_message_cost"] = cost
    return ratios


def _over(ours: Figures, theirs: Figures) -> float:
    return round(ours.events_per_cpu_second / theirs.events_per_cpu_second, 2)


def _print(results: Results, replay: int | None) -> None:
    for name, figures in results.items():
        print_table(f"Workload: {name}", figures)
    print_table("rumorwatch over", over_each_rival(results))
    meanings = {
        "quix_batched": "rumorwatch over the fastest peer, at worst, on Twitter15",
        "firehose": "rumorwatch over the fastest peer on the firehose",
        "model_only": "rumorwatch over the model alone, at worst, on Twitter15",
        "firehose_message_cost": "A firehose message's cost over a Twitter15 event's, with `lite`",
    }
    for name, ratio in headline_ratios(results).items():
        print(f"{meanings[name]}: {ratio}.")
    if replay:
        print(f"`replay twitter15` sends {replay:,} events a second.")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--rounds", type=int, default=1, help="report each contender's median run")
    parser.add_argument("--workload", action="append", choices=_CONTEST, help="default: all")
    parser.add_argument("--no-shipped", action="store_true", help="run only the contest, with PLRD")
    parser.add_argument("--scale", type=float, default=1, help="multiply each sample's size")
    parser.add_argument("--model", type=Path, help="a PLRD file; default: train one and keep it")
    parser.add_argument("--bytewax", metavar="PYTHON", help="run Bytewax too, on this Python 3.12")
    return parser.parse_args()


def main() -> None:
    options = _options()
    torch.set_num_threads(1)
    model, results = options.model or inputs.twitter15_plrd(), {}
    peers = [QUIX, bytewax_on(options.bytewax)] if options.bytewax else [QUIX]
    if not options.bytewax:
        print("Without --bytewax, the fastest peer is left out of the ratios.", file=sys.stderr)
    with running_broker() as broker:
        for workload in options.workload or _CONTEST:
            print(f"The workload {workload!r}", file=sys.stderr)
            sample = samples_of(workload, load_model(model).window, options.scale)
            rounds = []
            for number in range(options.rounds):
                rounds.append(dict(contest(broker, sample(_CONTEST[workload]), model, peers)))
                if not options.no_shipped:
                    rounds[-1].update(shipped(broker, workload, sample, against_score=not number))
            results[workload] = {
                name: median_run(name, [each[name] for each in rounds]) for name in rounds[0]
            }
        replay = replay_rate(broker) if "whole" in results and not options.no_shipped else None
    if options.json:
        report = {
            "ratios": headline_ratios(results),
            "rivals": over_each_rival(results),
            "workloads": results,
            "replay_events_per_second": replay,
        }
        print(msgspec.json.encode(report).decode())
    else:
        _print(results, replay)


if __name__ == "__main__":
    main()
