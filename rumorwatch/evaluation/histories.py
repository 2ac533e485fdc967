"""What the stream said about each cascade, gathered from its outputs or from its state."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, field

from rumorwatch.core.records import Alert, Check, Output, Verdict, split_run
from rumorwatch.stream.grading import CheckSummary
from rumorwatch.stream.state.view import StateView


@dataclass
class History:
    checks: list[CheckSummary] = field(default_factory=list)
    alert: Alert | None = None
    verdict: Verdict | None = None


Histories = dict[str, History]


def from_outputs(outputs: Iterable[Output]) -> Histories:
    histories: Histories = defaultdict(History)
    for output in outputs:
        history = histories[output.cascade_id]
        if isinstance(output, Check):
            # A cascade that starts over after it has expired keeps its first life's checks.
            if not history.checks or output.retweets > history.checks[-1].retweets:
                history.checks.append(CheckSummary.of(output))
        elif isinstance(output, Alert):
            history.alert = history.alert or output
        else:
            history.verdict = None if output.withdrawn else output
    return dict(histories)


def from_state(state: StateView) -> Histories:
    return {name: History(head.checks, head.alert, head.verdict) for name, head in state.heads()}


def runs_in(histories: Histories) -> set[str | None]:
    """The replays that these cascades belong to. None stands for live cascades."""
    return {split_run(cascade_id)[0] for cascade_id in histories}


def of_run(histories: Histories, run: str | None) -> Histories:
    return {name: history for name, history in histories.items() if split_run(name)[0] == run}
