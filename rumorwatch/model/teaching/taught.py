"""A trained classifier, with what verdicts have taught it since."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from cachetools import FIFOCache
from msgspec import Struct
from msgspec.structs import astuple
from numpy.typing import NDArray
from scipy.special import log_expit, logsumexp, softmax

from rumorwatch.core.cascade import Graph
from rumorwatch.core.records import Resemblance
from rumorwatch.core.schedule import DEFAULT_FALSE_ALARMS
from rumorwatch.model.calibration import cascades_needed
from rumorwatch.model.classifier import Classifier, Fitting
from rumorwatch.model.examples import Example
from rumorwatch.model.features import EARLY_RETWEETS, Column
from rumorwatch.model.teaching.judged import Judged, Start, starts_of
from rumorwatch.model.teaching.laplace import posterior
from rumorwatch.model.teaching.likeness import Likeness, Matrix

Table = NDArray[np.float64]
Flags = NDArray[np.bool_]

_LEVEL_VARIANCE = 100
_SLOPE_VARIANCE = 0.05
_SLOPES = (0.2, 2)
_SAMPLED_LEVEL_VARIANCE = 1
_COPY_FROM, _FULL_COPY = 0.5, 0.8  # The cosine of the sources' terms.
_COPY_PULL = 3
_RESEMBLES_FROM = 0.3
_RECENT_CASCADES = 100_000
_ROWS_AT_ONCE = 512


class Lessons(Struct):
    """All that a model file holds of verdicts."""

    judged: list[Judged]
    duals: list[float]
    slope: float
    offset: float
    left_out: list[float]  # For each verdict, the shift that the others alone give its cascade.


class Taught(Classifier):
    r"""A Gaussian process over verdicts, whose prior mean is the base classifier's log-odds.

    .. math::
        y(x) = a \, y_\mathrm{base}(x) + b + \textstyle\sum_i \alpha_i k(x, x_i) + c(x)

    :math:`k` is `Likeness`, and :math:`c` pulls a near copy of a judged source toward its label.

    It learns what sets a rumor apart from a harmless cascade with the same base score, which holds
    however the cascades were picked for judging. How many of them were rumors does depend on that,
    so a free constant takes it up and is thrown away, and :math:`b` comes from sampled ones alone.

    Shapes: duals (verdicts,); output (graphs, classes).
    """

    def __init__(self, base: Classifier, lessons: Lessons, classes: int) -> None:
        self.base, self.lessons, self.settings = base, lessons, base.settings
        self._likeness = Likeness([each.start for each in lessons.judged])
        self._truth = np.eye(classes)[[each.target for each in lessons.judged]]
        self._duals = np.array(lessons.duals)
        self._recent: FIFOCache[int, Column] = FIFOCache(_RECENT_CASCADES)

    @classmethod
    def by(cls, judged: list[Judged], base: Classifier, classes: int) -> Self:
        starts = [each.start for each in judged]
        kernel, of_sources, related = Likeness(starts).to_known(starts)
        prior = np.array([each.early_log_odds for each in judged])
        targets = np.array([each.target for each in judged])
        sampled = np.array([each.sampled for each in judged])
        duals, shifts, slope = _regress(
            kernel, prior, targets > 0, _controlled(targets, sampled, related)
        )
        np.fill_diagonal(of_sources, 0)
        pulls = _pulls(of_sources, np.eye(classes)[targets])
        shifts += pulls[:, 1:].max(axis=1) - pulls[:, 0]
        offset = _offset((slope * prior + shifts)[sampled], targets[sampled] > 0)
        return cls(base, Lessons(judged, duals.tolist(), slope, offset, shifts.tolist()), classes)

    def fit(self, examples: Sequence[Example], fitting: Fitting) -> None:
        raise TypeError("it is fitted by `Taught.by`")

    def predict(self, graphs: Sequence[Graph]) -> Table:
        logits = np.log(self.base.predict(graphs).clip(min=1e-12))
        log_odds = logsumexp(logits[:, 1:], axis=1) - logits[:, 0]
        logits[:, 0] -= (self.lessons.slope - 1) * log_odds + self.lessons.offset
        keys = list(map(_key_of_start, graphs))
        shifts = {key: self._recent.get(key) for key in keys}
        if new := {k: graph for k, graph in zip(keys, graphs, strict=True) if shifts[k] is None}:
            found = self.class_shifts(starts_of(list(new.values()), self.base))
            shifts.update(computed := dict(zip(new, found, strict=True)))
            self._recent.update(computed)
        return np.asarray(softmax(logits + np.array([shifts[key] for key in keys]), axis=1))

    def class_shifts(self, starts: Sequence[Start]) -> Table:
        """What the verdicts add to each class's logit."""
        shifts = []
        for first in range(0, len(starts), _ROWS_AT_ONCE):
            kernel, of_sources, _ = self._likeness.to_known(starts[first : first + _ROWS_AT_ONCE])
            shifts.append(_pulls(of_sources, self._truth))
            shifts[-1][:, 0] -= kernel @ self._duals
        return np.vstack(shifts)

    def resemblance(self, graph: Graph) -> Resemblance | None:
        (cosines,) = self._likeness.to_known(starts_of([graph], self.base)).of_sources.round(3)
        closest, similarity = self.lessons.judged[cosines.argmax()], round(float(cosines.max()), 3)
        trained = self.base.resemblance(graph)
        if similarity < (trained.similarity if trained else _RESEMBLES_FROM):
            return trained
        return Resemblance(closest.name, closest.label, similarity)


