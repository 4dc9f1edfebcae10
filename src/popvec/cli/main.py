"""The entry point. It imports little before it is ready for Ctrl-C."""

import atexit
import gc
import io
import os
import signal
import sys
from collections.abc import Callable
from contextlib import suppress

from popvec.options.notices import say

INTERRUPTED = 130


def run(arguments: list[str]) -> int:
    """Run one command, and give its exit code."""
    from popvec.cli.running import command_group, run_group

    return run_group(command_group(arguments), arguments)


def main() -> None:
    """Run the command that this process was given, and exit."""
    # An import that is interrupted may report some other error, and until it ends there is nothing to clean up.
    _on_interrupt(lambda *_: _exit_interrupted())
    gc.set_threshold(200_000)  # importing and compiling make many objects and little garbage
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding=None if stream.isatty() else "utf-8", errors="backslashreplace")
    from popvec.cli.running import command_group, run_group

    group = command_group(sys.argv[1:])
    interruptions = []

    def interrupt(*_: object) -> None:
        interruptions.append(True)
        raise KeyboardInterrupt

    try:
        _on_interrupt(interrupt)
        code = run_group(group, sys.argv[1:])
        _on_interrupt(signal.SIG_IGN)
    except BaseException:
        if not interruptions:
            raise
        code = INTERRUPTED  # a library that was being imported has turned the interruption into another error
    if code == INTERRUPTED:
        _exit_interrupted()
    _exit_quickly(code)


def _exit_quickly(code: int) -> None:
    """Tearing down the interpreter would be a tenth of a small job's time. Exit handlers still run."""
    atexit._run_exitfuncs()  # noqa: SLF001 (there is no public way)
    try:
        with suppress(BrokenPipeError):  # a reader such as `head` has had enough
            print(end="", flush=True)
    except OSError as error:
        say(f"Error: cannot write the result: {error.strerror}.")
        code = 1
    with suppress(OSError):
        print(end="", file=sys.stderr, flush=True)
    os._exit(code)


def _on_interrupt(handler: Callable[..., None] | signal.Handlers) -> None:
    for number in (signal.SIGINT, signal.SIGTERM):
        if signal.getsignal(number) != signal.SIG_IGN:  # as a shell leaves it for a job in the background
            signal.signal(number, handler)


def _exit_interrupted() -> None:
    say("Interrupted.")
    os._exit(INTERRUPTED)  # a thread that is compiling a kernel cannot be stopped, or waited for
