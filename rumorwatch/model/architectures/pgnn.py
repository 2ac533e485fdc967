"""GLO-PGNN and ENS-PGNN (Wu, Pi, Chen, Xie and Cao 2020)."""

import torch
from torch import Tensor, nn
from torch_geometric.utils import softmax

from rumorwatch.model.batch import GraphBatch
from rumorwatch.model.classifier import Architecture
from rumorwatch.model.layers.propagation import PropagationLayer
from rumorwatch.model.network import Count, Share
from rumorwatch.model.text_network import TextNetwork, TextSettings


class PGNNSettings(TextSettings, frozen=True, kw_only=True):
    ensemble: bool = False  # Classify each node and then vote, rather than pool and then classify.
    attention: bool = True
    layers: Count = 2
    steps: Count = 1
    balance: Share = 0.8  # The weight of explicit edges against implicit ones.
    weight_decay: Share = 0.5
    label_smoothing: Share = 0.1
    balance_classes: Share = 1


class PGNN(TextNetwork):
    r"""Gated propagation between posts (`PropagationLayer`), and then a weighted readout.

    .. math::
        a_v &= \mathrm{softmax}_v \lVert h_v - \bar h \rVert \\
        y_{\mathrm{GLO}} &= W \, \mathrm{ReLU}(U \textstyle\sum_v a_v h_v) \\
        y_{\mathrm{ENS}} &= \textstyle\sum_v a_v W h_v

    Shapes: h (nodes, hidden); a (nodes, 1); output (graphs, classes).
    """

    settings: PGNNSettings

    def __init__(self, settings: PGNNSettings, classes: int) -> None:
        super().__init__(settings)
        size = settings.hidden_size
        self.layers = nn.ModuleList(
            PropagationLayer(size, settings.steps, settings.balance) for _ in range(settings.layers)
        )
        self.pool = (
            nn.Identity() if settings.ensemble else nn.Sequential(nn.Linear(size, size), nn.ReLU())
        )
        self.classify = nn.Linear(size, classes)
        # Not in the paper. It sets the source apart from the mean, so that attention can find it.
        self.source_mark = nn.Parameter(torch.randn(size))

    def forward(self, batch: GraphBatch) -> Tensor:
        roots = batch.tensor(batch.starts)
        h = self.posts(batch).index_add(0, roots, self.source_mark.expand(len(roots), -1))
        for layer in self.layers:
            h = layer(h, batch.edges)
        weights = node_weights(h, batch, self.settings.attention)
        if self.settings.ensemble:
            return batch.pool(weights * self.classify(h), "sum")
        logits: Tensor = self.classify(self.pool(batch.pool(weights * h, "sum")))
        return logits


def node_weights(h: Tensor, batch: GraphBatch, attention: bool) -> Tensor:
    """Equal, or with attention a softmax of each node's distance from its graph's mean."""
    distance = (h - batch.pool(h, "mean")[batch.graph_of_node]).norm(dim=1, keepdim=True)
    weights: Tensor = softmax(distance * attention, batch.graph_of_node, None, len(batch.graphs))
    return weights


_VARIANTS = {
    "glo-pgnn": PGNNSettings(),
    "ens-pgnn": PGNNSettings(ensemble=True, layers=3),
    "glo-pgnn-basic": PGNNSettings(attention=False),
    "ens-pgnn-basic": PGNNSettings(ensemble=True, layers=3, attention=False),
}
ARCHITECTURES = {
    name: Architecture(PGNN, settings, ("text", "replies")) for name, settings in _VARIANTS.items()
}
