"""The stories stage on Kafka. It runs on a thread of the worker that holds partition 0."""

import logging
import shutil
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from kafka import TopicPartition
from prometheus_client import CollectorRegistry

from rumorwatch.model.text.encoder import Encoders
from rumorwatch.stories.engine import StoryEngine
from rumorwatch.stories.metrics import StoryMetrics
from rumorwatch.stories.store import read_ledger
from rumorwatch.stream.kafka import published
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.reading import open_consumer
from rumorwatch.stream.kafka.sending import Deliver, Message, sending
from rumorwatch.stream.kafka.topics import (
    IDLE_WRITE_SECONDS,
    TOMBSTONE_SECONDS,
    KafkaTroubleError,
    Topics,
)
from rumorwatch.stream.state.purge import purge, purging
from rumorwatch.stream.state.rocks import RocksStore, open_database
from rumorwatch.stream.state.store import Change, DamagedStateError

logger = logging.getLogger(__name__)

_BATCH_RECORDS = 200  # With an encoder, a few seconds.
_OFFSET_KEY = b"o"  # The last changelog record that the local copy has, and when it was written.
_CLAIM = Message(b"claim", b"{}")
_RETRY_SECONDS = 1
_LINGER_SECONDS = 0.2  # A transaction for each brief would take the CPU that checks wait for.


class StoryStage:
    """Reads the briefs topic, and commits its results and its state in one transaction.

    1. Start the stage's one transactional producer, which makes the broker refuse any earlier one.
    2. Write a claim to the changelog, and bring the local copy up to that claim.
    3. Read on from the offset in the state. For each batch, commit to Kafka and then to RocksDB.

    After any failure it starts again from the first step, so nothing is lost or repeated.
    """

    def __init__(self, cluster: Cluster, encoders: Encoders) -> None:
        self.trouble: str | None = None
        self._cluster, self._encoders = cluster, encoders
        self._metrics = StoryMetrics()

    def register(self, registry: CollectorRegistry) -> None:
        registry.register(self._metrics)

    def run(self, topics: Topics, parent: Path, leads: Callable[[], bool | None]) -> None:
        """`leads` gives None during a rebalance, in which the stage goes on as it was."""
        folder = parent / f"stories-{topics.ids[self._cluster.stories_changelog]}"
        while True:
            if (is_ours := leads()) is False:
                self.trouble = None
                _remove_copies(parent)  # A copy that is not kept up would miss deletes.
            if not is_ours:
                time.sleep(0.2)
                continue
            _remove_copies(parent, but=folder)
            try:
                self._lead(topics, folder, leads)
            except (KafkaTroubleError, DamagedStateError) as error:
                logger.warning("the stories stage starts again: %s", error)
                self.trouble = "The stories stage cannot use Kafka or its state"
                if isinstance(error, DamagedStateError):
                    _remove_copies(parent)
                time.sleep(_RETRY_SECONDS)
            finally:
                self._metrics.stop()

    def _lead(self, topics: Topics, folder: Path, leads: Callable[[], bool | None]) -> None:
        cluster = self._cluster
        self.trouble = "The stories stage is restoring its state"
        with (
            sending(cluster, f"{cluster.app}-stories") as commit,
            open_consumer(cluster) as consumer,
            _open_copy(folder) as store,
        ):
            self._restore(store, consumer, self._claim(commit))
            engine = StoryEngine(store, self._encoders)
            ledger, briefs = engine.state.ledger, TopicPartition(cluster.briefs, 0)
            if ledger.log != topics.ids[cluster.briefs]:
                ledger.log, ledger.next_offset = topics.ids[cluster.briefs], 0
            consumer.assign([briefs])
            consumer.seek(briefs, ledger.next_offset)
            self.trouble, claimed = None, time.monotonic()
            while leads() is not False:
                fetched = consumer.poll(timeout_ms=200, max_records=_BATCH_RECORDS)
                if messages := fetched.get(briefs):
                    self._commit(messages, engine, commit, store)
                    if len(messages) < _BATCH_RECORDS:
                        time.sleep(_LINGER_SECONDS)
                if time.monotonic() - claimed > IDLE_WRITE_SECONDS:
                    _copy(store, [], self._claim(commit))
                    claimed = time.monotonic()
                self._metrics.note(engine, messages[-1].timestamp / 1000 if messages else None)

    def _claim(self, commit: Deliver) -> int:
        """It goes to each compacted topic, since Kafka closes a segment only at a write."""
        cluster = self._cluster
        topics = cluster.briefs, cluster.stories, cluster.stories_changelog
        return commit({(topic, 0): [_CLAIM] for topic in topics})[topics[-1], 0][-1]

    def _restore(self, store: RocksStore, consumer: Any, claim: int) -> None:
        changelog = TopicPartition(self._cluster.stories_changelog, 0)
        offset, written = map(int, (store.get(_OFFSET_KEY) or b"-1 0").split())
        if offset >= claim or (written and time.time() - written > TOMBSTONE_SECONDS):
            raise DamagedStateError("its local state is out of step with the changelog")
        consumer.assign([changelog])
        consumer.seek(changelog, offset + 1)
        while offset < claim:
            if messages := consumer.poll(timeout_ms=200).get(changelog):
                offset = messages[-1].offset
                _copy(store, [(each.key, each.value) for each in messages], offset)

    def _commit(
        self, messages: Sequence[Any], engine: StoryEngine, commit: Deliver, store: RocksStore
    ) -> None:
        cluster = self._cluster
        read = [(published.brief_in(each), each.timestamp / 1000) for each in messages]
        records = [record for record, _ in read if record is not None]
        engine.state.ledger.next_offset = messages[-1].offset + 1
        results = engine.process(records, [time for record, time in read if record is not None])
        outgoing = {
            (cluster.stories, 0): published.messages_of(results.outputs),
            (cluster.pages, 0): published.messages_of(results.pages),
            (cluster.stories_changelog, 0): [Message(*change) for change in results.changes],
        }
        offsets = commit({place: some for place, some in outgoing.items() if some})
        _copy(store, results.changes, offsets[cluster.stories_changelog, 0][-1])
        self._metrics.count(results)


def _copy(store: RocksStore, changes: Sequence[Change], offset: int) -> None:
    store.write([*changes, (_OFFSET_KEY, b"%d %d" % (offset, time.time()))])


@contextmanager
def _open_copy(folder: Path) -> Iterator[RocksStore]:
    with closing(open_database(folder)) as database:
        store = RocksStore(database)

        def purge_deleted() -> None:
            purge(store, ledger.deletes if (ledger := read_ledger(store)) else 0)

        with purging(purge_deleted, outlives_us=True):
            yield store


def _remove_copies(parent: Path, but: Path | None = None) -> None:
    for folder in set(parent.glob("stories-*")) - {but}:
        shutil.rmtree(folder)
