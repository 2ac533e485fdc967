"""Which pages are firing, and which of them Alertmanager has yet to hear about. No I/O."""

from dataclasses import dataclass

from rumorwatch.core.stories import Page
from rumorwatch.stories.pager import DAY, UNHEARD_SECONDS

_LEAST_SECONDS = 600  # A page that is delivered late still fires for long enough to be heard.


@dataclass(slots=True)
class Firing:
    page: Page
    starts: float
    ends: float
    is_new: bool  # It has never been delivered.


class FiringPages:
    """Each is known by its cascade, as it is in Alertmanager."""

    def __init__(self, firing_seconds: float, pages_per_day: int) -> None:
        self._firing_seconds, self._pages_per_day = firing_seconds, pages_per_day
        self._firing: dict[str, Firing] = {}
        self._changed: set[str] = set()
        self._raised: dict[str, float] = {}  # In the last day.

    def __len__(self) -> int:
        return len(self._firing)

    @property
    def undelivered(self) -> int:
        return len(self._changed)

    def add(self, page: Page, is_new: bool) -> None:
        name = page.cascade_id
        if page.ended is None:
            # The stories stage keeps the limit too, but only from when it heard of it.
            self._raised = {n: at for n, at in self._raised.items() if at > page.raised - DAY}
            if len(self._raised) >= self._pages_per_day:
                return
            self._raised[name] = page.raised
            ends = page.raised + self._firing_seconds
            self._firing[name] = Firing(page, page.raised, ends, is_new)
        elif name in self._firing:
            self._firing[name].page = page
            if page.ended - page.raised < UNHEARD_SECONDS:
                self._raised.pop(name, None)
        else:
            return
        self._changed.add(name)

    def due(self, now: float, refresh: bool) -> list[Firing]:
        """What has changed or, on a refresh, everything: Alertmanager forgets when it restarts."""
        due = [self._firing[name] for name in (self._firing if refresh else self._changed)]
        for firing in due:
            firing.starts = min(firing.starts, now)
            if firing.page.ended is not None:
                firing.ends = max(firing.starts, min(firing.page.ended, now))
            elif firing.is_new:
                firing.ends = max(firing.ends, now + min(self._firing_seconds, _LEAST_SECONDS))
        return due

    def delivered(self, pages: list[Firing], now: float) -> None:
        for firing in pages:
            firing.is_new = False
            self._changed.discard(firing.page.cascade_id)
            if firing.ends <= now:
                del self._firing[firing.page.cascade_id]
