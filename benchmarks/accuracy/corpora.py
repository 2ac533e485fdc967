"""Corpora that no shipped model trains on. They are read from RUMORWATCH_DATA."""

import csv
import gzip
import json
import os
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from random import Random

from msgspec.structs import replace

from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Event, FactCheck
from rumorwatch.sources.datasets import posts
from rumorwatch.sources.datasets.archives import lines, read_files
from rumorwatch.sources.datasets.catalog import locate, read_dataset
from rumorwatch.sources.event_file import read_recordings

RETWEETS = 10
_HASH_OF_NOTHING = "d41d8cd9"


@cache
def dataset(name: str) -> list[Recording]:
    return read_dataset(locate(name), name)


@cache
def clef_development() -> list[Recording]:
    return with_spread(posts.read_clef(read_files(locate("clef"), posts.wanted), "dev"))


@cache
def covid_claims() -> list[Recording]:
    with gzip.open(_file("covid-claims.csv.gz"), "rt", encoding="utf-8", newline="") as file:
        texts = [row["content"] for row in csv.DictReader(file) if row["label"] == "F"]
    return with_spread(posts.labelled_posts("covid", texts, "false"))


@cache
def everyday_validation() -> list[Recording]:
    files = read_files(_file("everyday-tweets.tar.xz"), lambda name: name.name == "val_text.txt")
    texts = [text for name in sorted(files) for _, text in lines(name, files[name])]
    trained_on = {each.cascade_id for each in dataset("everyday")}
    unseen = posts.labelled_posts("everyday", texts, "non-rumor")
    return with_spread([each for each in unseen if each.cascade_id not in trained_on])


@cache
def weibo(name: str) -> list[Recording]:
    def refuse(line: int, reason: str) -> None:
        raise ValueError(f"{name}, line {line}: {reason}")

    recordings = read_recordings(_file(f"{name}.jsonl.gz"), refuse)
    for event in (event for each in recordings for event in each.events):
        # CHECKED hashes its accounts' ids, and only the real posts' reposts have an empty one.
        if event.user_id.startswith(_HASH_OF_NOTHING):
            event.user_id = f"{event.cascade_id}-{event.id}"
    return recordings


def clef_retrieval(part: str) -> tuple[list[FactCheck], dict[str, set[str]]]:
    """Snopes's claims, and each tweet's text with the ids of the claims that it spreads."""
    files = read_files(locate("clef"), posts.wanted)
    rows = (row for row in posts.rows(files, posts.CLAIMS, 3) if row[0] and row[1])
    # CLEF gives no ratings, and the label plays no part in a match.
    fact_checks = [FactCheck(name, claim, "unverified", 0, title) for name, claim, title in rows]
    texts, tweets = posts.clef_tweets(files, part), defaultdict(set)
    for tweet, _, claim, *_ in posts.rows(files, f"{part}/{posts.MATCHES}", 3):
        tweets[texts[tweet]].add(claim)
    return fact_checks, dict(tweets)


def pheme_by_claim(events: Sequence[str], inside: bool) -> list[Recording]:
    """The threads of these events, or of the others, each with its annotators' claim as story."""
    claims = _pheme_claims()
    return [
        replace(each, story=f"{each.story}: {claims[each.cascade_id]}")
        for each in dataset("pheme")
        if (each.story in events) == inside
    ]


@cache
def _pheme_claims() -> dict[str, str | None]:
    files = read_files(locate("pheme"), lambda name: name.name == "annotation.json")
    return {name.parent.name: json.loads(text).get("category") for name, text in files.items()}


def with_spread(sources: Sequence[Recording]) -> list[Recording]:
    """Ten reposts by new accounts, timed like a Twitter16 cascade that is drawn at random."""
    rng, timings = (
        Random(0),
        [each.cascade(RETWEETS).graph().delays for each in dataset("twitter16")],
    )
    spread = []
    for source in sources:
        name, delays = source.cascade_id, rng.choice(timings)[1:].tolist()
        reposts = [Event("repost", name, f"{n}", f"{name}-{n}", at) for n, at in enumerate(delays)]
        spread.append(replace(source, events=[*source.events, *reposts]))
    return spread


def _file(name: str) -> Path:
    return Path(os.environ["RUMORWATCH_DATA"], name)
