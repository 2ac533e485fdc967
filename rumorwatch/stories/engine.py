"""The stories engine: briefs and directives in; stories, placements, flags and pages out.

Like the first stage's, it does no I/O and reads no clock, and batching changes none of its results.
"""

from collections.abc import Iterator, Sequence
from itertools import compress
from typing import NamedTuple

from msgspec.structs import replace

from rumorwatch.core import wire
from rumorwatch.core.briefs import Brief, Expired
from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.records import AnyDirective, Beat, Detach, Event, FactCheck, Merge, PageLimit
from rumorwatch.core.stories import Desk, Flag, Match, Page, Placement, StoryOutput
from rumorwatch.model.text.encoder import Encoders
from rumorwatch.stories import totals
from rumorwatch.stories.beat import coverage
from rumorwatch.stories.gist import Gist, Reader, headed
from rumorwatch.stories.grouping import Grouping
from rumorwatch.stories.matching import SUGGESTED_FROM, FactChecks
from rumorwatch.stories.membership import Membership
from rumorwatch.stories.pager import DAY
from rumorwatch.stories.pages import Pages
from rumorwatch.stories.similarity import Rarities, compare
from rumorwatch.stories.store import Group, Member, StoryState
from rumorwatch.stream.state.store import Change, Store

MAX_CASCADES = 1_000_000
_KEPT_MATCHES = 3
_POSTS_FOR_A_CLAIM = 50

StoryInput = Brief | Expired | AnyDirective


class Results(NamedTuple):
    """What one batch gave. If `changes` are not stored, the engine must be dropped."""

    outputs: list[StoryOutput]
    flags: list[Flag]  # The new ones, each with its claim.
    pages: list[Page]
    changes: list[Change]


