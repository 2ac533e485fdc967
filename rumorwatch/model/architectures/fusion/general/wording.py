"""Tells a post that makes a doubtful claim from everyday talk and from news."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from rumorwatch.model.architectures.fusion.memory.ridge import Matrix
from rumorwatch.model.examples import Example
from rumorwatch.model.text.cleaning import clean
from rumorwatch.model.text.encoder import Encoders
from rumorwatch.model.text.terms import terms
from rumorwatch.model.text.vocabulary import Vocabulary

TALK, NEWS, RUMOR = KINDS = range(3)

_KIND_WEIGHTS = np.array([0.9, 0.5, 1])
_MOST_WEIGHT = 0.003  # Of one post within its kind, so that a small collection is not memorised.
_LANDMARKS = 1200
_SHARPNESS = 2
_MOST_TERMS = 30_000
_KNOWN_TERMS = (0.3, 0.45)  # The shares of a post's terms at which their say starts and is full.
_TYPICAL_POSTS = 1000
_PENALTY = 2e-5
_ABSENT = -30  # The logit of a kind that the training data lacks.


class Wording(nn.Module):
    r"""Softmax regressions of a post's kind: talk, news or rumor.

    One reads its embedding :math:`e`, which is alike in every language, through a Gaussian kernel
    on landmark posts :math:`l_j` (Nystrom's method). Two read English alone: its terms, and its
    style embedding :math:`s`. Their say :math:`c` grows with the share of its terms that are known,
    until the three count alike. With no encoder the terms have all of it.

    .. math::
        z = (1 - c) \, (b + \textstyle\sum_j w_j \exp(2 (e \cdot l_j - 1)))
            + c \, (b' + W \, \mathrm{tfidf} + V s) / 2

    Shapes: landmarks (1200, embedding); each regression (inputs + 1, 3), with its bias last;
    output (posts, 3).
    """

    landmarks: Tensor
    terms: Tensor
    rarities: Tensor
    by_embedding: Tensor
    by_terms: Tensor
    by_style: Tensor
    no_text: Tensor

    def __init__(self) -> None:
        super().__init__()
        for name in Wording.__annotations__:
            self.register_buffer(name, torch.zeros(0))

    def fit(self, examples: Sequence[Example], encoders: Encoders, seed: int) -> None:
        examples = [each for each in examples if clean(each.source_text or "")]
        texts = [clean(each.source_text or "") for each in examples]
        kinds, weights = _kinds_and_weights(examples)
        documents = list(map(terms, texts))
        # Only talk comes in many languages, and a word must not look harmless for being foreign.
        claims = [each for each, kind in zip(documents, kinds, strict=True) if kind != TALK]
        vocabulary = Vocabulary.fit(claims, _MOST_TERMS)
        self.terms, self.rarities = map(torch.tensor, (vocabulary.terms, vocabulary.weights))
        self.by_terms = torch.tensor(_regress(vocabulary.vectors(documents), kinds, weights))
        rng = np.random.default_rng(seed)
        if encoders.meaning is not None:
            embeddings, count = encoders.meaning.encode(texts), min(_LANDMARKS, len(texts))
            landmarks = embeddings[rng.choice(len(texts), count, replace=False, p=weights)]
            self.landmarks = torch.from_numpy(landmarks).half()
            values, vectors = np.linalg.eigh(_kernel(landmarks, landmarks))
            whitening = vectors / np.sqrt(values.clip(min=1e-3))
            fitted = _regress(_kernel(embeddings, landmarks) @ whitening, kinds, weights)
            self.by_embedding = torch.tensor(np.vstack([whitening @ fitted[:-1], fitted[-1]]))
        if encoders.style is not None:
            # It reads only English, and a language must not look harmless for being foreign.
            known = _known_shares(vocabulary.vectors(documents)) >= _KNOWN_TERMS[0]
            styles = encoders.style.encode(np.array(texts, object)[known])
            self.by_style = torch.tensor(_regress(styles, kinds[known], weights[known]))
        # A cascade whose source is missing is most likely as harmless as a typical one.
        typical = rng.permutation(np.flatnonzero(kinds == kinds.min()))[:_TYPICAL_POSTS]
        self.no_text = torch.tensor(
            self._logits([texts[n] for n in typical], encoders).mean(axis=0)
        )

    def logits(self, texts: Sequence[str], encoders: Encoders) -> Matrix:
        texts = list(map(clean, texts))
        logits = self._logits(texts, encoders)
        logits[[not text for text in texts]] = _array(self.no_text)
        return logits

    def _logits(self, texts: Sequence[str], encoders: Encoders) -> Matrix:
        tfidf = Vocabulary(_array(self.terms), _array(self.rarities)).vectors([*map(terms, texts)])
        by_words = _apply(self.by_terms, tfidf)
        if encoders.meaning is None:
            return by_words
        most_say = 1 / 2
        if encoders.style is not None:
            by_style = _apply(self.by_style, encoders.style.encode(texts))
            by_words, most_say = (by_words + by_style) / 2, 2 / 3
        kernel = _kernel(encoders.meaning.encode(texts), _array(self.landmarks.float()))
        say = np.interp(_known_shares(tfidf), _KNOWN_TERMS, (0, most_say)).astype(np.float32)[
            :, None
        ]
        return np.asarray((1 - say) * _apply(self.by_embedding, kernel) + say * by_words)


def _regress(inputs: Any, kinds: NDArray[np.int64], weights: NDArray[np.float64]) -> Matrix:
    from sklearn.linear_model import LogisticRegression

    # Scaled so that the weights' mean is 1, as the solver's tolerance expects.
    regression = LogisticRegression(C=1 / (2 * _PENALTY * len(kinds)), max_iter=200)
    regression.fit(inputs, kinds, weights * len(kinds))
    fitted = np.zeros((inputs.shape[1] + 1, len(KINDS)), np.float32)
    fitted[-1] = np.where(np.isin(KINDS, kinds), 0, _ABSENT)
    present = regression.classes_[-len(regression.coef_) :]  # Of two, the first has no row.
    fitted[:, present] = np.vstack([regression.coef_.T, regression.intercept_])
    return fitted


def _known_shares(tfidf: Any) -> Matrix:
    """A post's whole vector, with its unknown terms, has length 1."""
    return np.asarray((tfidf**2).sum(axis=1))


def _apply(regression: Tensor, inputs: Any) -> Matrix:
    weights = _array(regression)
    return np.asarray(inputs @ weights[:-1] + weights[-1])


def _kinds_and_weights(
    examples: Sequence[Example],
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Within a kind, each collection of posts weighs the same, and all the cascades as one.

    A benchmark's harmless cascades are news, since that is what its authors collected.
    """
    kinds = np.array(
        [RUMOR if e.target else NEWS if e.is_news or not e.is_post else TALK for e in examples]
    )
    groups = [(k, e.source if e.is_post else -1) for k, e in zip(kinds, examples, strict=True)]
    sizes = Counter(groups)
    groups_of_kind = Counter(kind for kind, _ in sizes)
    weights = np.minimum(
        [1 / (sizes[each] * groups_of_kind[each[0]]) for each in groups], _MOST_WEIGHT
    )
    weights *= _KIND_WEIGHTS[kinds] / np.bincount(kinds, weights)[kinds]
    return kinds, weights / weights.sum()


def _kernel(embeddings: Matrix, landmarks: Matrix) -> Matrix:
    return np.asarray(np.exp(_SHARPNESS * (embeddings @ landmarks.T - 1)))


def _array(tensor: Tensor) -> NDArray[Any]:
    return tensor.numpy(force=True)
