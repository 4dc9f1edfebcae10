"""The entry point: the list of commands, and errors as messages and exit codes."""

import gc
import io
import os
import signal
import sys

import click

from popvec.base.errors import PopvecError, SettingsError
from popvec.base.progress import notices_shown
from popvec.cli import analysing, asking, comparing, exploring, making, searching
from popvec.cli.output import say
from popvec.cli.parsing import INTERRUPTED, Command, as_command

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
    analysing.horizon,
    analysing.synonyms,
    analysing.bias,
    comparing.compare,
    comparing.change,
    searching.search,
    exploring.explore,
]


def run(arguments: list[str]) -> int:
    """Run one command, and give its exit code."""
    # Setting up every command's options would slow each query.
    wanted = [command for command in COMMANDS if [command.__name__] == arguments[:1]] or COMMANDS
    group = click.Group(
        commands=[as_command(command) for command in wanted],
        help="Word vectors from your own text, in seconds.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    click.version_option(package_name="popvec", message="popvec %(version)s")(group)
    try:
        with notices_shown():
            group.main(arguments, prog_name="popvec", windows_expand_args=False)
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
        return INTERRUPTED
    return 0


def main() -> None:
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that it cleans up as Ctrl-C does
    gc.set_threshold(200_000)  # importing Numba makes many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    code = run(sys.argv[1:])
    if code == INTERRUPTED:
        say("Interrupted.")
        os._exit(code)  # a thread that is compiling a kernel cannot be stopped, or waited for
    gc.freeze()  # spares the interpreter a slow last collection
    sys.exit(code)
