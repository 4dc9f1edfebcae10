"""The entry point: the list of commands, and errors as messages and exit codes."""

import gc
import io
import os
import signal
import sys
from typing import Annotated

import typer

from popvec.base.errors import PopvecError, SettingsError
from popvec.base.progress import notices_shown
from popvec.cli import asking, making
from popvec.cli.options import Command
from popvec.cli.output import say

COMMANDS: list[Command] = [
    making.build,
    asking.info,
    asking.similar,
    asking.similarity,
    asking.analogy,
    asking.contexts,
    asking.evaluate,
    asking.export,
    making.embed,
    making.tokenize,
    making.refit,
    making.update,
    making.merge,
]
_INTERRUPTED = 130


def _show_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"popvec {version('popvec')}")
        raise typer.Exit


def _popvec(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Word vectors from your own text, in seconds."""


def run(arguments: list[str]) -> int:
    """Run one command, and give its exit code."""
    app = typer.Typer(
        callback=_popvec,
        add_completion=False,
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    # Setting up every command's options would slow each query.
    for command in [command for command in COMMANDS if [command.__name__] == arguments[:1]] or COMMANDS:
        app.command()(command)
    try:
        with notices_shown():
            app(arguments, prog_name="popvec")
    except SystemExit as finished:
        return int(finished.code or 0)
    except PopvecError as error:
        say(f"Error: {error}")
        return 2 if isinstance(error, SettingsError) else 1
    except MemoryError:
        say("Error: out of memory. Nothing was written. Set a lower --memory, so that more is spilled to disk.")
        return 1
    except OSError as error:
        say(f"Error: {f'{error.filename}: ' if error.filename else ''}{error.strerror or error}.")
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    gc.set_threshold(200_000)  # importing Numba makes many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    code = run(sys.argv[1:])
    if code == _INTERRUPTED:
        say("Interrupted.")
        os._exit(code)  # a thread that is compiling a kernel cannot be stopped, or waited for
    gc.freeze()  # spares the interpreter a slow last collection
    sys.exit(code)
