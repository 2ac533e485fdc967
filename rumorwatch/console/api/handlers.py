"""What the handlers share: reading a request, reaching the store, and answering."""

import asyncio
from collections.abc import Callable

import msgspec
from aiohttp import web

from rumorwatch.console.access import Access, Identity
from rumorwatch.console.backend import Backend
from rumorwatch.console.store.database import Sql
from rumorwatch.console.store.reading import Entry, named


class Handlers:
    def __init__(self, backend: Backend, access: Access) -> None:
        self._backend, self._access = backend, access

    async def _read[T](self, query: Callable[[Sql], T], even_if_behind: bool = False) -> T:
        def run() -> T:
            with self._backend.store.reading() as sql:
                return query(sql)

        if not even_if_behind:
            self._require_caught_up()
        return await asyncio.to_thread(run)

    def _require_caught_up(self) -> None:
        if not self._backend.is_caught_up:
            raise web.HTTPServiceUnavailable(text=self._backend.trouble)

    def _identity(self, request: web.Request) -> Identity:
        if (identity := self._access.identify(request.headers)) is None:
            raise web.HTTPUnauthorized
        return identity


def find(sql: Sql, cascade_id: str) -> Entry:
    if not (found := named(sql, [cascade_id])):
        raise web.HTTPNotFound(text="This cascade has had no check here, or it has expired.")
    return found[0]


def query_of[T](request: web.Request, kind: type[T]) -> T:
    return msgspec.convert(dict(request.query), kind, strict=False)


async def body_of[T](request: web.Request, kind: type[T]) -> T:
    if request.content_type != "application/json":
        raise web.HTTPUnsupportedMediaType(text="send application/json")
    return msgspec.json.decode(await request.read(), type=kind)


def as_json(value: object) -> web.Response:
    return web.Response(body=msgspec.json.encode(value), content_type="application/json")
