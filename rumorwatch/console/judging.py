"""Turns what a reviewer does into verdicts, and reads from a brief what became of them."""

from itertools import takewhile
from typing import Annotated, Literal

from msgspec import Meta, Struct
from msgspec.structs import replace

from rumorwatch.console import draws
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.reading import Entry
from rumorwatch.core.briefs import Brief, Outcome, Review
from rumorwatch.core.records import MAX_URL_LENGTH, Label, Name, Verdict
from rumorwatch.stream.reviews import MAX_REVIEWS

MAX_NOTE_LENGTH = 2000


class ConflictError(Exception):
    """The verdict in force is not the one that the reviewer had seen."""


class Judgement(Struct):
    cascade_id: str
    label: Label
    reviewer: Name | None = None
    note: Annotated[str, Meta(max_length=MAX_NOTE_LENGTH)] | None = None
    url: Annotated[str, Meta(max_length=MAX_URL_LENGTH)] | None = None
    expects: float | None = None
    ticket: str | None = None


def verdicts_for(
    sql: Sql, entry: Entry, asked: Judgement, reviewer: str, now: float
) -> list[Verdict]:
    """The reviewer's own, and then any that join the sample with it."""
    earlier, name = entry.brief.verdict, asked.cascade_id
    is_drawn = asked.ticket == draws.ticket(name, True)
    note, url = (asked.note or "").strip() or None, (asked.url or "").strip() or None
    verdict = Verdict(name, asked.label, now, None, reviewer, note, url, is_drawn, asked.expects)
    if earlier is not None:
        # A new label changes neither a cascade's story nor how it was chosen.
        verdict.story, verdict.sampled = earlier.story, earlier.sampled or is_drawn
        if earlier.reviewer is not None:  # The later one wins, and clocks differ.
            verdict.time = max(now, earlier.time + 0.001)
        if replace(verdict, time=earlier.time, expects=earlier.expects) == earlier:
            verdict = earlier  # A second try, whose first was not answered.
        elif earlier.reviewer == reviewer and asked.expects not in (None, earlier.time):
            # To the log this is one person's change of mind, but two people may share a name.
            raise ConflictError(f"{reviewer} has judged it meanwhile, in another window.")
    return [verdict, *(draws.passed_over(sql, entry) if is_drawn else ())]


def withdrawals(brief: Brief, reviewer: str, time: float, now: float) -> list[Verdict]:
    """They take back the reviewer's verdict of this time, with any copies of it beneath."""
    if outcome(brief, reviewer, time) == "withdrawn":
        return []
    current = brief.verdict
    if current is None or (current.reviewer, current.time) != (reviewer, time):
        raise ConflictError("Your verdict is no longer the one in force.")
    standing = (each.verdict for each in reversed(brief.reviews) if each.outcome == "accepted")
    copies = takewhile(lambda e: (e.reviewer, e.label) == (reviewer, current.label), standing)
    withdrawal = Verdict(brief.cascade_id, current.label, max(now, time), reviewer=reviewer)
    return [
        replace(withdrawal, expects=each.time, withdrawn=True) for each in [*copies] or [current]
    ]


def outcome(brief: Brief, reviewer: str, time: float) -> Outcome | Literal["pending"]:
    for review in brief.reviews:
        if (review.verdict.reviewer, review.verdict.time) == (reviewer, time):
            return review.outcome
    # The log keeps no trace of one that came too late, or that newer ones have pushed out.
    later = [each.verdict.reviewer for each in brief.reviews if each.verdict.time > time]
    return "conflict" if reviewer in later or len(later) >= MAX_REVIEWS - 2 else "pending"


def history(brief: Brief) -> list[Review]:
    """The desk's verdicts, each once, and with no sign of which joined the sample."""
    reviews: dict[object, Review] = {}
    for review in brief.reviews:
        if not (verdict := review.verdict).is_answer_key:
            shown = Review(replace(verdict, sampled=False), review.outcome)
            reviews.setdefault((verdict.reviewer, verdict.time), shown)
    return list(reviews.values())
