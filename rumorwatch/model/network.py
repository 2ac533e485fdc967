"""The training loop and the batched scoring that all neural architectures share."""

import math
from abc import abstractmethod
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Annotated

import numpy as np
import torch
from msgspec import Meta, Struct
from numpy.typing import NDArray
from torch import Tensor, nn

from rumorwatch.core.cascade import Graph
from rumorwatch.model.batch import GraphBatch
from rumorwatch.model.classifier import Classifier, Fitting
from rumorwatch.model.examples import Example

_NODES_PER_GPU_PASS = 125_000  # It works on one pass while the next is joined and sent.

Count = Annotated[int, Meta(ge=1, le=100_000)]
Share = Annotated[float, Meta(ge=0, le=1)]


class NetworkSettings(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    epochs: Count = 20
    min_steps: Count = 80  # A small dataset gets more epochs.
    batch_size: Count = 32
    learning_rate: Share = 0.005
    weight_decay: Share = 0.1
    label_smoothing: Share = 0.05
    balance_classes: Share = 0  # At 1, each class weighs the same in the loss, however rare.


class Network(nn.Module, Classifier):
    """A classifier that is trained by gradient descent, on prefixes of random length."""

    settings: NetworkSettings
    nodes_per_cpu_pass = 16_000  # It is fastest while a pass stays in the cache.

    def prepare(self, examples: Sequence[Example], fitting: Fitting) -> None:
        """Fit whatever is not learned by gradient, such as a vocabulary or a scaling."""

    @abstractmethod
    def forward(self, batch: GraphBatch) -> Tensor:
        """Logits, of shape (graphs, classes)."""

    def infer(self, batch: GraphBatch) -> Tensor:
        """The same logits, for scoring. An architecture may reuse the work of earlier checks."""
        logits: Tensor = self(batch)
        return logits

    def loss(self, batch: GraphBatch, targets: Tensor) -> Tensor:
        return self.cross_entropy(self(batch), targets)

    def cross_entropy(self, logits: Tensor, targets: Tensor) -> Tensor:
        counts = np.ones(logits.shape[1], np.float32)  # A fold may lack a rare class.
        counts[: len(self._class_counts)] = self._class_counts.clip(min=1)
        weights = torch.from_numpy(counts**-self.settings.balance_classes).to(logits)
        return nn.functional.cross_entropy(
            logits, targets, weights, label_smoothing=self.settings.label_smoothing
        )

    def fit(self, examples: Sequence[Example], fitting: Fitting) -> None:
        settings = self.settings
        self.to(fitting.device).prepare(examples, fitting)
        steps = settings.epochs * math.ceil(len(examples) / settings.batch_size)
        rng = np.random.default_rng(fitting.seed)

        def losses() -> Iterator[Tensor]:
            for chosen in shuffled_batches(len(examples), settings.batch_size, rng):
                # One length for the batch, so that a recurrence runs in few steps.
                retweets = draw_length(max(examples[i].retweets for i in chosen), rng)
                graphs = [examples[i].graph(retweets) for i in chosen]
                targets = torch.tensor([examples[i].target for i in chosen], device=fitting.device)
                yield self.loss(GraphBatch(graphs, fitting.device, chosen), targets)

        self.descend(examples, losses(), max(steps, settings.min_steps), fitting)

    def descend(
        self, examples: Sequence[Example], losses: Iterator[Tensor], steps: int, fitting: Fitting
    ) -> None:
        self._class_counts = np.bincount([example.target for example in examples])
        self.to(fitting.device).train()
        rate, decay = self.settings.learning_rate, self.settings.weight_decay
        optimizer = torch.optim.AdamW(self.parameters(), rate, weight_decay=decay, fused=True)
        schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimizer, steps)
        for loss in islice(losses, steps):
            optimizer.zero_grad()
            torch.autograd.backward(loss)
            nn.utils.clip_grad_norm_(self.parameters(), 2.0, foreach=True)
            optimizer.step()
            schedule.step()
            fitting.advance(1 / steps)
        self.eval()

    def predict(self, graphs: Sequence[Graph]) -> NDArray[np.float64]:
        device = next(self.parameters()).device
        sizes = np.array([graph.size for graph in graphs])
        # Graphs of like size go together, since a recurrence runs as long as the longest.
        order = sizes.argsort(kind="stable")
        most = self.nodes_per_cpu_pass if device.type == "cpu" else _NODES_PER_GPU_PASS
        passes = math.ceil(sizes.sum() / most)
        pass_of_graph = (sizes[order].cumsum() - 1) * passes // sizes.sum()
        groups = np.split(order, np.flatnonzero(np.diff(pass_of_graph)) + 1)
        with torch.inference_mode():
            logits = torch.cat(
                [self.infer(GraphBatch([graphs[i] for i in g.tolist()], device)) for g in groups]
            )
            return logits.cpu().double().softmax(dim=1).numpy()[order.argsort()]

    def load_tensors(self, tensors: dict[str, Tensor]) -> None:
        """Take stored weights. Buffers take their stored size, which depends on the data."""
        for name, _ in list(self.named_buffers()):
            if name in tensors:
                owner, _, attribute = name.rpartition(".")
                setattr(self.get_submodule(owner), attribute, tensors[name])
        self.load_state_dict(tensors)
        self.eval()


def shuffled_batches(count: int, size: int, rng: np.random.Generator) -> Iterator[list[int]]:
    while True:
        for chosen in np.array_split(rng.permutation(count), math.ceil(count / size)):
            yield chosen.tolist()


def draw_length(longest: int, rng: np.random.Generator) -> int:
    """Log-uniform, so that every retweet count is served and early ones get the most practice."""
    return max(int(math.exp(rng.uniform(math.log(3), math.log(longest + 4)))) - 3, 0)
