"""Gaussian process classification by Laplace's method (Rasmussen and Williams 2006, chapter 3)."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import cho_factor, cho_solve, lapack
from scipy.special import expit

from rumorwatch.model.features import Column

_MOST_STEPS = 30
_TOLERANCE = 0.01


class Posterior(NamedTuple):
    duals: Column  # A new case's log-odds change by its row of the kernel times these.
    left_out: Column  # The change for each known case, had all the others alone been known.


def posterior(kernel: NDArray[np.float64], prior: Column, truth: NDArray[np.bool_]) -> Posterior:
    """`prior` holds each case's log-odds before anything is learned."""
    signs, duals, change = 2.0 * truth - 1, np.zeros(len(truth)), np.zeros(len(truth))

    def cost(duals: Column, change: Column) -> float:
        return float(np.logaddexp(0, -signs * (prior + change)).sum() + duals @ change / 2)

    for _ in range(_MOST_STEPS):
        chance = expit(prior + change)
        noise = 1 / (chance * (1 - chance)).clip(min=1e-4)
        wanted = change + (truth - chance) * noise
        factor = cho_factor(kernel + np.diag(noise), lower=True, overwrite_a=True)
        solved = cho_solve(factor, wanted)
        step, moved = solved - duals, kernel @ solved - change
        if np.abs(moved).max() < _TOLERANCE:
            break
        # Newton's step overshoots where the prior is sure and wrong.
        while cost(duals + step, change + moved) > cost(duals, change) + 1e-9:
            step, moved = step / 2, moved / 2
        duals, change = duals + step, change + moved
    precisions = lapack.dpotri(factor[0], lower=True)[0].diagonal()
    return Posterior(solved, wanted - solved / precisions)
