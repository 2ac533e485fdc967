"""People's verdicts as CSV and as ClaimReview, both of which can be read as fact-checks."""

import csv
import io
import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import NamedTuple

from rumorwatch.core.records import MAX_CLAIM_LENGTH, Event, Verdict
from rumorwatch.sources.fact_checks.cells import guarded

_COLUMNS = "cascade_id story claim label time reviewer note url post_url handle lang".split()  # noqa: SIM905


class JudgedPost(NamedTuple):
    """A verdict, with its cascade's source post if that is known."""

    verdict: Verdict
    source: Event | None
    story: str | None = None


def as_csv(judged: Iterable[JudgedPost]) -> str:
    """It starts with a byte order mark, without which Excel does not take it as UTF-8."""
    text = io.StringIO()
    text.write(f"\ufeff{','.join(_COLUMNS)}\r\n")
    # Unquoted, a text's semicolon would start a new cell in much of Europe.
    writer = csv.DictWriter(text, _COLUMNS, quoting=csv.QUOTE_ALL)
    writer.writerows({name: guarded(cell) for name, cell in row.items()} for row in _rows(judged))
    return text.getvalue()


def as_claim_review(judged: Iterable[JudgedPost]) -> str:
    """A schema.org DataFeed. A review needs a claim, so posts with no text are left out."""
    items = [
        _node("DataFeedItem", dateCreated=row["time"], item=[_review(row)])
        for row in _rows(judged)
        if row["claim"]
    ]
    feed = {"@context": "https://schema.org", "@type": "DataFeed", "dataFeedElement": items}
    # It may be pasted into a page, where a post's `</script>` must not end the element.
    return json.dumps(feed, ensure_ascii=False, indent=2).replace("<", r"\u003c") + "\n"


def _rows(judged: Iterable[JudgedPost]) -> list[dict[str, str]]:
    return [_row(*each) for each in judged if not each.verdict.withdrawn]


def _row(verdict: Verdict, source: Event | None, story: str | None) -> dict[str, str]:
    cells = {
        "cascade_id": verdict.cascade_id,
        "story": story or verdict.story,
        "claim": (source.text or "").strip()[:MAX_CLAIM_LENGTH] if source else None,
        "label": verdict.label,
        "time": f"{datetime.fromtimestamp(verdict.time, UTC):%Y-%m-%dT%H:%M:%SZ}",
        "reviewer": verdict.reviewer,
        "note": verdict.note,
        "url": verdict.url,
        "post_url": source.url if source else None,
        "handle": source.handle if source else None,
        "lang": source.lang if source else None,
    }
    return {name: cell or "" for name, cell in cells.items()}


def _review(row: Mapping[str, str]) -> dict[str, object]:
    return _node(
        "ClaimReview",
        identifier=row["cascade_id"],
        url=row["url"],
        datePublished=row["time"],
        author=_node("Person", name=row["reviewer"]),
        claimReviewed=row["claim"],
        reviewRating=_node("Rating", alternateName=row["label"], ratingExplanation=row["note"]),
        itemReviewed=_node(
            "Claim",
            identifier=row["story"],
            inLanguage=row["lang"],
            author=_node("Person", name=row["handle"]),
            appearance=_node("SocialMediaPosting", url=row["post_url"]),
        ),
    )


def _node(kind: str, **properties: object) -> dict[str, object]:
    """Empty if nothing is known of it."""
    known = {name: value for name, value in properties.items() if value}
    return {"@type": kind, **known} if known else {}