class StoryEngine:
    """Groups checked cascades into stories, and keeps what is known of each story up to date."""

    def __init__(self, store: Store, encoders: Encoders, most_cascades: int = MAX_CASCADES) -> None:
        self.state = state = StoryState(store)
        self._most_cascades = most_cascades
        self._reader, self._rarities = Reader(encoders), Rarities()
        self._grouping = Grouping(state, self._rarities)
        self._fact_checks = FactChecks(state, self._rarities, self._reader)
        self._pages = Pages(state.ledger.pager)
        self._membership = Membership(state, self._rarities, self._pages)
        self._covers = coverage(state.ledger.beat)

    def process(self, records: Sequence[StoryInput], arrivals: Sequence[float]) -> Results:
        self._reader.prepare(self._new_texts(records))
        for record, arrival in zip(records, arrivals, strict=True):
            self._pages.now = arrival
            match record:
                case Brief():
                    self._note(record, arrival)
                case Expired(cascade_id) if member := self.state.members.get(cascade_id):
                    self._remove(member)
                case FactCheck():
                    self._file(record)
                case Merge():
                    self._merge_as_asked(record)
                case Detach(cascade) if member := self.state.members.get(cascade):
                    self._membership.detach(member)
                case Beat():
                    self.state.ledger.beat, self._covers = record, coverage(record)
                case PageLimit(pages_per_day):
                    self.state.ledger.pager.per_day = pages_per_day
        return Results(
            [*self._membership.take_outputs(), self.desk],
            self._membership.take_flags(),
            self._pages.take_changed(),
            self.state.take_changes(),
        )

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

    def _note(self, brief: Brief, now: float) -> None:
        member = self.state.members.get(brief.cascade_id) or self._admit(brief, now)
        if member.source_hash != _source_hash(brief):
            self._read_again(member, brief)
        group, old_verdict = self.state.group_of(member), member.verdict
        totals.count(group, member, -1)
        totals.note_growth(group.story, member, brief)
        member.retweets, member.time, member.score = brief.retweets, brief.time, brief.score
        member.alert, member.is_on_beat = brief.alert, self._covers(brief.source)
        member.verdict = brief.verdict and replace(brief.verdict, note=None)
        self.state.members.put(member.name, member)
        if member.verdict != old_verdict:
            self._pages.note_verdict(group, member)
        if member.verdict != old_verdict and (member.desk_verdict or member.name in group.judged):
            self._membership.review(group)
        else:
            self._membership.label(member, [self.state.members[name] for name in group.judged])
            totals.count(group, member)
            self._membership.save(group)
        if now - brief.arrival < DAY:  # An upgrade briefs every old cascade.
            self._pages.consider(group, member)
        self._keep_within_bound()

    def _admit(self, brief: Brief, now: float) -> Member:
        gist, state = self._reader.of_post(brief.cascade_id, brief.source), self.state
        (story, absorbed), matches = self._grouping.choose(gist), self._matches(gist)
        started = brief.source.time if brief.source else brief.time
        number, placement = self._grouping.add(gist), Placement(brief.cascade_id, "")
        member = Member(placement, number, _source_hash(brief), bool(gist.text), started)
        state.ledger.cascades += 1
        self._membership.set_matches(member, matches)
        group = state.groups[story] if story else self._membership.new_group(member)
        group.may_page_again |= group.page is not None and now - group.last_joined > DAY
        group.last_joined = now
        self._membership.join(member, group)
        for other in absorbed:
            pair = state.groups[other], state.group_of(member)
            gone, kept = sorted(pair, key=lambda each: (each.is_known, each.story.size))
            if not gone.is_known:
                self._membership.merge(gone, kept)
        return member

    def _read_again(self, member: Member, brief: Brief) -> None:
        """Its source post has been deleted, or has only now arrived."""
        self.state.ledger.deletes += 1
        self._grouping.remove(member.number)
        gist, group = self._reader.of_post(member.name, brief.source), self.state.group_of(member)
        is_free = group.story.size == 1 and not group.is_known
        story = self._grouping.choose(gist).story if is_free else None
        member.number, member.source_hash = self._grouping.add(gist), _source_hash(brief)
        member.has_text = bool(gist.text)
        self._membership.set_matches(
            member, self._matches(gist) if gist.text else member.placement.matches
        )
        self._membership.review(group)
        if story is not None:
            self._membership.merge(group, self.state.groups[story])

    def _matches(self, gist: Gist) -> list[Match]:
        matches = self._fact_checks.match(gist, _KEPT_MATCHES)
        return [match for match in matches if match.sure or match.similarity >= SUGGESTED_FROM]

    def _file(self, fact_check: FactCheck) -> None:
        """The cascades that matched its last version, or are like its claim, are matched again."""
        state = self.state
        if not (claims := self._fact_checks.file(fact_check)):
            return
        names = set(state.cascades_of_fact_check.of(fact_check.id))
        for claim in claims:
            near = self._like(
                claim, self._grouping.near(replace(claim, name=""), _POSTS_FOR_A_CLAIM)
            )
            # A story may have thousands of copies, of which the index gives only a few.
            for story in {state.members[name].placement.story for name in near}:
                posts = [state.posts[member.number] for member in state.members_of(story)]
                names.update(self._like(claim, posts))
        members = state.in_order(names)
        for member in members:
            self._membership.set_matches(member, self._matches(state.posts[member.number]))
        for story in dict.fromkeys(member.placement.story for member in members):
            self._membership.review(state.groups[story])

    def _like(self, claim: Gist, posts: Sequence[Gist]) -> list[str]:
        is_like = compare(claim, posts, self._rarities).similarity >= SUGGESTED_FROM
        return [post.name for post in compress(posts, is_like)]

    def _merge_as_asked(self, merge: Merge) -> None:
        gone, kept = map(self._find_group, (merge.story, merge.into))
        if gone is not None and kept is not None and gone is not kept:
            kept.stays_apart = True
            self._membership.save(kept)
            self._membership.merge(gone, kept)

    def _find_group(self, story: str) -> Group | None:
        """A story is named for its first cascade, so one that was merged can still be followed."""
        member = self.state.members.get(story)
        return self.state.groups.get(story) or (self.state.group_of(member) if member else None)

    def _remove(self, member: Member) -> None:
        self._grouping.remove(member.number)
        self._membership.remove(member)

    def _keep_within_bound(self) -> None:
        """The oldest cascades go first. Judged ones stay until the first stage expires them."""
        ledger = self.state.ledger
        while ledger.cascades > self._most_cascades and ledger.oldest_number < ledger.next_number:
            gist = self.state.posts.get(ledger.oldest_number)
            if gist and (member := self.state.members[gist.name]).desk_verdict is None:
                self._remove(member)
            ledger.oldest_number += 1


def _source_hash(brief: Brief) -> int:
    source = brief.source
    return stable_hash(wire.encode(source and [source.text, source.url, source.links]).decode())
