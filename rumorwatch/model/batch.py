"""Many graphs laid end to end, as a network takes them."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from rumorwatch.core.cascade import Graph, time_bins


class GraphBatch:
    """Each column is joined and moved to the device only if the network asks for it."""

    def __init__(
        self, graphs: Sequence[Graph], device: torch.device, examples: Sequence[int] | None = None
    ) -> None:
        self.graphs = graphs
        self.device = device
        self.examples = examples  # In training, the example that each graph was cut from.
        self.sizes = np.array([len(graph.parents) for graph in graphs])
        self.starts = np.cumsum(self.sizes) - self.sizes
        self.nodes = int(self.sizes.sum())

    def tensor(self, values: NDArray[Any]) -> Tensor:
        if self.device.type == "cpu":
            return torch.from_numpy(values)
        return torch.from_numpy(values).pin_memory().to(self.device, non_blocking=True)

    def column(self, name: str) -> NDArray[Any]:
        return np.concatenate([getattr(graph, name) for graph in self.graphs])

    def per_node(self, per_graph: Sequence[int] | NDArray[np.int64]) -> NDArray[np.int64]:
        return np.repeat(per_graph, self.sizes)

    def pool(self, x: Tensor, reduce: str) -> Tensor:
        """One row for each graph: the `sum`, `mean` or `max` of its nodes' rows."""
        from torch_geometric.utils import scatter  # Seconds to import, and `fusion` has no need.

        pooled: Tensor = scatter(x, self.graph_of_node, 0, len(self.graphs), reduce)
        return pooled

    @cached_property
    def graph_of_node(self) -> Tensor:
        return self.tensor(self.per_node(np.arange(len(self.graphs))))

    @cached_property
    def parents(self) -> NDArray[np.int64]:
        """Each node's parent, counted across the batch. A root is its own parent."""
        parents: NDArray[np.int64] = self.column("parents") + self.per_node(self.starts)
        return parents

    @cached_property
    def edges(self) -> Tensor:
        """Shape (2, edges): from parent to child."""
        children = np.delete(np.arange(self.nodes), self.starts)
        return self.tensor(np.stack([self.parents[children], children]))

    @cached_property
    def bins(self) -> Tensor:
        return self.tensor(time_bins(self.column("delays")))

    @cached_property
    def packing(self) -> tuple[Tensor, list[int]]:
        """The order in which a two-way recurrence visits the nodes, and the rows at each step.

        The order has shape (2, nodes), forward and backward. Each step takes one node from every
        graph that still has one, longest graph first, as in `torch.nn.utils.rnn.PackedSequence`.
        """
        longest_first = np.argsort(-self.sizes, kind="stable")
        sizes, starts = self.sizes[longest_first], self.starts[longest_first]
        steps, rows = np.nonzero(np.arange(sizes[0])[:, None] < sizes)
        order = np.stack([starts[rows] + steps, (starts + sizes - 1)[rows] - steps])
        return self.tensor(order), np.bincount(steps).tolist()


def runs(
    starts: NDArray[np.int64], lengths: NDArray[np.int64]
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Ranges laid end to end: for each element, the number of its range, and its value."""
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - lengths.cumsum() + lengths)[owners]
