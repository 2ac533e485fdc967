"""The page's lists. A row says nothing of scores or alerts, so a drawn one looks like the rest."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from rumorwatch.console import draws, posts
from rumorwatch.console.store import lists, search
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.reading import Entry, entries

MAX_ROWS = 1000

Search = Annotated[str, Meta(max_length=200)]
Limit = Annotated[int, Meta(ge=1, le=MAX_ROWS)]


class Listing(Struct):
    view: Literal["queue", "spreading", "back", "judged", "all"] = "queue"
    order: lists.Order = "priority"  # Of the queue.
    search: Search = ""  # It looks among all cascades, whatever the view.
    limit: Limit = 50


def listed(sql: Sql, asked: Listing, now: float) -> list[dict[str, object]]:
    drawn: dict[int, bool] = {}
    if asked.search.strip():
        numbers = search.find(sql, asked.search, asked.limit)
    elif asked.view == "queue":
        numbers = list(drawn := draws.mixed_queue(sql, asked.order, asked.limit))
    elif asked.view == "spreading":
        numbers = lists.spreading(sql, now, asked.limit)
    else:
        views = {"back": lists.returned, "judged": lists.judged, "all": lists.newest}
        numbers = views[asked.view](sql, asked.limit)
    return [
        row(each, now)
        | {"ticket": draws.ticket(each.brief.cascade_id, drawn.get(each.number, False))}
        for each in entries(sql, numbers)
    ]


def row(entry: Entry, now: float) -> dict[str, object]:
    return cascade_row(entry) | {
        "story_size": entry.story_size,
        "story_retweets": entry.story_retweets,
        "story_label": entry.story_label,
        "speed": round(posts.speed_at(entry.story_heat, now), 1),
    }


def cascade_row(entry: Entry) -> dict[str, object]:
    brief, placement = entry.brief, entry.placement
    source, verdict = brief.source, posts.desk_verdict(brief)
    return {
        "id": brief.cascade_id,
        "story": placement.story,
        "preview": posts.preview(brief),
        "author": source and (source.handle or source.user_id),
        "time": posts.started(brief),
        "retweets": brief.retweets,
        "verdict": verdict
        and {"label": verdict.label, "reviewer": verdict.reviewer, "time": verdict.time},
        "inherited": placement.inherited,
        "flagged": placement.flag is not None,
    }
