"""The baseline that any graph model has to beat: ridge regression on the first ten retweets."""

from collections.abc import Sequence
from typing import Annotated, Any

import numpy as np
from msgspec import Meta

from rumorwatch.model.classifier import Architecture, Fitting
from rumorwatch.model.estimator import Estimator, EstimatorSettings, each_graph, term_vectors
from rumorwatch.model.examples import Example
from rumorwatch.model.features import first_nodes, profile_figures, timing_and_shape
from rumorwatch.model.text.named import make_encoder
from rumorwatch.model.text.terms import terms, word_terms

_RETWEETS = 10
Weight = Annotated[float, Meta(ge=0, le=1000)]


class LinearSettings(EstimatorSettings, frozen=True, kw_only=True):
    trained_at: tuple[int, ...] = (_RETWEETS,)
    encoder: str = ""  # An encoder of the source post, beside its n-grams.
    # Against the n-grams' 1. Known stories want more of the author, and new ones a larger penalty.
    author_weight: Weight = 0.3
    participants_weight: Weight = 0.15
    embedding_weight: Weight = 1
    penalty: Annotated[float, Meta(gt=0, le=1000)] = 0.1


class Linear(Estimator):
    r"""Ridge regression on TF-IDF terms, accounts and standardised figures, side by side in X.

    .. math::
        W = \arg\min \lVert X W - Y \rVert^2 + \lambda \lVert W \rVert^2

    Classes weigh equally in the first term, and :math:`\lambda` is the `penalty`.

    Shapes: X (cascades, features), sparse; Y (cascades, classes), of 1 and -1.
    """

    settings: LinearSettings

    def fit(self, examples: Sequence[Example], fitting: Fitting) -> None:
        self._encoder = make_encoder(self.settings.encoder) if self.settings.encoder else None
        if self._encoder is not None:
            self._encoder.fit([t for each in examples if (t := each.source_text)], fitting.seed)
        super().fit(examples, fitting)

    def pipeline(self, seed: int) -> Any:
        from sklearn.linear_model import RidgeClassifier
        from sklearn.pipeline import FeatureUnion, make_pipeline
        from sklearn.preprocessing import FunctionTransformer, StandardScaler

        figures = each_graph(lambda g: np.append(timing_and_shape(g), profile_figures(g)))
        blocks = {
            "source": term_vectors(lambda g: terms(g.texts[0] or "").tolist()),
            "replies": term_vectors(
                lambda g: word_terms(" ".join(filter(None, g.texts[1:]))).tolist()
            ),
            "author": term_vectors(lambda g: g.users[:1].tolist(), norm=None, use_idf=False),
            "participants": term_vectors(lambda g: g.users[1:].tolist(), norm=None, use_idf=False),
            "figures": make_pipeline(figures, StandardScaler()),
        }
        settings, weights = self.settings, {"replies": 0.5, "figures": 0.05}
        weights |= {"author": settings.author_weight, "participants": settings.participants_weight}
        if (encoder := self._encoder) is not None:
            blocks["embedding"] = FunctionTransformer(
                lambda gs: encoder.encode(g.texts[0] for g in gs)
            )
            weights["embedding"] = settings.embedding_weight
        return make_pipeline(
            each_graph(lambda graph: first_nodes(graph, _RETWEETS + 1)),
            FeatureUnion(list(blocks.items()), transformer_weights=weights),
            RidgeClassifier(alpha=settings.penalty, class_weight="balanced"),
        )


ARCHITECTURES = {"linear": Architecture(Linear, LinearSettings())}
