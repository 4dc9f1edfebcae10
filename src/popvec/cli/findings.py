"""Where the findings of an analysis go: the flags that all of their commands share."""

import inspect
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, NamedTuple

from popvec.base.errors import ResourceError, SettingsError
from popvec.base.inputs import check_output
from popvec.base.terminal import say
from popvec.cli.options import AsJson
from popvec.cli.output import show_text
from popvec.cli.parsing import Command, Option, with_parameters
from popvec.results.plots import check_plot_path
from popvec.results.tables import check_table_path

if TYPE_CHECKING:
    from popvec.results.findings import Findings

_TABLE_HELP = "Write the rows as .csv, .tsv, .xlsx, .md or .tex."


class Outputs(NamedTuple):
    """A command with a parameter `outputs` gets these fields as flags, through `with_outputs`."""

    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help=_TABLE_HELP)] = None
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw a plot: .png, .svg or .pdf.")] = None
    methods: Annotated[bool, Option(help="Also print a paragraph for a paper's methods section.")] = False
    as_json: AsJson = False

    def check(self, *others: Path | None, is_table: bool = True) -> None:
        """Refuse what could not be written before the work, so that none is wasted. `others` are further outputs."""
        paths = [path for path in (self.output, self.plot, *others) if path]
        if len({path.resolve() for path in paths}) < len(paths):
            raise SettingsError("Two of the outputs are the same file. Give each its own name.")
        for path in paths:
            check_output(path)
            if not path.absolute().parent.is_dir():
                raise ResourceError(
                    f"Cannot write {path}: there is no folder {path.parent}. Create it first.", path=path
                )
        if self.output and is_table:
            check_table_path(self.output)
        if self.plot:
            check_plot_path(self.plot)

    def write(self, found: "Findings[Any]") -> None:
        """Write the table and the plot that were asked for."""
        if self.output:
            found.save(self.output)
            say(f"Wrote {self.output}.")
        if self.plot:
            found.plot(self.plot)
            say(f"Wrote {self.plot}.")

    def show_methods(self, found: "Findings[Any]") -> None:
        """After the table; or on standard error, where standard output must be one JSON value."""
        if self.methods and self.as_json:
            say(found.methods())
        elif self.methods:
            show_text(f"\n{found.methods()}\n")


def with_outputs(command: Command, output_help: str = _TABLE_HELP) -> Command:
    """Give a command the flags of `Outputs`."""
    output, *others = inspect.signature(Outputs).parameters.values()
    annotation = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help=output_help)]
    return with_parameters(command, "outputs", [output.replace(annotation=annotation), *others], Outputs)


def say_findings(summary: Mapping[str, Any]) -> None:
    """Above a table: how many findings there are, to what question, and on what evidence."""
    for name in ("question", "headline", "evidence"):
        if name in summary:
            say(summary[name])
