"""Settles which of a cascade's verdicts is in force, and keeps their history."""

from typing import NamedTuple

from rumorwatch.core.briefs import Outcome, Review
from rumorwatch.core.records import Verdict

MAX_REVIEWS = 10


class Settled(NamedTuple):
    verdict: Verdict | None
    reviews: list[Review]


def settle(earlier: Settled, verdict: Verdict) -> Settled:
    """It changes neither argument, and gives `earlier` itself for a repeat."""
    current, reviews = earlier
    if verdict.withdrawn:
        return _withdraw(earlier, verdict)
    if verdict.reviewer is None and not reviews and not (current and current.reviewer):
        return Settled(verdict, reviews) if verdict.replaces(current) else earlier
    outcome = _outcome(current, verdict)
    if outcome is None or any(each.verdict == verdict for each in reviews):
        return earlier
    if current is not None and not reviews:
        reviews = [Review(current, "accepted")]
    reviews = _latest([*reviews, Review(verdict, outcome)])
    return Settled(verdict if outcome == "accepted" else current, reviews)


def _outcome(current: Verdict | None, verdict: Verdict) -> Outcome | None:
    if current is not None and current.reviewer not in (None, verdict.reviewer):
        if verdict.reviewer is None:
            return "outranked"
        if verdict.expects not in (None, current.time):
            return "conflict"
    return "accepted" if verdict.replaces(current) else None


def _withdraw(earlier: Settled, withdrawal: Verdict) -> Settled:
    """The verdict that it had replaced is in force again."""
    current = earlier.verdict
    if (
        current is None
        or (current.reviewer, current.label) != (withdrawal.reviewer, withdrawal.label)
        or withdrawal.expects not in (None, current.time)
        or withdrawal.time < current.time
    ):
        return earlier
    reviews = [
        Review(current, "withdrawn") if each.verdict == current else each
        for each in earlier.reviews
    ]
    standing = [each.verdict for each in reviews if each.outcome in ("accepted", "outranked")]
    standing.sort(key=lambda each: each.reviewer is not None)
    return Settled(standing[-1] if standing else None, reviews)


def _latest(reviews: list[Review]) -> list[Review]:
    """The oldest goes, unless it is the verdict in force or the only one from a dataset."""
    if len(reviews) <= MAX_REVIEWS:
        return reviews
    accepted = [each for each in reviews if each.outcome == "accepted"]
    unsigned = [each for each in reviews if each.verdict.reviewer is None]
    oldest = next(each for each in reviews if each not in (*accepted[-1:], *unsigned[-1:]))
    return [each for each in reviews if each is not oldest]
