"""Tells from the workers' heartbeats whether the page is showing the present."""

import time

from rumorwatch.stream.heartbeat import HEARTBEAT_SECONDS, Heartbeat

SILENT_SECONDS = 4 * HEARTBEAT_SECONDS
_BEHIND_FROM = 50_000  # Records.


class Liveness:
    """Counts only heartbeats that come while it watches, so it trusts no other machine's clock."""

    def __init__(self) -> None:
        self._heard: dict[int, tuple[Heartbeat, float]] = {}

    def hear(self, beat: Heartbeat) -> None:
        self._heard = self._heard | {beat.partition: (beat, time.monotonic())}

    @property
    def fresh(self) -> list[Heartbeat]:
        oldest = time.monotonic() - SILENT_SECONDS
        return [beat for beat, heard in self._heard.values() if heard > oldest]

    @property
    def trouble(self) -> str | None:
        if not self._heard:
            return "Waiting for a worker"
        if not (beats := self.fresh):
            return "No worker is answering, so nothing new is scored"
        if missing := beats[0].partitions - len(beats):
            return f"No worker has {missing} of the {beats[0].partitions} parts of the feed"
        if (lag := sum(beat.lag for beat in beats)) >= _BEHIND_FROM:
            return f"The workers are {lag:,} events behind"
        return next((beat.trouble for beat in beats if beat.trouble), None)
