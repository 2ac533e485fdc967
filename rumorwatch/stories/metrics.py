"""The stories stage's Prometheus metrics. Only the worker that runs it has the gauges."""

import time
from collections import Counter
from collections.abc import Iterator

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from rumorwatch.stories.engine import Results, StoryEngine
from rumorwatch.stories.pager import DAY


class StoryMetrics(Collector):
    def __init__(self) -> None:
        self._flags = Counter({"fact-check": 0, "verdict": 0})
        self._pages = Counter({"alert": 0, "flag": 0})
        self._gauges: list[tuple[str, str, float]] = []

    def count(self, results: Results) -> None:
        self._flags.update("verdict" if flag.judged else "fact-check" for flag in results.flags)
        raised = (page for page in results.pages if page.ended is None)
        self._pages.update("flag" if page.flag else "alert" for page in raised)

    def note(self, engine: StoryEngine, last_brief: float | None) -> None:
        """`last_brief` is when the one just read was written, or None if there was none to read."""
        ledger, now = engine.state.ledger, time.time()
        spent = sum(sent > now - DAY for sent in ledger.pager.sent)
        self._gauges = [
            ("stories", "Stories that are held.", ledger.stories),
            ("story_cascades", "The cascades in them.", ledger.cascades),
            ("fact_checks", "Fact-checks that are held.", ledger.fact_checks),
            ("pages_per_day", "The limit on pages.", ledger.pager.per_day),
            ("pages_last_day", "Pages in the last 24 hours.", spent),
            ("stories_timestamp_seconds", "How far the stage has read.", last_brief or now),
        ]

    def stop(self) -> None:
        self._gauges = []

    def collect(self) -> Iterator[Metric]:
        for name, meaning, value in self._gauges:
            yield GaugeMetricFamily(f"rumorwatch_{name}", meaning, value)
        for name, meaning, counts in (
            ("flags", "Cascades that surely repeat a debunked claim.", self._flags),
            ("pages", "Stories that were let through to page.", self._pages),
        ):
            family = CounterMetricFamily(f"rumorwatch_{name}", meaning, labels=["reason"])
            for reason, count in counts.items():
                family.add_metric([reason], count)
            yield family
