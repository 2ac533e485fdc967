"""The requests that change something. Each is a record for the stages, or a model."""

import asyncio
import time
from collections.abc import Sequence
from concurrent.futures import Executor

from aiohttp import web
from msgspec import Struct
from msgspec.structs import replace

from rumorwatch.console import judging
from rumorwatch.console.access import Access
from rumorwatch.console.api.handlers import Handlers, as_json, body_of, find, query_of
from rumorwatch.console.backend import Backend
from rumorwatch.console.posts import desk_verdict
from rumorwatch.console.teaching import Teacher
from rumorwatch.core.records import Beat, Detach, Merge, Name, Record
from rumorwatch.core.stories import MAX_STORY_SIZE


class _Given(Struct):
    """Names a verdict."""

    cascade_id: str
    time: float
    reviewer: Name | None = None


class _Merging(Struct):
    """A cascade of each story, since a story's own id may have gone in another merge."""

    cascade_id: str
    into: str


class _Detaching(Struct):
    cascade_id: str


class _Teaching(Struct):
    even_if_worse: bool = False


class Actions(Handlers):
    def __init__(self, backend: Backend, access: Access, teacher: Teacher, pool: Executor) -> None:
        """Sends have a `pool` of their own, so that a hung broker cannot hold up the reads."""
        super().__init__(backend, access)
        self._teacher, self._pool = teacher, pool

    async def verdict(self, request: web.Request) -> web.Response:
        asked = await body_of(request, judging.Judgement)
        reviewer = self._identity(request).signature(asked.reviewer)
        verdicts = await self._read(
            lambda sql: judging.verdicts_for(
                sql, find(sql, asked.cascade_id), asked, reviewer, time.time()
            )
        )
        await self._send(verdicts)
        return as_json(verdicts[0])

    async def outcome(self, request: web.Request) -> web.Response:
        asked = query_of(request, _Given)
        reviewer = self._identity(request).signature(asked.reviewer)
        brief = await self._read(lambda sql: find(sql, asked.cascade_id).brief)
        outcome = judging.outcome(brief, reviewer, asked.time)
        return as_json({"outcome": outcome, "in_force": desk_verdict(brief)})

    async def undo(self, request: web.Request) -> web.Response:
        asked = await body_of(request, _Given)
        reviewer = self._identity(request).signature(asked.reviewer)
        brief = await self._read(lambda sql: find(sql, asked.cascade_id).brief)
        return await self._send(judging.withdrawals(brief, reviewer, asked.time, time.time()))

    async def merge(self, request: web.Request) -> web.Response:
        asked = await body_of(request, _Merging)
        gone, kept = await self._read(
            lambda sql: (find(sql, asked.cascade_id), find(sql, asked.into))
        )
        if gone.story_size + kept.story_size > MAX_STORY_SIZE:
            raise web.HTTPConflict(text=f"A story holds at most {MAX_STORY_SIZE:,} cascades.")
        return await self._send([Merge(gone.placement.story, kept.placement.story, time.time())])

    async def detach(self, request: web.Request) -> web.Response:
        asked = await body_of(request, _Detaching)
        await self._read(lambda sql: find(sql, asked.cascade_id))
        return await self._send([Detach(asked.cascade_id, time.time())])

    async def beat(self, request: web.Request) -> web.Response:
        return await self._send([replace(await body_of(request, Beat), time=time.time())])

    async def teach(self, request: web.Request) -> web.Response:
        asked = await body_of(request, _Teaching)
        self._require_caught_up()
        self._teacher.teach(asked.even_if_worse)
        return web.Response(status=204)

    async def go_back(self, request: web.Request) -> web.Response:
        await body_of(request, _Teaching)
        self._teacher.go_back()
        return web.Response(status=204)

    async def _send(self, records: Sequence[Record]) -> web.Response:
        if records:
            await asyncio.wrap_future(self._pool.submit(self._backend.send, records))
        return web.Response(status=204)
