"""The lists of words that an analysis is asked about, as rows of a vocabulary."""

import os
from typing import NamedTuple

import numpy as np

from popvec.base.arrays import Array
from popvec.base.errors import InputError
from popvec.base.notices import warn
from popvec.base.progress import counted, some_of
from popvec.space.vocabulary import Vocabulary
from popvec.text.word_lists import WordSource, listed_entries


class KnownWords(NamedTuple):
    """The words of a list that a vocabulary has, as it spells them, with their rows; and those that it lacks."""

    words: list[str]
    rows: Array
    missing: list[str]


def known_words(vocabulary: Vocabulary, source: WordSource, name: str) -> KnownWords:
    """Look a list's words up, and warn of those that are missing. `name` says in messages which list this is."""
    words = []
    for entry in listed_entries(source, vocabulary.__contains__):
        # In typed text, spaces part words too, unless the model has them as one phrase.
        if isinstance(source, str | os.PathLike) and entry not in vocabulary:
            words += entry.split()
        else:
            words.append(entry)
    found = [vocabulary.row(word) for word in words]
    rows = list(dict.fromkeys(row for row in found if row is not None))
    missing = [word for word, row in zip(words, found) if row is None]
    if not rows:
        raise InputError(f"The model has no word of {name}: {some_of(missing, 10) or 'it is empty'}. Give others.")
    if missing:
        warn(f"The model lacks {counted(len(missing), 'word')} of {name}: {some_of(missing, 30)}.")
    return KnownWords([vocabulary.words[row] for row in rows], np.array(rows), missing)
