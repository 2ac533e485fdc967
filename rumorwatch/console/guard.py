"""Admits requests, and says what a browser may do with the page."""

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware

from rumorwatch.console.access import TOKEN_VARIABLE, Access, is_loopback

_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
        "require-trusted-types-for 'script'"
    ),
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def guard(access: Access) -> Middleware:
    @web.middleware
    async def admit(request: web.Request, handler: Handler) -> web.StreamResponse:
        # Any site can point a name of its own at 127.0.0.1, and would then be the same origin.
        if access.is_open and not is_loopback(_host_name(request)):
            raise web.HTTPForbidden(text=f"under another name, the console needs {TOKEN_VARIABLE}")
        if request.method not in ("GET", "HEAD") and not _is_same_origin(request):
            raise web.HTTPForbidden(text="a verdict cannot be sent from another origin")
        if request.path.startswith("/api/") and access.identify(request.headers) is None:
            raise web.HTTPUnauthorized(text="wrong token", headers={"WWW-Authenticate": "Bearer"})
        return await handler(request)

    return admit


async def add_headers(_request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)


def _host_name(request: web.Request) -> str:
    try:
        return request.url.host or ""
    except ValueError:
        return ""


def _is_same_origin(request: web.Request) -> bool:
    """Browsers send one of these headers with each POST. No site can steer other clients."""
    if site := request.headers.get("Sec-Fetch-Site"):  # It holds even if a proxy rewrites Host.
        return site == "same-origin"
    origin = request.headers.get("Origin")
    return origin is None or origin.partition("://")[2] == request.host