def _controlled(targets: NDArray[np.int64], sampled: Flags, related: Flags) -> Flags:
    """The verdicts that are safe to generalise from.

    People report the rumors of one event. Set against harmless posts on other things, these would
    teach that the whole event is a rumor. So a reported rumor needs a control: a harmless verdict
    on its subject, or else a random sample, which shows what the feed's harmless posts are about.
    """
    harmless = targets == 0
    if (sampled & harmless).sum() >= cascades_needed(DEFAULT_FALSE_ALARMS):
        return np.ones(len(targets), bool)
    return np.asarray(harmless | sampled | related[:, harmless].any(axis=1))


def _regress(
    kernel: Matrix, prior: Column, is_rumor: Flags, used: Flags
) -> tuple[Column, Column, float]:
    """The duals, the shift that each verdict gets from the others alone, and the slope."""
    duals = np.zeros(len(prior))
    if len(set(is_rumor[used].tolist())) < 2:
        return duals, duals.copy(), 1
    centred = prior[used] - prior[used].mean()
    whole = kernel[np.ix_(used, used)] + _SLOPE_VARIANCE * np.outer(centred, centred)
    duals[used], left_out = posterior(whole + _LEVEL_VARIANCE, prior[used], is_rumor[used])
    steeper, shifts = _SLOPE_VARIANCE * float(centred @ duals[used]), kernel @ duals
    shifts[used] = left_out - _LEVEL_VARIANCE * duals.sum() - steeper * centred
    return duals, shifts, float(np.clip(1 + steeper, *_SLOPES))


def _pulls(of_sources: Matrix, truth: Table) -> Table:
    """Toward the classes of judged near copies. Many count for no more than one exact one."""
    nearness = ((of_sources - _COPY_FROM) / (_FULL_COPY - _COPY_FROM)).clip(0, 1)
    return np.asarray(
        _COPY_PULL * nearness @ truth / nearness.sum(axis=1, keepdims=True).clip(min=1)
    )


def _offset(log_odds: Column, is_rumor: Flags) -> float:
    """The change in all log-odds that best fits a random sample. With none, it is 0."""
    from scipy.optimize import minimize_scalar  # Scoring starts sooner without it.

    signs = 2.0 * is_rumor - 1

    def cost(offset: float) -> float:
        misfit = -log_expit(signs * (log_odds + offset)).sum()
        return float(misfit + offset**2 / (2 * _SAMPLED_LEVEL_VARIANCE))

    return round(float(minimize_scalar(cost).x), 6)


def _key_of_start(graph: Graph) -> int:
    *numbers, texts = (column[: EARLY_RETWEETS + 1] for column in astuple(graph))
    return hash((*(column.tobytes() for column in numbers), *texts))
