"""Which stories are worth one of the day's pages, decided as each comes."""

from heapq import nlargest
from math import ceil, log, log2

from msgspec import Struct, field

from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.records import PageLimit
from rumorwatch.core.stories import Story

DAY = 86_400
_FLAGGED = 100  # More than any score, reach and speed can give.
_KEPT_FOR_FLAGS = 0.2  # Of the day's pages.
_AT_FIRST = 0.5  # The share of them that may go before the feed has shown what a day brings.
_RIVALS_FOR_EACH_PAGE = 4


def priority(story: Story) -> float:
    suspicion = -log(max(1 - story.score, 0.001))
    spread = log2(2 + story.retweets) + log2(1 + story.speed)
    return round((0.5 + suspicion) * spread / 10 + _FLAGGED * bool(story.flags), 4)


class Pager(Struct):
    """A story pages if it is among the last day's top ones, and a page is left for it."""

    per_day: int = PageLimit().pages_per_day
    since: float | None = None  # The first candidate.
    sent: list[float] = field(default_factory=list)
    rivals: dict[int, tuple[float, float]] = field(default_factory=dict)  # Priority and time.

    def admits(self, story: Story, is_flagged: bool, now: float) -> bool:
        self.since = now if self.since is None else self.since
        self.sent = [time for time in self.sent if time > now - DAY]
        days = (now - self.since) / DAY
        # On the first day, the earliest stories must not spend what a later and worse one needs.
        places = ceil(self.per_day * min(max(days, _AT_FIRST), 1))
        allowed = min(ceil(self.per_day * (_AT_FIRST + days)), self.per_day - self._kept)
        if is_flagged:
            admitted = len(self.sent) < self.per_day
        else:
            admitted = self._rank(story, now) <= places and len(self.sent) < allowed
        if admitted:
            self.sent.append(now)
        return admitted

    def refund(self, raised: float) -> None:
        if raised in self.sent:
            self.sent.remove(raised)

    @property
    def _kept(self) -> int:
        return int(self.per_day * _KEPT_FOR_FLAGS)

    def _rank(self, story: Story, now: float) -> int:
        own = story.priority % _FLAGGED
        self.rivals[stable_hash(story.story)] = own, now
        recent = [rival for rival in self.rivals.items() if rival[1][1] > now - DAY]
        most = _RIVALS_FOR_EACH_PAGE * self.per_day
        self.rivals = dict(nlargest(most, recent, key=lambda rival: rival[1]))
        return 1 + sum(other > own for other, _ in self.rivals.values())
