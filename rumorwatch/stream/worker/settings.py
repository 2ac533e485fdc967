"""Keeps workers that would give different results out of one group.

Kafka admits a member only if it names the same assignment protocol as the others. A worker puts
its settings in that name, so the broker enforces this, even for two that start at the same moment.
"""

import asyncio
import time

from rumorwatch.errors import RumorwatchError
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.kafka.cluster import Cluster
from rumorwatch.stream.kafka.rollout import running_settings
from rumorwatch.stream.state.layout import FORMAT


class OtherSettingsError(RumorwatchError):
    def __init__(self, app: str, own: str, theirs: str | None = None) -> None:
        if theirs is None or not theirs.startswith("--"):
            theirs = "other settings, or an earlier release"
        super().__init__(
            f"the workers of {app} run with {theirs}, and this one has {own}; give it the same, "
            "or to change them, stop them all first (`rollout` changes the model with no stop)"
        )


def settings_of(engine: Engine) -> str:
    """All that decides a worker's results."""
    policy = engine.policy
    words = [f"--model {engine.model.name}", f"--every {policy.every}"]
    if policy.at:
        words.append(f"--at {','.join(map(str, sorted(policy.at)))}")
    if policy.threshold is not None:
        words.append(f"--threshold {policy.threshold}")
    else:
        words.append(f"--false-alarms {policy.false_alarms}")
        words += ["--rumor-rich"] if policy.rumor_rich else []
    words += [] if policy.stories else ["--no-stories"]
    return f"{' '.join(words)} (state format {FORMAT})"


async def require_same_settings(cluster: Cluster, own: str, session_timeout: float) -> None:
    """The broker would refuse this worker too, but without naming the others' settings."""
    # A worker that was killed stays in the group until its session ends.
    deadline = time.monotonic() + session_timeout + 3
    while (theirs := await asyncio.to_thread(running_settings, cluster)) and theirs != own:
        if time.monotonic() > deadline:
            raise OtherSettingsError(cluster.app, own, theirs)
        await asyncio.sleep(1)
