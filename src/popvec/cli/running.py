"""Running a command, with errors as messages and exit codes."""

import functools
import importlib

import click

import popvec
from popvec.cli.main import INTERRUPTED
from popvec.cli.parsing import as_command
from popvec.options.errors import PopvecError, SettingsError
from popvec.options.notices import notices_shown, printable, say
from popvec.options.option import Purpose
from popvec.options.wording import naming_flags
from popvec.runtime.inputs import tracking_inputs

# The commands that are no studies, with the module of each. A study's command comes from its declaration.
_COMMANDS = {
    Purpose.MAKE: dict.fromkeys(("build", "update", "merge", "refit", "extend"), "making"),
    Purpose.ASK: dict.fromkeys(("similar", "similarity", "analogy", "odd", "contexts"), "asking")
    | {"explore": "explore"},
    Purpose.STUDY: {"read": "making"},
    Purpose.USE: {"embed": "using", "export": "using"},
    Purpose.CHECK: {"info": "using", "tokenize": "using"},
}


def purpose_of(name: str) -> Purpose | None:
    """None if there is no such command."""
    for purpose, commands in _COMMANDS.items():
        if name in commands:
            return purpose
    if name in dir(popvec) and hasattr(getattr(popvec, name), "study"):
        return getattr(popvec, name).study.purpose
    return None


def command_names() -> list[str]:
    """This imports every study."""
    return sorted(name for name in set(dir(popvec)).union(*_COMMANDS.values()) if purpose_of(name))


@functools.cache
def load_command(name: str) -> click.Command | None:
    """Only the command that is named is set up, since setting up all of them would slow each query."""
    purpose = purpose_of(name)
    if purpose is None:
        return None
    if name in _COMMANDS[purpose]:
        return as_command(getattr(importlib.import_module(f"popvec.cli.{_COMMANDS[purpose][name]}"), name))
    from popvec.cli.studies import command_of

    return as_command(command_of(getattr(popvec, name)))


class _Group(click.Group):
    def list_commands(self, _: click.Context) -> list[str]:
        return command_names()

    def get_command(self, _: click.Context, name: str) -> click.Command | None:
        if name not in self.commands:  # the message for a slip of the hand suggests the nearest
            self.commands.update(_loaded(command_names()))
        return self.commands.get(name)

    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        commands = _loaded(command_names())
        width = max(map(len, commands))
        for purpose in Purpose:
            names = [name for name in commands if purpose_of(name) is purpose]
            with formatter.section(purpose.value):
                formatter.write_dl([(name.ljust(width), commands[name].get_short_help_str(90)) for name in names])

    def invoke(self, context: click.Context) -> object:
        """Click would quote an argument raw, and turn Ctrl-C into an ordinary failure."""
        try:
            return super().invoke(context)
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        except KeyboardInterrupt:
            raise click.exceptions.Exit(INTERRUPTED) from None


def _loaded(names: list[str]) -> dict[str, click.Command]:
    return {name: command for name in names if (command := load_command(name))}


def command_group(arguments: list[str]) -> click.Group:
    """With the command that is named set up."""
    group = _Group(
        commands=_loaded(arguments[:1]),
        help="Word vectors from your own text, in seconds.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    click.version_option(popvec.__version__, message="popvec %(version)s")(group)
    return group


def run_group(group: click.Group, arguments: list[str]) -> int:
    """Give the exit code: 0 for success, 1 for bad input, and 2 for a wrong call."""
    try:
        with notices_shown(), naming_flags(), tracking_inputs():
            group.main(arguments, prog_name="popvec", windows_expand_args=False)
    except SystemExit as finished:
        return int(finished.code or 0)
    except SettingsError as error:
        say(f"Error: {error}")
        return 2
    except PopvecError as error:
        say(f"Error: {error}")
    except MemoryError:
        say(f"Error: out of memory. Nothing was written. {_advice_on_memory(group)}")
    except OSError as error:
        say("Error: " + ": ".join(filter(None, [str(error.filename or ""), f"{error.strerror or error}."])))
    except KeyboardInterrupt:
        return INTERRUPTED
    return 1


def _advice_on_memory(group: click.Group) -> str:
    if any(parameter.name == "memory" for command in group.commands.values() for parameter in command.params):
        return "Set a lower --memory, so that more is spilled to disk; or give less text."
    return "Close other programs, or use a smaller model, such as one refitted with a higher --min-count."
