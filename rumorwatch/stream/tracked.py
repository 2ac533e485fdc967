"""All that the stream knows about one cascade, and how long it is kept."""

from array import array
from math import inf

from msgspec import Struct, field

from rumorwatch.core.briefs import Review
from rumorwatch.core.cascade import Cascade, stable_hash
from rumorwatch.core.recording import Recording
from rumorwatch.core.records import Alert, Event, Verdict
from rumorwatch.errors import BadRecordError
from rumorwatch.stream.budget import Standing
from rumorwatch.stream.erasure import copies_of_deleted
from rumorwatch.stream.grading import CheckSummary
from rumorwatch.stream.overflow import Overflow
from rumorwatch.stream.reviews import Settled, settle

IDLE_SECONDS = 7 * 86_400
RETIRED_SECONDS = 90 * 86_400
QUIET_SECONDS = 3600  # After this, a cascade whose verdict came first gets its closing check.
NEVER_CHECKED = NEVER_BRIEFED = -1
MAX_EARLY_DELETES = 1000


def closes_at(expires_at: float) -> float:
    return expires_at - IDLE_SECONDS + QUIET_SECONDS


class Lone(Struct, gc=False):
    """The only event of its cascade. Most never get a second, so it has no graph until then."""

    event: Event
    expires_at: float

    def tracked(self) -> "TrackedCascade":
        tracked = TrackedCascade(expires_at=self.expires_at, latest_time=self.event.time)
        tracked.cascade.add(self.event)
        return tracked


class TrackedCascade(Struct, eq=False, gc=False):
    """A cascade with its checks, alert and verdict, and the rules for what may change it."""

    cascade: Cascade = field(default_factory=Cascade)  # The window, and the whole count.
    checks: list[CheckSummary] = field(default_factory=list)
    checked_at: int = NEVER_CHECKED  # The retweets of the last check that fell due.
    alert: Alert | None = None
    verdict: Verdict | None = None
    expires_at: float = inf  # On the arrival clock.
    retired: bool = False
    overflow: Overflow | None = None
    deleted: frozenset[int] = frozenset()  # Hashes of ids, which may not have arrived yet.
    standing: Standing | None = None
    awaits_closing: bool = False  # Whether its verdict came before any of its events.
    reviews: list[Review] = field(default_factory=list)
    latest_time: float = 0  # Of the event that arrived last.
    briefed_at: int = NEVER_BRIEFED  # The retweets in its last brief to the stories stage.
    erased: bool = False  # Whether the stored window still holds what a delete has removed.
    evicted_ids: "array[int] | None" = None  # Hashes, in place of an evicted window's events.
    evicted_source: Event | None = None

    @property
    def source(self) -> Event | None:
        return self.cascade.root if self.evicted_ids is None else self.evicted_source

    @property
    def is_blank(self) -> bool:
        return self.expires_at == inf

    def is_due_closing(self, clock: float) -> bool:
        return self.awaits_closing and clock > closes_at(self.expires_at)

    def add(self, event: Event, window: int) -> bool:
        """Returns False for a repeat. A cascade that has outgrown one window takes no wider one."""
        cascade, overflow = self.cascade, self.overflow
        if event.kind == "post" or (overflow is None and cascade.retweets < window):
            if overflow is not None and event.id in overflow:
                return False
            return self._add_after_deletes(event) if self.deleted else cascade.add(event)
        if event.id in cascade:
            return False
        if overflow is None:
            overflow = self.overflow = Overflow()
        added = overflow.add(event)
        cascade.retweets += added
        return added

    def delete(self, event_id: str) -> bool:
        """Erase an event and reposts' copies of its text, now or when they arrive.

        Returns whether there is anything to store.
        """
        cascade, deleted = self.cascade, self.deleted | {stable_hash(event_id)}
        if event_id in cascade:
            self.erased |= cascade.erase(event_id)
        elif self.overflow is not None and (cascade.root or event_id in self.overflow):
            # Past the window no text or profile is kept, though a repost in it may have a copy.
            return self._erase_copies(deleted)
        elif len(deleted) > MAX_EARLY_DELETES + len(cascade.events):
            raise BadRecordError(
                f"the cascade already has {MAX_EARLY_DELETES:,} deletes of events it has not seen"
            )
        self.deleted = deleted
        self._erase_copies(deleted)
        return True

    def _add_after_deletes(self, event: Event) -> bool:
        is_deleted = stable_hash(event.id) in self.deleted
        added = self.cascade.add(event.erased() if is_deleted else event)
        if added and (is_deleted or event.text):
            self._erase_copies(self.deleted)
        return added

    def _erase_copies(self, deleted: frozenset[int]) -> bool:
        copies = copies_of_deleted(self.cascade, deleted)
        for event_id in copies:
            self.erased |= self.cascade.erase(event_id, text_only=True)
        return bool(copies)

    def judge(self, verdict: Verdict) -> bool:
        """Returns whether there is anything to store: a new verdict in force, or a refused one."""
        settled = settle(earlier := Settled(self.verdict, self.reviews), verdict)
        self.verdict, self.reviews = settled
        return settled is not earlier

    def recording(self, cascade_id: str) -> Recording:
        """The events that are in memory, with the verdict's label."""
        later = [event.erased() for event in self.overflow.unsaved] if self.overflow else []
        return Recording.judged(cascade_id, self.cascade.events + later, self.verdict)

    def evict_window(self) -> bool:
        """Let go of a window that is full and stored. It can then take only more retweets."""
        if self.overflow is None or self.evicted_ids is not None:
            return False
        self.evicted_ids = array("q", [stable_hash(event.id) for event in self.cascade.events])
        self.overflow.include([key for key in self.evicted_ids if not self.overflow.holds(key)])
        self.evicted_source = self.cascade.root
        retweets, self.cascade = self.cascade.retweets, Cascade()
        self.cascade.retweets = retweets
        return True

    def expire(self, clock: float) -> "TrackedCascade":
        """What is left at `clock`, which is past `expires_at`.

        A cascade that had a check keeps its window and the hashes of its later ids, so that a late
        verdict can be graded, and a revived cascade can neither alert nor count a retweet twice.
        """
        had_check = self.checked_at != NEVER_CHECKED
        if self.retired or not had_check or clock > self.expires_at + RETIRED_SECONDS:
            return TrackedCascade()
        if self.overflow is not None:
            self.overflow = Overflow(self.overflow.hashes())
        self.expires_at += RETIRED_SECONDS
        self.retired = True
        return self
