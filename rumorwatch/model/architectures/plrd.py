"""PLRD: participant-level rumor detection (Chen, Zhou, Zhang and Bonsangue 2021)."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal, NamedTuple, get_args

import numpy as np
import torch
from msgspec import Meta
from numpy.typing import NDArray
from torch import Tensor, nn

from rumorwatch.model.batch import GraphBatch
from rumorwatch.model.classifier import Architecture, Fitting
from rumorwatch.model.examples import Example
from rumorwatch.model.layers.attention import FeatureAttention, UserAttention
from rumorwatch.model.layers.homophily import Homophily
from rumorwatch.model.layers.multi_hop import MultiHopConv
from rumorwatch.model.layers.post_vectors import PostVectors
from rumorwatch.model.layers.profiles import Profiles
from rumorwatch.model.layers.time_gru import TimeGRU
from rumorwatch.model.layers.uncertainty import Uncertainty
from rumorwatch.model.network import Count, Network, NetworkSettings, Share

# The nine ablations of section 5.6.
Part = Literal[
    "profiles",
    "homophily",
    "influence",
    "susceptibility",
    "temporal",
    "graph",
    "uncertainty",
    "feature-attention",
    "user-attention",
]
Even = Annotated[int, Meta(ge=2, le=4096, multiple_of=2)]


class PLRDSettings(NetworkSettings, frozen=True, kw_only=True):
    # Section 5.2 gives these four.
    homophily_size: Count = 40
    time_size: Even = 50
    hidden_size: Even = 64
    latent_size: Count = 32
    # It leaves these open.
    hops: Count = 2
    attention_size: Count = 32
    dropout: Share = 0.2
    # At full weight, training on a small dataset meets the ELBO by erasing the features.
    elbo_weight: Share = 0.03

    encoder: str = ""  # Section 5.5: each post's text joins its author's inputs.
    without: Part | None = None
    # Section 5.7: the shares that are withheld, in training and in scoring.
    mask_global_edges: Share = 0
    mask_profiles: Share = 0
    mask_diffusion_edges: Share = 0


class Stages(NamedTuple):
    """A forward pass, with what the paper's section 5.9 draws."""

    features: dict[str, Tensor]
    fused: Tensor
    latent: Tensor
    participants: Tensor
    cascades: Tensor
    negative_elbo: Tensor


