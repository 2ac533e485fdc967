"""Fits the memory and the network of `fusion`, and scores with them."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import torch
from msgspec.structs import replace
from numpy.typing import NDArray
from torch import Tensor, nn

from rumorwatch.core.cascade import Cascade, Graph
from rumorwatch.core.records import Resemblance
from rumorwatch.model.architectures.fusion.cross_fitting import (
    Samples,
    cross_folds,
    out_of_fold_samples,
)
from rumorwatch.model.architectures.fusion.general.model import General
from rumorwatch.model.architectures.fusion.inputs import FeatureExtractor, Inputs, embed
from rumorwatch.model.architectures.fusion.joining import Joining
from rumorwatch.model.architectures.fusion.memory.controls import whole_view
from rumorwatch.model.architectures.fusion.memory.entries import (
    Entry,
    decode_entries,
    encode_entries,
)
from rumorwatch.model.architectures.fusion.memory.experts import count_experts, solve
from rumorwatch.model.architectures.fusion.memory.index import MemoryIndex, Widths
from rumorwatch.model.architectures.fusion.memory.ridge import Matrix
from rumorwatch.model.architectures.fusion.memory.scorer import MemoryScorer
from rumorwatch.model.architectures.fusion.prefixes import PrefixSums
from rumorwatch.model.batch import GraphBatch, runs
from rumorwatch.model.classifier import Architecture, Corrections, Fitting
from rumorwatch.model.examples import Example
from rumorwatch.model.network import Count, Network, NetworkSettings, Share, shuffled_batches
from rumorwatch.model.text.cleaning import clean
from rumorwatch.model.text.encoder import Encoders
from rumorwatch.model.text.hub import DEFAULT_ENCODER
from rumorwatch.model.text.named import make_encoder

_STYLE_TOKENS = 128  # A script that it does not know takes a token for each character.
_RESEMBLES_FROM = 0.3  # The cosine of the sources' terms.
# The network is surer of its mistakes than the general model is of anything. At full strength they
# would set a threshold that a rumor on a new platform seldom reaches.
_TRUST = 0.55
_KNOWN_STORY_WEIGHT = 2.5  # In the loss, against a new story's 1.


class FusionSettings(NetworkSettings, frozen=True, kw_only=True):
    encoder: str = DEFAULT_ENCODER  # Beside the n-grams. With "", nothing is downloaded.
    style_encoder: bool = True  # Whether the second of two encoders is for how a post is written.
    clean_text: bool = True
    memory: Count = 15_000  # The latest cascades are kept. Fitting takes 4 bytes for each pair.
    node_size: Count = 16
    hidden_size: Count = 32
    epochs: Count = 6
    min_steps: Count = 150
    batch_size: Count = 256
    learning_rate: Share = 0.03
    weight_decay: Share = 0  # The network has its own penalty.
    label_smoothing: Share = 0
    balance_classes: Share = 1  # For new stories, whose mix is anyone's guess. Known ones get half.


class Fusion(Network):
    r"""Stacking: a memory of labelled cascades votes, and a graph network weighs the votes.

    The memory has several kernel ridge regressions over its :math:`n` entries. With their one-hot
    classes :math:`Y` and the class prior :math:`p`, each votes on a source post :math:`x`:

    .. math::
        v(x) = k(x)^\top (K + \Lambda)^{-1} (Y - p)

    `memory/experts.py` gives the kernels, and `Joining` the network. The network is trained on
    out-of-fold votes, so it learns how far to trust them.

    Trained on labelled posts too, it also has a `General` model. As the memory's familiarity
    :math:`f` with a cascade falls to 0, the log-odds of a rumor move to that model's:

    .. math::
        y = 0.55 f \, y_\mathrm{network} + (1 - f) \, y_\mathrm{general}

    Shapes: entries (bytes,), as MessagePack; duals (experts, n, classes); output (graphs, classes).
    """

    settings: FusionSettings
    entries: Tensor
    duals: Tensor
    nodes_per_cpu_pass = 100_000  # Most were summed at an earlier check, and cost nothing now.

    def __init__(self, settings: FusionSettings, classes: int) -> None:
        super().__init__()
        self.settings, self._classes = settings, classes
        self.encoder = make_encoder(settings.encoder) if settings.encoder else None
        parts = self.encoder.split() if self.encoder else []
        # A tuple, so that the parts' weights are not stored a second time.
        self._encoders = (
            Encoders(*parts)
            if settings.style_encoder and len(parts) == 2
            else Encoders(self.encoder)
        )
        if self._encoders.style is not None:
            self._encoders.style.limit_tokens(_STYLE_TOKENS)
        self.general: General | None = None
        self._prepare = clean if settings.clean_text else str
        self._store([], np.zeros((count_experts(self._widths), 0, classes), np.float32))
        blank = GraphBatch([Cascade().graph()], torch.device("cpu"))
        widths = [part.shape[1] for part in self._new_extractor().extract(blank, blank.starts[:0])]
        self.joining = Joining(widths, settings.node_size, settings.hidden_size, classes)

    def fit(self, examples: Sequence[Example], fitting: Fitting) -> None:
        settings, rng = self.settings, np.random.default_rng(fitting.seed)
        if self.encoder is not None:
            sources = [self._prepare(text) for each in examples if (text := each.source_text)]
            self.encoder.to(fitting.device).fit(sources, fitting.seed)
        if any(example.is_post for example in examples):
            self.general = General(self._encoders)
            self.general.fit(examples, fitting.seed)
        examples = _latest([each for each in examples if not each.is_post], settings.memory)
        index = self._index(self._entries(examples))
        folds = list(cross_folds(examples, fitting.seed))
        *duals, whole = solve(index, [*(each.view for each in folds), whole_view(index)])
        self._store(index.entries, whole)
        parts = [
            out_of_fold_samples(
                examples,
                each,
                FeatureExtractor(MemoryScorer(index, each.view, dual), self.encoder, self._prepare),
                rng,
            )
            for each, dual in zip(folds, duals, strict=True)
        ]
        samples = Samples.joined(parts)
        steps = max(settings.epochs * len(samples.sizes) // settings.batch_size, settings.min_steps)
        self.descend(examples, self._losses(samples, len(examples), fitting, rng), steps, fitting)

    def _losses(
        self, samples: Samples, cascades: int, fitting: Fitting, rng: np.random.Generator
    ) -> Iterator[Tensor]:
        settings, joining, inputs = self.settings, self.joining, samples.inputs
        tensor = partial(torch.as_tensor, device=fitting.device)
        counts = np.bincount(samples.targets)
        rarity = (counts.mean() / counts[samples.targets]) ** settings.balance_classes
        weights = np.where(samples.new_story, rarity, _KNOWN_STORY_WEIGHT * np.sqrt(rarity))
        labels = samples.targets, samples.new_story.astype(np.int64), weights / weights.mean()
        rows = (
            samples.sizes[:, None].astype(np.float32),
            inputs.source_votes,
            inputs.source_features,
        )
        per_sample = [tensor(column) for column in (*labels, *rows)]
        edges, lengths = tensor(inputs.edges), samples.sizes - 1
        starts = lengths.cumsum() - lengths
        joining.fit(edges, tensor(runs(starts, lengths)[0]), *per_sample[3:])

        error = partial(nn.functional.cross_entropy, reduction="none")
        for chosen in map(np.array, shuffled_batches(len(starts), settings.batch_size, rng)):
            owners, own_edges = map(tensor, runs(starts[chosen], lengths[chosen]))
            target, new_story, weight, *given = (column[tensor(chosen)] for column in per_sample)
            sums = joining.sums(edges.index_select(0, own_edges), owners, len(chosen))
            logits, story = joining(sums, *given)
            errors = error(logits, target, label_smoothing=settings.label_smoothing)
            yield (
                (errors + error(story, new_story)) * weight
            ).mean() + joining.penalty() / cascades

    def forward(self, batch: GraphBatch) -> Tensor:
        inputs, sums = self._sum_edges(batch, firsts=np.ones(len(batch.graphs), np.int64))
        return self._join(batch, inputs, sums)

    def infer(self, batch: GraphBatch) -> Tensor:
        """As `forward`, but a cascade's edges that an earlier check summed are not read again."""
        plan = self._prefix_sums.plan(batch.graphs)
        inputs, new_sums = self._sum_edges(batch, plan.firsts)
        sums = self._prefix_sums.complete(plan, new_sums.numpy(force=True))
        return self._join(batch, inputs, batch.tensor(sums))

    def _sum_edges(self, batch: GraphBatch, firsts: NDArray[np.int64]) -> tuple[Inputs, Tensor]:
        """Sums the messages of each graph's nodes, from the one that `firsts` gives to the last."""
        owners, nodes = runs(batch.starts + firsts, batch.sizes - firsts)
        inputs = self._extractor.extract(batch, nodes)
        edges = batch.tensor(inputs.edges)
        return inputs, self.joining.sums(edges, batch.tensor(owners), len(batch.graphs))

    def _join(self, batch: GraphBatch, inputs: Inputs, sums: Tensor) -> Tensor:
        rows = batch.sizes[:, None].astype(np.float32), inputs.source_votes, inputs.source_features
        logits: Tensor = self.joining(sums, *map(batch.tensor, rows)).logits
        if self.general is None:
            return logits
        network = logits[:, 1:].logsumexp(dim=1) - logits[:, 0]
        general = batch.tensor(self.general.log_odds(batch)).to(logits)
        unfamiliar = batch.tensor(1 - self._extractor.familiarity(batch)).to(logits)
        wanted = (1 - unfamiliar) * _TRUST * network + unfamiliar * general
        harmless = logits[:, 0] + network - wanted
        return torch.column_stack([harmless, logits[:, 1:]])

    def embed_sources(self, texts: Sequence[str]) -> Matrix:
        return embed(self._encoders.meaning, list(map(self._prepare, texts)))

    def resemblance(self, graph: Graph) -> Resemblance | None:
        if not self.duals.numel():
            return None
        entry, similarity = self._extractor.closest(graph.texts[0] or "")
        if similarity < _RESEMBLES_FROM:
            return None
        return Resemblance(entry.name, entry.label, round(similarity, 3))

    def relabelled(self, labels: Corrections) -> "Fusion":
        entries, corrected = self._extractor.entries, []
        for entry in entries:
            label, target = labels.get(entry.name, (entry.label, entry.target))
            if target is not None:
                corrected.append(replace(entry, label=label, target=target))
        if corrected == entries:
            return self
        index = self._index(corrected)
        changed = copy.copy(self)  # It shares the network, which does not change.
        changed._buffers = {}
        changed._store(corrected, solve(index, [whole_view(index)])[0])
        return changed

    def _store(self, entries: Sequence[Entry], duals: Matrix) -> None:
        self.register_buffer("entries", torch.from_numpy(encode_entries(entries)))
        self.register_buffer("duals", torch.tensor(duals))
        self.__dict__.pop("_extractor", None)
        self._prefix_sums = PrefixSums()

    @cached_property
    def _extractor(self) -> FeatureExtractor:
        return self._new_extractor()

    def load_tensors(self, tensors: dict[str, Tensor]) -> None:
        if any(name.startswith("general.") for name in tensors):
            self.general = General(self._encoders)
        super().load_tensors(tensors)
        self._extractor = self._new_extractor()  # Now, so that it does not delay the first check.

    def _new_extractor(self) -> FeatureExtractor:
        index = self._index(decode_entries(self.entries.cpu().numpy()))
        return FeatureExtractor(
            MemoryScorer(index, whole_view(index), self.duals.cpu().numpy()),
            self.encoder,
            self._prepare,
        )

    def _index(self, entries: Sequence[Entry]) -> MemoryIndex:
        return MemoryIndex(entries, self._classes, self._widths)

    @property
    def _widths(self) -> Widths:
        return Widths(*(each.size if each else 0 for each in (self.encoder, self._encoders.style)))

    def _entries(self, examples: Sequence[Example]) -> list[Entry]:
        vectors = embed(self.encoder, [self._prepare(each.source_text or "") for each in examples])
        return [Entry.of(*parts, self._prepare) for parts in zip(examples, vectors, strict=True)]


def _latest(examples: Sequence[Example], most: int) -> list[Example]:
    """Evenly from the ends of the sources, so that a large one cannot push out the others."""
    sources = np.array([example.source for example in examples])
    ages = np.zeros(len(examples))
    for source in np.unique(sources):
        ages[sources == source] = np.arange((sources == source).sum())[::-1]
    return [examples[index] for index in np.sort(ages.argsort(kind="stable")[:most]).tolist()]


ARCHITECTURES = {"fusion": Architecture(Fusion, FusionSettings())}
