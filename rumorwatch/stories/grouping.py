"""Chooses the story of each new cascade, in one pass."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

import numpy as np

from rumorwatch.core.records import split_run
from rumorwatch.model.features import Column
from rumorwatch.stories.gist import Gist, apart_by_run
from rumorwatch.stories.index import Index
from rumorwatch.stories.similarity import Rarities, compare
from rumorwatch.stories.store import Group, StoryState

MAX_STORY_SIZE = 5000  # This bounds what a verdict or a merge rewrites.
LATEST_GISTS = 8  # A story is known by these.
_CANDIDATES = 12
_NEIGHBOURS = 8
_JOINS_FROM, _MERGES_FROM = 0.39, 0.34
_SHARED_LINK = 0.4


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
        self._rarities.count([self._state.posts[number]], -1)
        self._index.remove(number)
        self._state.posts.put(number, None)

    def near(self, gist: Gist, most: int = _CANDIDATES) -> list[Gist]:
        return [self._state.posts[n] for n in self._index.candidates(*apart_by_run(gist), most)]

    def choose(self, gist: Gist) -> Choice:
        """Call it before the gist is added."""
        run = split_run(gist.name)[0]
        near = [other for other in self.near(gist) if split_run(other.name)[0] == run]
        fits: dict[str, float] = {}
        for story, nearest in self._stories_of(near, self._similarities(gist, near)):
            group = self._state.groups[story]
            if story not in fits and group.story.size < MAX_STORY_SIZE:
                usual = self._similarities(gist, self._latest(group))
                fits[story] = (nearest + usual.mean()) / 2 if len(usual) else nearest
        fitting = sorted((s for s in fits if fits[s] > _JOINS_FROM), key=lambda s: -fits[s])
        if not fitting:
            return Choice(None, [])
        best, *others = (self._state.groups[story] for story in fitting)
        same = (other for other in others if self._are_one([gist, *self._latest(best)], other))
        return Choice(best.story.story, [other.story.story for other in same])

    def _stories_of(
        self, near: Sequence[Gist], similarities: Column
    ) -> Iterator[tuple[str, float]]:
        for index in islice((-similarities).argsort(kind="stable").tolist(), _NEIGHBOURS):
            if similarities[index] > _JOINS_FROM:
                story = self._state.members[near[index].name].placement.story
                yield story, float(similarities[index])

    def _are_one(self, gists: Sequence[Gist], other: Group) -> bool:
        if not (theirs := self._latest(other)):
            return False
        fewer, more = sorted([gists, theirs], key=len)
        return bool(np.mean([self._similarities(each, more) for each in fewer]) > _MERGES_FROM)

    def _latest(self, group: Group) -> list[Gist]:
        return [gist for number in group.latest if (gist := self._state.posts.get(number))]

    def _similarities(self, gist: Gist, others: Sequence[Gist]) -> Column:
        comparison = compare(gist, others, self._rarities)
        return comparison.similarity + _SHARED_LINK * comparison.shares_link
