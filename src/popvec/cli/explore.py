"""popvec explore"""

import importlib.util
import logging
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from popvec.cli.options import AsJson, Quiet, with_options
from popvec.cli.output import show_json
from popvec.cli.parsing import Argument, Option
from popvec.options.errors import PopvecError, require
from popvec.options.notices import log, say

_USUAL_PORT = 8765


@with_options("read", "tokenise", stored=True)
def explore(
    options: dict[str, Any],
    path: Annotated[
        Path, Argument("MODEL|TEXT", "Text or a corpus, from which a model is built; what --save saved; or a model.")
    ],
    save: Annotated[
        Path | None, Option(metavar="FOLDER", help="Keep the model and the corpus here, to open at once.")
    ] = None,
    corpus: Annotated[list[str] | None, Option(metavar="INPUT", help="Text, for passages. Repeatable.")] = None,
    by: Annotated[str | None, Option(metavar="FIELD", help="The field of dates. Default: date or year.")] = None,
    period: Annotated[
        str | None, Option(metavar="LENGTH", help="The time lines' period: years, or month and so on.")
    ] = None,
    port: Annotated[int | None, Option(metavar="N", help=f"Default: {_USUAL_PORT}, or any that is free.")] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(metavar="NAME", help="Another name to answer to.")] = None,
    no_browser: Annotated[bool, Option(help="Do not open the page.")] = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Explore a model or a text in the browser."""
    require("starlette", "explore")
    require("uvicorn", "explore")
    if not importlib.util.find_spec("matplotlib"):  # it is slow to load, and can wait until the page is served
        require("matplotlib", "explore")
    import webbrowser

    from popvec.explorer.opening import open_subject
    from popvec.explorer.server import Secret, listen, serve
    from popvec.explorer.views import Views
    from popvec.options.advice import followable
    from popvec.studies.declaration import LENGTH

    def on_ready(address: str, secret: Secret, is_shared: bool) -> None:
        url = f"{address}?token={secret.token}"
        if is_shared:
            say("Note: anyone with this address can read the model and the corpus, and the traffic is not encrypted.")
        say(f"Exploring {path} until you press Ctrl-C, at {url}")
        if as_json:
            show_json({"url": url})
            sys.stdout.flush()
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[f"{address}?token={secret.ticket}"], daemon=True).start()

    dating = {"by": by, "period": period and LENGTH.check("period", period)}
    with listen(host, port, _USUAL_PORT) as listening:
        try:
            views = Views(open_subject(path, corpus, save, dating, options | {"progress": not quiet}))
        except PopvecError as error:
            error.args = (followable(str(error)),)
            raise
        for handler in log.handlers:
            handler.setLevel(logging.ERROR)  # the page shows its own notes
        with suppress(KeyboardInterrupt):  # how it is meant to end
            serve(views, listening, [host, *(allow_host or ())], on_ready)
