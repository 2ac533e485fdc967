"""The requests that only read."""

import time
from typing import Annotated, Literal

import msgspec
from aiohttp import web
from msgspec import Meta, Struct
from xxhash import xxh3_64_hexdigest

from rumorwatch.console import posts, rows
from rumorwatch.console.api.handlers import Handlers, as_json, body_of, find, query_of
from rumorwatch.console.detail import describe
from rumorwatch.console.store import lists
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.reading import entries, named
from rumorwatch.sources.fact_checks.writing import JudgedPost, as_claim_review, as_csv

_EXPORTS = {
    "csv": (as_csv, "text/csv", "verdicts.csv"),
    "claimreview": (as_claim_review, "application/ld+json", "verdicts.json"),
}


class _Cascade(Struct):
    id: str = ""
    version: str = ""
    cascades: rows.Limit = 8  # How many of its story's to list.


class _Export(Struct):
    format: Literal["csv", "claimreview"] = "csv"


class _Named(Struct):
    ids: Annotated[list[str], Meta(max_length=rows.MAX_ROWS)]


class Views(Handlers):
    async def stories(self, request: web.Request) -> web.Response:
        asked = query_of(request, rows.Listing)
        return as_json({"rows": await self._read(lambda sql: rows.listed(sql, asked, time.time()))})

    async def named_rows(self, request: web.Request) -> web.Response:
        """For rows that a page holds in place, though they have left its list."""
        asked = await body_of(request, _Named)
        found = await self._read(lambda sql: named(sql, asked.ids))
        return as_json({"rows": [rows.row(entry, time.time()) for entry in found]})

    async def cascade(self, request: web.Request) -> web.Response:
        asked = query_of(request, _Cascade)
        shown = await self._read(lambda sql: describe(sql, find(sql, asked.id), asked.cascades))
        if (version := xxh3_64_hexdigest(msgspec.json.encode(shown))) == asked.version:
            return web.Response(status=204)
        return as_json(shown | {"version": version})

    async def export(self, request: web.Request) -> web.Response:
        write, content_type, name = _EXPORTS[query_of(request, _Export).format]
        return web.Response(
            text=await self._read(lambda sql: write(_judged_posts(sql))),
            content_type=content_type,
            headers={"Content-Disposition": f'attachment; filename="{name}"'},
        )


def _judged_posts(sql: Sql) -> list[JudgedPost]:
    return [
        JudgedPost(brief.verdict, brief.source and posts.readable(brief.source), placement.story)
        for _, brief, placement, *_ in entries(sql, reversed(lists.judged(sql)))
        if brief.verdict
    ]
