"""Makes fact-checks from the entries of any format, once their fields have our names."""

import logging
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from datetime import UTC, datetime
from unicodedata import normalize

from xxhash import xxh3_64_hexdigest

from rumorwatch.core.records import (
    MAX_CLAIM_LENGTH,
    MAX_ID_LENGTH,
    MAX_URL_LENGTH,
    FactCheck,
    Label,
)
from rumorwatch.core.wire import epoch_seconds
from rumorwatch.errors import BadRecordError
from rumorwatch.sources.fact_checks.ratings import given_label, usual_label
from rumorwatch.sources.spellings import Spellings, plain, unrounded

logger = logging.getLogger(__name__)

Entry = Mapping[str, str]  # By field, with no empty ones.

# The usual names of each field, the best first.
HEADINGS = {
    name: [name, *others.split()]
    for name, others in {
        "id": "fact_check_id claim_id vclaim_id",
        "claim": "claimreviewed claim_reviewed claim_text vclaim statement text",
        "label": "",
        "rating": "textualrating textual_rating review_rating reviewrating_alternatename "
        "verdict ruling veracity",
        "time": "reviewdate review_date datepublished date_published published published_at date",
        "title": "review_title headline",
        "publisher": "publisher_name fact_checker organization reviewer_name reviewer site",
        "url": "review_url fact_check_url link",
        "withdrawn": "",
    }.items()
}
_RATINGS_SHOWN = 30


class FactCheckMaker:
    """An entry needs a claim and a rating. What else is wrong with it is reported at the end."""

    def __init__(self, name: str, spellings: Spellings) -> None:
        self._name, self._spellings = name, spellings
        self._unknown: Counter[str] = Counter()
        self._undated = 0
        self._first_undated = ""

    def make(self, entry: Entry, line: int) -> FactCheck:
        if not (claim := entry.get("claim")):
            raise BadRecordError("it has no claim")
        if len(claim) > MAX_CLAIM_LENGTH:
            raise BadRecordError(f"its claim is over the limit of {MAX_CLAIM_LENGTH:,} characters")
        if len(own_id := unrounded("id", entry.get("id", ""))) > MAX_ID_LENGTH:
            raise BadRecordError(f"its id is over the limit of {MAX_ID_LENGTH:,} characters")
        label, url, publisher = self._label(entry), entry.get("url", ""), entry.get("publisher", "")
        rating = entry.get("rating") or (entry["label"] if entry["label"] != label else "")
        return FactCheck(
            own_id or _stable_id(url or publisher, claim),
            claim,
            label,
            self._time(entry["time"], line) if "time" in entry else 0.0,
            entry.get("title", "")[:MAX_CLAIM_LENGTH] or None,
            rating[:MAX_ID_LENGTH] or None,
            publisher[:MAX_ID_LENGTH] or None,
            url if 0 < len(url) <= MAX_URL_LENGTH else None,
            "withdrawn" in entry and plain(entry["withdrawn"]) in ("true", "yes", "1"),
        )

    def finish(self) -> None:
        if self._undated:
            self._warn(f"{self._undated:,} kept with no date, such as {self._first_undated}")
        if not self._unknown:
            return
        self._warn(
            f"{self._unknown.total():,} kept as unverified, which flags nothing, since their "
            "ratings are unknown; `export` and `ingest` take --label 'RATING=false'"
        )
        for rating, count in self._unknown.most_common(_RATINGS_SHOWN):
            self._warn(f"{count:,} rated {rating!r:.100}")
        if (others := len(self._unknown) - _RATINGS_SHOWN) > 0:
            self._warn(f"and {others:,} rarer ratings")

    def _label(self, entry: Entry) -> Label:
        if not (said := [entry[name] for name in ("label", "rating") if name in entry]):
            raise BadRecordError("it has no rating or label")
        for each in reversed(said):
            if label := given_label(each, self._spellings.labels):
                return label
        for each in said:
            if label := usual_label(each):
                return label
        self._unknown[said[-1]] += 1
        return "unverified"

    def _time(self, text: str, line: int) -> float:
        if text[4:5] == "-":  # Most are ISO 8601, and this is many times faster.
            with suppress(ValueError, BadRecordError):
                moment = datetime.fromisoformat(text)
                zone = moment.tzinfo or self._spellings.calendar.zone or UTC
                return epoch_seconds(moment.replace(tzinfo=zone).timestamp())
        try:
            return self._spellings.calendar.day(text)
        except (ValueError, OverflowError, BadRecordError) as error:
            cause = "which is not a time after 1970" if type(error) is BadRecordError else error
            self._undated += 1
            self._first_undated = self._first_undated or f"line {line}: {text!r:.60}, {cause}"
            return 0.0

    def _warn(self, message: str) -> None:
        logger.warning("%s: %s", self._name, message)


def _stable_id(page: str, claim: str) -> str:
    """One page may review several claims. A corrected rating keeps the id, and so replaces it."""
    page = page.removeprefix("https://").removeprefix("http://").rstrip("/")
    return xxh3_64_hexdigest(f"{page}\n{wording(claim)}".encode())


def wording(claim: str) -> str:
    """The same, whatever its case, its spacing and its way of writing accents."""
    return " ".join(normalize("NFC", claim).casefold().split())
