"""`fusion`: a small graph network over the cascade, joined with a memory of labelled cascades."""

import copy
from collections.abc import Iterator, Sequence
from functools import cached_property, partial

import numpy as np
import torch
from msgspec.structs import replace
from torch import Tensor, nn

from rumorwatch.cascade import Cascade, Graph
from rumorwatch.events import Resemblance
from rumorwatch.model.batch import Batch, runs
from rumorwatch.model.classifier import Architecture, Corrections, Fitting
from rumorwatch.model.examples import CHOSEN, SAMPLED, Example
from rumorwatch.model.layers.joining import Joining
from rumorwatch.model.memory.entries import Entry, decode_entries, encode_entries
from rumorwatch.model.memory.experts import EXPERTS, solve
from rumorwatch.model.memory.inputs import Reader, meanings
from rumorwatch.model.memory.library import Library
from rumorwatch.model.memory.prefixes import PrefixSums
from rumorwatch.model.memory.recall import Recall
from rumorwatch.model.memory.rehearsal import Samples, rehearse, situations
from rumorwatch.model.memory.ridge import Matrix
from rumorwatch.model.memory.vouching import whole_view
from rumorwatch.model.network import Count, Network, NetworkSettings, Share, shuffled_batches
from rumorwatch.model.text.named import make_encoder

_RESEMBLES_FROM = 0.3  # The cosine of the sources' terms.
_KNOWN_STORY_WEIGHT = 2.5  # In the loss, against a new story's 1.


class FusionSettings(NetworkSettings, frozen=True, kw_only=True):
    encoder: str = ""  # An encoder of the source post, beside its n-grams.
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
    settings: FusionSettings
    entries: Tensor
    duals: Tensor
    nodes_per_cpu_pass = 100_000  # It reads only the new ones.

    def __init__(self, settings: FusionSettings, classes: int) -> None:
        super().__init__()
        self.settings, self._classes = settings, classes
        self.encoder = make_encoder(settings.encoder) if settings.encoder else None
        self._store([], np.zeros((EXPERTS, 0, classes), np.float32))
        blank = Batch([Cascade().graph()], torch.device("cpu"))
        widths = [part.shape[1] for part in self._new_reader().read(blank, blank.starts[:0])]
        self.joining = Joining(widths, settings.node_size, settings.hidden_size, classes)

    def fit(self, examples: Sequence[Example], fitting: Fitting) -> None:
        settings, rng = self.settings, np.random.default_rng(fitting.seed)
        examples = examples[-settings.memory :]
        if self.encoder is not None:
            self.encoder.fit([t for each in examples if (t := each.source_text)], fitting.seed)
        library = self._library(self._entries(examples))
        practice = list(situations(examples, fitting.seed))
        *duals, whole = solve(library, [*(each.view for each in practice), whole_view(library)])
        self._store(library.entries, whole)
        rehearsals = [
            rehearse(examples, each, Reader(Recall(library, each.view, dual), self.encoder), rng)
            for each, dual in zip(practice, duals, strict=True)
        ]
        samples = Samples.joined(rehearsals)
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
        rows = samples.sizes[:, None].astype(np.float32), inputs.source_clues, inputs.source_traits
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

    def forward(self, batch: Batch) -> Tensor:
        plan = self._prefix_sums.plan(batch.graphs)
        owners, nodes = runs(batch.starts + plan.firsts, batch.sizes - plan.firsts)
        inputs = self._reader.read(batch, nodes)
        new = self.joining.sums(batch.tensor(inputs.edges), batch.tensor(owners), len(batch.graphs))
        sums = self._prefix_sums.complete(plan, new.numpy(force=True))
        sizes = batch.sizes[:, None].astype(np.float32)
        rows = sums, sizes, inputs.source_clues, inputs.source_traits
        logits: Tensor = self.joining(*map(batch.tensor, rows)).logits
        return logits

    def resemblance(self, graph: Graph) -> Resemblance | None:
        if not self.duals.numel():
            return None
        entry, similarity = self._reader.closest(graph.texts[0] or "")
        if similarity < _RESEMBLES_FROM:
            return None
        return Resemblance(entry.name, entry.label, round(similarity, 3))

    def remembering(self, examples: Sequence[Example], labels: Corrections) -> "Fusion":
        entries = {entry.name: entry for entry in decode_entries(self.entries.cpu().numpy())}
        for entry in self._entries(examples):
            # A cascade that is met again brings its latest events, less any that were deleted.
            story = entries.pop(entry.name, entry).story
            entries[entry.name] = (
                entry if story in (CHOSEN, SAMPLED) else replace(entry, story=story)
            )
        for name in labels.keys() & entries.keys():
            label, target = labels[name]
            if target is None:
                del entries[name]
            else:
                entries[name] = replace(entries[name], label=label, target=target)
        library = self._library(list(entries.values())[-self.settings.memory :])
        (duals,) = solve(library, [view := whole_view(library)])
        learned = copy.copy(self)  # It shares the network, which does not change.
        learned._buffers = {}
        learned._store(library.entries, duals)
        learned._reader = Reader(Recall(library, view, duals), self.encoder)
        return learned

    def _store(self, entries: Sequence[Entry], duals: Matrix) -> None:
        self.register_buffer("entries", torch.from_numpy(encode_entries(entries)))
        self.register_buffer("duals", torch.tensor(duals))
        self.__dict__.pop("_reader", None)
        self._prefix_sums = PrefixSums()

    @cached_property
    def _reader(self) -> Reader:
        return self._new_reader()

    def load_tensors(self, tensors: dict[str, Tensor]) -> None:
        super().load_tensors(tensors)
        self._reader = self._new_reader()  # Now, so that it does not delay the first check.

    def _new_reader(self) -> Reader:
        library = self._library(decode_entries(self.entries.cpu().numpy()))
        return Reader(Recall(library, whole_view(library), self.duals.cpu().numpy()), self.encoder)

    def _library(self, entries: Sequence[Entry]) -> Library:
        return Library(entries, self._classes, self.encoder.size if self.encoder else 0)

    def _entries(self, examples: Sequence[Example]) -> list[Entry]:
        vectors = meanings(self.encoder, [example.source_text for example in examples])
        return [Entry.of(*parts) for parts in zip(examples, vectors, strict=True)]


ARCHITECTURES = {"fusion": Architecture(Fusion, FusionSettings())}
