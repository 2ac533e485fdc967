"""Transactional producers, which make commits atomic and fence a partition's earlier owners."""

import asyncio
import time
from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from aiokafka.errors import KafkaError

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.kafka import sending
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.sending import Destination, Message, Messages
from rumorwatch.stream.kafka.topics import (
    IDLE_WRITE_SECONDS,
    explain,
    lacks_acl,
)
from rumorwatch.stream.state import layout
from rumorwatch.stream.worker import blocks

_CLAIM = Message(layout.CLAIM_KEY, b"")


class CommitError(KafkaError):  # type: ignore[misc]
    """Whether the writer was fenced or Kafka was away, only the changelog knows what counted."""

    def __init__(self, block: range, cause: Exception) -> None:
        super().__init__(f"partitions {list(block)} could not commit ({cause})")
        self.block = block

    def __str__(self) -> str:
        return str(self.args[0])


class Writer:
    """For one block of partitions."""

    def __init__(self, cluster: Cluster, block: range) -> None:
        self.block, self._changelog = block, cluster.changelog
        self._producer = sending.new_producer(cluster, f"{cluster.app}-{block[0]}to{block[-1]}")

    async def start(self) -> None:
        """From now on the broker refuses any earlier writer of this block."""
        await self._producer.start()

    async def commit(self, messages: Messages) -> dict[int, int]:
        """Write all of these or none. Returns the last offset in each partition of the changelog.

        Raises ProducerFenced if any of its partitions has been claimed since.
        """
        offsets = await sending.transact(self._producer, messages)
        return {n: some[-1] for (topic, n), some in offsets.items() if topic == self._changelog}

    async def close(self) -> None:
        await sending.close(self._producer)  # The next claim aborts whatever this leaves open.


class Writers:
    """For all of a worker's partitions."""

    def __init__(self, cluster: Cluster, count: int, partitions: Set[int]) -> None:
        self._cluster = cluster
        own = list(blocks.largest_within(range(count), partitions))
        self._rivals = set(blocks.overlapping(range(count), partitions)) - set(own)
        self.each = [Writer(cluster, block) for block in own]
        self.partitions = len(partitions)
        self._last_written: dict[int, float] = {}  # By partition, once it is claimed.

    async def claim(self) -> dict[int, int]:
        """Fence whoever wrote here before, and return the changelog offset of each claim.

        Its own writers start before it fences the others, so that of two workers that claim at
        once, at least one is fenced.

        All state lies before a claim. Faust's recovery waits for the record at the end of the
        changelog, and a transaction marker is never delivered, so it is told to stop there.
        """
        try:
            await asyncio.gather(*(writer.start() for writer in self.each))
            await asyncio.gather(*map(self._fence, self._rivals))
            return await self.commit(self._claims(n for each in self.each for n in each.block))
        except KafkaError as error:
            if lacks_acl(error):  # Any other failure is worth another try.
                raise RumorwatchError(f"cannot write to Kafka: {explain(error)}") from None
            raise

    async def commit(self, by_partition: Mapping[int, Messages]) -> dict[int, int]:
        """Each block's messages in one transaction. Returns each partition's changelog offset."""
        now = time.monotonic()
        idle = (n for n, last in self._last_written.items() if now - last > IDLE_WRITE_SECONDS)
        by_partition = {**self._claims(idle), **by_partition}
        commits = {}
        for writer in self.each:
            messages: dict[Destination, list[Message]] = defaultdict(list)
            for number in filter(writer.block.__contains__, by_partition):
                for destination, some in by_partition[number].items():
                    messages[destination] += some
            if messages:
                commits[writer.block] = writer.commit(messages)
        offsets: dict[int, int] = {}
        outcomes = await asyncio.gather(*commits.values(), return_exceptions=True)
        for block, outcome in zip(commits, outcomes, strict=True):
            if isinstance(outcome, BaseException):
                raise CommitError(block, outcome) if isinstance(outcome, KafkaError) else outcome
            offsets |= outcome
        self._last_written |= dict.fromkeys(offsets, now)
        return offsets

    async def close(self) -> None:
        await asyncio.gather(*(writer.close() for writer in self.each))

    def _claims(self, numbers: Iterable[int]) -> dict[int, Messages]:
        return {number: {(self._cluster.changelog, number): [_CLAIM]} for number in numbers}

    async def _fence(self, block: range) -> None:
        writer = Writer(self._cluster, block)
        try:
            await writer.start()
        finally:
            await writer.close()
