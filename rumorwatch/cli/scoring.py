"""The options that `score`, `worker` and `console` share, and the engine that they describe."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from rumorwatch.cli import options
from rumorwatch.cli.terminal import stderr
from rumorwatch.core.schedule import DEFAULT_EVERY, DEFAULT_FALSE_ALARMS

if TYPE_CHECKING:
    from rumorwatch.stream.embedded import Pipeline
    from rumorwatch.stream.engine import Engine


@dataclass(frozen=True, kw_only=True)
class Scoring:
    model: options.Model = None
    every: options.Every = DEFAULT_EVERY
    at: options.At = ""
    false_alarms: options.FalseAlarms = DEFAULT_FALSE_ALARMS
    threshold: options.Threshold = None
    rumor_rich: options.RumorRich = False
    device: options.Device = "auto"

    def engine(self, *, for_feed: bool = False, stories: bool = False) -> "Engine":
        """Only a feed's scores can raise the threshold. A labelled dataset is mostly rumors."""
        from rumorwatch.stream.allocation import tune_memory
        from rumorwatch.stream.loading import load_engine
        from rumorwatch.stream.policy import Policy

        points, rumor_rich = options.counts(self.at), self.rumor_rich or not for_feed
        policy = Policy(self.every, points, self.false_alarms, self.threshold, rumor_rich, stories)
        engine = load_engine(self.model, policy, self.device)
        tune_memory()
        return engine


def explain_results(pipeline: "Pipeline") -> None:
    """Say why there may be fewer alerts or grades than the user expects."""
    from rumorwatch.stream.grading import describe_ungraded

    if pipeline.threshold.source == "feed":
        stderr.print(
            f"The model's own bound is {pipeline.engine.threshold:g}. "
            "If rumors are common in this feed, --rumor-rich keeps to that."
        )
    if pipeline.unheard:
        stderr.print(
            f"Fact-checks and other directives that were not used: {pipeline.unheard:,}. "
            "`stories` uses them, and so does `score` with --fact-checks."
        )
    for line in describe_ungraded(pipeline.ungraded):
        stderr.print(line)
