"""Running a command, with errors as messages and exit codes."""

import click

from popvec.base.errors import PopvecError, SettingsError
from popvec.base.inputs import tracking_inputs
from popvec.base.notices import notices_shown
from popvec.base.terminal import printable, say
from popvec.base.wording import naming_flags
from popvec.cli.commands import Purpose, command_names, load_command, purpose_of
from popvec.cli.main import INTERRUPTED
from popvec.cli.parsing import as_command


class _Group(click.Group):
    def format_commands(self, context: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, self.commands))
        for purpose in Purpose:
            names = [name for name in self.commands if purpose_of(name) is purpose]
            with formatter.section(purpose.value):
                formatter.write_dl([(name.ljust(width), self.commands[name].get_short_help_str(90)) for name in names])

    def invoke(self, context: click.Context) -> object:
        """Click would quote an argument raw, and turn Ctrl-C into an ordinary failure."""
        try:
            return super().invoke(context)
        except click.UsageError as error:
            raise click.UsageError(printable(error.format_message()), error.ctx) from None
        except KeyboardInterrupt:
            raise click.exceptions.Exit(INTERRUPTED) from None


def command_group(arguments: list[str]) -> click.Group:
    """Only the command that is named is set up, if one is, since setting up all of them would slow each query."""
    names = command_names()
    if arguments and arguments[0] in names:
        names = arguments[:1]
    group = _Group(
        commands=[as_command(load_command(name)) for name in names],
        help="Word vectors from your own text, in seconds.",
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    click.version_option(package_name="popvec", message="popvec %(version)s")(group)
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
