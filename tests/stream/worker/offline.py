"""The worker's own commit, over a log and a changelog that the test holds in place of Kafka."""

import asyncio
from types import SimpleNamespace

import msgspec

from rumorwatch.core import wire
from rumorwatch.core.records import Alert, Check, Verdict
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.sending import Message
from rumorwatch.stream.kafka.topics import Topics, partition_of
from rumorwatch.stream.state.store import MemoryStore
from rumorwatch.stream.worker.commit import commit
from rumorwatch.stream.worker.feed_reports import Reporter, control_records
from rumorwatch.stream.worker.incoming import take_runs
from rumorwatch.stream.worker.partition import Partition, Turn, take_turns
from tests.support import DAY

CLUSTER = Cluster("unused", "app")
RESULTS = {CLUSTER.checks: Check, CLUSTER.alerts: Alert, CLUSTER.verdicts: Verdict}


class CrashError(Exception):
    pass


class Replica(MemoryStore):
    def apply(self, changes, _offset):
        self.write(changes)


class Worker:
    """One partition."""

    def __init__(self, engine, records, arrivals=None, cache_bytes=10**9, number=0, partitions=1):
        self.log, self.number, self._topics = [], number, Topics(partitions, "e", {})
        for record, arrival in zip(records, arrivals or [0] * len(records), strict=True):
            self.append(record, arrival)
        self.engine, self.store, self.outputs, self.changelog = engine, Replica(), [], []
        self.dead_letters, self._cache_bytes = [], cache_bytes
        self.restart()

    def append(self, record, arrival=0):
        """A record, its bytes, or a control record's `Message`."""
        key, value = (record.key, record.value) if isinstance(record, Message) else (None, record)
        value = value if isinstance(value, bytes) else wire.encode(value)
        offset = len(self.log)
        self.log.append(
            SimpleNamespace(key=key, value=value, offset=offset, timestamp=arrival * 1000)
        )

    def restart(self):
        self.store.write(self.changelog)
        self.partition = Partition(
            self.number, CLUSTER, self._topics, self.store, self.engine, self._cache_bytes
        )
        self.position = self.partition.ledger.next_offset

    def read(self, count, now=999 * DAY, clock=0, crash=None):
        """Returns what it wrote to Kafka. It may `crash` "before" or "after" writing that."""
        messages = self.log[self.position : self.position + count]
        messages = take_runs({0: messages}, count)[0][0]
        self.position += len(messages)
        turns = [Turn(self.partition, clock=clock)]
        if messages:
            turns = take_turns([self.partition], {self.number: messages}, now)
        self._written, self._crash = {}, crash
        try:
            asyncio.run(commit(turns, self, self, now))
        except CrashError:
            self.restart()
        return self._written

    async def process(self, engine, batches):
        engine.process(batches)

    async def commit(self, by_partition):
        if self._crash == "before":
            raise CrashError
        self._written = by_partition.get(self.number, {})
        for (topic, _), messages in self._written.items():
            if topic in RESULTS:
                self.outputs += [
                    msgspec.json.decode(m.value, type=RESULTS[topic]) for m in messages
                ]
            elif topic == CLUSTER.changelog:
                self.changelog += [(message.key, message.value) for message in messages]
            else:
                self.dead_letters += messages
        if self._crash == "after":
            raise CrashError
        return {self.number: 0}


class Group:
    """A worker for each partition, and the reports that they write to each other's logs."""

    def __init__(self, engine, partitions):
        self.workers = [
            Worker(engine, [], number=n, partitions=partitions) for n in range(partitions)
        ]
        self._reporters = [
            Reporter(CLUSTER, partitions, lambda worker=worker: [worker.partition.snapshot.feed])
            for worker in self.workers
        ]

    @property
    def outputs(self):
        return [output for worker in self.workers for output in worker.outputs]

    def send(self, records):
        for record in records:
            self.workers[partition_of(record.cascade_id, len(self.workers))].append(record)

    def read(self):
        for worker in self.workers:
            while worker.position < len(worker.log):
                worker.read(10**6)
            worker.read(0)

    def report(self, now=0):
        """Returns how many partitions had news."""
        news = []
        for reporter in self._reporters:
            if due := reporter.due(now):
                reporter.note_sent(due, now)
                news += [each.report for each in due]
        for worker in self.workers:
            for record in control_records(news):
                worker.append(record)
        return len(news)
