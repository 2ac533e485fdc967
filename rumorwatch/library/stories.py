"""`find_stories` and `match`: what the commands `stories` and `match` print."""

from itertools import chain
from os import PathLike
from typing import Any, Literal

from rumorwatch.core.source import in_batches
from rumorwatch.detector import Detector, FactChecks, as_fact_checks
from rumorwatch.library.dataset import Dataset, as_dataset
from rumorwatch.library.recipes import require_within
from rumorwatch.stories.reports import Matcher, Matches, StoryReport
from rumorwatch.stream.loading import load_engine
from rumorwatch.stream.policy import Policy

Data = Dataset | str | PathLike[str]


def find_stories(data: Data, fact_checks: FactChecks = (), **options: Any) -> list[StoryReport]:
    """The stories of a dataset or a file, cascade by cascade. `options` are a `Detector`'s."""
    records = chain.from_iterable(each.records() for each in as_dataset(data))
    options = {"rumor_rich": True} | options
    with Detector(stories=True, fact_checks=fact_checks, **options) as detector:
        for some, _ in in_batches(records):
            detector.process(some)
        detector.finish()
        return detector.stories()


def match(
    data: Data,
    fact_checks: FactChecks,
    top: int = 5,
    model: str | PathLike[str] | None = None,
    device: Literal["auto", "cpu", "cuda"] = "auto",
) -> list[Matches]:
    """The fact-checks that each source post is most like, the best first."""
    require_within("top", top, 1)
    posts = [each.source for each in as_dataset(data) if each.source]
    matcher = Matcher(load_engine(model, Policy(), device).model)
    matcher.add(as_fact_checks(fact_checks))
    return list(matcher.match(posts, top))
