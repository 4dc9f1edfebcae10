"""The lists of words that an analysis is asked about."""

import os
import re
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.paths import PathLike
from popvec.base.progress import counted, log, some_of
from popvec.space.lexicon import Lexicon
from popvec.text.word_lists import listed_lines

WordSource = PathLike | Iterable[str]
_LIKE_A_FILE = re.compile(r"[/\\]|\.(txt|csv|tsv|lst)$", re.IGNORECASE)


def listed_words(source: WordSource) -> list[str]:
    """A file's words, a str of words with commas between, or a list. In the order given, each once."""
    if isinstance(source, str) and not os.path.isfile(source) and not _LIKE_A_FILE.search(source):  # noqa: PTH113
        lines = [source]
    elif isinstance(source, str | os.PathLike):
        lines = listed_lines(source)
    else:
        return list(dict.fromkeys(source))
    words = (word.strip(' \u00a0"') for line in lines for word in re.split(r"[,;\t]", line))
    return list(dict.fromkeys(filter(None, words)))


class Known(NamedTuple):
    """The words of a list that a model has, as it spells them, and those that it lacks."""

    words: list[str]
    rows: Array
    missing: list[str]


def known_words(model: Lexicon, source: WordSource, name: str) -> Known:
    """`name` says in messages which list this is."""
    rows: dict[int, None] = {}
    missing = []
    typed = isinstance(source, str | os.PathLike)
    for entry in listed_words(source):
        # In typed text, spaces part words too, unless the model has them as one phrase.
        for word in entry.split() if typed and entry not in model else [entry]:
            if (row := model._row(word)) is None:
                missing.append(word)
            else:
                rows[row] = None
    if not rows:
        raise InputError(f"The model has no word of {name}: {some_of(missing, 10) or 'it is empty'}. Give others.")
    if missing:
        log.warning("The model lacks %s of %s: %s.", counted(len(missing), "word"), name, some_of(missing, 30))
    return Known([model.words[row] for row in rows], np.array(list(rows)), missing)


def row_of(model: Lexicon, word: str) -> int:
    if (row := model._row(word)) is None:
        raise model._unknown(word)
    return row
