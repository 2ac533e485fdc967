"""The notifier's loop: read pages, deliver them, and only then commit."""

import logging
import time
from dataclasses import dataclass
from typing import Any

from kafka.errors import KafkaError
from prometheus_client import CollectorRegistry, Counter, Gauge

from rumorwatch.core.records import PageLimit
from rumorwatch.core.stories import Page
from rumorwatch.notify.alertmanager import Alertmanagers
from rumorwatch.notify.firing import FiringPages
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.following import Follower, following
from rumorwatch.stream.kafka.producer import send_now
from rumorwatch.stream.kafka.published import record_in
from rumorwatch.stream.kafka.topics import CONNECT_SECONDS
from rumorwatch.stream.status import serving_status

logger = logging.getLogger(__name__)

_FIRST_WAIT, _LONGEST_WAIT = 0.5, 10


@dataclass(frozen=True)
class NotifySettings:
    firing_seconds: float
    refresh_seconds: float
    pages_per_day: int
    host: str
    port: int


def run_notifier(cluster: Cluster, receivers: Alertmanagers, settings: NotifySettings) -> None:
    with following(cluster, [cluster.pages], f"{cluster.app}-notify") as follower:
        send_now(cluster, PageLimit(settings.pages_per_day, time.time()))
        notifier = Notifier(follower, receivers, settings)
        with serving_status(
            settings.host, settings.port, notifier.registry, notifier.trouble
        ) as port:
            logger.info("serving /metrics and /health on http://%s:%d", settings.host, port)
            while True:
                notifier.step()


class Notifier:
    def __init__(
        self,
        follower: Follower,
        receivers: Alertmanagers,
        settings: NotifySettings,
    ) -> None:
        self._follower, self._receivers = follower, receivers
        self._refresh_seconds = settings.refresh_seconds
        self._pages = FiringPages(settings.firing_seconds, settings.pages_per_day)
        self._first_new = self._rewind(time.time() - settings.firing_seconds)
        self._uncommitted = True  # From the first commit on, no page can be too old to send.
        self._next_refresh = self._next_try = self._wait = 0.0

        self.registry = CollectorRegistry()
        self._failures = Counter(
            "rumorwatch_notify_failures", "Deliveries that failed.", registry=self.registry
        )
        for name, meaning, read in (
            ("firing", "Pages that have not ended.", lambda: len(self._pages)),
            ("undelivered", "Pages and ends still to send.", lambda: self._pages.undelivered),
            ("healthy", "1 if Kafka and Alertmanager answer.", lambda: self.trouble() is None),
        ):
            Gauge(f"rumorwatch_notify_{name}", meaning, registry=self.registry).set_function(read)

    def trouble(self) -> str | None:
        if self._wait:
            return "Alertmanager is not accepting alerts"
        return self._follower.trouble or (None if self._follower.caught_up else "catching up")

    def step(self) -> None:
        for message in self._follower.poll():
            self._take(message)
        # Until it has caught up, a page's end may be still unread.
        if self._follower.caught_up and time.monotonic() >= self._next_try and self._deliver():
            self._commit()

    def _rewind(self, since: float) -> dict[tuple[str, int], int]:
        """Go back to what is undelivered or may still be firing. Returns the former's start."""
        consumer, partitions = self._follower.consumer, self._follower.partitions
        ends = consumer.end_offsets(partitions)
        recent = consumer.offsets_for_times(dict.fromkeys(partitions, max(int(since * 1000), 0)))
        first_new = {}
        for partition in partitions:
            start = found.offset if (found := recent.get(partition)) else ends[partition]
            committed = consumer.committed(partition)
            first_new[tuple(partition)] = start if committed is None else committed
            consumer.seek(partition, min(start, first_new[tuple(partition)]))
        return first_new

    def _take(self, message: Any) -> None:
        self._uncommitted = True
        if isinstance(page := record_in(message), Page):
            is_new = message.offset >= self._first_new[message.topic, message.partition]
            self._pages.add(page, is_new)

    def _deliver(self) -> bool:
        now = time.time()
        # After a failure, Alertmanager may have restarted with nothing.
        refresh = bool(self._wait) or time.monotonic() >= self._next_refresh
        due = self._pages.due(now, refresh)
        if due and not self._receivers.deliver(due):
            self._failures.inc()
            self._wait = min(2 * self._wait or _FIRST_WAIT, _LONGEST_WAIT)
            self._next_try = time.monotonic() + self._wait
            return False
        if new := sum(firing.is_new for firing in due):
            logger.info("delivered %d new pages", new)
        self._pages.delivered(due, now)
        self._wait = 0
        if refresh:
            self._next_refresh = time.monotonic() + self._refresh_seconds
            self._uncommitted = True  # Kafka expires a group's offsets if it is quiet for a week.
        return True

    def _commit(self) -> None:
        if self._uncommitted and self._follower.trouble is None:
            try:
                self._follower.consumer.commit(timeout_ms=CONNECT_SECONDS * 1000)
                self._uncommitted = False
            except KafkaError as error:
                logger.warning("cannot commit, so a restart would send pages again: %s", error)
