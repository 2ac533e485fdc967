"""The network of `fusion`."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn

from rumorwatch.model.layers.standard import Standard

_ROWS_TO_FIT = 50_000


class Judgement(NamedTuple):
    logits: Tensor
    story: Tensor  # The logits of whether the memory knows the story, or it is new.


class Joining(nn.Module):
    r"""A message along each edge of the tree, pooled and joined with what is known of the source.

    .. math::
        h &= \textstyle\sum_v \mathrm{ReLU}(W [x_v \Vert x_{\mathrm{parent}(v)}]) / n \\
        t &= s \,\Vert\, h \\
        g &= \mathrm{softmax}(G \max_c m_c) \\
        y_c &= \textstyle\sum_k g_k (a_k \cdot m_c + L_{kc} t) + g_{\mathrm{new}} \mathrm{MLP}_c(t)

    :math:`s` holds the source's traits. :math:`m_c` holds the memory's clues for class :math:`c`,
    from the source and pooled from the retweets. Every class weighs its clues alike, which leaves
    few weights to learn from a few hundred stories. The gate :math:`g` moves between a known story,
    where the clues decide, and a new one, where timing, shape and profiles count too.

    An edge's message never changes, so `sums` can be carried from one check to the next.
    """

    def __init__(
        self, widths: Sequence[int], node_size: int, hidden_size: int, classes: int
    ) -> None:
        """`widths` are those of the edges' clues and traits, and of the source's."""
        super().__init__()
        edge_clues, edge_traits, source_clues, source_traits = widths
        kinds, traits = (source_clues + 2 * edge_clues) // classes, source_traits + node_size
        self._classes, self._edge_clues = classes, edge_clues
        self.standard_edges = Standard(edge_clues + edge_traits)
        self.standard_clues = Standard(kinds * classes, group=classes)
        self.standard_strengths = Standard(kinds)
        self.standard_traits = Standard(source_traits)
        self.message = nn.Linear(edge_clues + edge_traits, node_size)
        self.gate = nn.Linear(kinds, 2)
        self.trust = nn.Linear(2, kinds, bias=False)
        self.direct = nn.Linear(traits, 2 * classes)
        self.hidden = nn.Linear(traits, hidden_size)
        self.mix = nn.Linear(hidden_size, classes)
        for layer in (self.gate, self.trust, self.direct, self.mix):
            nn.init.zeros_(layer.weight)

    @torch.no_grad()
    def fit(
        self, edges: Tensor, owners: Tensor, sizes: Tensor, clues: Tensor, traits: Tensor
    ) -> None:
        self.standard_edges.fit(edges[:: len(edges) // _ROWS_TO_FIT + 1])
        self.standard_traits.fit(traits)
        clues = self._all_clues(self.sums(edges, owners, len(sizes)), sizes, clues)
        self.standard_clues.fit(clues)
        self.standard_strengths.fit(self._by_class(clues).amax(dim=2))

    def sums(self, edges: Tensor, owners: Tensor, graphs: int) -> Tensor:
        """Shapes: edges (edges, clues + traits), owners (edges,); output (graphs, clues + size)."""
        messages = self.message(self.standard_edges(edges)).relu_()
        both = torch.cat([edges[:, : self._edge_clues], messages], dim=1)
        return both.new_zeros(graphs, both.shape[1]).index_add_(0, owners, both)

    def forward(self, sums: Tensor, sizes: Tensor, clues: Tensor, traits: Tensor) -> Judgement:
        """Each has a row for each graph. `sizes` counts its nodes, in one column."""
        clues = self._all_clues(sums, sizes, clues)
        traits = torch.cat([self.standard_traits(traits), sums[:, self._edge_clues :] / sizes], 1)
        story = self.gate(self.standard_strengths(self._by_class(clues).amax(dim=2)))
        shares = story.softmax(dim=1)
        by_clues = self.trust(shares)[:, :, None] * self._by_class(self.standard_clues(clues))
        by_traits = shares[:, :, None] * self._by_class(self.direct(traits))
        if_new = shares[:, 1:] * self.mix(self.hidden(traits).relu_())
        return Judgement(by_clues.sum(dim=1) + by_traits.sum(dim=1) + if_new, story)

    def penalty(self) -> Tensor:
        """A Gaussian prior on the weights, to be set against the loss summed over cascades."""
        if_known, if_new = self.direct.weight.chunk(2)
        priors = (
            (15, self.trust.weight),
            (3, self.gate.weight),
            (50, if_known),
            (0.75, if_new),
            (1.5, self.hidden.weight),
            (1.5, self.mix.weight),
            (0.7, self.message.weight),
        )
        return torch.stack([strength * w.square().sum() for strength, w in priors]).sum()

    def _all_clues(self, sums: Tensor, sizes: Tensor, clues: Tensor) -> Tensor:
        means = sums[:, : self._edge_clues] / sizes
        return torch.cat([clues, means, means * sizes.log()], dim=1)  # More retweets are surer.

    def _by_class(self, values: Tensor) -> Tensor:
        return values.view(len(values), -1, self._classes)
