"""Scores a cascade by signals that no story, account or platform owns."""

from collections.abc import Sequence
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn

from rumorwatch.core.cascade import Graph
from rumorwatch.model.architectures.fusion.general.doubt import Doubt
from rumorwatch.model.architectures.fusion.general.wording import Wording
from rumorwatch.model.batch import GraphBatch
from rumorwatch.model.examples import Example
from rumorwatch.model.features import EARLY_RETWEETS, Column
from rumorwatch.model.text.cache import TextCache
from rumorwatch.model.text.cleaning import clean
from rumorwatch.model.text.encoder import Encoders

_READ_RETWEETS = 20  # Doubt is looked for among these, which bounds the encoder's work.
_PRIOR_REPLIES = 8  # Of ordinary doubt, so that a lone reply does not count as a whole thread.
_MOST_SLOWNESS = 2
# What tells a rumor's wording from news is mostly its subject, which says little on another corpus.
# So that margin is shrunk toward a typical claim's, and doubt and pace do more of the deciding.
_WORDING_AGAINST_NEWS, _LIKE_NEWS = 0.4, 0.8
_ORDINARY_TEXTS = 6000
_RECENT_TEXTS = 100_000


class General(nn.Module):
    r"""The log-odds of a rumor, from the source's wording, doubt in replies and the early pace.

    .. math::
        d &= \textstyle\sum_{i=1}^{n} (d_i - \bar d) / (n + 8) \\
        u &= 0.4 \, (z_\mathrm{rumor} - z_\mathrm{news}) + 0.8 + \tau s \\
        y &= -\log(e^{z_\mathrm{talk} - z_\mathrm{rumor}} + e^{-u}) + \delta d

    :math:`z` comes from `Wording`, and each reply's :math:`d_i` from `Doubt`. :math:`s` is the
    centred logarithm of the time to ten retweets. News outlets' posts take off faster than rumors,
    but everyday talk does not, so it counts against news alone. It reads no account and no profile.

    Shapes: output (graphs,).
    """

    centres: Tensor  # Of a reply's doubt, and of the slowness.
    slopes: Tensor  # Delta and tau.

    def __init__(self, encoders: Encoders) -> None:
        super().__init__()
        self._encoders = encoders
        self.wording, self.doubt = Wording(), Doubt()
        self.register_buffer("centres", torch.zeros(2))
        self.register_buffer("slopes", torch.zeros(2))
        self._sources = TextCache(partial(self.wording.logits, encoders=encoders), _RECENT_TEXTS)
        self._replies = TextCache(partial(self.doubt.of, encoder=encoders.meaning), _RECENT_TEXTS)

    def fit(self, examples: Sequence[Example], seed: int) -> None:
        cascades = [each for each in examples if each.retweets]
        replies = [t for each in cascades for t in each.graph(_READ_RETWEETS).texts[1:] if t]
        sources = [text for each in examples if (text := each.source_text)]
        if (encoder := self._encoders.meaning) is not None:
            encoder.fit([clean(text) for text in (*sources, *replies)], seed)
            ordinary = np.random.default_rng(seed).permutation(np.array(replies or sources, object))
            self.doubt.fit(ordinary[:_ORDINARY_TEXTS].tolist(), encoder)
        self.wording.fit(examples, self._encoders, seed)
        if replies:
            self.centres[0] = float(self._replies(replies).mean())
        # A rumor that proves true is neither doubted nor slow, and is not what a team looks for.
        self._fit_slopes([each for each in cascades if each.label != "true"])

    def log_odds(self, batch: GraphBatch) -> Column:
        talk, news, rumor = self._sources([graph.texts[0] or "" for graph in batch.graphs]).T
        by_doubt, by_slowness = self.slopes.tolist()
        over_news = _WORDING_AGAINST_NEWS * (rumor - news) + _LIKE_NEWS
        over_news += by_slowness * self._slowness(batch.graphs)
        over_both = -np.logaddexp(talk - rumor, -over_news)
        return np.asarray(over_both + by_doubt * self._doubt(batch.graphs))

    def _doubt(self, graphs: Sequence[Graph]) -> Column:
        said = [graph.texts[1 : _READ_RETWEETS + 1] for graph in graphs]
        texts = np.concatenate(said)
        spoken = texts.astype(bool)
        owners = np.repeat(np.arange(len(graphs)), list(map(len, said)))[spoken]
        excess = self._replies(texts[spoken].tolist()) - self.centres[0].item()
        totals, counts = (np.bincount(owners, each, len(graphs)) for each in (excess, None))
        return np.asarray(totals / (counts + _PRIOR_REPLIES))

    def _slowness(self, graphs: Sequence[Graph]) -> Column:
        """With fewer than ten retweets it counts for less, and with none for nothing."""
        shares, times = _time_to_ten(graphs)
        slowness = times - self.centres[1].item()
        return np.asarray(shares * slowness.clip(-_MOST_SLOWNESS, _MOST_SLOWNESS))

    def _fit_slopes(self, cascades: Sequence[Example]) -> None:
        """Within each source, so that neither signal is credited with telling the sources apart."""
        from sklearn.linear_model import LogisticRegression

        is_rumor = np.array([each.target > 0 for each in cascades])
        if len(set(is_rumor.tolist())) < 2:
            return
        graphs = [each.graph(EARLY_RETWEETS) for each in cascades]
        sources = np.unique([each.source for each in cascades], return_inverse=True)[1]
        groups = 2 * sources + is_rumor
        weights = 1 / np.bincount(groups)[groups]
        shares, times = _time_to_ten(graphs)
        self.centres[1] = float(np.average(times, weights=weights))
        # Doubt is scaled to the spread of the other, so that one penalty suits both.
        signals = np.column_stack([10 * self._doubt(graphs), shares * (times - times.mean())])
        inputs = np.hstack([signals, np.eye(sources.max() + 1)[sources]])
        slopes = LogisticRegression().fit(inputs, is_rumor, weights / weights.mean()).coef_[0, :2]
        self.slopes = torch.tensor((slopes * [10, 1]).clip(min=0), dtype=torch.float32)


def _time_to_ten(graphs: Sequence[Graph]) -> tuple[Column, Column]:
    """The share of ten retweets that each has, and the log of the seconds to ten at its pace."""
    counts = np.minimum([graph.size - 1 for graph in graphs], EARLY_RETWEETS)
    delays = [graph.delays[count] for graph, count in zip(graphs, counts.tolist(), strict=True)]
    return counts / EARLY_RETWEETS, np.log1p(delays / counts.clip(min=1) * EARLY_RETWEETS)
