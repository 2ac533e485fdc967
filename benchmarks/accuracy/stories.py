"""Measures the stories stage, and prints one JSON object.

python -m benchmarks.accuracy.stories grouping|matching [--model FILE] [--tuning]
"""

import argparse
import json
from collections import Counter
from collections.abc import Hashable, Sequence
from pathlib import Path
from statistics import mean
from typing import Any

from msgspec.structs import replace

from benchmarks.accuracy import corpora
from rumorwatch.core.briefs import Brief
from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Event, Verdict
from rumorwatch.core.stories import Placement
from rumorwatch.model.file import SHIPPED_MODEL, load_model
from rumorwatch.model.text.cleaning import clean
from rumorwatch.model.trained import Model
from rumorwatch.stories.engine import StoryEngine
from rumorwatch.stories.gist import encoders_of, headed
from rumorwatch.stories.reports import Matcher
from rumorwatch.stream.state.store import MemoryStore

Figures = dict[str, Any]

TUNING_EVENTS = ("charliehebdo", "germanwings-crash", "ottawashooting", "putinmissing")
_TOP = 5


def b_cubed(groups: Sequence[Hashable], truth: Sequence[Hashable]) -> Figures:
    """Precision is the share of a cascade's group that is of its story, and recall the reverse."""
    pairs = list(zip(groups, truth, strict=True))
    both, by_group, by_story = Counter(pairs), Counter(groups), Counter(truth)
    precision = mean(both[pair] / by_group[pair[0]] for pair in pairs)
    recall = mean(both[pair] / by_story[pair[1]] for pair in pairs)
    return {
        "rumors": len(pairs),
        "stories": len(by_story),
        "groups": len(by_group),
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall),
    }


def grouping(model: Model, cascades: Sequence[Recording]) -> Figures:
    """All the cascades go through in time order with no labels, and then each story's first is
    judged."""
    sources = sorted((each.source for each in cascades if each.source), key=lambda post: post.time)
    _keep_embeddings(model, [source.text for source in sources])
    briefs = [Brief(post.cascade_id, 10, post.time, 0, post, [(10, 0.5)]) for post in sources]
    engine = StoryEngine(store := MemoryStore(), encoders_of(model))
    labels = {each.cascade_id: each.label for each in cascades if each.label}

    def place(some: list[Brief]) -> dict[str, Placement]:
        outputs = engine.process(some, [0] * len(some))
        store.write(outputs.changes)
        return {each.cascade_id: each for each in outputs.outputs if isinstance(each, Placement)}

    placements = place(briefs)
    rumors = [each for each in cascades if each.label != "non-rumor" and each.source]
    found = b_cubed([placements[e.cascade_id].story for e in rumors], [e.story for e in rumors])
    firsts = {placements[brief.cascade_id].story: brief for brief in reversed(briefs)}.values()
    judged = place(
        [replace(b, verdict=Verdict(b.cascade_id, labels[b.cascade_id], 0)) for b in firsts]
    )
    heirs = {n: p.inherited.label for n, p in judged.items() if p.inherited and p.inherited.sure}
    return found | {
        "inherited": len(heirs),
        "right": mean(label == labels[name] for name, label in heirs.items()) if heirs else None,
        "saved": mean(each.cascade_id in heirs for each in rumors),
    }


def measure_grouping(model: Model, tuning: bool) -> Figures:
    pheme = corpora.pheme_by_claim(TUNING_EVENTS, inside=True)
    sets = {"twitter15": corpora.dataset("twitter15"), "pheme-tuning": pheme}
    if not tuning:
        sets["twitter16"] = corpora.dataset("twitter16")
        sets["weibo-covid"] = corpora.weibo("weibo-covid")
        sets["pheme-others"] = corpora.pheme_by_claim(TUNING_EVENTS, inside=False)
    return {name: grouping(model, cascades) for name, cascades in sets.items()}


def measure_matching(model: Model, tuning: bool) -> Figures:
    fact_checks, tweets = corpora.clef_retrieval("train" if tuning else "dev")
    everyday = corpora.dataset("everyday")[::3] if tuning else corpora.everyday_validation()
    talk = [each.source for each in everyday if each.source]
    posts = [Event("post", "tweet", "0", "0", 0, text=text) for text in tweets]
    _keep_embeddings(model, [*map(headed, fact_checks), *tweets, *(post.text for post in talk)])
    (matcher := Matcher(model)).add(fact_checks)
    precisions, sure = [], Counter[bool]()
    for found, wanted in zip(matcher.match(posts, _TOP), tweets.values(), strict=True):
        hits = [rank for rank, match in enumerate(found.matches, start=1) if match.id in wanted]
        precisions.append(sum(n / rank for n, rank in enumerate(hits, start=1)) / len(wanted))
        if sure_ids := [match.id for match in found.matches if match.sure]:
            sure[not wanted.isdisjoint(sure_ids)] += 1
    return {
        "fact_checks": len(fact_checks),
        "tweets": len(tweets),
        "everyday": len(talk),
        "map": mean(precisions),
        "sure_and_right": sure[True] / len(tweets),
        "sure_and_wrong": sure[False] / len(tweets),
        "everyday_sure": mean(any(m.sure for m in e.matches) for e in matcher.match(talk, _TOP)),
    }


def _keep_embeddings(model: Model, texts: Sequence[str | None]) -> None:
    """A pretrained encoder learns nothing from `fit`, which only keeps vectors for the next run."""
    for encoder in filter(None, encoders_of(model)):
        encoder.fit([clean(text) for text in texts if text], seed=0)


MEASURES = {"grouping": measure_grouping, "matching": measure_matching}


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=MEASURES)
    parser.add_argument("--model", type=Path, default=SHIPPED_MODEL)
    parser.add_argument("--tuning", action="store_true", help="only on the data that tuned it")
    options = parser.parse_args(arguments)
    print(json.dumps(MEASURES[options.measure](load_model(options.model), options.tuning)))


if __name__ == "__main__":
    main()
