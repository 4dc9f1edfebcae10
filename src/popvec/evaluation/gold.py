"""Gold files: rated pairs and analogies, as people save them."""

import csv
import re
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from popvec.base.errors import InputError
from popvec.base.progress import log
from popvec.text.numbers import number_in
from popvec.text.word_lists import typed_lines

_SEPARATORS = ("\t", ";", ",", "|", " ")
_SCORE_NAME = re.compile(r"score|sim(?!ple)|mean|rating|human|gold|related", re.IGNORECASE)
_WORD_NAME = re.compile(r"(w|word|term)[ _]?[12ab]", re.IGNORECASE)
_NO_SCORE = re.compile(r"|n/?a|nan|null|none|-+|\?|#.+|[-+]?inf|[-+]?\d.*", re.IGNORECASE)
_MOST_PREAMBLE = 8  # lines of title and header
_MOST_LINES = 5_000_000


@dataclass(frozen=True)
class Gold:
    """Pairs of words with ratings, or four words of an analogy without."""

    items: list[tuple[str, ...]]
    ratings: list[float] | None


class _Row(NamedTuple):
    line: int
    cells: list[str]

    def cell(self, column: int) -> str:
        return self.cells[column] if column < len(self.cells) else ""


def read_gold(path: Path, score_column: str | None = None, encoding: str = "utf-8") -> Gold:
    lines = []
    for number, line in typed_lines(path, encoding):
        if number > _MOST_LINES:
            raise InputError(
                f"{path} has more than {_MOST_LINES:,} lines, the limit for a gold file. Give a sample of it."
            )
        if not re.match(r'\s*"?:\s', line):  # a section of Mikolov's analogies
            lines.append((number, line))
    sample = lines[:500]
    fits = [sum(_is_pair(row) or _is_analogy(row) for row in _rows(sample, separator)) for separator in _SEPARATORS]
    # Spaces come last, since they also part a line that has a comma and a space between its cells.
    separator = next(separator for separator, fit in zip(_SEPARATORS, fits) if 2 * fit >= max(fits))
    rows = [row for row in _rows(lines, separator) if any(row.cells)]
    pairs, analogies = (sum(map(test, rows[:500])) for test in (_is_pair, _is_analogy))
    if not pairs and not analogies:
        raise InputError(
            f"{path}{f', line {rows[0].line}' if rows else ''}: there are no rated pairs or analogies here. "
            "Each line needs two words and a number, or four words."
        )
    if pairs >= analogies:
        return _pairs(path, rows, score_column)
    rows = _data_rows(path, rows, _is_analogy, "four words")[1]
    return Gold([tuple(cell for cell in row.cells if cell) for row in rows], None)


def _rows(lines: list[tuple[int, str]], separator: str) -> list[_Row]:
    def cells(line: str) -> list[str]:
        line = " ".join(line.split()) if separator == " " else line
        if '"' in line and len(line) < csv.field_size_limit():
            return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "))
        return line.split(separator)

    return [_Row(number, [cell.strip() for cell in cells(line)]) for number, line in lines]


def _is_pair(row: _Row) -> bool:
    filled = [cell for cell in row.cells if cell]
    return len(filled) > 2 and any(number_in(cell) is not None for cell in filled)


def _is_analogy(row: _Row) -> bool:
    return sum(map(bool, row.cells)) == 4 and not _is_pair(row)


def _data_rows(
    path: Path, rows: list[_Row], is_data: Callable[[_Row], bool], wanted: str
) -> tuple[list[_Row], list[_Row]]:
    """The title and header, and the rest, all of which must be data."""
    first = next((n for n, row in enumerate(rows[: _MOST_PREAMBLE + 1]) if is_data(row)), 0)
    for row in rows[first:]:
        if not is_data(row):
            raise _bad_row(path, row, wanted)
    return rows[:first], rows[first:]


def _bad_row(path: Path, row: _Row, wanted: str) -> InputError:
    return InputError(
        f"{path}, line {row.line}: expected {wanted}, but found {' '.join(row.cells)[:80]!r}. Mend or remove it."
    )


def _pairs(path: Path, rows: list[_Row], score_column: str | None) -> Gold:
    sample = [row for row in rows[:500] if _is_pair(row)]
    width = Counter(len(row.cells) for row in sample).most_common(1)[0][0]
    used = [n for n in range(width) if 2 * sum(bool(row.cell(n)) for row in sample) > len(sample)]
    numeric = [n for n in used if 2 * sum(number_in(row.cell(n)) is not None for row in sample) > len(sample)]
    named = [n for n in used if n not in numeric]
    by_name = ([n for n, cell in enumerate(row.cells) if _WORD_NAME.fullmatch(cell)] for row in rows[:_MOST_PREAMBLE])
    # Words may themselves be numbers, as ids are.
    first, second, *_ = next(
        (found for found in by_name if len(found) == 2), named if len(named) >= 2 else [*used, 0, 0]
    )
    scores = sorted((n for n in numeric if n not in (first, second)), key=lambda n: (n < second, n))
    wanted = "two words and a number"
    if not scores:
        raise _bad_row(path, rows[-1], wanted)

    def is_data(row: _Row) -> bool:
        return bool(row.cell(first) and row.cell(second)) and any(number_in(row.cell(n)) is not None for n in scores)

    preamble, data = _data_rows(path, rows, is_data, wanted)
    header = preamble[-1] if preamble and preamble[-1].cell(second) else _Row(0, [])
    column = _score_column(path, header, scores, score_column)
    has_header_above = any(row.cell(second) and row.cell(column) for row in preamble[:-1])
    lacks_rating = _NO_SCORE.fullmatch(header.cell(column)) or has_header_above
    if (
        header.cells
        and lacks_rating
        and not (_SCORE_NAME.search(header.cell(column)) or _WORD_NAME.fullmatch(header.cell(first)))
    ):
        raise _bad_row(path, header, f"a header, or {wanted}")  # a first pair without its rating
    last_named = max((n for n, cell in enumerate(header.cells) if cell), default=width)
    ratings = []
    for row in data:
        if (rating := number_in(row.cell(column))) is None or any(row.cells[last_named + 1 :]):
            raise _bad_row(path, row, wanted + (" (a decimal comma needs quotes)" if rating is not None else ""))
        ratings.append(rating)
    return Gold([(row.cell(first), row.cell(second)) for row in data], ratings)


def _score_column(path: Path, header: _Row, candidates: list[int], wanted: str | None) -> int:
    if wanted is not None:
        for column in candidates:
            if wanted.casefold() in (header.cell(column).casefold(), str(column + 1)):
                return column
        choices = ", ".join(header.cell(column) or str(column + 1) for column in candidates)
        raise InputError(f"{path} has no column of numbers {wanted!r}. For --score-column there are: {choices}.")
    named = [column for column in candidates if _SCORE_NAME.search(header.cell(column))]
    if len(candidates) > 1 and not named:
        log.warning(
            "%s has several columns of numbers. Using column %d; --score-column picks another.", path, candidates[0] + 1
        )
    return (named or candidates)[0]
