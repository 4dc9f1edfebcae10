"""Reading the table of `replace`: a column of forms, and one of the words that they are to count as."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from popvec.options import checks
from popvec.options.notices import warn
from popvec.options.settings import Settings
from popvec.options.wording import option, some_of
from popvec.text.blocks import tokens_of_texts
from popvec.text.formats.small_tables import table_rows
from popvec.text.sources.parts import Place
from popvec.text.tokens.normalise import normalise

_FORM = re.compile(r"(?i)(word[ _]?)?forms?|variants?|spellings?|tokens?|from|old|original|source|inflected")
_WORD = re.compile(r"(?i)lemmas?|words?|to|new|replacements?|standard|normali[sz]ed|modern|target|headword")

Pair = tuple[Place, str, str]


def read_replacements(source: Any, settings: Settings) -> tuple[str, ...]:
    """The entries as a model stores them, from a table, a dict, pairs, or another model's entries."""
    pairs = _of_table(Path(source)) if isinstance(source, str | os.PathLike) else _of_python(source)
    forms = [[normalise(form, settings)] for _, form, _ in pairs]
    if settings.tokens != "whitespace" and settings.layer == "form":
        forms = tokens_of_texts([form for _, form, _ in pairs], replace(settings, stop_words=None, stem=None))
    table: dict[str, tuple[str, Place]] = {}
    several = []
    for (place, form, word), tokens in zip(pairs, forms):
        word = normalise("_".join(word.split()), settings)
        if len(tokens) != 1:
            several.append((place, form))
        elif table.setdefault(tokens[0], (word, place))[0] != word:
            other, earlier = table[tokens[0]]
            raise place.error(
                f"{form!r} is ambiguous: it is to be {word!r} here, and {other!r} in {earlier.unit} {earlier.line}. "
                "Keep one."
            )
    if several and not table:
        raise several[0][0].error(f"{several[0][1]!r} is not one token, and nor is any other form. Give single words.")
    if several:
        listing = some_of([form for _, form in several])
        warn(
            f"Not one token, and so never replaced: {listing}. {option('keep')} keeps hyphens and the like in a token."
        )
    return tuple(sorted(f"{form}\t{word}" for form, (word, _) in table.items() if form != word))


def _of_table(path: Path) -> list[Pair]:
    """Without a header that says otherwise, the form comes first."""
    rows = table_rows(path, lambda row: row.filled > 1)
    rows = rows[next((at for at, row in enumerate(rows) if row.filled > 1), 0) :]  # below any title
    form_column, word_column = 0, 1
    for at, row in enumerate(rows[:3]):
        cells = [cell.lower() for cell in row.cells]
        forms, words = ([n for n, cell in enumerate(cells) if kind.fullmatch(cell)] for kind in (_FORM, _WORD))
        if not forms and "word" in cells and len(words) > 1:  # as in word,lemma
            forms = [words.pop(words.index(cells.index("word")))]
        if forms and words:
            form_column, word_column, rows = forms[0], words[-1], rows[at + 1 :]
            break
    else:
        wide = next((row for row in rows if row.filled > 2), None)
        if wide:
            raise Place(str(path), wide.number).error(
                'this row has over two cells. Head two columns "form" and "word".'
            )
    if not rows:
        raise Place(str(path)).error("it has no rows. Each has a form, and the word that it is to count as.")
    for row in rows:
        if not (row.cell(form_column) and row.cell(word_column)):
            raise Place(str(path), row.number).error("a row has a form, and the word that it is to count as. Mend it.")
    return [(Place(str(path), row.number), row.cell(form_column), row.cell(word_column)) for row in rows]


def _of_python(source: Any) -> list[Pair]:
    items = source.items() if isinstance(source, Mapping) else source
    pairs: list[Any] = (
        [item.split("\t") if isinstance(item, str) else item for item in items] if isinstance(items, Iterable) else [()]
    )
    if not all(isinstance(pair, list | tuple) and list(map(type, pair)) == [str, str] and all(pair) for pair in pairs):
        raise checks.refusal("replace", "takes a table's path, or a dict from each form to its word.")
    return [(Place("replace", number, "pair"), form, word) for number, (form, word) in enumerate(pairs, 1)]
