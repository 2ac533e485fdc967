"""Runs one contender on a topic that is already full, and measures its process."""

import os
import secrets
import signal
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from msgspec import Struct

from benchmarks.inputs import installed, interleaved
from benchmarks.peers.job import checks_due
from deploy.kafka.broker import Broker
from rumorwatch.core.records import Check, Output, Record
from rumorwatch.model.file import load_model
from rumorwatch.replay.simulator import is_simulated, simulate
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.reading import read_outputs
from rumorwatch.stream.kafka.topics import DEFAULT_PARTITIONS, delete_topics
from testbed.deployment import Deployment
from testbed.process import Worker, spawn

_PATIENCE_SECONDS = 3600
_SCORER_NEEDS = ("torch", "torch-geometric", "scipy", "safetensors", "huggingface-hub")
_JOB_NEEDS = ("msgspec", "xxhash", "cachetools", "platformdirs", "filelock")


class Peer(NamedTuple):
    name: str  # Of its module in `benchmarks.peers`.
    python: str
    requirements: Sequence[str]


QUIX = Peer("quix_batched", sys.executable, ["quixstreams==3.28.2"])


def bytewax_on(python: str) -> Peer:
    """Its last build is for Python 3.12, so it cannot share the project's packages."""
    shared = [f"{name}=={version(name)}" for name in (*_SCORER_NEEDS, *_JOB_NEEDS)]
    return Peer("bytewax_batched", python, ["bytewax[kafka]==0.21.1", *shared])


class Figures(Struct, omit_defaults=True):
    events: int
    checks: int
    events_per_cpu_second: int
    checks_per_cpu_second: int
    events_per_second: int | None = None
    peak_memory_mb: int | None = None
    changelog_bytes_per_event: int | None = None


@contextmanager
def scratch_deployment(broker: Broker, *options: str) -> Iterator[Deployment]:
    cluster = Cluster(broker.address, f"bench{secrets.token_hex(4)}")
    with TemporaryDirectory(prefix="rumorwatch-") as folder:
        with closing(Deployment(cluster, Path(folder), options, DEFAULT_PARTITIONS)) as deployment:
            yield deployment
        delete_topics(cluster)


def start_ours(deployment: Deployment) -> Worker:
    program = ["-m", "rumorwatch"]
    options = ["--session-timeout=600", "--device=cpu"]
    if "--stories" not in deployment.options:  # No peer does that work.
        options.append("--no-stories")
    return deployment.start_worker(*options, program=program).wait_until_ready()


def catch_up(deployment: Deployment, worker: Worker) -> None:
    """With the stories stage, if it runs."""
    deployment.catch_up(_PATIENCE_SECONDS, worker)
    if "--stories" in deployment.options:
        deployment.catch_up_stories(_PATIENCE_SECONDS)


def run_ours(
    broker: Broker, records: Sequence[Record], *options: str
) -> tuple[Figures, list[Output]]:
    with scratch_deployment(broker, *options) as deployment:
        return measure(broker, deployment, start_ours(deployment), records)


def run_peer(
    broker: Broker, records: Sequence[Record], peer: Peer, model: Path
) -> tuple[Figures, list[Output]]:
    packages = installed(peer.python, *peer.requirements)
    env = os.environ | {"OMP_NUM_THREADS": "1", "PYTHONPATH": str(packages)}
    with scratch_deployment(broker) as deployment:
        cluster, folder = deployment.cluster, deployment.folder
        arguments = [cluster.brokers, cluster.app, str(model), str(folder / "state")]
        program = ["-m", f"benchmarks.peers.{peer.name}", *arguments]
        deployment.workers.append(process := spawn(program, folder / "log", env, peer.python))
        return measure(broker, deployment, process, records)


def measure(
    broker: Broker, deployment: Deployment, worker: Worker, records: Sequence[Record]
) -> tuple[Figures, list[Output]]:
    """Start-up is left out: a few cascades go through first."""
    deployment.send(interleaved([each.until(20) for each in simulate(40)]))
    catch_up(deployment, worker)
    cpu = worker.cpu_seconds
    worker.signal(signal.SIGSTOP)  # So that it shares no core with the sender.
    deployment.send(records)
    worker.signal(signal.SIGCONT)
    started = time.monotonic()
    catch_up(deployment, worker)
    cpu, elapsed = worker.cpu_seconds - cpu, time.monotonic() - started
    memory = worker.peak_memory_mb
    assert worker.stop() == 0, worker.log
    outputs = [o for o in read_outputs(deployment.cluster) if not is_simulated(o.cascade_id)]
    checks, app = sum(isinstance(output, Check) for output in outputs), deployment.cluster.app
    changelog = broker.log_bytes(f"{app}-*changelog") + broker.log_bytes(f"changelog__{app}")
    figures = Figures(
        len(records),
        checks,
        round(len(records) / cpu),
        round(checks / cpu),
        round(len(records) / elapsed),
        memory,
        round(changelog / len(records)) if changelog else None,
    )
    return figures, outputs


def run_model_only(records: Sequence[Record], model: Path) -> Figures:
    """Only `predict` is timed, on graphs that were cut beforehand, in batches of 2,000."""
    loaded = load_model(model)
    graphs = [due.graph for _, due in checks_due(records, loaded.window)]
    loaded.classifier.predict(graphs[:100])
    started = time.process_time()
    for start in range(0, len(graphs), 2000):
        loaded.classifier.predict(graphs[start : start + 2000])
    cpu, events = time.process_time() - started, len(records)
    return Figures(events, len(graphs), round(events / cpu), round(len(graphs) / cpu))


def median_run(contender: str, runs: Sequence[Figures]) -> Figures:
    ranked = sorted(runs, key=lambda run: run.events_per_cpu_second)
    least, most = ranked[0].events_per_cpu_second, ranked[-1].events_per_cpu_second
    print(f"  {contender}: {least:,} to {most:,} events a CPU-second", file=sys.stderr)
    return ranked[(len(ranked) - 1) // 2]
