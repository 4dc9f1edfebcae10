"""Telling substitutes from words that merely stand in one list.

Cosine cannot: opposites have the most alike contexts of all. But opposites and the items of a list occur together, as
in "hot and cold", and substitutes seldom do. That needs no list of conjunctions, and so no knowledge of the language.
"""

import os

import numpy as np

from popvec.model.model import Model
from popvec.options.errors import ModelError
from popvec.options.notices import warn
from popvec.runtime.arrays import Array
from popvec.text.tokens.languages import stop_list

VARIANT, SYNONYM, CONTRAST, RELATED = KINDS = "variant", "synonym", "contrast", "related"
# Of two words' counts with each other, over the geometric mean of their counts with all words. It is tuned on the
# training pairs of Nguyen, Schulte im Walde and Vu (2017).
_MOST_ASSOCIATION = 0.002
_LONGEST_ENDING = 3


def is_searchable(word: str, stop_words: frozenset[str]) -> bool:
    """A rule for a function word, a number or a sign is of no use, and a search engine may refuse its whole file."""
    pieces = word.lower().split()
    return any(map(str.isalpha, word)) and not any(piece.removesuffix("'s") in stop_words for piece in pieces)


def stop_words_of(model: Model) -> frozenset[str]:
    """English's too for any language, since search engines' default analysers remove those."""
    return frozenset([*stop_list("en"), *stop_list(model.settings.language or "en")])


def kinds_of(model: Model, firsts: Array, seconds: Array) -> list[str]:
    """The kind of each pair of rows."""
    words = model.words
    associations = _associations(model, firsts, seconds)
    return [
        _by_spelling(words[first], words[second]) or _by_association(association)
        for first, second, association in zip(firsts.tolist(), seconds.tolist(), associations.tolist())
    ]


def _by_association(association: float) -> str:
    if np.isnan(association):
        return RELATED
    return CONTRAST if association > _MOST_ASSOCIATION else SYNONYM


def _associations(model: Model, firsts: Array, seconds: Array) -> Array:
    if not len(firsts):
        return np.empty(0)
    rows, places = np.unique(np.append(firsts, seconds), return_inverse=True)
    if not model.embeddings.is_foreign and model.embeddings.vectors.contexts is None:
        try:
            counts = model.first_order.co_occurrences
        except ModelError:
            pass
        else:
            return counts.association_of_pairs([model.words[row] for row in rows], *places.reshape(2, -1))
    warn(f'These vectors come with no counts to tell synonyms from opposites by, so both are labelled "{RELATED}".')
    return np.full(len(firsts), np.nan)


def _by_spelling(first: str, second: str) -> str | None:
    shorter, longer = sorted((first.lower(), second.lower()), key=len)
    if "".join(filter(str.isalnum, shorter)) == "".join(filter(str.isalnum, longer)):
        return VARIANT
    if shorter == "".join(piece[:1] for piece in longer.split("_")) and len(shorter) > 1:
        return VARIANT
    digits = ["".join(filter(str.isdigit, word)) for word in (shorter, longer)]
    if all(digits) and digits[0] != digits[1]:  # two items of a series, such as ipv4 and ipv6
        return CONTRAST
    if _differ_in_a_piece(shorter, longer):
        return CONTRAST
    start = len(os.path.commonprefix([shorter, longer]))  # noqa: RUF071, RUF100 (these are no paths)
    end = len(os.path.commonprefix([shorter[start:][::-1], longer[start:][::-1]]))  # noqa: RUF071, RUF100
    if start < 2 and len(shorter) >= 4 and longer.endswith(shorter) and len(longer) - len(shorter) <= 3:
        return CONTRAST  # a short prefix negates or opposes: un-, dis-, non-
    is_inflected = start >= max(3, len(shorter) - 1) and len(longer) - start <= _LONGEST_ENDING
    is_respelled = start >= 2 and len(shorter) >= 5 and len(longer) - start - end <= 1
    is_swapped = start >= 3 and sorted(shorter) == sorted(longer) and len(longer) - start - end == 2
    if is_inflected or is_respelled or is_swapped:
        return VARIANT
    return None


def _differ_in_a_piece(first: str, second: str) -> bool:
    """Whether two terms of several pieces are of one family, as pg_stat_wal and pg_stat_ssl are."""
    first_pieces, second_pieces = set(first.split("_")), set(second.split("_"))
    own_first, own_second = "".join(sorted(first_pieces - second_pieces)), "".join(sorted(second_pieces - first_pieces))
    if not (first_pieces & second_pieces and own_first and own_second):
        return False
    return _by_spelling(own_first, own_second) != VARIANT
