"""The stories engine: briefs and directives in; stories, placements, flags and pages out.

Like the first stage's, it does no I/O and reads no clock, and batching changes none of its results.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from msgspec.structs import replace

from rumorwatch.core import wire
from rumorwatch.core.briefs import Brief, Expired
from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.records import AnyDirective, Beat, Detach, Event, FactCheck, Merge, PageLimit
from rumorwatch.core.stories import Desk, Dropped, Flag, Match, Page, Placement, Story, StoryOutput
from rumorwatch.model.text.encoder import Encoders
from rumorwatch.stories import inheritance, totals
from rumorwatch.stories.beat import coverage
from rumorwatch.stories.gist import Gist, Reader, headed
from rumorwatch.stories.grouping import MAX_STORY_SIZE, Grouping
from rumorwatch.stories.matching import SUGGESTED_FROM, FactChecks
from rumorwatch.stories.paging import DAY, UNHEARD_SECONDS, priority
from rumorwatch.stories.similarity import Rarities, compare
from rumorwatch.stories.store import Group, Member, StoryState
from rumorwatch.stream.state.store import Change, Store

MAX_CASCADES = 1_000_000
_KEPT_MATCHES = 3
_POSTS_FOR_A_CLAIM = 50

StoryInput = Brief | Expired | AnyDirective


@dataclass
class Results:
    """What one batch gave. If `changes` are not stored, the engine must be dropped."""

    outputs: list[StoryOutput] = field(default_factory=list)
    flags: list[Flag] = field(default_factory=list)  # The new ones, each with its claim.
    pages: list[Page] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)


class StoryEngine:
    """Groups checked cascades into stories, and keeps what is known of each story up to date."""

    def __init__(self, store: Store, encoders: Encoders, most_cascades: int = MAX_CASCADES) -> None:
        self.state = state = StoryState(store)
        self._most_cascades = most_cascades
        self._reader, self._rarities = Reader(encoders), Rarities()
        self._grouping = Grouping(state, self._rarities)
        self._fact_checks = FactChecks(state, self._rarities, self._reader)
        self._covers = coverage(state.ledger.beat)
        self._now = 0.0
        self._results = Results()
        # In the order of their first change. Each is published once, at the end of the batch.
        self._changed_stories: dict[str, None] = {}
        self._changed_placements: dict[str, None] = {}

    def process(self, records: Sequence[StoryInput], arrivals: Sequence[float]) -> Results:
        self._reader.prepare(self._new_texts(records))
        for record, self._now in zip(records, arrivals, strict=True):
            match record:
                case Brief():
                    self._note(record)
                case Expired(cascade_id) if member := self.state.members.get(cascade_id):
                    self._remove(member)
                case FactCheck():
                    self._file(record)
                case Merge():
                    self._merge_as_asked(record)
                case Detach(cascade) if member := self.state.members.get(cascade):
                    self._detach(member)
                case Beat():
                    self.state.ledger.beat, self._covers = record, coverage(record)
                case PageLimit(pages_per_day):
                    self.state.ledger.pager.per_day = pages_per_day
        results, self._results = self._results, Results()
        results.outputs = [*self._take_outputs(), self.desk]
        results.changes = self.state.take_changes()
        return results

    @property
    def desk(self) -> Desk:
        own = self.state.ledger
        return Desk(own.beat, own.pager.per_day, own.stories, own.cascades, own.fact_checks)

    def published(self) -> Iterator[StoryOutput]:
        """All that is stored, as if it had just changed."""
        yield from (group.story for _, group in self.state.groups.stored())
        yield from (member.placement for _, member in self.state.members.stored())
        yield self.desk

    def match(self, posts: Sequence[Event], top: int) -> list[list[Match]]:
        """The fact-checks that each post is most like. It changes nothing."""
        self._reader.prepare(post.text for post in posts)
        return [self._fact_checks.match(self._reader.of_post("", post), top) for post in posts]

    def _new_texts(self, records: Sequence[StoryInput]) -> Iterator[str | None]:
        for record in records:
            if isinstance(record, FactCheck) and not self._fact_checks.holds(record):
                yield headed(record)
            elif isinstance(record, Brief) and not self.state.members.get(record.cascade_id):
                yield record.source.text if record.source else None

    def _note(self, brief: Brief) -> None:
        member = self.state.members.get(brief.cascade_id) or self._admit(brief)
        if member.source_hash != _source_hash(brief):
            self._read_again(member, brief)
        group = self._group_of(member)
        was_judged = member.verdict
        totals.count(group, member, -1)
        totals.note_growth(group.story, member, brief)
        member.retweets, member.time, member.score = brief.retweets, brief.time, brief.score
        member.alert, member.is_on_beat = brief.alert, self._covers(brief.source)
        member.verdict = brief.verdict and replace(brief.verdict, note=None)
        if was_judged is member.verdict is None:
            self._label(member, [self.state.members[name] for name in group.judged])
        totals.count(group, member)
        self.state.members.put(member.name, member)
        if member.verdict != was_judged:
            self._end_page(group, member)
            if member.desk_verdict or member.name in group.judged or not member.verdict:
                self._review(group)
        self._save(group)
        if self._now - brief.arrival < DAY:  # An upgrade briefs every old cascade.
            self._consider_paging(group, member)
        self._keep_within_bound()

    def _admit(self, brief: Brief) -> Member:
        gist = self._reader.of_post(brief.cascade_id, brief.source)
        story, absorbed = self._grouping.choose(gist)
        started = brief.source.time if brief.source else brief.time
        placement = Placement(brief.cascade_id, "", self._matches(gist))
        number, source_hash = self._grouping.add(gist), _source_hash(brief)
        member = Member(placement, number, source_hash, bool(gist.text), started)
        self.state.members.put(member.name, member)
        self.state.ledger.cascades += 1
        group = self.state.groups[story] if story else self._new_group(member)
        if self._now - group.last_joined > DAY and story:
            group.may_page_again = True
        group.last_joined = self._now
        self._join(member, group)
        for other in map(self.state.groups.__getitem__, absorbed):
            # The one that people have judged, been paged about or shaped keeps its id.
            gone, kept = sorted([other, self._group_of(member)], key=_standing)
            if not _standing(gone)[0]:
                self._merge(gone, kept)
        return member

    def _read_again(self, member: Member, brief: Brief) -> None:
        """Its source post has been deleted, or has only now arrived."""
        self.state.ledger.deletes += 1
        self._grouping.remove(member.number)
        gist, group = self._reader.of_post(member.name, brief.source), self._group_of(member)
        is_alone = group.story.size == 1 and not _standing(group)[0]
        story = self._grouping.choose(gist).story if is_alone else None
        member.number, member.source_hash = self._grouping.add(gist), _source_hash(brief)
        member.has_text = bool(gist.text)
        if gist.text:
            member.placement.matches = self._matches(gist)
        self._save_member(member)
        totals.recount(group, self.state.members_of(group.story.story))
        self._save(group)
        if story is not None:
            self._merge(group, self.state.groups[story])

    def _matches(self, gist: Gist) -> list[Match]:
        matches = self._fact_checks.match(gist, _KEPT_MATCHES)
        return [match for match in matches if match.sure or match.similarity >= SUGGESTED_FROM]

    def _file(self, fact_check: FactCheck) -> None:
        """Stories that are here already are matched again, whole, if any of their posts is near."""
        stories: dict[str, None] = {}
        for claim in self._fact_checks.file(fact_check):
            near = self._grouping.near(replace(claim, name=""), _POSTS_FOR_A_CLAIM)
            similarities = compare(claim, near, self._rarities).similarity
            for post, similarity in zip(near, similarities.tolist(), strict=True):
                if similarity >= SUGGESTED_FROM:
                    stories[self.state.members[post.name].placement.story] = None
        for story in stories:
            members = self.state.members_of(story)
            for member in members:
                if (gist := self.state.posts[member.number]).text:
                    member.placement.matches = self._matches(gist)
                    self._save_member(member)
            self._review(self.state.groups[story], members)

    def _merge_as_asked(self, merge: Merge) -> None:
        gone, kept = map(self._find_group, (merge.story, merge.into))
        if gone is not None and kept is not None and gone.story.story != kept.story.story:
            kept.stays_apart = True
            self._merge(gone, kept)

    def _find_group(self, story: str) -> Group | None:
        """A story is named for its first cascade, so one that was merged can still be followed."""
        member = self.state.members.get(story)
        return self.state.groups.get(story) or (self._group_of(member) if member else None)

    def _merge(self, gone: Group, kept: Group) -> None:
        if gone.story.size + kept.story.size > MAX_STORY_SIZE:
            return
        for member in self.state.members_of(gone.story.story):
            self.state.note_membership(gone.story.story, member.name, False)
            self._join(member, kept)
        totals.add_speed(kept.story, gone.story.speed, gone.story.time)
        kept.story.arrival = max(kept.story.arrival, gone.story.arrival)
        kept.last_joined = max(kept.last_joined, gone.last_joined)
        if kept.page is None:  # A page goes on under the story that it named.
            kept.page, gone.page = gone.page, None
        self._drop(gone)
        if gone.judged or kept.judged:
            self._review(kept)

    def _detach(self, member: Member) -> None:
        old = self._group_of(member)
        if old.story.size > 1:
            new = self._new_group(member)
            old.stays_apart = new.stays_apart = True
            share = member.retweets / max(old.story.retweets, 1)
            totals.add_speed(new.story, share * old.story.speed, old.story.time)
            old.story.speed, new.story.arrival = (1 - share) * old.story.speed, old.story.arrival
            self.state.note_membership(old.story.story, member.name, False)
            self._join(member, new)
            self._review(old)
            self._review(new)

    def _remove(self, member: Member) -> None:
        state, group = self.state, self._group_of(member)
        self._grouping.remove(member.number)
        state.members.put(member.name, None)
        state.note_membership(group.story.story, member.name, False)
        state.ledger.cascades -= 1
        self._changed_placements[member.name] = None
        totals.count(group, member, -1)
        if not group.story.size:
            self._drop(group)
        elif member.name in (group.story.headline, *group.judged):
            self._review(group)
        else:
            self._save(group)

    def _keep_within_bound(self) -> None:
        """The oldest cascades go first. Judged ones stay until the first stage expires them."""
        ledger = self.state.ledger
        while ledger.cascades > self._most_cascades and ledger.oldest_number < ledger.next_number:
            gist = self.state.posts.get(ledger.oldest_number)
            if gist and (member := self.state.members[gist.name]).desk_verdict is None:
                self._remove(member)
            ledger.oldest_number += 1

    def _review(self, group: Group, members: Sequence[Member] | None = None) -> None:
        """Work out afresh what each of its cascades inherits, and the story's totals."""
        members = members or self.state.members_of(group.story.story)
        judged = totals.note_verdicts(group, members)
        for member in members:
            self._label(member, judged)
        totals.recount(group, members)
        self._save(group)

    def _label(self, member: Member, judged: Sequence[Member]) -> None:
        placement = member.placement
        before = placement.inherited, placement.flag
        inherited = inheritance.inherited(member, judged, self.state, self._rarities)
        # Words grow common and posts are deleted, but what was sure of a verdict stays so.
        if not (member.desk_verdict is None and _still_holds(placement, judged)):
            placement.inherited = inherited
        placement.flag = flag = inheritance.flag(member, self.state)
        if flag is not None and before[1] is None:
            judged_post = flag.judged and self.state.posts[self.state.members[flag.judged].number]
            self._results.flags.append(
                replace(flag, claim=judged_post.text if judged_post else flag.claim)
            )
        if (placement.inherited, flag) != before:
            self._save_member(member)

    def _consider_paging(self, group: Group, member: Member) -> None:
        story, placement = group.story, member.placement
        is_covered = placement.inherited is not None and placement.inherited.sure
        is_suspect = placement.flag is not None or (member.alert is not None and not is_covered)
        is_due = group.page is None or (group.may_page_again and placement.flag is not None)
        if not (is_suspect and is_due and member.is_on_beat and member.verdict is None):
            return
        if self.state.ledger.pager.admits(story, placement.flag is not None, self._now):
            self._end_page(group)
            reach = story.size, story.retweets, story.speed
            page = Page(story.story, member.name, self._now, *reach, member.alert, placement.flag)
            group.page, group.may_page_again = page, False
            self._results.pages.append(page)

    def _end_page(self, group: Group, judged: Member | None = None) -> None:
        verdict = judged.verdict if judged else None
        if (page := group.page) is None or page.ended is not None:
            return
        if judged is not None and (verdict is None or verdict.is_answer_key):
            if verdict is None or judged.name != page.cascade_id:
                return
            # A dataset's label came before anyone could be disturbed.
            if self._now - page.raised < UNHEARD_SECONDS:
                self.state.ledger.pager.refund(page.raised)
        group.page = replace(page, ended=self._now, verdict=verdict.label if verdict else None)
        self._results.pages.append(group.page)

    def _new_group(self, first: Member) -> Group:
        name = first.name
        while self.state.groups.get(name) is not None:
            name = f"{first.name}#{self.state.take_number()}"
        self.state.ledger.stories += 1
        return Group(Story(name, first.name))

    def _group_of(self, member: Member) -> Group:
        return self.state.groups[member.placement.story]

    def _join(self, member: Member, group: Group) -> None:
        member.placement.story = story = group.story.story
        if member.placement.flag is not None:
            member.placement.flag = replace(member.placement.flag, story=story)
        self.state.note_membership(story, member.name, True)
        totals.count(group, member)
        self._save_member(member)
        self._save(group)

    def _drop(self, group: Group) -> None:
        self._end_page(group)
        self.state.groups.put(group.story.story, None)
        self.state.ledger.stories -= 1
        self._changed_stories[group.story.story] = None

    def _save(self, group: Group) -> None:
        group.story.priority = priority(group.story)
        self.state.groups.put(group.story.story, group)
        self._changed_stories[group.story.story] = None

    def _save_member(self, member: Member) -> None:
        self.state.members.put(member.name, member)
        self._changed_placements[member.name] = None

    def _take_outputs(self) -> Iterator[StoryOutput]:
        stories, self._changed_stories = self._changed_stories, {}
        placements, self._changed_placements = self._changed_placements, {}
        for name in stories:
            group = self.state.groups.get(name)
            yield group.story if group else Dropped("story", name)
        for name in placements:
            member = self.state.members.get(name)
            yield member.placement if member else Dropped("placement", name)


def _source_hash(brief: Brief) -> int:
    source = brief.source
    return stable_hash(wire.encode(source and [source.text, source.url, source.links]).decode())


def _standing(group: Group) -> tuple[bool, int]:
    """Whether people know it by its id, and its size."""
    return bool(group.judged or group.page or group.stays_apart), group.story.size


def _still_holds(placement: Placement, judged: Sequence[Member]) -> bool:
    old = placement.inherited
    labels = {each.name: each.verdict.label for each in judged if each.verdict}
    return (
        old is not None
        and old.sure
        and labels.get(old.cascade_id) == old.label
        and len(set(labels.values())) == 1
    )
