"""The entries in schema.org's ClaimReview, and in the replies of Google's Fact Check Tools API."""

import re
from collections.abc import Iterator, Mapping
from html import unescape
from typing import Any

from rumorwatch.sources.fact_checks.entries import Entry

Node = dict[str, Any]

_ENTITY = re.compile(r"&#?\w{1,8};")
_HOST = re.compile(r"https?://(?:www\.)?([^/?#]+)")


def of_google_claim(claim: Node) -> Iterator[Entry]:
    """One for each publisher that reviewed it."""
    reviews = claim.get("claimReview")
    for each in reviews if isinstance(reviews, list) and reviews else [reviews]:
        review = _node(each, {})
        publisher = _node(review.get("publisher"), {})
        yield _entry(
            claim=_text(claim.get("text")),
            rating=_text(review.get("textualRating")),
            time=_text(review.get("reviewDate"), claim.get("claimDate")),
            title=_text(review.get("title")),
            publisher=_text(publisher.get("name"), publisher.get("site")),
            url=_text(review.get("url")),
        )


def of_json_ld(value: object, graph: Mapping[str, Node], listed: str = "") -> Iterator[Entry]:
    """Each ClaimReview at any depth. `graph` has nodes by `@id`, and `listed` is a feed's date."""
    waiting = [value]
    while waiting:
        value = waiting.pop()
        if isinstance(value, list):
            waiting += reversed(value)
        elif isinstance(value, dict):
            if "claimReviewed" in value or "ClaimReview" in str(value.get("@type")):
                yield _review(value, graph, listed)
            else:
                listed = _text(value.get("dateCreated"), value.get("datePublished")) or listed
                waiting += reversed(value.values())


def _review(review: Node, graph: Mapping[str, Node], listed: str) -> Entry:
    claim = _node(review.get("itemReviewed"), graph)
    author, publisher = (_node(review.get(key), graph) for key in ("author", "publisher"))
    url = _text(review.get("url"))
    host = _HOST.match(url)
    # `sdPublisher` only made the markup, and the claim's own `author` is who made the claim.
    return _entry(
        claim=_text(review.get("claimReviewed")),
        rating=_rating(_node(review.get("reviewRating"), graph)),
        time=_text(
            review.get("datePublished"),
            review.get("dateModified"),
            listed,
            claim.get("datePublished"),
        ),
        title=_text(review.get("headline"), review.get("name")),
        publisher=_text(publisher.get("name"), author.get("name"), host and host[1]),
        url=url,
    )


def _rating(rating: Node) -> str:
    """Publishers' scales run either way, so a number is left for the user to give a meaning."""
    if words := _text(rating.get("alternateName"), rating.get("name")):
        return words
    value, best = _text(rating.get("ratingValue")), _text(rating.get("bestRating"))
    return f"{value}/{best}" if value[-1:].isdigit() and best else value


def _node(value: object, graph: Mapping[str, Node]) -> Node:
    """In JSON-LD any property may be a list, a reference or just a name."""
    if isinstance(value, list):
        value = value[0] if value else None
    if not isinstance(value, dict):
        return {"name": value}
    return graph.get(str(value.get("@id")), {}) | value if graph else value


def _text(*choices: object) -> str:
    """The first that has any."""
    for value in choices:
        if isinstance(value, list):
            value = value[0] if value else None
        if isinstance(value, dict):
            value = value.get("@value") or value.get("@id")
        if type(value) in (str, int, float) and (text := str(value).strip()):
            return _ENTITY.sub(lambda entity: unescape(entity[0]), text) if "&" in text else text
    return ""


def _entry(**fields: str) -> Entry:
    return {name: value for name, value in fields.items() if value}
