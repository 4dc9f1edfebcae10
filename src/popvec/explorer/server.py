"""The web application. It only reads, and answers only requests that are small and addressed to it."""

import errno
import ipaddress
import socket
from collections.abc import Callable, Collection
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import popvec
from popvec.explorer.query import Query
from popvec.explorer.saving import saved
from popvec.explorer.views import Views

LONGEST_ADDRESS = 8192  # bytes
_LONGEST_HEAD = 1 << 16
_PAGE = Path(__file__).with_name("page")
_ADDRESSES = "/ /word /pair /analogy /axis /passages /timeline /document /change /groups /senses /scale /search".split()  # noqa: SIM905
_HEADERS = {
    # Matplotlib's SVG carries its styles inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; base-uri 'none'; "
    "form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-cache",
}


class _Guard:
    """A page elsewhere can point its own name at this machine, so a name that is not ours is refused."""

    def __init__(self, app: ASGIApp, names: Collection[str], is_shared: bool) -> None:
        self.app = app
        self.names = {name.lower() for name in names}
        self.is_shared = is_shared

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        respond = self._refusal(scope) or self.app
        await respond(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        close = {"Connection": "close"}
        if not self._is_ours(headers.get("host", "")):
            return PlainTextResponse("That is not this server's name. Add it with --allow-host.", 400, close)
        if scope["path"].startswith("/api/") and headers.get("sec-fetch-site") == "cross-site":
            return PlainTextResponse("Another site's page may not start work here.", 403, close)
        if len(scope["path"]) + len(scope["query_string"]) > LONGEST_ADDRESS:
            return PlainTextResponse(f"The address is over {LONGEST_ADDRESS:,} bytes. Type fewer words.", 414, close)
        if sum(len(name) + len(value) for name, value in scope["headers"]) > _LONGEST_HEAD:
            return PlainTextResponse("The request's headers are too large.", 431, close)
        if headers.get("content-length", "0") != "0" or "transfer-encoding" in headers:
            return PlainTextResponse("This server takes no request with a body.", 413, close)
        return None

    def _is_ours(self, host: str) -> bool:
        name, _, port = host.rpartition(":")
        if not port.isdigit():
            name = host
        name = name.strip("[]").lower()
        try:
            return ipaddress.ip_address(name).is_loopback or self.is_shared
        except ValueError:
            return name in self.names


def application(views: Views, names: Collection[str] = (), is_shared: bool = False) -> Starlette:
    """The page, and each view as JSON, CSV or SVG.

    It answers to localhost, loopback addresses and `names`, and with `is_shared` to any IP address.
    """

    def answer(request: Request) -> Response:
        name, query = request.path_params["view"], Query(request.query_params)
        try:
            shown = views.answer(name, query)
        except popvec.UnknownWordError as error:
            reason = error.describe(with_suggestions=False)
            return JSONResponse({"error": reason, "word": error.word, "suggestions": error.suggestions}, 404)
        except popvec.PopvecError as error:
            return JSONResponse({"error": str(error)}, 400)
        if shown is None:
            return JSONResponse({"error": "There is no such view."}, 404)
        if "csv" in query or "svg" in query:
            return saved(name, query, shown, views.preparing.result())
        return JSONResponse(shown.data | {"command": shown.command and shown.command_line})

    def not_found(*_: object) -> Response:
        return FileResponse(_PAGE / "not-found.html", 404)

    routes = [
        *(Route(address, lambda _: FileResponse(_PAGE / "index.html")) for address in _ADDRESSES),
        Route("/api/{view}", answer),
        Mount("/page", StaticFiles(directory=_PAGE)),
    ]
    guard = Middleware(_Guard, names=["localhost", *names], is_shared=is_shared)
    return Starlette(routes=routes, middleware=[guard], exception_handlers={404: not_found})


def listen(host: str, port: int | None, usual_port: int) -> socket.socket:
    """A listening socket. Without a `port`, it takes the usual one or else any that is free."""
    try:
        family = socket.AF_INET
        if ":" in host:
            family = socket.AF_INET6
        return socket.create_server((host, usual_port if port is None else port), family=family)
    except OverflowError:
        raise popvec.SettingsError(f"--port must be from 0 to 65535, not {port}.") from None
    except OSError as error:
        if port is None and error.errno == errno.EADDRINUSE:
            return listen(host, 0, usual_port)
        raise popvec.ResourceError(
            f"Cannot listen on {host}: {error.strerror}. Choose another --port or --host."
        ) from error


def serve(
    views: Views, listening: socket.socket, names: Collection[str], on_ready: Callable[[str, bool], None]
) -> None:
    """Runs until it is interrupted. `on_ready` gets the address, and whether other machines can reach it."""
    host, port = listening.getsockname()[:2]
    address = ipaddress.ip_address(host)
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer would wait 40 ms
    app = application(views, names, not address.is_loopback)
    config = uvicorn.Config(
        app, http="h11", ws="none", lifespan="off", log_level="error", h11_max_incomplete_event_size=_LONGEST_HEAD
    )
    shown = host
    if address.is_unspecified:
        shown = "localhost"
    elif address.version == 6:
        shown = f"[{host}]"
    on_ready(f"http://{shown}:{port}/", not address.is_loopback)
    uvicorn.Server(config).run([listening])
