"""The lists of words that an analysis is asked about, as rows of a vocabulary."""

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
    weights: Array  # of the rows; the words of a pattern or a phrase share its weight
    entries: list[str]  # those that have any row, as they were given


def known_words(vocabulary: Vocabulary, source: WordSource, name: str) -> KnownWords:
    """Look a list's words up, and warn of those that are missing. `name` says in messages which list this is."""
    weights: dict[int, float] = {}  # by row
    missing, entries = [], []
    for entry, weight in weighted_entries(source, vocabulary.__contains__).items():
        # Spaces part words, unless the model has them as one phrase.
        words = [entry] if entry in vocabulary else entry.split()
        found = {word: _rows_of(word, vocabulary) for word in words}
        missing += [word for word in words if not found[word]]
        known = list(filter(None, found.values()))
        entries += [entry] * bool(known)
        for matches in known:
            for match in matches:
                weights[match] = weights.get(match, 0) + weight / len(known) / len(matches)
    rows = list(weights)
    if not rows:
        raise InputError(f"The model has no word of {name}: {some_of(missing, 10) or 'it is empty'}. Give others.")
    if missing:
        warn(f"The model lacks {counted(len(missing), 'word')} of {name}: {some_of(missing, 30)}.")
    return KnownWords(
        [vocabulary.words[row] for row in rows], np.array(rows), missing, np.array(list(weights.values())), entries
    )


def _rows_of(word: str, vocabulary: Vocabulary) -> list[int]:
    row = vocabulary.row(word)
    if row is not None:
        return [row]
    if "|" in word:
        return [row for form in word.split("|") if form for row in _rows_of(form, vocabulary)]
    return vocabulary.rows_matching(word).tolist() if "*" in word else []
