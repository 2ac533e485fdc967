"""Runs the worker and its peers in turn on a real broker, and checks that their checks agree.

python -m benchmarks.throughput [--json] [--full] [--rounds N] [--model FILE]
"""

import argparse
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

import msgspec
import torch

from benchmarks import inputs
from benchmarks.contest import (
    PEERS,
    Figures,
    run_model_only,
    run_ours,
    run_peer,
    scratch_deployment,
)
from benchmarks.printing import print_table
from deploy.kafka.broker import Broker, running_broker
from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Alert, Check
from rumorwatch.model.file import load_model
from testbed.results import assert_same_results, without_verdicts

# A rival takes one cascade in this many, so that each runs for about as long.
_ONE_IN = {
    "whole": {"faust": 12, "quix": 8, "quix_batched": 2, "model_only": 1},
    "scored": {"faust": 48, "quix": 32, "quix_batched": 4, "model_only": 4},
}


def compare(
    broker: Broker,
    recordings: Sequence[Recording],
    model: Path,
    one_in: dict[str, int],
    source: str | None,
) -> dict[str, Figures]:
    """`source` is the name under which `score` reads the same cascades, if they have one."""
    records = inputs.interleaved(recordings)
    # The peers raise no alerts, so with PLRD the worker raises none either.
    ours, outputs = run_ours(broker, records, f"--model={model}", "--threshold=1")
    results = {"rumorwatch": ours}
    for name, share in one_in.items():
        print(f"  {name}", file=sys.stderr)
        some = inputs.sample(recordings, share)
        ids = {each.cascade_id for each in some}
        checks = [o for o in outputs if isinstance(o, Check) and o.cascade_id in ids]
        if name in PEERS:
            own = [record for record in records if record.cascade_id in ids]
            results[name], theirs = run_peer(broker, own, name, model)
            assert_same_results(theirs, checks)
        else:
            results[name] = run_model_only(some, checks, model)
    results["rumorwatch, lite model"] = run_ours(broker, records, "--model=lite", "--rumor-rich")[0]
    with_stories = "--rumor-rich", "--stories"
    results["the same, with stories"] = run_ours(broker, records, "--model=lite", *with_stories)[0]
    results["rumorwatch, all defaults"], outputs = run_ours(broker, records, *with_stories)
    if source is not None:
        command = [sys.executable, "-m", "rumorwatch", "score", source]
        scored = subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout
        expected = msgspec.json.Decoder(Check | Alert).decode_lines(scored)
        difference = assert_same_results(without_verdicts(outputs), expected)
        print(
            f"  its checks and alerts are those of `score`, within {difference:.0e}",
            file=sys.stderr,
        )
    return results


def median_run(contender: str, runs: list[Figures]) -> Figures:
    runs.sort(key=lambda run: run.events_per_cpu_second)
    rates = [run.events_per_cpu_second for run in runs]
    print(f"  {contender}: {rates[0]:,} to {rates[-1]:,} events a CPU-second", file=sys.stderr)
    return runs[(len(runs) - 1) // 2]


def replay_rate(broker: Broker, records: int) -> int:
    """Of the whole command, with its reading of the dataset."""
    with scratch_deployment(broker) as deployment:
        kafka = [f"--broker={broker.address}", f"--app={deployment.cluster.app}"]
        started = time.monotonic()
        subprocess.run(
            [sys.executable, "-m", "rumorwatch", "replay", "twitter15", *kafka], check=True
        )
        return round(records / (time.monotonic() - started))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--json", action="store_true")
    parser.add_argument("--full", action="store_true", help="give the rivals every cascade")
    parser.add_argument("--rounds", type=int, default=1, help="report each contender's median run")
    parser.add_argument("--model", type=Path, help="a PLRD file; default: train one and keep it")
    options = parser.parse_args()
    torch.set_num_threads(1)
    model, whole = options.model or inputs.twitter15_plrd(), inputs.twitter15()
    workloads = {"whole": whole, "scored": inputs.cloned(whole, load_model(model).window, 10**6)}
    results = {}
    with running_broker() as broker:
        for name, recordings in workloads.items():
            print(f"The workload {name!r}", file=sys.stderr)
            one_in = dict.fromkeys(_ONE_IN[name], 1) if options.full else _ONE_IN[name]
            source = "twitter15" if recordings is whole else None
            rounds = [
                compare(broker, recordings, model, one_in, source) for _ in range(options.rounds)
            ]
            results[name] = {
                contender: median_run(contender, [each[contender] for each in rounds])
                for contender in rounds[0]
            }
        replay = replay_rate(broker, results["whole"]["rumorwatch"].events)

    def ratio(figures: dict[str, Figures], rival: str) -> float:
        return figures["rumorwatch"].events_per_cpu_second / figures[rival].events_per_cpu_second

    ratios = {
        rival: round(min(ratio(figures, rival) for figures in results.values()), 2)
        for rival in _ONE_IN["whole"]
    }
    if options.json:
        report = {"ratios": ratios, "workloads": results, "replay_events_per_second": replay}
        print(msgspec.json.encode(report).decode())
        return
    for name, figures in results.items():
        print_table(f"Workload: {name}", figures)
    print_table("Rival", {rival: {"ours_over_theirs": value} for rival, value in ratios.items()})
    print(f"`replay twitter15` sends {replay:,} events a second.")


if __name__ == "__main__":
    main()
