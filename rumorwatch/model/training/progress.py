"""Whether verdicts have made a model better, cross-validated on those verdicts."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from math import sqrt

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

from rumorwatch.core.schedule import DEFAULT_FALSE_ALARMS, check_points
from rumorwatch.errors import RumorwatchError
from rumorwatch.model.teaching.judged import Judged, scored_counts
from rumorwatch.model.teaching.taught import Taught
from rumorwatch.model.trained import Model, Rates

_FEWEST_TO_RANK = 10  # Of each class. With fewer, an AUC is mostly chance.
_AUC_NOISE = 0.02


@dataclass(frozen=True)
class Standing:
    """One model on a set of verdicts, under the default checks and budget."""

    threshold: float | None  # None if it has too few harmless cascades to set one.
    sampled: Rates  # Only these estimate a feed's recall and false alarms.
    auc: float | None  # Over all the verdicts.


@dataclass(frozen=True)
class Progress:
    before: Standing
    after: Standing

    @property
    def why_worse(self) -> str | None:
        before, after = self.before, self.after
        if before.auc is not None and after.auc is not None and after.auc < before.auc - _AUC_NOISE:
            return f"it ranks the verdicts worse (AUC {after.auc:.3f}, from {before.auc:.3f})"
        old, new = before.sampled, after.sampled
        allowed = DEFAULT_FALSE_ALARMS * old.harmless
        # Giving up recall is right where it had been bought with too many false alarms.
        if old.false_alarms <= allowed and old.caught - new.caught > sqrt(old.caught):
            return f"it catches {new.caught} of {new.rumors} sampled rumors, from {old.caught}"
        if new.false_alarms > max(old.false_alarms, allowed) + 2 * sqrt(allowed + 1):
            return f"it has {new.false_alarms} sampled false alarms, from {old.false_alarms}"
        return None


def compare(old: Model, new: Model) -> Progress:
    """On the new model's verdicts, each scored as if that one had not been learned."""
    return Progress(_standing(old, new.judged), _standing(new, new.judged))


def _standing(model: Model, judged: Sequence[Judged]) -> Standing:
    from sklearn.metrics import roc_auc_score

    points, threshold = check_points(model.window), None
    with suppress(RumorwatchError):
        threshold = model.calibration.threshold(points, DEFAULT_FALSE_ALARMS)
    scores = _highest_scores(model, judged, points)
    is_rumor = np.array([each.target > 0 for each in judged], bool)
    sampled = np.array([each.sampled for each in judged], bool)
    rankable = min(is_rumor.sum(), (~is_rumor).sum()) >= _FEWEST_TO_RANK
    return Standing(
        threshold,
        Rates.at(threshold or 1, scores[sampled & is_rumor], scores[sampled & ~is_rumor]),
        float(roc_auc_score(is_rumor, scores)) if rankable else None,
    )


def _highest_scores(
    model: Model, judged: Sequence[Judged], points: list[int]
) -> NDArray[np.float64]:
    checked = np.isin(scored_counts(model.window), points)
    log_odds = np.array([np.array(each.log_odds)[checked].max() for each in judged])
    if judged and isinstance(taught := model.classifier, Taught):
        lessons, by_class = taught.lessons, taught.class_shifts([each.start for each in judged])
        left_out = {
            e.name: shift for e, shift in zip(lessons.judged, lessons.left_out, strict=True)
        }
        direct = by_class[:, 1:].max(axis=1) - by_class[:, 0]
        shifts = [left_out.get(each.name, own) for each, own in zip(judged, direct, strict=True)]
        log_odds = lessons.slope * log_odds + lessons.offset + shifts
    return np.asarray(expit(log_odds))
