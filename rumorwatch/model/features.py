"""Figures that describe a graph, for the models that do not learn their own."""

from collections.abc import Iterable

import numpy as np
from msgspec.structs import astuple
from numpy.typing import NDArray

from rumorwatch.core.cascade import Graph

EARLY_RETWEETS = 10  # A cascade's start, which is where it must be caught.

Row = NDArray[np.float64]
Column = NDArray[np.float64]
_SYMBOLS = ("?", "!", "#", "@", "http", "URL")


def tree_depths(parents: NDArray[np.int64]) -> NDArray[np.int64]:
    """Steps from each node to its root, which is its own parent."""
    depths: NDArray[np.int64] = (parents != np.arange(len(parents))).astype(np.int64)
    while (further := depths[parents]).any():
        depths, parents = depths + further, parents[parents]
    return depths


def first_nodes(graph: Graph, size: int) -> Graph:
    cut = Graph(*(column[:size] for column in astuple(graph)))
    cut.parents = np.where(cut.parents < size, cut.parents, 0)
    return cut


def timing_and_shape(graph: Graph) -> Row:
    """Twelve figures."""
    delays = np.log1p(graph.delays[1:] if graph.size > 1 else graph.delays)
    gaps = np.log1p(np.diff(graph.delays)) if graph.size > 1 else delays
    depths, children = (
        tree_depths(graph.parents),
        np.bincount(graph.parents[1:], minlength=graph.size),
    )
    timing = [delays[0], np.median(delays), delays[-1], gaps.mean(), gaps.std(), gaps.max()]
    shares = [children[0], np.count_nonzero(children), len(set(graph.users.tolist()))]
    return np.array(
        [*timing, depths.max(), depths.mean(), np.log(graph.size), *np.array(shares) / graph.size]
    )


def profile_figures(graph: Graph) -> Row:
    """The author's profile, and the mean of everyone's."""
    values = np.nan_to_num(np.log1p(graph.profiles))
    return np.concatenate([values[0], values.mean(axis=0)], dtype=np.float64)


def text_figures(texts: Iterable[str | None]) -> Row:
    """The mean length of the posts that have text, and the share with each kind of symbol."""
    rows = [[np.log1p(len(t)), *(symbol in t for symbol in _SYMBOLS)] for t in texts if t]
    return np.asarray(np.mean(rows, axis=0)) if rows else np.zeros(1 + len(_SYMBOLS))


def handcrafted(graph: Graph) -> Row:
    """Content, user and propagation figures, after Castillo, Mendoza and Poblete 2011."""
    content = text_figures(graph.texts[:1]), text_figures(graph.texts[1:])
    return np.concatenate([*content, profile_figures(graph), timing_and_shape(graph)])
