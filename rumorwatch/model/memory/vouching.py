"""Which verdicts are safe to generalise from."""

import numpy as np
from numpy.typing import NDArray

from rumorwatch.model.examples import CHOSEN, SAMPLED
from rumorwatch.model.memory.experts import View, topic_kernel
from rumorwatch.model.memory.library import Library

_RUMORS_FOR_EACH_HARMLESS = 2
_ROWS_AT_ONCE = 256


def whole_view(library: Library) -> View:
    stories = np.array([entry.story for entry in library.entries])
    judged = np.isin(stories, [CHOSEN, SAMPLED])
    alone = _unvouched(library, stories == CHOSEN)
    return View(~alone, judged & ~alone, alone)


def _unvouched(library: Library, chosen: NDArray[np.bool_]) -> NDArray[np.bool_]:
    """The rumor verdicts that are not among the nearest few of any harmless verdict.

    Fact-checkers mostly report rumors. With no harmless post on the same subject beside them, a
    memory would learn that the whole subject is a rumor, and alert on most of an event's news.
    """
    harmless = np.flatnonzero(chosen & (library.truth[:, 0] == 1))
    rumors = np.flatnonzero(alone := chosen & (library.truth[:, 0] == 0))
    for start in range(0, len(harmless), _ROWS_AT_ONCE):
        rows = harmless[start : start + _ROWS_AT_ONCE]
        alike = topic_kernel(library.similarities(library.sources[rows], library.meanings[rows]))
        alone[rumors[alike[:, rumors].argsort()[:, -_RUMORS_FOR_EACH_HARMLESS:]]] = False
    return np.asarray(alone)
