"""How the console stands, for the page's header, for monitors, and with the list of alerts."""

import time
from typing import Annotated

from aiohttp import web
from msgspec import Meta, Struct

from rumorwatch.console import posts
from rumorwatch.console.access import Access
from rumorwatch.console.api.handlers import Handlers, as_json, body_of, query_of
from rumorwatch.console.backend import Backend
from rumorwatch.console.presence import Seat
from rumorwatch.console.rates import figures
from rumorwatch.console.rows import Limit, Search
from rumorwatch.console.store import lists, search
from rumorwatch.console.store.database import Sql, read_note
from rumorwatch.console.store.reading import SIMULATED, entries, heartbeats, read_beat
from rumorwatch.console.teaching import Teacher
from rumorwatch.core.briefs import Brief
from rumorwatch.core.records import Name

_SEARCHED_ALERTS = 5000  # The newest that match.


class _Visit(Struct):
    window: Annotated[str, Meta(max_length=64)]
    reviewer: Name | None = None
    story: Annotated[str, Meta(max_length=1100)] | None = None


class _Alerts(Struct):
    show: lists.Show = "open"
    order: lists.AlertOrder = "priority"
    search: Search = ""
    limit: Limit = 50


class Status(Handlers):
    def __init__(self, backend: Backend, access: Access, teacher: Teacher) -> None:
        super().__init__(backend, access)
        self._teacher = teacher

    async def health(self, _request: web.Request) -> web.Response:
        trouble = self._backend.trouble
        return web.Response(status=503 if trouble else 200, text=f"{trouble or 'ok'}\n")

    async def visit(self, request: web.Request) -> web.Response:
        """A page says which story it has open, and is told all that it shows around its lists."""
        asked, identity = await body_of(request, _Visit), self._identity(request)
        backend, reviewer = self._backend, identity.signature(asked.reviewer)
        backend.presence.take(Seat(asked.window, reviewer, asked.story))
        return as_json(
            await self._read(self._for_the_page, even_if_behind=True)
            | {
                "caught_up": backend.is_caught_up,
                "you": {"name": reviewer, "known_by": identity.known_by},
                "readers": list(backend.presence.readers(asked.window).items()),
                "rejected": {"count": backend.rejected, "first": backend.first_rejections},
                "lesson": self._teacher.lesson,
                "can_go_back": self._teacher.can_go_back,
            }
        )

    async def alerts(self, request: web.Request) -> web.Response:
        asked = query_of(request, _Alerts)
        return as_json(await self._read(lambda sql: self._alerts(sql, asked), even_if_behind=True))

    def _overview(self, sql: Sql) -> dict[str, object]:
        return {
            "activity": self._backend.activity,
            "trouble": self._backend.trouble,
            "simulated": bool(read_note(sql, SIMULATED, bool)),
            **figures(heartbeats(sql)),
        }

    def _for_the_page(self, sql: Sql) -> dict[str, object]:
        counts = {view: lists.count(sql, view) for view in lists.COUNTED}
        return self._overview(sql) | {"counts": counts, "beat": read_beat(sql)}

    def _alerts(self, sql: Sql, asked: _Alerts) -> dict[str, object]:
        still_open, judged = (lists.count_alerts(sql, is_open) for is_open in (True, False))
        matching = {"open": still_open, "judged": judged, "all": still_open + judged}[asked.show]
        if not self._backend.is_caught_up:
            numbers, matching = [], 0
        elif asked.search.strip():
            found = search.find(sql, asked.search, _SEARCHED_ALERTS, only_alerts=True)
            matching = len(numbers := lists.alerts_among(sql, found, asked.show, asked.order))
        else:
            numbers = lists.alerts(sql, asked.show, asked.order, asked.limit)
        now = time.time()
        return self._overview(sql) | {
            "open": still_open,
            "judged": judged,
            "matching": matching,
            "alerts": [_alert(each.brief, now) for each in entries(sql, numbers[: asked.limit])],
        }


def _alert(brief: Brief, now: float) -> dict[str, object]:
    heat = posts.heat(posts.mean_speed(brief), brief.time, brief.arrival)
    verdict = posts.desk_verdict(brief)
    return {
        "id": brief.cascade_id,
        "preview": posts.preview(brief),
        "score": brief.scores[-1][1],
        "retweets": brief.retweets,
        "speed": posts.speed_at(heat, now) / 60,
        "label": verdict.label if verdict else None,
    }
