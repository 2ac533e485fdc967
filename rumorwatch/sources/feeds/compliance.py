"""Turns a platform's changes into records, so that nothing removed is kept, in any order."""

import time
from collections.abc import Iterator
from math import inf

from msgspec import structs

from rumorwatch.core.records import Delete, Event, Record
from rumorwatch.sources.feeds.memory import FeedMemory
from rumorwatch.sources.feeds.platform import (
    AccountRemoval,
    BatchRemoval,
    Change,
    Edit,
    Platform,
    Removal,
    Return,
    StandIn,
)


class Compliance:
    """A removal becomes a `Delete` for each event that it covers, and erases any that follow."""

    def __init__(self, platform: Platform, memory: FeedMemory) -> None:
        self._platform = platform
        self._memory = memory

    def records(self, change: Change) -> Iterator[Record]:
        memory = self._memory
        match change:
            case Event():
                yield self._admitted(change)
            case StandIn(post):
                yield self._admitted(post)
            case Removal(post_id, when):
                yield from self._remove_post(post_id, when)
            case AccountRemoval(user_id, when):
                yield from self._remove_account(user_id, when, until=when)
            case BatchRemoval(either_id, when, is_dated):
                if not memory.cascades_of(memory.first_id(either_id)):
                    until = when if is_dated else time.time()
                    yield from self._remove_account(either_id, when, until)
                yield from self._remove_post(either_id, when)
            case Return(user_id, when, is_account=True):
                memory.forget_removal(user_id, True, when)
            case Return(post_id, when):
                for version in self._versions(post_id):
                    memory.forget_removal(version, False, when)
            case Edit(later_id, first_id):
                memory.note_edit(later_id, first_id)
                if memory.is_removed(later_id) or memory.is_removed(first_id):
                    yield from self._remove_post(first_id, time.time())

    def _admitted(self, event: Event) -> Event:
        if self._platform.has_loose_ids:
            event = self._with_firm_ids(event)
        if event.text or event.profile or event.url:
            self._memory.note(event, self._platform.id_prefix(event.user_id))
            if self._memory.is_removed(event.id, event.user_id, event.time):
                return event.erased()
        return event

    def _with_firm_ids(self, event: Event) -> Event:
        first_id = self._memory.first_id
        cascade_id, parent_id = first_id(event.cascade_id), event.parent_id
        if parent_id is not None:
            parent_id = cascade_id if parent_id == event.cascade_id else first_id(parent_id)
        if event.kind == "reply" and parent_id == cascade_id:
            cascade_id = self._memory.thread_of(cascade_id) or cascade_id
        own_id = event.id if event.kind == "repost" else first_id(event.id)
        return structs.replace(event, cascade_id=cascade_id, id=own_id, parent_id=parent_id)

    def _versions(self, post_id: str) -> list[str]:
        first_id = self._memory.first_id(post_id)
        return [first_id, *self._memory.later_ids(first_id)]

    def _remove_post(self, post_id: str, when: float) -> Iterator[Delete]:
        """From each cascade that it joined, and from its own: any post may have one."""
        first_id, *_ = versions = self._versions(post_id)
        for version in versions:
            self._memory.note_removal(version, False, until=inf)
            own = [version] if version == first_id else []
            for cascade_id in dict.fromkeys([*self._memory.cascades_of(version), *own]):
                yield Delete(cascade_id, version, when)

    def _remove_account(self, user_id: str, when: float, until: float) -> Iterator[Delete]:
        self._memory.note_removal(user_id, True, until)
        prefix = self._platform.id_prefix(user_id)
        for cascade_id, event_id in self._memory.events_of(user_id, prefix):
            yield Delete(cascade_id, event_id, when)
