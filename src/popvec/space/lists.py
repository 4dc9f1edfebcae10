"""The lists of words that an analysis is asked about, as rows of a vocabulary."""

import os
from typing import NamedTuple

import numpy as np

from popvec.options.errors import InputError
from popvec.options.notices import warn
from popvec.options.wording import counted, some_of
from popvec.runtime.arrays import Array
from popvec.space.vocabulary import Vocabulary
from popvec.text.word_lists import WordSource, weighted_entries


class KnownWords(NamedTuple):
    """The words of a list that a vocabulary has, as it spells them, with their rows; and those that it lacks."""

    words: list[str]
    rows: Array
    missing: list[str]
    weights: Array  # of the rows; the words of a pattern share its weight


def known_words(vocabulary: Vocabulary, source: WordSource, name: str) -> KnownWords:
    """Look a list's words up, and warn of those that are missing. `name` says in messages which list this is."""
    weights: dict[int, float] = {}  # by row
    missing = []
    for entry, weight in weighted_entries(source, vocabulary.__contains__).items():
        # In typed text, spaces part words too, unless the model has them as one phrase.
        is_several = isinstance(source, str | os.PathLike) and entry not in vocabulary
        for word in entry.split() if is_several else [entry]:
            found = _rows_of(word, vocabulary)
            if not found:
                missing.append(word)
            for match in found:
                weights.setdefault(match, weight / len(found))
    rows = list(weights)
    if not rows:
        raise InputError(f"The model has no word of {name}: {some_of(missing, 10) or 'it is empty'}. Give others.")
    if missing:
        warn(f"The model lacks {counted(len(missing), 'word')} of {name}: {some_of(missing, 30)}.")
    return KnownWords(
        [vocabulary.words[row] for row in rows], np.array(rows), missing, np.array(list(weights.values()))
    )


def _rows_of(word: str, vocabulary: Vocabulary) -> list[int]:
    row = vocabulary.row(word)
    if row is not None:
        return [row]
    return vocabulary.rows_matching(word).tolist() if "*" in word else []
