"""The time from sending an event to reading its check, at a fixed sending rate.

python -m benchmarks.latency [--model NAME] [--workload twitter15] [--no-stories] [--rounds 3]

Times count from when each event was due, so a stall in the sender or the worker shows in full. The
sender and the reader share the worker's cores, so they do as little as they can during a run.
"""

import argparse
import asyncio
import gc
import time
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from statistics import median_low
from typing import Any

import numpy as np
from aiokafka import AIOKafkaConsumer, AIOKafkaProducer, TopicPartition
from msgspec import json

from benchmarks import inputs
from benchmarks.contest import catch_up, run_ours, scratch_deployment, start_ours
from benchmarks.firehose import firehose
from benchmarks.peers.job import checks_due
from benchmarks.printing import print_table
from deploy.kafka.broker import Broker, running_broker
from rumorwatch.core.records import Check, Record, Verdict
from rumorwatch.core.wire import encode
from rumorwatch.model.file import SHIPPED_MODEL, load_model
from rumorwatch.stream.kafka.sending import BATCH_BYTES, keyed_by_cascade
from testbed.deployment import Deployment

_FIRST_BACKLOG, _BACKLOG_SECONDS = 100_000, 15
_IDLE_RATE = 100
_SHARES_OF_PEAK = {"A tenth of peak": 0.1, "A quarter": 0.25, "Half": 0.5}
_LINGER_SECONDS = 0.005  # The default of Kafka's own producer.


async def _exchange(
    deployment: Deployment, events: Sequence[Record], rate: int, checks: int
) -> list[tuple[bytes, float]]:
    """Returns each check, and the seconds from the start to its reading."""
    cluster, partitions = deployment.cluster, deployment.topics.partitions
    options, step = cluster.client_options, max(round(rate * _LINGER_SECONDS), 1)
    async with (
        AIOKafkaProducer(**options, acks="all", max_batch_size=BATCH_BYTES) as producer,
        AIOKafkaConsumer(**options, isolation_level="read_committed") as consumer,
    ):
        consumer.assign([TopicPartition(cluster.checks, number) for number in range(partitions)])
        await consumer.seek_to_end()

        def packed(some: Sequence[Record]) -> list[tuple[int, Any]]:
            encoded = ((event.cascade_id, encode(event)) for event in some)
            batches = []
            for (_, number), messages in keyed_by_cascade(cluster, partitions, encoded).items():
                batches.append((number, batch := producer.create_batch()))
                for message in messages:
                    assert batch.append(key=message.key, value=message.value, timestamp=None)
            return batches

        async def send() -> None:
            for number, batches in enumerate(ticks, start=1):
                await asyncio.sleep(start + (number * step - 1) / rate - time.monotonic())
                sent = [
                    await producer.send_batch(b, cluster.events, partition=p) for p, b in batches
                ]
                await asyncio.gather(*sent)

        async def read() -> None:
            while len(found) < checks:
                fetched, now = await consumer.getmany(timeout_ms=1000), time.monotonic()
                found.extend((m.value, now - start) for some in fetched.values() for m in some)

        ticks = [packed(events[first : first + step]) for first in range(0, len(events), step)]
        await producer.partitions_for(cluster.events)
        found: list[tuple[bytes, float]] = []
        gc.freeze()  # Or a collection's pause here would count as the worker's.
        start = time.monotonic() + 0.5
        await asyncio.wait_for(asyncio.gather(send(), read()), len(events) / rate + 60)
        gc.unfreeze()
        return found


def measure(
    deployment: Deployment, records: Sequence[Record], rate: int, due: dict[str, int]
) -> dict[str, float]:
    """`due` gives the index of the record behind each check."""
    found = asyncio.run(_exchange(deployment, records, rate, len(due)))
    catch_up(deployment, deployment.workers[-1])
    delays = [read - due[json.decode(check, type=Check).id] / rate for check, read in found]
    median, p99, worst = np.percentile(np.array(delays) * 1000, [50, 99, 100]).round(1).tolist()
    return {
        "events_a_second": rate,
        "checks": len(delays),
        "median_ms": median,
        "p99_ms": p99,
        "worst_ms": worst,
    }


def measure_in_turn(
    deployment: Deployment, workload: str, rates: Sequence[int], seconds: int, window: int
) -> list[dict[str, float]]:
    """Each rate takes the next part of one stream, so the encoder has met none of its texts."""
    records = _stream(workload, sum(rates) * seconds)
    checks = [(index, due.check_id) for index, due in checks_due(records, window)]
    runs, start = [], 0
    for rate in rates:
        end = start + rate * seconds
        due = {name: index - start for index, name in checks if start <= index < end}
        runs.append(measure(deployment, records[start:end], rate, due))
        start = end
    return runs


def peak_rate(broker: Broker, workload: str, settings: Sequence[str]) -> int:
    """The rate at which a worker clears a backlog. A short one would understate it, since the
    worker takes a second or so to report that it has finished."""
    size = _FIRST_BACKLOG
    while True:
        rate = run_ours(broker, _stream(workload, size), *settings)[0].events_per_second
        assert rate is not None
        if size >= rate * _BACKLOG_SECONDS:
            return rate
        size = 2 * rate * _BACKLOG_SECONDS


def _stream(workload: str, size: int) -> list[Record]:
    if workload == "firehose":
        return firehose(size)
    whole = inputs.twitter15()
    clones = inputs.cloned(whole, None, size)
    copies = (clones[start : start + len(whole)] for start in range(0, len(clones), len(whole)))
    records = (record for copy in copies for record in inputs.interleaved(copy))
    return list(islice((each for each in records if not isinstance(each, Verdict)), size))


def _medians(runs: Sequence[dict[str, float]]) -> dict[str, float]:
    p99s = [run["p99_ms"] for run in runs]
    medians = {name: median_low(run[name] for run in runs) for name in runs[0]}
    return medians | {"least_p99_ms": min(p99s), "most_p99_ms": max(p99s)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", type=Path, help="`lite` or a file; default: the default model")
    parser.add_argument("--workload", choices=["firehose", "twitter15"], default="firehose")
    parser.add_argument("--no-stories", action="store_true")
    parser.add_argument("--rounds", type=int, default=3, help="report each figure's median")
    parser.add_argument("--seconds", type=int, default=8, help="of each load in each round")
    options = parser.parse_args()
    window, settings = load_model(options.model or SHIPPED_MODEL).window, []
    if options.model:
        settings.append(f"--model={options.model}")
    if not options.no_stories:
        settings.append("--stories")
    if options.workload == "twitter15":
        settings.append("--rumor-rich")
    with running_broker() as broker:
        peak = peak_rate(broker, options.workload, settings)
        loads = {"Nearly idle": _IDLE_RATE}
        loads |= {name: round(peak * share) for name, share in _SHARES_OF_PEAK.items()}
        # The first run is not counted. It warms the broker's JIT, and gives the stream a past.
        rates = [peak // 2, *list(loads.values()) * options.rounds]
        with scratch_deployment(broker, *settings) as deployment:
            start_ours(deployment)
            _, *runs = measure_in_turn(deployment, options.workload, rates, options.seconds, window)
    print_table("Load", {name: _medians(runs[n :: len(loads)]) for n, name in enumerate(loads)})
    print(f"Peak load is {peak:,} events a second.")


if __name__ == "__main__":
    main()
