"""Explains a score by hiding parts of the graph and seeing how far it falls."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from rumorwatch.core.cascade import UNKNOWN_USER, Graph
from rumorwatch.core.records import Resemblance
from rumorwatch.model.classifier import Classifier

MAX_CANDIDATES = 20  # Each costs a pass of the model, so only the earliest participants are tried.
MAX_PARTICIPANTS = 5
_NEGLIGIBLE = 0.005

Nodes = slice | NDArray[np.bool_]


@dataclass(frozen=True)
class Explanation:
    """Weights are falls in the log-odds of the score, largest first."""

    signals: dict[str, float]
    participants: dict[int, float]  # By the user's hash.
    resembles: Resemblance | None


def _hide(graph: Graph, nodes: Nodes, **blanks: object) -> Graph:
    columns = {name: getattr(graph, name).copy() for name in blanks}
    for name, blank in blanks.items():
        columns[name][nodes] = blank
    return replace(graph, **columns)


SIGNALS: dict[str, Callable[[Graph], Graph]] = {
    "source text": lambda graph: _hide(graph, slice(1), texts=None),
    "replies": lambda graph: _hide(graph, slice(1, None), texts=None),
    "author": lambda graph: _hide(graph, slice(1), users=UNKNOWN_USER),
    "participants": lambda graph: _hide(graph, slice(1, None), users=UNKNOWN_USER),
    "profiles": lambda graph: _hide(graph, slice(None), profiles=np.nan),
    "timing and shape": lambda graph: _hide(graph, slice(None), delays=0, parents=0),
}


def without_participant(graph: Graph, user: int) -> Graph:
    """The same graph, had an unknown account with no profile taken this one's place."""
    return _hide(graph, graph.users == user, users=UNKNOWN_USER, profiles=np.nan)


def log_odds(classifier: Classifier, graphs: Sequence[Graph]) -> NDArray[np.float64]:
    harmless = classifier.predict(graphs)[:, 0].clip(1e-9, 1 - 1e-9)
    return np.asarray(np.log((1 - harmless) / harmless))


def explain(classifier: Classifier, graphs: Sequence[Graph]) -> list[Explanation]:
    candidates = [
        [user for user in dict.fromkeys(graph.users.tolist()) if user][:MAX_CANDIDATES]
        for graph in graphs
    ]
    trials = [
        [graph, *(hide(graph) for hide in SIGNALS.values())]
        + [without_participant(graph, user) for user in users]
        for graph, users in zip(graphs, candidates, strict=True)
    ]
    odds = iter(log_odds(classifier, [graph for some in trials for graph in some]).tolist())
    explanations = []
    for graph, users in zip(graphs, candidates, strict=True):
        whole = next(odds)
        signals = _largest({name: whole - next(odds) for name in SIGNALS}, len(SIGNALS))
        participants = _largest({user: whole - next(odds) for user in users}, MAX_PARTICIPANTS)
        explanations.append(Explanation(signals, participants, classifier.resemblance(graph)))
    return explanations


def _largest[Key](weights: dict[Key, float], most: int) -> dict[Key, float]:
    ranked = sorted(weights.items(), key=lambda item: -round(item[1], 3))[:most]
    return {key: round(weight, 3) for key, weight in ranked if weight > _NEGLIGIBLE}
