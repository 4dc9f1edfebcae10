"""What the commands of the analyses share: their options, and where their findings go."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import popvec
from popvec.cli.options import check_not_an_input
from popvec.cli.output import say, show_rows
from popvec.cli.parsing import Option

if TYPE_CHECKING:
    from popvec.analysis.findings import Findings

Table = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the rows as .csv or .tsv.")]
Plot = Annotated[Path | None, Option(metavar="FILE", help="Draw a figure: .png, .svg or .pdf.")]
OwnText = Annotated[
    list[str] | None,
    Option("--corpus", metavar="INPUT", help="The model's own text, for 95% intervals. Repeatable."),
]
Unit = Annotated[
    str | None, Option(metavar="FIELD", help="What is independent, such as an author, or file. Default: each document.")
]
WordsFile = Annotated[str | None, Option("--words", metavar="LIST", help="Words to ask about: a file, or with commas.")]
Resamples = Annotated[int, Option(metavar="N", help="How many models of half the text to build.")]


def asked_words(words: list[str] | None, listed: str | None) -> list[str] | str | None:
    """One word that holds commas, or names a file, is a list."""
    from popvec.analysis.lists import listed_words

    if words and len(words) == 1 and not listed and ("," in words[0] or os.path.isfile(words[0])):  # noqa: PTH113
        return words[0]
    return [*words, *listed_words(listed)] if words and listed else words or listed


def check_outputs(output: Path | None, plot: Path | None, inputs: Iterable[object], is_table: bool = True) -> None:
    """Before the work, so that none is wasted."""
    paths, names = [path for path in (output, plot) if path], [str(name) for name in inputs if name]
    for path in paths:
        check_not_an_input(path, names)
        if not path.absolute().parent.is_dir():
            raise popvec.ResourceError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
    if output and is_table:
        from popvec.analysis.findings import table_separator

        table_separator(output)
    if plot:
        from popvec.analysis.figures import check_figure

        check_figure(plot)


def write_outputs(found: "Findings[Any]", output: Path | None, plot: Path | None) -> None:
    for path, write in ((output, found.save), (plot, found.plot)):
        if path:
            write(path)
            say(f"Wrote {path}.")


def show_filled(found: "Findings[Any]", as_json: bool, columns: Sequence[str] | None = None) -> None:
    """The table has only the columns that hold something."""
    rows = found.records()
    names = columns or (rows[0] if rows else ())
    show_rows(rows, as_json, [name for name in names if any(row[name] is not None for row in rows)])
