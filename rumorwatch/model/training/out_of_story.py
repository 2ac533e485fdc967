"""Scores training cascades with models that have not met their stories."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from rumorwatch.core.schedule import DEFAULT_FALSE_ALARMS, check_points
from rumorwatch.model.calibration import Calibration, cascades_needed, trajectories
from rumorwatch.model.classifier import Classifier
from rumorwatch.model.examples import Example
from rumorwatch.model.trained import Rates, cascade_hash
from rumorwatch.model.training.splits import Indices

_MOST_CASCADES = 1000  # Of one class in one source. More would only fill the file.


class OutOfStory:
    """The harmless cascades set the threshold, and the rumors tell what recall it gives."""

    def __init__(
        self, examples: Sequence[Example], counts: NDArray[np.int64], seed: int, with_rumors: bool
    ) -> None:
        self._examples, self._counts = examples, counts
        self._points = np.array(check_points(int(counts.max(initial=0))))
        groups = defaultdict(list)
        for index in np.random.default_rng(seed).permutation(len(examples)).tolist():
            if with_rumors or not examples[index].target:
                groups[examples[index].source, examples[index].target > 0].append(index)
        self._chosen = {index for group in groups.values() for index in group[:_MOST_CASCADES]}
        self._harmless: list[Example] = []
        self._scores = [np.zeros((0, len(counts)), np.float32)]
        self._highest_of_rumors: dict[int, list[float]] = defaultdict(list)

    def score(self, fold: Indices, rest: Sequence[Example], classifier: Classifier) -> None:
        """`classifier` was fitted on `rest`, which is all but the fold."""
        held_out = [self._examples[index] for index in fold.tolist() if index in self._chosen]
        # A model that met only rumors from some source takes the source itself for a sign of one.
        # The final model does not, so such scores would only push the threshold to 1.
        met = {example.source for example in rest if not example.target}
        harmless = [each for each in held_out if not each.target and each.source in met]
        self._harmless += harmless
        self._scores.append(trajectories(classifier, harmless, self._counts))
        rumors = [each for each in held_out if each.target]
        for rumor, scores in zip(
            rumors, trajectories(classifier, rumors, self._points), strict=True
        ):
            self._highest_of_rumors[rumor.source].append(float(scores.max()))

    def calibration(self) -> Calibration:
        return Calibration(
            self._counts,
            np.vstack(self._scores),
            np.array([cascade_hash(each.name) for each in self._harmless], np.int64),
            np.array([each.source for each in self._harmless], np.int64),
        )

    def rates(self, names: Sequence[str]) -> dict[str, Rates]:
        """For each source, under the default checks and budget."""
        calibration = self.calibration()
        if len(calibration.scores) < cascades_needed(DEFAULT_FALSE_ALARMS):
            return {}
        threshold = calibration.threshold(self._points.tolist(), DEFAULT_FALSE_ALARMS)
        highest = calibration.scores[:, self._points].max(axis=1)
        return {
            name: Rates.at(
                threshold, self._highest_of_rumors[number], highest[calibration.sources == number]
            )
            for number, name in enumerate(names)
        }
