"""The built-in encoder, which needs no download."""

from collections.abc import Sequence
from typing import Self

import torch
from torch import Tensor

from rumorwatch.model.text.encoder import TextEncoder, Vectors
from rumorwatch.model.text.terms import terms
from rumorwatch.model.text.vocabulary import Vocabulary

_MOST_TERMS = 20_000


class LatentSemantics(TextEncoder):
    """TF-IDF of hashed terms, projected by truncated SVD."""

    size = 192
    most_texts = 20_000  # To fit on. Source posts come first.
    terms: Tensor
    weights: Tensor
    directions: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("terms", torch.zeros(0, dtype=torch.int32))
        self.register_buffer("weights", torch.ones(1))
        self.register_buffer("directions", torch.zeros(0, self.size))

    def _apply(self, *_: object, **__: object) -> Self:
        """Its tables stay on the host when its model moves to a GPU, since SciPy reads them."""
        return self

    def fit(self, texts: Sequence[str], seed: int) -> None:
        from sklearn.utils.extmath import randomized_svd

        documents = [terms(text) for text in texts[: self.most_texts]]
        vocabulary = Vocabulary.fit(documents, _MOST_TERMS)
        self.terms, self.weights = torch.tensor(vocabulary.terms), torch.tensor(vocabulary.weights)
        self.directions = torch.zeros(len(self.terms), self.size)
        if len(self.terms):
            matrix = vocabulary.vectors(documents)
            found = randomized_svd(matrix, self.size, n_iter=2, random_state=seed)[2]
            self.directions[:, : len(found)] = torch.from_numpy(found.T)

    def _encode(self, texts: Sequence[str]) -> Vectors:
        vocabulary = Vocabulary(self.terms.numpy(), self.weights.numpy())
        vectors = vocabulary.vectors([terms(text) for text in texts]) @ self.directions.numpy()
        return torch.nn.functional.normalize(torch.from_numpy(vectors)).numpy()


class WideLatentSemantics(LatentSemantics):
    """For threads: more directions, and few of them spent on the replies' small talk."""

    size = 512
    most_texts = 3000
