"""Measures a model on corpora that it has never seen, and prints one JSON object.

python -m benchmarks.accuracy.transfer ranking|verdicts|budget [--model FILE]
"""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray
from sklearn.metrics import roc_auc_score

from benchmarks.accuracy import corpora
from benchmarks.accuracy.corpora import RETWEETS
from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Alert, Check, Output
from rumorwatch.core.source import in_batches
from rumorwatch.model.classifier import Fitting
from rumorwatch.model.file import SHIPPED_MODEL, load_model
from rumorwatch.model.tasks import TASKS
from rumorwatch.model.text.cleaning import clean
from rumorwatch.model.trained import Model
from rumorwatch.model.training.learn import learn
from rumorwatch.model.training.train import Recipe, train
from rumorwatch.stories.gist import encoders_of
from rumorwatch.stream.embedded import open_pipeline
from rumorwatch.stream.engine import Engine
from rumorwatch.stream.policy import Policy

Cascades = Sequence[Recording]
Figures = dict[str, Any]

_BUDGET, _PREVALENCE = 0.05, 0.02
_WARM_UP = 300
_FROM_THE_TOP, _SAMPLED = 150, 50
_QUEUE = 2000
_SEEDS = range(5)


def unseen_corpora() -> dict[str, Cascades]:
    everyday = corpora.everyday_validation()
    return {
        "clef": [*corpora.clef_development(), *everyday],
        "covid-claims": [*corpora.covid_claims(), *everyday],
        "weibo-covid": corpora.weibo("weibo-covid"),
        "checked": corpora.weibo("checked"),
    }


def scores_of(model: Model, cascades: Cascades) -> NDArray[np.float64]:
    """At ten retweets, or at the end of a cascade that has fewer."""
    return 1 - model.classifier.predict([each.cascade(RETWEETS).graph() for each in cascades])[:, 0]


def ranking(model: Model, cascades: Cascades) -> Figures:
    scores, is_rumor = scores_of(model, cascades), _rumors_among(cascades)
    recall = float((scores[is_rumor] > np.quantile(scores[~is_rumor], 1 - _BUDGET)).mean())
    caught = recall * _PREVALENCE
    return {
        "rumors": int(is_rumor.sum()),
        "harmless": int((~is_rumor).sum()),
        "auc": float(roc_auc_score(is_rumor, scores)),
        "recall": recall,
        "precision": caught / (caught + _BUDGET * (1 - _PREVALENCE)),
    }


def alerts(model: Model, feed: Cascades) -> Figures:
    """The shares that alert with the default settings and no labels, after the feed's first 300."""
    outputs: list[Output] = []
    with open_pipeline(Engine(model, Policy())) as pipeline:
        for records, _ in in_batches(event for each in feed for event in each.events):
            pipeline.process(records, outputs.extend)
    checked = list(dict.fromkeys(each.cascade_id for each in outputs if isinstance(each, Check)))
    counted = set(checked[_WARM_UP:])
    alerted = {each.cascade_id for each in outputs if isinstance(each, Alert)}
    later = [each for each in feed if each.cascade_id in counted]
    hits, is_rumor = np.array([each.cascade_id in alerted for each in later]), _rumors_among(later)
    return {
        "alerted_rumors": float(hits[is_rumor].mean()) if is_rumor.any() else None,
        "alerted_harmless": float(hits[~is_rumor].mean()),
    }


def verdict_loop(model: Model, cascades: Cascades, seed: int) -> Figures:
    """A team judges part of one half of the corpus, and the other half is the test."""
    rng = np.random.default_rng(seed)
    shuffled = [cascades[n].until(RETWEETS) for n in rng.permutation(len(cascades)).tolist()]
    queue = _with_share(shuffled[::2], 0.1, _QUEUE, rng)
    test, sampled, rest = shuffled[1::2], queue[:_SAMPLED], queue[_SAMPLED:]
    top = [rest[index] for index in np.argsort(-scores_of(model, rest))[:_FROM_THE_TOP]]
    on_alerts = [replace(each, sampled=False) for each in top]
    taught = learn(model, [*on_alerts, *(replace(each, sampled=True) for each in sampled)])
    feed = _with_share(test, 0.05, 2 * _QUEUE, rng)
    return {
        "before": ranking(model, test)["recall"],
        "after": ranking(taught, test)["recall"],
        "after_alerts_alone": ranking(learn(model, on_alerts), test)["recall"],
        **{f"{name}_before": share for name, share in alerts(model, feed).items()},
        **alerts(taught, feed),
    }


def measure_ranking(model: Model) -> Figures:
    return {name: ranking(model, cascades) for name, cascades in unseen_corpora().items()}


def measure_verdicts(model: Model) -> Figures:
    """The other two corpora have too few cascades of one class for a queue and a test."""
    figures = {}
    for name in ("covid-claims", "checked"):
        runs = [verdict_loop(model, unseen_corpora()[name], seed) for seed in _SEEDS]
        figures[name] = {key: mean(run[key] for run in runs) for key in runs[0]}
    return figures


def measure_budget(model: Model) -> Figures:
    """On feeds of harmless cascades alone, and with a model whose own bound is far off."""
    recipe = Recipe("fusion", TASKS["rumor"], settings={"encoder": ""})
    narrow = train(corpora.dataset("twitter15"), recipe, Fitting(), points=Policy().points(200))
    feeds = {
        "everyday": corpora.everyday_validation(),
        "checked": corpora.weibo("checked"),
        "pheme": corpora.dataset("pheme"),
    }
    figures: Figures = {}
    for feed_name, cascades in feeds.items():
        for name, each in (("given", model), ("twitter15", narrow)):
            unseen = [cascade for cascade in cascades if not each.trained_on(cascade.cascade_id)]
            feed = _with_share(unseen, 0, 2 * _QUEUE, np.random.default_rng(0))
            if len(feed) > 2 * _WARM_UP:
                figures.setdefault(feed_name, {})[name] = alerts(each, feed)["alerted_harmless"]
    return figures


def _rumors_among(cascades: Cascades) -> NDArray[np.bool_]:
    return np.array([each.label != "non-rumor" for each in cascades])


def _with_share(
    cascades: Cascades, share: float, most: int, rng: np.random.Generator
) -> list[Recording]:
    """Up to `most` of them in random order, of which this share are rumors."""
    harmless = [each for each in cascades if each.label == "non-rumor"]
    harmless = [harmless[index] for index in rng.permutation(len(harmless))]
    harmless = harmless[: round(most * (1 - share))]
    rumors = [each for each in cascades if each.label != "non-rumor"]
    mixed = harmless + rumors[: round(len(harmless) * share / (1 - share))]
    return [mixed[index] for index in rng.permutation(len(mixed))]


MEASURES: dict[str, Callable[[Model], Figures]] = {
    "ranking": measure_ranking,
    "verdicts": measure_verdicts,
    "budget": measure_budget,
}


def _keep_embeddings(model: Model) -> None:
    """A pretrained encoder learns nothing from `fit`, which only keeps vectors for the next run."""
    meaning, style = encoders_of(model)
    if meaning is not None and style is not None:
        cascades = [each.until(RETWEETS) for some in unseen_corpora().values() for each in some]
        texts = [(e.kind, clean(e.text)) for each in cascades for e in each.events if e.text]
        meaning.fit([text for _, text in texts], seed=0)
        style.fit([text for kind, text in texts if kind == "post"], seed=0)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    options = parser.parse_args(arguments)
    model = load_model(options.model)
    _keep_embeddings(model)
    print(json.dumps(MEASURES[options.measure](model)))


if __name__ == "__main__":
    main()
