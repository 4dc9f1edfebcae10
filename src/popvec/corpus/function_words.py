"""The words of a text that say nothing of what it is about."""

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.targets import holds_only_a_number
from popvec.runtime.arrays import Array
from popvec.text.tokens.languages import STOP_LISTS, stop_list

_COVERS_A_LANGUAGE = 0.1  # of the tokens. A list covers about 0.4 of its own language's, and under 0.1 of another's.
_COVERS_A_SECOND_LANGUAGE = 0.02  # of the tokens, beyond those that the first covers
_LEAST_LISTED_WORDS = 8  # one short word in common does not show a language
_FAR_ABOVE_THE_MEDIAN = 3  # times the frequency of the text's median token
# These are no stop words, since one may want their vectors. But they are no subject either.
_ALSO_EMPTY = {
    "en": """
        much more most many few less least own same even really quite rather still again already ever never always now
        like well get gets got getting one ones something anything nothing everything someone anyone everyone however
        thus therefore let's what's where's who's how's here's im ive dont didnt doesnt cant wont isnt thats please
    """
}


def empty_words(text: Collection) -> Array:
    """For each of the text's words: whether it is a function word, a number or a lone letter.

    Function words come from the lists of the languages that the text is in. Without a list, they are the words that
    are far commoner than the rest.
    """
    words, shares = text.vocabulary.words, text.frequencies / text.frequencies.sum()
    is_empty, by_language = np.zeros(len(words), np.bool_), {code: _listed(text, code) for code in STOP_LISTS}
    while by_language:
        new = {code: rows[~is_empty[rows]] for code, rows in by_language.items()}
        best = max(new, key=lambda code: shares[new[code]].sum() * (len(new[code]) >= _LEAST_LISTED_WORDS))
        if shares[new[best]].sum() < (_COVERS_A_SECOND_LANGUAGE if is_empty.any() else _COVERS_A_LANGUAGE):
            break
        is_empty[by_language.pop(best)] = True
    if not is_empty.any() and not text.settings.stop_words:
        ascending = np.sort(shares)
        is_empty = shares > _FAR_ABOVE_THE_MEDIAN * ascending[np.searchsorted(ascending.cumsum(), 0.5)]
        is_empty[by_language["en"]] = True  # as among keywords or short titles
    is_letter = np.array([len(word) == 1 and word.lower() != word.upper() for word in words], np.bool_)
    return is_empty | holds_only_a_number(words) | (is_letter & (2 * is_letter.sum() < len(words)))


def _listed(text: Collection, code: str) -> Array:
    listed = [*stop_list(code), *_ALSO_EMPTY.get(code, "").split()]
    if text.settings.keep_case:
        listed += [spelling for word in listed for spelling in (word.capitalize(), word.upper())]
    rows = np.array([row for word in listed if (row := text.vocabulary.row(word)) is not None], np.int64)
    return np.unique(rows[text.frequencies[rows] > 0])
