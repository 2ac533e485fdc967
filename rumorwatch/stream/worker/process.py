"""The life of a worker process: its data folder, its health, its watchdog and its end."""

import asyncio
import logging
import os
import shutil
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from threading import Thread
from typing import Any, Protocol

from aiokafka.errors import KafkaError
from filelock import FileLock, Timeout
from prometheus_client import CollectorRegistry

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.heartbeat import Heartbeat
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.logs import quieten_retries
from rumorwatch.stream.kafka.topic_checks import check_topics
from rumorwatch.stream.kafka.topics import Topics, ensure_topics, explain
from rumorwatch.stream.state.store import DamagedStateError
from rumorwatch.stream.status import serving_status
from rumorwatch.stream.worker.heartbeats import send_heartbeats
from rumorwatch.stream.worker.owner import PartitionOwner

logger = logging.getLogger(__name__)

FIRST_PORT = 9470
_UNHEALTHY_SECONDS = 15
_STOP_SECONDS = 4


@dataclass(frozen=True)
class WorkerSettings:
    data: Path
    host: str = "127.0.0.1"
    port: int | None = None
    partitions: int | None = None
    standbys: int = 0
    session_timeout: float = 20
    stall_timeout: float = 180
    device: str = "cpu"  # For models that are rolled out.


class SecondStage(Protocol):
    """The stories stage, as the worker that hosts it sees it."""

    trouble: str | None

    def register(self, registry: CollectorRegistry) -> None: ...

    def run(self, topics: Topics, parent: Path, leads: Callable[[], bool | None]) -> None:
        """It never returns. It works, in a folder under `parent`, while this worker leads."""


def run_worker(
    engine: Engine, cluster: Cluster, settings: WorkerSettings, stories: SecondStage | None
) -> None:
    """Work until SIGTERM or SIGINT. Raises if the worker cannot go on."""
    quieten_retries()
    topics = ensure_topics(cluster, settings.partitions, needed=cluster.topics)
    check_topics(cluster)
    # Faust would take a relative folder to lie inside itself.
    with _own_folder(settings.data.resolve() / cluster.app) as (slot, folder):
        port = FIRST_PORT + slot if settings.port is None else settings.port
        folder = _folder_for_changelog(folder, topics.ids[cluster.changelog])
        try:
            asyncio.run(_work(engine, cluster, topics, settings, stories, folder, port))
        except DamagedStateError as error:
            shutil.rmtree(folder)
            raise RumorwatchError(f"{error}; the next start restores it from Kafka") from None
        except KafkaError as error:
            raise RumorwatchError(
                f"cannot go on with Kafka at {cluster.brokers}: {explain(error)}"
            ) from None


async def _work(
    engine: Engine,
    cluster: Cluster,
    topics: Topics,
    settings: WorkerSettings,
    stories: SecondStage | None,
    folder: Path,
    port: int,
) -> None:
    owner = PartitionOwner(
        engine,
        cluster,
        topics,
        folder,
        settings.standbys,
        settings.session_timeout,
        settings.device,
    )
    asked_to_stop = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, asked_to_stop.set)
    Thread(target=_watchdog, args=(owner, settings.stall_timeout), daemon=True).start()
    if stories is not None:
        _start_stories(stories, owner, cluster, topics, folder.parent)

    with serving_status(
        settings.host, port, owner.metrics.registry, lambda: _trouble(owner)
    ) as port:
        logger.info("model %s alerts above %g", engine.model.name, engine.threshold)
        logger.info("serving /metrics and /health on http://%s:%d", settings.host, port)
        jobs = (owner.bridge.run(), owner.survey(), asked_to_stop.wait())
        tasks: list[asyncio.Future[Any]] = [owner.failure, *(asyncio.create_task(j) for j in jobs)]
        finished, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        with suppress(TimeoutError):
            await asyncio.wait_for(_leave(owner), _STOP_SECONDS)
    for task in finished:
        task.result()
    logger.info("stopped")


def _start_stories(
    stories: SecondStage, owner: PartitionOwner, cluster: Cluster, topics: Topics, folder: Path
) -> None:
    loop = asyncio.get_running_loop()

    def run() -> None:
        try:
            stories.run(topics, folder, owner.leads)
        except Exception as error:
            loop.call_soon_threadsafe(owner.fail, error)

    def heartbeats() -> list[Heartbeat]:
        is_stuck = time.monotonic() - owner.last_progress > _UNHEALTHY_SECONDS
        return owner.heartbeats("A worker is stuck" if is_stuck else stories.trouble)

    # Scoring gives up the GIL at each native call, and by default would wait 5 ms to get it back.
    sys.setswitchinterval(0.001)
    stories.register(owner.metrics.registry)
    Thread(target=run, daemon=True).start()
    Thread(target=send_heartbeats, args=(cluster, heartbeats), daemon=True).start()


async def _leave(owner: PartitionOwner) -> None:
    await owner.release()
    await owner.bridge.stop()


def _trouble(owner: PartitionOwner) -> str | None:
    if owner.failure.done():
        return "failed"
    if (quiet := time.monotonic() - owner.last_progress) > _UNHEALTHY_SECONDS:
        return f"no progress for {quiet:.0f} s"
    return None if owner.ready else "joining the group and restoring state"


def _watchdog(owner: PartitionOwner, stall_timeout: float) -> None:
    # It counts its own ticks, so that a process that was suspended gets its time to recover.
    stalled, seen = 0, owner.last_progress
    while stalled < stall_timeout:
        time.sleep(1)
        stalled, seen = (stalled + 1 if owner.last_progress == seen else 0), owner.last_progress
    logger.critical("no progress for %g s, so the worker exits; check Kafka", stall_timeout)
    os._exit(1)  # Whatever is stuck would hold up a tidy exit too. Nothing uncommitted counts.


def _folder_for_changelog(parent: Path, changelog_id: str) -> Path:
    """A local copy says nothing about another changelog that has the same name, so it goes."""
    folder = parent / f"changelog-{changelog_id}"
    for other in set(parent.glob("changelog-*")) - {folder}:
        shutil.rmtree(other)
    folder.mkdir(exist_ok=True)
    return folder


@contextmanager
def _own_folder(parent: Path) -> Iterator[tuple[int, Path]]:
    """The first numbered folder that no other worker on this machine is using."""
    with ExitStack() as stack:
        for slot in count():
            folder = parent / f"worker-{slot}"
            folder.mkdir(parents=True, exist_ok=True)
            with suppress(Timeout):
                stack.enter_context(FileLock(folder / "lock", blocking=False))
                break
        yield slot, folder
