"""The header's figures and the live curve, from the workers' heartbeats."""

from collections.abc import Sequence
from math import sqrt

from rumorwatch.stream.grading import SIDES, Tally
from rumorwatch.stream.heartbeat import Heartbeat

_Z = 1.96  # For 95%.


def figures(beats: Sequence[Heartbeat]) -> dict[str, object]:
    # During a rollout, partitions differ. The page follows those that have the newest model.
    newest = max(beats, key=lambda each: each.rollout_ms, default=None)
    peers = [each for each in beats if newest and each.model == newest.model]
    threshold = max((each.threshold for each in peers), default=None)
    tally = Tally()
    for beat in peers:
        tally.include(beat.tally)
    curve = [
        {"retweets": point, "graded": graded, "accuracy": tally.correct(point) / graded}
        for point in (newest.points if newest else ())
        if (graded := tally.graded(point))
    ]
    counts = ("judged", "alerted", "sampled", "sampled_alerted")
    sides = {side: {name: getattr(tally, name).get(side, 0) for name in counts} for side in SIDES}
    return {
        "watched": sum(each.live_cascades for each in beats),
        "model": newest.model if newest else None,
        "threshold": threshold._asdict() if threshold else None,
        "curve": curve,
        "intervals": {
            side: wilson_interval(own["sampled_alerted"], own["sampled"])
            for side, own in sides.items()
        },
        **{str(side): own for side, own in sides.items()},
    }


def wilson_interval(part: int, whole: int) -> tuple[float, float] | None:
    if whole <= 0:
        return None
    centre = (part + _Z**2 / 2) / (whole + _Z**2)
    reach = _Z * sqrt(part * (whole - part) / whole + _Z**2 / 4) / (whole + _Z**2)
    return max(centre - reach, 0), min(centre + reach, 1)
