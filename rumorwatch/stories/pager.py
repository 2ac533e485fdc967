"""Which stories are worth one of the day's pages, decided as each comes."""

from heapq import nlargest
from math import ceil, log, log2

from msgspec import Struct, field

from rumorwatch.core.cascade import stable_hash
from rumorwatch.core.records import PageLimit
from rumorwatch.core.stories import Story

DAY = 86_400
UNHEARD_SECONDS = 10  # Alertmanager waits this long before it sends a page.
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
    # The priority and the time of the top candidates: those that alerted, and those with a flag.
    rivals: list[dict[int, tuple[float, float]]] = field(default_factory=lambda: [{}, {}])

    def admits(self, story: Story, is_flagged: bool, now: float) -> bool:
        self.since = now if self.since is None else self.since
        self.sent = [time for time in self.sent if time > now - DAY]
        days = (now - self.since) / DAY
        # On the first day, the earliest stories must not spend what a later and worse one needs.
        places = ceil(self.per_day * min(max(days, _AT_FIRST), 1))
        allowed = min(ceil(self.per_day * (_AT_FIRST + days)), self.per_day - self._kept)
        is_left = len(self.sent) < (self.per_day if is_flagged else allowed)
        admitted = self._rank(story, is_flagged, now) <= places and is_left
        if admitted:
            self.sent.append(now)
        return admitted

    def refund(self, raised: float) -> None:
        if raised in self.sent:
            self.sent.remove(raised)

    @property
    def _kept(self) -> int:
        return int(self.per_day * _KEPT_FOR_FLAGS)

    def _rank(self, story: Story, is_flagged: bool, now: float) -> int:
        """Flagged stories are ranked among themselves, so that a day of them hides no other."""
        rivals, own = self.rivals[is_flagged], story.priority % _FLAGGED
        rivals[stable_hash(story.story)] = own, now
        recent = [rival for rival in rivals.items() if rival[1][1] > now - DAY]
        top = nlargest(_RIVALS_FOR_EACH_PAGE * self.per_day, recent, key=lambda rival: rival[1])
        self.rivals[is_flagged] = dict(top)
        return 1 + sum(other > own for _, (other, _) in top)
