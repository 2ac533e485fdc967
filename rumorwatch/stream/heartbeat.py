"""How one partition stands, as its worker tells the consoles every two seconds."""

from typing import TYPE_CHECKING, Self

from msgspec import Struct

from rumorwatch.core.records import Rollout
from rumorwatch.stream.budget import Threshold
from rumorwatch.stream.grading import Tally, total
from rumorwatch.stream.state.layout import Ledger

if TYPE_CHECKING:  # It brings PyTorch, which a console on Kafka does without.
    from rumorwatch.stream.engine import Engine

HEARTBEAT_SECONDS = 2


class Heartbeat(Struct, tag_field="type", tag="heartbeat"):
    partition: int
    partitions: int
    model: str
    rollout: Rollout | None  # Where that model is, unless it is the workers' own.
    rollout_ms: int
    threshold: Threshold
    points: list[int]  # The retweet counts at which checks are made.
    live_cascades: int
    tally: Tally
    lag: int = 0
    trouble: str | None = None  # A sentence for people, if the worker or its stories are stuck.

    @classmethod
    def of(cls, partition: int, ledger: Ledger, engine: "Engine", threshold: Threshold) -> Self:
        return cls(
            partition,
            ledger.partitions or 1,
            engine.model.name,
            ledger.rollout,
            ledger.rollout_ms,
            threshold,
            engine.points,
            ledger.live_cascades,
            total([ledger.grades], engine.model.task.name),
        )
