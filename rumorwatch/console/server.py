"""Serves the page and its API."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import msgspec
from aiohttp import web
from aiohttp.typedefs import Handler

from rumorwatch.console.access import Address
from rumorwatch.console.api.actions import Actions
from rumorwatch.console.api.status import Status
from rumorwatch.console.api.views import Views
from rumorwatch.console.backend import Backend
from rumorwatch.console.guard import add_headers, guard
from rumorwatch.console.judging import ConflictError
from rumorwatch.console.listener import running_app
from rumorwatch.console.teaching import Teacher
from rumorwatch.errors import RumorwatchError

_PAGE = Path(__file__).with_name("page")
_MAX_BODY_BYTES = 256 * 1024
_SENDING_THREADS = 8


@contextmanager
def serving(backend: Backend, address: Address) -> Iterator[str]:
    """Yields the page's URL."""
    access, teacher, pool = address.access, Teacher(backend), ThreadPoolExecutor(_SENDING_THREADS)
    status, views = Status(backend, access, teacher), Views(backend, access)
    actions = Actions(backend, access, teacher, pool)
    app = web.Application(
        middlewares=[guard(access), _explain_errors], client_max_size=_MAX_BODY_BYTES
    )
    app.on_response_prepare.append(add_headers)
    app.add_routes(
        [
            web.get("/", _index),
            web.static("/page", _PAGE),
            web.get("/health", status.health),
            web.post("/api/visit", status.visit),
            web.get("/api/alerts", status.alerts),
            web.get("/api/stories", views.stories),
            web.post("/api/rows", views.named_rows),
            web.get("/api/cascade", views.cascade),
            web.get("/api/export", views.export),
            web.post("/api/verdicts", actions.verdict),
            web.get("/api/outcome", actions.outcome),
            web.post("/api/undo", actions.undo),
            web.post("/api/merge", actions.merge),
            web.post("/api/detach", actions.detach),
            web.post("/api/beat", actions.beat),
            web.post("/api/teach", actions.teach),
            web.post("/api/go-back", actions.go_back),
        ]
    )
    with pool, running_app(app, address.host, address.port) as url:
        yield url


@web.middleware
async def _explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise web.HTTPBadRequest(text=str(error)) from None
    except ConflictError as error:
        raise web.HTTPConflict(text=str(error)) from None
    except (RumorwatchError, OSError) as error:
        raise web.HTTPServiceUnavailable(text=str(error)) from None


async def _index(_request: web.Request) -> web.FileResponse:
    return web.FileResponse(_PAGE / "index.html")
