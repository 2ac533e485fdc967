"""Turns a false-alarm budget into an alert threshold."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from rumorwatch.errors import RumorwatchError
from rumorwatch.model.classifier import Classifier
from rumorwatch.model.examples import Example

# In place of a training source: sampled verdicts, and the unmarked ones of a format 1 file.
SAMPLED, UNMARKED = -1, -2
_GRAPHS_AT_ONCE = 4000


def cascades_needed(false_alarms: float) -> int:
    return math.ceil(round(1 / false_alarms, 9)) - 1


def trajectories(
    classifier: Classifier, examples: Sequence[Example], counts: NDArray[np.int64]
) -> NDArray[np.float32]:
    """Each cascade's score at each count. One that has ended keeps its last score."""
    scores = np.zeros((len(examples), len(counts)), np.float32)
    if not len(counts):
        return scores
    step = max(_GRAPHS_AT_ONCE // len(counts), 1)
    for start in range(0, len(examples), step):
        some = examples[start : start + step]
        reached = np.minimum(counts, [[example.retweets] for example in some])
        pairs = np.column_stack([np.repeat(np.arange(len(some)), len(counts)), reached.ravel()])
        distinct, position = np.unique(pairs, axis=0, return_inverse=True)
        graphs = [some[n].graph(count) for n, count in distinct.tolist()]
        harmless = classifier.predict(graphs)[:, 0]
        scores[start : start + step] = 1 - harmless[position].reshape(reached.shape)
    return scores


@dataclass(frozen=True)
class Calibration:
    """Scores of harmless cascades, each from a model that had not seen it.

    Those from training come from models that had not seen its story either.
    """

    retweets: NDArray[np.int64]  # The counts at which they were scored.
    scores: NDArray[np.float32]  # (cascades, counts)
    cascades: NDArray[np.int64]  # Hashes.
    sources: NDArray[np.int64]  # The number of each one's training source, or one of those above.
    # The slope and the offset by which verdicts have changed all log-odds since training.
    rescaling: NDArray[np.float64] = field(default_factory=lambda: np.array([1.0, 0.0]))

    def threshold(self, points: Iterable[int], false_alarms: float) -> float:
        """The score that at most this share of harmless cascades ever exceed at these points.

        This is the conformal bound on each cascade's highest score, so it holds over all the
        checks together, provided that new harmless cascades resemble these. A random sample of the
        feed does, so it decides once it is large enough. Until then each training source gets a
        bound, which a larger source cannot outvote, and the highest counts.
        """
        needed = cascades_needed(false_alarms)
        highest = self.scores[:, np.isin(self.retweets, list(points))].max(axis=1, initial=0)
        sampled = self.sources == SAMPLED
        if sampled.sum() >= needed:
            return _conformal_bound(highest[sampled], false_alarms)
        if (~sampled).sum() < needed:
            raise RumorwatchError(
                f"a false-alarm budget of {false_alarms:g} needs {needed} harmless cascades for "
                f"calibration, and this model has {max(sampled.sum(), (~sampled).sum())}; "
                "train or learn on more, raise --false-alarms, or set --threshold"
            )
        groups = [highest[self.sources == source] for source in np.unique(self.sources[~sampled])]
        groups = [group for group in groups if len(group) >= needed] or [highest[~sampled]]
        bound = max(_conformal_bound(group, false_alarms) for group in groups)
        slope, offset = self.rescaling
        return round(float(expit(slope * logit(bound) + offset)), 6)

    def without(self, cascades: Sequence[int]) -> "Calibration":
        return self._keeping(~np.isin(self.cascades, np.array(cascades, np.int64)))

    def taught(
        self, cascades: NDArray[np.int64], scores: NDArray[np.float32], slope: float, offset: float
    ) -> "Calibration":
        """With these sampled verdicts in place of all earlier ones."""
        trained = self._keeping(self.sources >= 0)
        return Calibration(
            self.retweets,
            np.vstack([trained.scores, scores]),
            np.append(trained.cascades, cascades),
            np.append(trained.sources, np.full(len(cascades), SAMPLED)),
            np.array([slope, offset]),
        )

    def _keeping(self, kept: NDArray[np.bool_]) -> "Calibration":
        rows = {name: getattr(self, name)[kept] for name in ("scores", "cascades", "sources")}
        return replace(self, **rows)


def _conformal_bound(highest: NDArray[np.float32], false_alarms: float) -> float:
    rank = math.ceil(round((len(highest) + 1) * (1 - false_alarms), 9))
    return round(float(np.sort(highest)[max(rank, 1) - 1]), 6)