class PLRD(Network):
    r"""Participant-level rumor detection: three views of each participant, fused and then pooled.

    :math:`X` joins each participant's homophily vector and profile, :math:`A` is the diffusion
    graph, and :math:`T` embeds the time bins.

    .. math::
        F &= \mathrm{FeatureAttention}(\mathrm{MultiHop}(A, X), \mathrm{MultiHop}(A^\top, X),
            \mathrm{BiGRU}(T)) \\
        y &= \mathrm{MLP}(\mathrm{UserAttention}(F \Vert \mathrm{VAE}(F)))

    The loss is cross-entropy minus a share of the ELBO. Each layer's class gives its own equation.

    Shapes: X (nodes, 48); F (nodes, 64); the VAE's mean (nodes, 32); output (graphs, classes).
    """

    settings: PLRDSettings

    def __init__(self, settings: PLRDSettings, classes: int) -> None:
        super().__init__()
        self.settings = settings
        hidden, without = settings.hidden_size, settings.without
        self.homophily = Homophily(settings.homophily_size)
        self.profiles = Profiles()
        self.posts = PostVectors(settings.encoder, hidden) if settings.encoder else None
        in_size = self.homophily.size + self.profiles.size + (hidden if self.posts else 0)
        self.influence = MultiHopConv(in_size, hidden, settings.hops)
        self.susceptibility = MultiHopConv(in_size, hidden, settings.hops)
        self.temporal = TimeGRU(settings.time_size, hidden)
        self.profiles_alone = nn.Linear(Profiles.size, hidden) if without == "graph" else None
        self.feature_attention = FeatureAttention(hidden)
        fused_size = 3 * hidden if without == "feature-attention" else hidden
        self.uncertainty = Uncertainty(fused_size, settings.latent_size)
        size = fused_size + (0 if without == "uncertainty" else settings.latent_size)
        self.user_attention = UserAttention(size, settings.attention_size)
        self.classify = nn.Sequential(
            nn.Dropout(settings.dropout),
            nn.Linear(size, hidden),
            nn.ReLU(),
            nn.Linear(hidden, classes),
        )

    def prepare(self, examples: Sequence[Example], fitting: Fitting) -> None:
        settings, rng = self.settings, np.random.default_rng(fitting.seed)
        if settings.without not in ("homophily", "graph"):
            joined = [*(example.participants for example in examples), *fitting.leaked_participants]
            for number, users in enumerate(joined):
                kept = max(round(len(users) * (1 - settings.mask_global_edges)), 1)
                joined[number] = rng.permutation(users)[:kept]
            self.homophily.fit(joined, fitting.seed, leaked=bool(fitting.leaked_participants))
        if settings.without != "profiles":
            self.profiles.fit(examples)
        if self.posts:
            self.posts.fit(examples, fitting.seed)

    def forward(self, batch: GraphBatch) -> Tensor:
        logits: Tensor = self.classify(self.stages(batch).cascades)
        return logits

    def loss(self, batch: GraphBatch, targets: Tensor) -> Tensor:
        """Equation 13."""
        stages = self.stages(batch)
        error = self.cross_entropy(self.classify(stages.cascades), targets)
        return error + self.settings.elbo_weight * stages.negative_elbo

    def stages(self, batch: GraphBatch) -> Stages:
        without, features = self.settings.without, self._features(batch)
        each = list(features.values())
        fused = (
            torch.cat(each, dim=1)
            if without == "feature-attention"
            else self.feature_attention(each)
        )
        if without == "uncertainty":
            latent, negative_elbo = fused[:, :0], fused.new_zeros(())
        else:
            latent, negative_elbo = self.uncertainty(fused)
        participants = torch.cat([fused, latent], dim=1)
        if without == "user-attention":
            cascades = batch.pool(participants, "sum")
        else:
            cascades = self.user_attention(participants, batch.graph_of_node, len(batch.graphs))
        return Stages(features, fused, latent, participants, cascades, negative_elbo)

    def _features(self, batch: GraphBatch) -> dict[str, Tensor]:
        settings, profiles, edges = self.settings, self.profiles(batch), batch.edges
        if settings.mask_profiles:
            profiles = profiles * batch.tensor(_kept(batch, settings.mask_profiles, Profiles.size))
        if settings.mask_diffusion_edges:
            edges = edges[
                :, batch.tensor(_kept(batch, settings.mask_diffusion_edges, 1))[edges[1], 0]
            ]
        if self.profiles_alone:
            return {
                "profiles": self.profiles_alone(profiles).relu(),
                "temporal": self.temporal(batch),
            }
        # An input that was never fitted is zero, which is how its ablation removes it.
        inputs = [self.homophily(batch), profiles, *([self.posts(batch)] if self.posts else [])]
        x = torch.cat(inputs, dim=1)
        makers: dict[str, Callable[[], Tensor]] = {
            "influence": lambda: self.influence(x, edges),
            "susceptibility": lambda: self.susceptibility(x, edges.flip(0)),
            "temporal": lambda: self.temporal(batch),
        }
        return {name: make() for name, make in makers.items() if name != settings.without}


def _kept(batch: GraphBatch, masked: float, columns: int) -> NDArray[np.bool_]:
    """Drawn from the bits of each user's hash, so that a user withholds the same every time."""
    draws = (batch.column("users")[:, None] >> 7 * np.arange(columns)) % 128
    return np.asarray(draws >= masked * 128)


ARCHITECTURES = {
    "plrd": Architecture(PLRD, PLRDSettings(), ("profiles",)),
    "plrd-text": Architecture(PLRD, PLRDSettings(encoder="lsa"), ("profiles", "text")),
    **{
        f"plrd-no-{part}": Architecture(PLRD, PLRDSettings(without=part)) for part in get_args(Part)
    },
}
