"""Chooses the story of each new cascade, in one pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from rumorwatch.core.records import split_run
from rumorwatch.core.stories import MAX_STORY_SIZE
from rumorwatch.model.features import Column
from rumorwatch.stories.gist import Gist, apart_by_run
from rumorwatch.stories.index import Index
from rumorwatch.stories.similarity import Rarities, compare
from rumorwatch.stories.store import Group, StoryState

LATEST_GISTS = 8  # A story is known by these.
_CANDIDATES = 16
_NEAREST_STORIES = 8
_JOINS_FROM, _MERGES_FROM = 0.38, 0.3
_CROWD, _CROWDED_FROM = 5, 0.25
_SHARED_LINK = 0.85  # Added for the nearest post, this alone is enough to join its story.


class Choice(NamedTuple):
    story: str | None  # None if it starts one.
    absorbs: list[str]  # Other stories, which it shows to be the same one.


class Grouping:
    """A cascade joins the story for which the mean of two similarities is highest, if it is enough:
    that to its nearest post, and the mean to its latest posts. The first alone would chain the
    claims of an event together, and the second alone would split a story as its wording drifts."""

    def __init__(self, state: StoryState, rarities: Rarities) -> None:
        self._state, self._rarities = state, rarities
        held = rarities.counting(state.posts.stored())
        self._index = Index((number, *apart_by_run(gist)) for number, gist in held)

    def add(self, gist: Gist) -> int:
        """Returns its number."""
        self._state.posts.put(number := self._state.take_number(), gist)
        self._index.add(number, *apart_by_run(gist))
        self._rarities.count([gist])
        return number

    def remove(self, number: int) -> None:
        self._rarities.count([gist := self._state.posts[number]], -1)
        self._index.remove(number, apart_by_run(gist)[0])
        self._state.posts.put(number, None)

    def near(self, gist: Gist, most: int = _CANDIDATES) -> list[Gist]:
        return [self._state.posts[n] for n in self._index.candidates(*apart_by_run(gist), most)]

    def choose(self, gist: Gist) -> Choice:
        """Call it before the gist is added."""
        run = split_run(gist.name)[0]
        near = [other for other in self.near(gist) if split_run(other.name)[0] == run]
        found = compare(gist, near, self._rarities)
        neighbours = self._neighbours(near, found.similarity + _SHARED_LINK * found.shares_link)
        fits: dict[str, float] = {}
        for story, nearest in neighbours[:_NEAREST_STORIES]:
            if nearest > _JOINS_FROM and story not in fits:
                group = self._state.groups[story]
                usual = self._similarities(gist, self._latest(group))
                if group.story.size < MAX_STORY_SIZE:
                    fits[story] = (nearest + usual.mean()) / 2 if len(usual) else nearest
        ranked = sorted(fits, key=lambda story: -fits[story])
        crowding = _crowding([each for story, each in neighbours if story not in ranked[:1]])
        if not (fitting := [story for story in ranked if fits[story] > _JOINS_FROM + crowding]):
            return Choice(None, [])
        best, *others = (self._state.groups[story] for story in fitting)
        joined = [gist, *self._latest(best)]
        same = (each for each in others if self._likeness(joined, each) > _MERGES_FROM + crowding)
        return Choice(best.story.story, [each.story.story for each in same])

    def _neighbours(self, near: Sequence[Gist], similarities: Column) -> list[tuple[str, float]]:
        """The story of each post that is at all alike, the nearest first."""
        members, ranked = self._state.members, (-similarities).argsort(kind="stable").tolist()
        return [
            (members[near[index].name].placement.story, float(similarities[index]))
            for index in ranked
            if similarities[index] > _CROWDED_FROM
        ]

    def _likeness(self, gists: Sequence[Gist], other: Group) -> float:
        if not (theirs := self._latest(other)):
            return 0
        fewer, more = sorted([gists, theirs], key=len)
        return float(np.mean([self._similarities(each, more) for each in fewer]))

    def _latest(self, group: Group) -> list[Gist]:
        return [gist for number in group.latest if (gist := self._state.posts.get(number))]

    def _similarities(self, gist: Gist, others: Sequence[Gist]) -> Column:
        return compare(gist, others, self._rarities).similarity


def _crowding(others: Sequence[float]) -> float:
    """Within a breaking event many stories are alike, so joining one of them takes more."""
    return (others[_CROWD - 1] - _CROWDED_FROM) / 2 if len(others) >= _CROWD else 0
