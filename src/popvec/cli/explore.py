"""popvec explore"""

import logging
import shlex
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import popvec
from popvec.cli.options import AsJson, Quiet, load_for_text, with_options
from popvec.cli.output import show_json
from popvec.cli.parsing import Argument, Option
from popvec.explorer.query import flags
from popvec.explorer.subject import Subject
from popvec.model.options import build_settings
from popvec.options import checks
from popvec.options.errors import require
from popvec.options.keywords import given_settings
from popvec.options.notices import log, say
from popvec.options.paths import MANIFEST, Names
from popvec.runtime.progress import Listener
from popvec.text.formats.known import format_of

_USUAL_PORT = 8765


@with_options("read", "tokenise", stored=True)
def explore(
    options: dict[str, Any],
    path: Annotated[
        Path, Argument("MODEL|TEXT", "A model or a file of vectors; or text, from which a model is built.")
    ],
    save: Annotated[
        Path | None, Option(metavar="FOLDER", help="Where to save the model that is built from text.")
    ] = None,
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
    """Explore a model or a text in the browser."""
    require("starlette", "explore")
    require("uvicorn", "explore")
    require("matplotlib", "explore")
    import webbrowser

    from popvec.explorer.server import listen, serve
    from popvec.explorer.views import Views

    is_text, dating = _is_text(path, corpus), {"by": by, "period": period}
    if not corpus and not is_text and (by or period):
        raise popvec.SettingsError("--by and --period belong to --corpus. Give that too, or leave them out.")
    if save and not is_text:
        raise popvec.SettingsError("--save is for a model that is built from text, and this is a model. Leave it out.")
    if save and (save / MANIFEST).exists():
        raise popvec.ModelError(
            f"There is a model at {save} already. Name another folder for --save, or open that model with: "
            f"{shlex.join(['popvec', 'explore', str(save), '--corpus', str(path)])}",
            path=save,
        )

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
        opened = None if is_text else _opened(path, corpus, dating, options, quiet)
        for handler in log.handlers:
            handler.setLevel(logging.ERROR)  # the page shows its own notes
        views = Views(lambda progress: opened or _built(path, save, dating, options, progress))
        if opened:
            views.preparing.result()
        with suppress(KeyboardInterrupt):  # how it is meant to end
            serve(views, listening, [host, *(allow_host or ())], on_ready)


def _is_text(path: Path, corpus: list[str] | None) -> bool:
    """A file of vectors may be named .txt too, so a file is text only if it cannot be read as vectors."""
    if corpus or path.name == MANIFEST or (path / MANIFEST).exists():
        return False
    if path.is_dir() or not path.exists():
        return path.is_dir() or "*" in str(path)
    if not format_of(path.name, build_settings({})):
        return False
    try:
        popvec.load(path, encoding_errors="replace")
    except popvec.ModelError:
        return True
    return False


def _opened(
    path: Path, corpus: list[str] | None, dating: dict[str, Any], options: dict[str, Any], quiet: bool
) -> Subject:
    for name in given_settings(options, "tokenise"):
        raise checks.refusal(name, "cannot be set here. Give it when you build the model.")
    model = load_for_text(path, options, corpus)
    subject = Subject(model, path.resolve().name, str(path), options=options)
    if corpus:
        subject.corpus = corpus
        subject.concordance = popvec.Concordance(model, Names(corpus), progress=not quiet, **dating, **options)
    return subject


def _built(
    path: Path, save: Path | None, dating: dict[str, Any], options: dict[str, Any], progress: Listener
) -> Subject:
    corpus, name = [str(path)], f"{path.resolve().name.partition('.')[0].strip('*') or 'text'}-model"
    # There was no model at `save` at the start, so one that is there now is from a cancelled try.
    model = popvec.build(Names(corpus), output=save, force=save is not None, progress=progress, **options)
    saving = None
    if save is None:
        saving = shlex.join(map(str, ["popvec", "build", path, *flags(options), "-o", name]))
    reading = {key: value for key, value in options.items() if key not in given_settings(options, "tokenise")}
    text = popvec.Concordance(model, Names(corpus), progress=progress, **dating, **reading)
    return Subject(model, str(save or path), str(save or name), text, corpus, reading, saving)
