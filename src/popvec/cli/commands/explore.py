"""popvec explore"""

import logging
import sys
import threading
from contextlib import suppress
from typing import Annotated, Any

import popvec
from popvec.base.errors import require
from popvec.base.paths import Names
from popvec.base.progress import log
from popvec.base.terminal import say
from popvec.cli.commands import Purpose
from popvec.cli.options import AsJson, Quiet, VectorsPath, load_for_text, with_options
from popvec.cli.output import show_json
from popvec.cli.parsing import Option

_USUAL_PORT = 8765

PURPOSE = Purpose.ASK


@with_options("read", stored=True)
def explore(
    options: dict[str, Any],
    path: VectorsPath,
    corpus: Annotated[list[str] | None, Option(metavar="INPUT", help="Text, for passages. Repeatable.")] = None,
    by: Annotated[str | None, Option(metavar="FIELD", help="The field of dates. Default: date or year.")] = None,
    period: Annotated[int | None, Option(metavar="N", help="Years in a period of the time lines.")] = None,
    port: Annotated[int | None, Option(metavar="N", help=f"Default: {_USUAL_PORT}, or any that is free.")] = None,
    host: Annotated[str, Option(metavar="ADDRESS", help="Where to listen. There is no password.")] = "127.0.0.1",
    allow_host: Annotated[list[str] | None, Option(metavar="NAME", help="Another name to answer to.")] = None,
    no_browser: Annotated[bool, Option(help="Do not open the page.")] = False,
    quiet: Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Look at a model in the browser."""
    require("starlette", "explore")
    require("uvicorn", "explore")
    import webbrowser

    from popvec.explorer.server import listen, serve
    from popvec.explorer.views import Views

    if not corpus and (by or period):
        raise popvec.SettingsError("--by and --period belong to --corpus. Give that too, or leave them out.")
    model = load_for_text(path, options, corpus)

    def on_ready(address: str, is_shared: bool) -> None:
        if is_shared:
            say("Note: anyone who can reach this machine can read the model and the corpus.")
        say(f"Exploring {path} at {address} until you press Ctrl-C.")
        if as_json:
            show_json({"url": address})
            sys.stdout.flush()
        if not no_browser:
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()

    with listen(host, port, _USUAL_PORT) as listening:
        text = None
        if corpus:
            text = popvec.Concordance(model, Names(corpus), by=by, period=period, progress=not quiet, **options)
        log.setLevel(logging.ERROR)  # the page shows its own notes
        views = Views(model, path.resolve().name, text)
        views.warm_up()
        with suppress(KeyboardInterrupt):  # how it is meant to end
            serve(views, listening, [host, *(allow_host or ())], on_ready)
