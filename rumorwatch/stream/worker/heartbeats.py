"""Sends each partition's heartbeat to its own partition of the threads topic.

These writes also close that topic's segments, so that compaction can remove deleted text.
"""

import time
from collections.abc import Callable
from contextlib import suppress
from typing import NoReturn

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.heartbeat import HEARTBEAT_SECONDS, Heartbeat
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.published import messages_of
from rumorwatch.stream.kafka.sending import sending


def send_heartbeats(cluster: Cluster, latest: Callable[[], list[Heartbeat]]) -> NoReturn:
    """For a thread of its own."""
    while True:
        # The commits report any trouble with Kafka.
        with suppress(RumorwatchError), sending(cluster) as deliver:
            while True:
                beats = latest()
                deliver({(cluster.threads, b.partition): messages_of([b]) for b in beats})
                time.sleep(HEARTBEAT_SECONDS if beats else 0.2)
        time.sleep(HEARTBEAT_SECONDS)
