"""The web application. It only reads, and answers only small requests, addressed to it, that know its secret."""

import errno
import ipaddress
import secrets
import socket
import threading
from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import popvec
from popvec.corpus.passages import MOST_REACH
from popvec.explorer.panels import Shown
from popvec.explorer.query import LONGEST_WORD, NoAnswerError, Query
from popvec.explorer.saving import saved
from popvec.explorer.subject import command_line
from popvec.explorer.views import VIEWS, Views
from popvec.explorer.word_views import completions
from popvec.options import checks
from popvec.options.advice import followable
from popvec.options.notices import say
from popvec.results.headings import TERMS_OF_METHODS
from popvec.runtime.blas import one_blas_thread

LONGEST_ADDRESS = 8192  # bytes
_LONGEST_HEAD = 1 << 16
_PAGE = Path(__file__).with_name("page")
_NO_SECRET = "This explorer is private. Open the whole address that popvec explore printed, with its token."
_KNOWS_SECRET = "popvec.knows_secret"  # a key in a request's scope
_HEADERS = {
    # Matplotlib's SVG carries its styles, and any cloud of many points, inline.
    "Content-Security-Policy": "default-src 'self'; style-src 'self' 'unsafe-inline'; img-src 'self' data:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class Secret:
    """The `token` in the address that is printed. The page keeps it, and sends it with each question.

    A browser sends a host's cookies to all of its ports, so the cookie holds another value, which opens only the
    page's own files. Other accounts can read a browser's command line, so the address that is opened there has a
    `ticket`, good once.
    """

    def __init__(self, port: int) -> None:
        self.token, self.ticket, self._page_pass = (secrets.token_urlsafe(24) for _ in range(3))
        self._cookie = f"popvec-{port}"

    @property
    def set_cookie(self) -> str:
        """The header's value."""
        return f"{self._cookie}={self._page_pass}; Path=/; HttpOnly; SameSite=Lax"

    def is_known_to(self, request: Request) -> bool:
        """Whether the request has the token, or uses up the ticket."""
        given = request.query_params.get("token") or request.headers.get("authorization", "").removeprefix("Bearer ")
        if secrets.compare_digest(given.encode(), self.ticket.encode()):
            self.ticket = secrets.token_urlsafe(24)
            return True
        return secrets.compare_digest(given.encode(), self.token.encode())

    def lets_page_load(self, request: Request) -> bool:
        """Whether the request has the cookie."""
        return secrets.compare_digest(request.cookies.get(self._cookie, "").encode(), self._page_pass.encode())


class _Guard:
    """A page elsewhere can point its own name at this machine, so a name that is not ours is refused."""

    def __init__(self, app: ASGIApp, secret: Secret, names: Collection[str], is_shared: bool) -> None:
        self.app = app
        self.secret = secret
        self.names = {name.lower() for name in names}
        self.is_shared = is_shared

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal, headers = self._refusal(scope), dict(_HEADERS)
        if scope.get(_KNOWS_SECRET) and "token" in Request(scope).query_params:
            headers["Set-Cookie"] = self.secret.set_cookie

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(headers)
            await send(message)

        await (refusal or self.app)(scope, receive, send_with_headers)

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
        request = Request(scope)
        scope[_KNOWS_SECRET] = self.secret.is_known_to(request)
        if scope[_KNOWS_SECRET] or (not scope["path"].startswith("/api/") and self.secret.lets_page_load(request)):
            return None
        return PlainTextResponse(_NO_SECRET, 403)

    def _is_ours(self, host: str) -> bool:
        name, _, port = host.rpartition(":")
        if not port.isdigit():
            name = host
        name = name.strip("[]").lower()
        try:
            return ipaddress.ip_address(name).is_loopback or self.is_shared
        except ValueError:
            return name in self.names


def application(views: Views, secret: Secret, names: Collection[str] = (), is_shared: bool = False) -> Starlette:
    """The page, and each view as JSON, CSV, SVG or a page of its own.

    It answers to localhost, loopback addresses and `names`, and with `is_shared` to any IP address.
    """

    def answer(request: Request) -> Response:
        name = request.path_params["view"]
        try:
            return _response(views, name, Query(views.subject, request.query_params.multi_items()))
        except popvec.UnknownWordError as error:
            offers = {"word": error.word, "suggestions": error.suggestions}
            return JSONResponse({"error": error.describe("the model", with_suggestions=False)} | offers, 404)
        except NoAnswerError as error:
            return JSONResponse({"error": str(error)} | error.offers, 404)
        except popvec.PopvecError as error:
            say(f"Error in {name}: {followable(str(error))}")
            return JSONResponse({"error": followable(str(error))}, 400)

    def page(request: Request) -> Response:
        token = secret.token if request.scope[_KNOWS_SECRET] else ""
        text = (_PAGE / "index.html").read_text(encoding="utf-8").replace("{token}", token)
        return HTMLResponse(text)

    def not_found(*_: object) -> Response:
        return FileResponse(_PAGE / "not-found.html", 404)

    routes = [
        *(Route(f"/{name}", page) for name in ["", *VIEWS]),
        Route("/api/{view}", answer),
        Mount("/page", StaticFiles(directory=_PAGE)),
    ]
    guard = Middleware(_Guard, secret=secret, names=["localhost", *names], is_shared=is_shared)
    return Starlette(routes=routes, middleware=[guard], exception_handlers={404: not_found})


def _response(views: Views, name: str, query: Query) -> Response:
    subject = views.subject
    if name == "about":
        return JSONResponse(views.about)
    if name == "complete":
        return JSONResponse({"words": completions(subject.model, query.text("word") or "")})
    if name == "wider":
        limits = {"at": subject.text.size - 2, "length": LONGEST_WORD, "reach": MOST_REACH}
        place, length, reach = (checks.whole_number(key, query.number(key), most=most) for key, most in limits.items())
        return JSONResponse(subject.reader.widened(place, length, reach)._asdict())
    if name not in VIEWS:
        return JSONResponse({"error": "There is no such view."}, 404)
    shown = views.answer(name, query)
    if not isinstance(shown, Shown):
        return JSONResponse(shown)
    if "csv" in query or "svg" in query or "html" in query:
        return saved(name, query, shown)
    data: dict[str, Any] = {
        key: getattr(shown, key) for key in ("heading", "opening", "closing", "limits", "notes", "methods", "links")
    }
    data["terms"] = [meaning for term, meaning in TERMS_OF_METHODS.items() if term in shown.methods]
    data["has_page"] = shown.found is not None
    data["command"] = command_line(shown.command) if shown.command else ""
    data["before_command"] = shown.before_command
    data["saving"] = subject.saving if subject.path in shown.command else None
    data["panels"] = [panel.shown(query) for panel in shown.panels if query.text("panel") in (None, panel.name)]
    return JSONResponse(data | shown.more)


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
    views: Views, listening: socket.socket, names: Collection[str], on_ready: Callable[[str, Secret, bool], None]
) -> None:
    """Runs until interrupted. `on_ready` gets the address, its secret, and whether other machines can reach it."""
    host, port = listening.getsockname()[:2]
    address = ipaddress.ip_address(host)
    listening.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each answer would wait 40 ms
    secret = Secret(port)
    app = application(views, secret, names, not address.is_loopback)
    config = uvicorn.Config(
        app, http="h11", ws="none", lifespan="off", log_level="error", h11_max_incomplete_event_size=_LONGEST_HEAD
    )
    shown = host
    if address.is_unspecified:
        shown = "localhost"
    elif address.version == 6:
        shown = f"[{host}]"
    on_ready(f"http://{shown}:{port}/", secret, not address.is_loopback)
    with one_blas_thread():  # each study sets this limit, and would else lift it while another runs
        threading.Thread(target=views.warm_up, daemon=True).start()
        uvicorn.Server(config).run([listening])
