"""Moves cascades between stories, and keeps each story's totals and labels right as they move."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace

from rumorwatch.core.stories import MAX_STORY_SIZE, Dropped, Flag, Match, Story, StoryOutput
from rumorwatch.stories import inheritance, totals
from rumorwatch.stories.pager import priority
from rumorwatch.stories.pages import Pages
from rumorwatch.stories.similarity import Rarities
from rumorwatch.stories.store import Group, Member, StoryState


class Membership:
    """Every change to a story or a placement is saved through this, which notes what to publish."""

    def __init__(self, state: StoryState, rarities: Rarities, pages: Pages) -> None:
        self._state, self._rarities, self._pages = state, rarities, pages
        # In the order of their first change. Each is published once, at the end of the batch.
        self._changed_stories: dict[str, None] = {}
        self._changed_placements: dict[str, None] = {}
        self._new_flags: list[Flag] = []

    def new_group(self, first: Member) -> Group:
        name = first.name
        while self._state.groups.get(name) is not None:
            name = f"{first.name}#{self._state.take_number()}"
        self._state.ledger.stories += 1
        return Group(Story(name, first.name))

    def join(self, member: Member, group: Group) -> None:
        placement, story = member.placement, group.story.story
        if placement.story:
            self._state.cascades_of_story.note(placement.story, member.name, False)
        self._state.cascades_of_story.note(story, member.name, True)
        placement.story = story
        placement.flag = placement.flag and replace(placement.flag, story=story)
        totals.count(group, member)
        self.save_member(member)
        self.save(group)

    def merge(self, gone: Group, kept: Group) -> None:
        if gone.story.size + kept.story.size > MAX_STORY_SIZE:
            return
        for member in self._state.members_of(gone.story.story):
            self.join(member, kept)
        totals.add_speed(kept.story, gone.story.speed, gone.story.time)
        kept.story.arrival = max(kept.story.arrival, gone.story.arrival)
        kept.last_joined = max(kept.last_joined, gone.last_joined)
        if kept.page is None:  # A page goes on under the story that it named.
            kept.page, gone.page = gone.page, None
        self._drop(gone)
        if gone.judged or kept.judged:
            self.review(kept)
        self.save(kept)

    def detach(self, member: Member) -> None:
        old = self._state.group_of(member)
        if old.story.size == 1:
            return
        new = self.new_group(member)
        old.stays_apart = new.stays_apart = True
        share = member.retweets / max(old.story.retweets, 1)
        totals.add_speed(new.story, share * old.story.speed, old.story.time)
        old.story.speed, new.story.arrival = (1 - share) * old.story.speed, old.story.arrival
        if old.page is not None and old.page.cascade_id == member.name:
            old.page, new.page = None, old.page
        self.join(member, new)
        self.review(old)
        self.review(new)

    def remove(self, member: Member) -> None:
        state, group = self._state, self._state.group_of(member)
        self.set_matches(member, [])
        state.members.put(member.name, None)
        state.cascades_of_story.note(group.story.story, member.name, False)
        state.ledger.cascades -= 1
        totals.count(group, member, -1)
        if not group.story.size:
            self._drop(group)
        elif member.name in (group.story.headline, *group.judged):
            self.review(group)
        else:
            self.save(group)

    def set_matches(self, member: Member, matches: list[Match]) -> None:
        for some, is_listed in ((member.placement.matches, False), (matches, True)):
            for match in filter(lambda each: each.sure, some):
                self._state.cascades_of_fact_check.note(match.id, member.name, is_listed)
        member.placement.matches = matches
        self.save_member(member)

    def review(self, group: Group) -> None:
        """Work out afresh what each of its cascades inherits, and the story's totals."""
        members = self._state.members_of(group.story.story)
        judged = totals.note_verdicts(group, members)
        for member in members:
            self.label(member, judged)
        totals.recount(group, members)
        self.save(group)

    def label(self, member: Member, judged: Sequence[Member]) -> None:
        """Give it what it inherits, and its flag. The caller mends the story's totals."""
        state, placement = self._state, member.placement
        inherited, old_flag = placement.inherited, placement.flag
        placement.inherited = inheritance.inherited(member, judged, state, self._rarities)
        placement.flag = flag = inheritance.flag(member, state)
        if flag is not None and old_flag is None:
            claim = flag.claim or state.posts[state.members[flag.judged or ""].number].text
            self._new_flags.append(replace(flag, claim=claim))
        if (placement.inherited, flag) != (inherited, old_flag):
            self.save_member(member)

    def save(self, group: Group) -> None:
        group.story.priority = priority(group.story)
        self._state.groups.put(group.story.story, group)
        self._changed_stories[group.story.story] = None

    def save_member(self, member: Member) -> None:
        self._state.members.put(member.name, member)
        self._changed_placements[member.name] = None

    def take_outputs(self) -> Iterator[StoryOutput]:
        stories, self._changed_stories = self._changed_stories, {}
        placements, self._changed_placements = self._changed_placements, {}
        for name in stories:
            group = self._state.groups.get(name)
            yield group.story if group else Dropped("story", name)
        for name in placements:
            member = self._state.members.get(name)
            yield member.placement if member else Dropped("placement", name)

    def take_flags(self) -> list[Flag]:
        flags, self._new_flags = self._new_flags, []
        return flags

    def _drop(self, group: Group) -> None:
        self._pages.end(group)
        self._state.groups.put(group.story.story, None)
        self._state.ledger.stories -= 1
        self._changed_stories[group.story.story] = None
