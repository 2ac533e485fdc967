"""The PGNN paper's encoder: 20 dimensions of PV-DM and 20 of PV-DBOW, on gensim."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from rumorwatch.errors import RumorwatchError
from rumorwatch.model.text.encoder import TextEncoder, Vectors
from rumorwatch.model.text.terms import hashed, words

_HALF = 20
_EPOCHS = 10
_INFERENCE_RATES = (0.05, 0.03, 0.015, 0.005)
_PASSES_AT_EACH_RATE = 5


class Doc2Vec(TextEncoder):
    size = 2 * _HALF
    words: Tensor  # Hashes, in gensim's order.
    counts: Tensor
    inputs: Tensor  # (2, words, 20): for PV-DM and for PV-DBOW.
    outputs: Tensor

    def __init__(self) -> None:
        super().__init__()
        try:
            from gensim.models import doc2vec
        except ModuleNotFoundError:
            raise RumorwatchError(
                "the doc2vec encoder needs gensim: in rumorwatch's folder, run `make doc2vec`"
            ) from None
        self._gensim = doc2vec
        for name in ("words", "counts", "inputs", "outputs"):
            self.register_buffer(name, torch.zeros(0))

    def fit(self, texts: Sequence[str], seed: int) -> None:
        documents = [self._gensim.TaggedDocument(_words(t), [n]) for n, t in enumerate(texts)]
        counts = Counter(word for document in documents for word in document.words)
        if max(counts.values(), default=0) < 2:
            return
        models = [self._new_model(dm, documents=documents, seed=seed) for dm in (1, 0)]
        order = models[0].wv.index_to_key
        self.words = torch.tensor([int(word) for word in order])
        self.counts = torch.tensor([counts[word] for word in order])
        self.inputs = torch.from_numpy(np.stack([model.wv.vectors for model in models]))
        self.outputs = torch.from_numpy(np.stack([model.syn1neg for model in models]))

    def _new_model(self, dm: int, **options: Any) -> Any:
        return self._gensim.Doc2Vec(
            dm=dm, vector_size=_HALF, min_count=2, epochs=_EPOCHS, workers=1, **options
        )

    @cached_property
    def _models(self) -> list[Any]:
        """Built from the stored arrays, since gensim's own files are pickles."""
        names = [str(word) for word in self.words.tolist()]
        models = [self._new_model(dm, sorted_vocab=0) for dm in (1, 0)]
        for model, inputs, outputs in zip(
            models, self.inputs.cpu(), self.outputs.cpu(), strict=True
        ):
            model.build_vocab_from_freq(dict(zip(names, self.counts.tolist(), strict=True)))
            rows = [model.wv.key_to_index[name] for name in names]
            model.wv.vectors[rows], model.syn1neg[rows] = inputs.numpy(), outputs.numpy()
        return models

    def _encode(self, texts: Sequence[str]) -> Vectors:
        # gensim's infer_vector starts from Python's per-process hash and from a shared generator.
        # This starts from zero and from a fixed seed, so the same text gives the same vector.
        vectors = np.zeros((len(texts), 2, 1, _HALF), np.float32)
        frozen = {
            "learn_words": False,
            "learn_hidden": False,
            "doctags_lockf": np.ones(1, np.float32),
        }
        steps = (self._gensim.train_document_dm, self._gensim.train_document_dbow)
        for text, halves in zip(texts, vectors, strict=True) if len(self.words) else ():
            repeated = _words(text) * _PASSES_AT_EACH_RATE
            for model, step, half in zip(self._models, steps, halves, strict=True):
                model.random.seed(0)
                for rate in _INFERENCE_RATES:
                    step(model, repeated, [0], rate, doctag_vectors=half, **frozen)
        return torch.nn.functional.normalize(torch.from_numpy(vectors).flatten(1)).numpy()


def _words(text: str) -> list[str]:
    """As in the paper, without links and the marks of mentions and hashtags."""
    kept = hashed(word for word in words(text) if word not in ("url", "@", "#"))
    return list(map(str, kept.tolist()))
