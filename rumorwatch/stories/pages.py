"""Raises a story's page when it is due, and ends it."""

from msgspec.structs import replace

from rumorwatch.core.records import Label
from rumorwatch.core.stories import Page
from rumorwatch.stories.pager import UNHEARD_SECONDS, Pager
from rumorwatch.stories.store import Group, Member


class Pages:
    """It changes the groups that it is given, and the caller saves them."""

    def __init__(self, pager: Pager) -> None:
        self.now = 0.0  # The arrival of the record in hand.
        self._pager = pager
        self._changed: list[Page] = []

    def consider(self, group: Group, member: Member) -> None:
        story, flag, inherited = group.story, member.placement.flag, member.placement.inherited
        is_covered = inherited is not None and inherited.sure
        is_suspect = flag is not None or (member.alert is not None and not is_covered)
        is_due = group.page is None or (group.may_page_again and flag is not None)
        if not (is_suspect and is_due and member.is_on_beat and member.verdict is None):
            return
        if self._pager.admits(story, flag is not None, self.now):
            self.end(group)
            spread = story.size, story.retweets, story.speed
            group.page = Page(story.story, member.name, self.now, *spread, member.alert, flag)
            group.may_page_again = False
            self._changed.append(group.page)

    def note_verdict(self, group: Group, member: Member) -> None:
        """A desk's verdict on any of its cascades ends it, or a dataset's on the one that paged."""
        page, verdict = group.page, member.verdict
        if page is None or page.ended is not None or verdict is None:
            return
        if not verdict.is_answer_key:
            self.end(group, verdict.label)
        elif member.name == page.cascade_id:
            self.end(group, verdict.label)
            if self.now - page.raised < UNHEARD_SECONDS:
                self._pager.refund(page.raised)

    def end(self, group: Group, verdict: Label | None = None) -> None:
        if group.page is not None and group.page.ended is None:
            group.page = replace(group.page, ended=self.now, verdict=verdict)
            self._changed.append(group.page)

    def take_changed(self) -> list[Page]:
        changed, self._changed = self._changed, []
        return changed
