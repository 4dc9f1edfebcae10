"""Where results go: JSON, a table on a terminal, tab-separated lines in a pipe, and files."""

import inspect
import json
import re
import shutil
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from popvec.cli.options import AsJson
from popvec.cli.parsing import Command, Option, with_parameters
from popvec.options.errors import ResourceError, SettingsError, require
from popvec.options.notices import printable, say
from popvec.results.findings import Findings, filled_columns
from popvec.results.plots import check_plot_path
from popvec.results.tables import PAGE_EXTENSIONS, check_table_path
from popvec.results.text_table import short_cell, table_lines
from popvec.runtime.inputs import check_output
from popvec.space.queries import Neighbours

_UNESCAPED_CONTROL = re.compile(r"[\x7f-\x9f]")  # JSON escapes the others

_TABLE_HELP = "Write the rows as .csv, .tsv, .xlsx, .md or .tex; or the result as a page, .html."


def show_json(value: Any) -> None:
    """Print one JSON value."""
    text = json.dumps(value, ensure_ascii=False, allow_nan=False)
    print(_UNESCAPED_CONTROL.sub(lambda match: f"\\u{ord(match[0]):04x}", text))


def show_text(text: str) -> None:
    """Print the contents of a file. They go to a pipe as they are, and to a terminal without control characters."""
    if sys.stdout.isatty():
        text = "\n".join(map(printable, text.split("\n")))
    sys.stdout.write(text)


def show_rows(rows: Sequence[Mapping[str, Any]], as_json: bool, columns: Sequence[str] = ()) -> None:
    """A table of some of the rows' fields, or JSON with all of them."""
    if as_json:
        show_json(rows)
    else:
        _show_table(filled_columns(rows, columns))


def show_record(record: Mapping[str, Any], as_json: bool) -> None:
    """A line for each field."""
    if as_json:
        show_json(record)
        return
    is_terminal = sys.stdout.isatty()
    lines = [{"name": name, "value": short_cell(value, "", is_terminal)} for name, value in record.items()]
    _show_table(lines, has_header=False)


def show_neighbours(neighbours: Neighbours, as_json: bool) -> None:
    """Words with their scores."""
    rows = [neighbour._asdict() for neighbour in neighbours]
    if neighbours.from_spelling:
        rows = [row | {"from_spelling": neighbours.from_spelling} for row in rows]
    show_rows(rows, as_json, ["word", "score"])


def show_findings(found: Findings[Any], as_json: bool) -> None:
    """The answer, the table, what lies behind it, and last how it was found."""
    for sentence in found.opening():
        say(sentence)
    if as_json:
        show_json(found.presentation.as_json(found) if found.presentation.as_json else found.records())
    else:
        _show_for_reading(found)
    if found.closing():
        print(end="", flush=True)  # or the table could come last, where both streams go to one file
        say("\n" + " ".join(found.closing()))


def _show_for_reading(found: Findings[Any]) -> None:
    presentation = found.presentation
    if presentation.lines and sys.stdout.isatty():
        print(*presentation.lines(found, shutil.get_terminal_size().columns), sep="\n")
    else:
        _show_table(found.cells())
    for heading, table, passages, sentence, most, *_ in found.sections():
        if not (table or passages or sentence):
            continue
        lines = [f"{heading}:" if passages else heading, sentence]
        lines += [f"  {passage.text} [{passage.source}]" for passage in passages[:most]]
        print("", *map(printable, filter(None, lines)), sep="\n")
        _show_table(filled_columns(table))


def _show_table(rows: Sequence[Mapping[str, Any]], has_header: bool = True) -> None:
    if sys.stdout.isatty():
        for line in table_lines(rows, shutil.get_terminal_size().columns, has_header):
            print(line)
        return
    if has_header and rows:
        print("\t".join(map(printable, rows[0])))
    for row in rows:
        print("\t".join(short_cell(value, name, groups_digits=False) for name, value in row.items()))


class Outputs(NamedTuple):
    """A command with a parameter `outputs` gets these fields as flags, through `with_outputs`."""

    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help=_TABLE_HELP, group="Output")] = None
    plot: Annotated[Path | None, Option(metavar="FILE", help="Draw a plot: .png, .svg or .pdf.", group="Output")] = None
    methods: Annotated[bool, Option(help="Also print a paragraph for a paper's methods section.", group="Output")] = (
        False
    )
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
        if self.output and self.output.suffix.lower() in PAGE_EXTENSIONS:
            require("matplotlib", "plot")
        elif self.output and is_table:
            check_table_path(self.output)
        if self.plot:
            check_plot_path(self.plot)

    def write(self, found: Findings[Any]) -> None:
        """Write the table and the plot that were asked for."""
        if self.output:
            found.save(self.output)
            say(f"Wrote {self.output}.")
        if self.plot:
            found.plot(self.plot)
            say(f"Wrote {self.plot}.")

    def deliver(self, found: Findings[Any]) -> None:
        """Write what was asked for, and show the findings."""
        found = found.as_asked()
        self.write(found)
        if self.as_json:
            show_findings(found, as_json=True)
        else:
            is_shown = found.presentation.is_shown_when_saved or not self.output
            show_findings(found.for_reading() if is_shown else found[:0], as_json=False)
        self.show_methods(found)

    def show_methods(self, found: Findings[Any]) -> None:
        """After the table; or on standard error, where standard output must be one JSON value."""
        if self.methods and self.as_json:
            say(found.methods())
        elif self.methods:
            show_text(f"\n{found.methods()}\n")


def with_outputs(command: Command) -> Command:
    """Give a command the flags of `Outputs`."""
    return with_parameters(command, "outputs", list(inspect.signature(Outputs).parameters.values()), Outputs)
