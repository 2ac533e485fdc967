"""Real worker processes on a real broker, for the benchmarks and the tests."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from time import monotonic
from typing import Any

from kafka import KafkaProducer

from rumorwatch.core.records import Output, Record
from rumorwatch.core.source import in_batches
from rumorwatch.stories.store import read_ledger
from rumorwatch.stream.kafka import published
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.producer import send
from rumorwatch.stream.kafka.reading import read_messages, read_outputs, watching_backlog
from rumorwatch.stream.kafka.topics import connect, ensure_topics
from rumorwatch.stream.state.store import MemoryStore
from testbed.forking import Fork
from testbed.process import Worker, spawn
from testbed.waiting import wait_for


class Deployment:
    """One app's topics and workers."""

    def __init__(
        self, cluster: Cluster, folder: Path, options: Sequence[str] = (), partitions: int = 3
    ) -> None:
        self.cluster, self.folder, self.options = cluster, folder, options
        self.topics = ensure_topics(cluster, partitions)
        self.workers: list[Worker] = []

    def start_worker(
        self,
        *options: str,
        state: Path | None = None,
        env: Mapping[str, str] | None = None,
        program: Sequence[str] | None = None,
        prepare: Callable[[], None] | None = None,
    ) -> Worker:
        """With no `program` for Python to run, it is a fork, which first calls `prepare`."""
        folder = state or self.folder / f"{self.cluster.app}-{len(self.workers)}"
        command = ["worker", f"--state={folder}", "--port=0", *self.options, *options]
        return self.start(*command, env=env, program=program, prepare=prepare)

    def start(
        self,
        *arguments: str,
        env: Mapping[str, str] | None = None,
        program: Sequence[str] | None = None,
        prepare: Callable[[], None] | None = None,
    ) -> Worker:
        """Any command that takes this deployment's --broker and --app."""
        name, *options = arguments
        command = [name, f"--broker={self.cluster.brokers}", f"--app={self.cluster.app}", *options]
        log = self.folder / f"{self.cluster.app}-{len(self.workers)}.log"
        if program is None:
            self.workers.append(Worker(Fork(command, log, env, prepare), log))
        else:
            self.workers.append(spawn([*program, *command], log, env))
        return self.workers[-1]

    def send(self, records: Iterable[Record]) -> None:
        send(self.cluster, self.topics, (batch for batch, _ in in_batches(records)), lambda _: None)

    def send_raw(self, messages: Iterable[Mapping[str, Any]], **options: Any) -> None:
        with closing(connect(KafkaProducer, self.cluster, **options)) as producer:
            for sent in [producer.send(self.cluster.events, **message) for message in messages]:
                sent.get(30)

    def catch_up(self, seconds: float = 90, alive: Worker | None = None) -> None:
        def caught_up() -> bool:
            assert alive is None or alive.process.poll() is None, alive.log
            return not backlog()

        with watching_backlog(self.cluster) as backlog:
            wait_for(caught_up, "the workers to catch up", seconds)

    def catch_up_stories(self, seconds: float = 90) -> None:
        """Call once the workers have caught up."""
        briefs = [each for each in self.messages(self.cluster.briefs) if published.brief_in(each)]
        store, deadline = MemoryStore(), monotonic() + seconds

        def caught_up() -> bool:
            if monotonic() > deadline:
                raise TimeoutError("gave up waiting for the stories stage to catch up")
            ledger = read_ledger(store)
            return ledger is not None and ledger.next_offset > briefs[-1].offset

        for message in read_messages(self.cluster, [self.cluster.stories_changelog], caught_up):
            store.write([(message.key, message.value)])

    def drain(self, seconds: float = 90) -> list[Output]:
        """Wait until the workers have finished all that was sent, and return what they wrote."""
        self.catch_up(seconds)
        return list(read_outputs(self.cluster))

    def messages(self, topic: str) -> list[Any]:
        return list(read_messages(self.cluster, [topic]))

    def close(self) -> None:
        for worker in self.workers:
            worker.kill()
