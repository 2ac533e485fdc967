"""Stories and matches as the commands and the Python API give them."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import batched

from msgspec import Struct

from rumorwatch.core.records import Event, FactCheck, Label
from rumorwatch.core.stories import Flag, Inherited, Match
from rumorwatch.model.trained import Model
from rumorwatch.stories.embedded import StoryPipeline
from rumorwatch.stories.engine import StoryEngine
from rumorwatch.stories.gist import encoders_of
from rumorwatch.stream.state.store import MemoryStore

_POSTS_AT_ONCE = 256


class StoryReport(Struct):
    """A story, with its cascades in the order in which they joined it."""

    story: str
    cascades: list[str]
    retweets: int
    score: float
    fact_checks: list[Match]
    headline: Event | None  # The source post of the cascade that stands for it.
    speed: float
    priority: float
    alerts: int
    flags: list[Flag]
    label: Label | None
    inherited: dict[str, Inherited]  # By cascade.


class Matches(Struct):
    cascade_id: str
    matches: list[Match]


def story_reports(pipeline: StoryPipeline) -> list[StoryReport]:
    """The highest priority first."""
    state, view, reports = pipeline.stories.state, pipeline.state.view, []
    for _, group in state.groups.stored():
        story = group.story
        placements = [member.placement for member in state.members_of(story.story)]
        head = view.head(story.headline)
        reports.append(
            StoryReport(
                story.story,
                [each.cascade_id for each in placements],
                story.retweets,
                story.score,
                story.fact_checks,
                view.source_post(story.headline, head) if head else None,
                story.speed,
                story.priority,
                story.alerts,
                [each.flag for each in placements if each.flag],
                story.label,
                {each.cascade_id: each.inherited for each in placements if each.inherited},
            )
        )
    return sorted(reports, key=lambda report: -report.priority)


class Matcher:
    """Fact-checks in memory, to match posts against with no cascades and no stories."""

    def __init__(self, model: Model) -> None:
        self._store = MemoryStore()
        self._engine = StoryEngine(self._store, encoders_of(model))

    def add(self, fact_checks: Sequence[FactCheck]) -> None:
        self._store.write(self._engine.process(fact_checks, [0] * len(fact_checks)).changes)

    def match(self, posts: Iterable[Event], top: int) -> Iterator[Matches]:
        for some in batched(posts, _POSTS_AT_ONCE):
            found = self._engine.match(some, top)
            yield from map(Matches, (post.cascade_id for post in some), found)
