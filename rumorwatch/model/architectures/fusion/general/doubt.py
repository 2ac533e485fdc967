"""How much a reply doubts or denies the post that it answers."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.special import expit
from torch import Tensor, nn

from rumorwatch.model.architectures.fusion.general import phrases
from rumorwatch.model.architectures.fusion.memory.ridge import Matrix
from rumorwatch.model.text.cleaning import clean
from rumorwatch.model.text.doubting import DOUBTING_WORDS
from rumorwatch.model.text.encoder import TextEncoder

_PENALTY = 3e-3
_RARITY = 2  # Doubting replies are half of the regression's data, and few of a real thread's.
_DOUBT_OF_A_WORD = 0.8


class Doubt(nn.Module):
    r"""Logistic regression on a reply's embedding :math:`e`, or a word of doubt if that says more.

    .. math::
        d = \max(\sigma(w \cdot e + b), \; 0.8 \, [\text{it has such a word}])

    Shapes: weights (embedding + 1,), with the bias last; output (replies,).
    """

    weights: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("weights", torch.zeros(0))

    def fit(self, ordinary: Sequence[str], encoder: TextEncoder) -> None:
        """`ordinary` posts and replies have no labels, and few of them doubt anything."""
        from sklearn.linear_model import LogisticRegression

        groups = [
            (phrases.listed(phrases.DOUBTING), 1, 0.5),
            (phrases.listed(phrases.NOT_DOUBTING), 0, 0.15),
            ([clean(text) for text in ordinary], 0, 0.35),
        ]
        rows = [(t, label, share / len(texts)) for texts, label, share in groups for t in texts]
        texts, labels, weights = zip(*rows, strict=True)
        regression = LogisticRegression(C=1 / (2 * _PENALTY * len(rows)))
        regression.fit(encoder.encode(texts), labels, np.array(weights) * len(rows))
        fitted = np.append(regression.coef_, regression.intercept_ - _RARITY)
        self.weights = torch.tensor(fitted, dtype=torch.float32)

    def of(self, replies: Sequence[str], encoder: TextEncoder | None) -> Matrix:
        replies = list(map(clean, replies))
        has_word = [DOUBTING_WORDS.search(reply) is not None for reply in replies]
        doubt = _DOUBT_OF_A_WORD * np.array(has_word, np.float32)
        if encoder is not None:
            weights = self.weights.numpy(force=True)
            doubt = np.maximum(doubt, expit(encoder.encode(replies) @ weights[:-1] + weights[-1]))
        return doubt
