"""The words of a text that say nothing of what it is about."""

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.targets import holds_only_a_number
from popvec.runtime.arrays import Array
from popvec.text.tokens.languages import STOP_LISTS, stop_list

_COVERS_A_LANGUAGE = 0.1  # of the tokens. A list covers about 0.4 of its own language's, and under 0.1 of another's.
_COVERS_A_SECOND_LANGUAGE = 0.02  # of the tokens, beyond those that the first covers
_LEAST_LISTED_WORDS = 8  # one short word in common does not show a language
_LEAST_PROSE = 8  # tokens in a document, on average; in shorter answers the commonest words are the subjects
_FAR_ABOVE_THE_MEDIAN = 3  # times the frequency of the text's median token
# These are no stop words, since one may want their vectors. But they are no subject either.
_ALSO_EMPTY = {
    "en": """
        much more most many few less least own same even really quite rather still again already ever never always now
        like well get gets got getting one ones something anything nothing everything someone anyone everyone however
        thus therefore let's what's where's who's how's here's im ive dont didnt doesnt cant wont isnt thats please
        oh uh um huh ah hey yeah yes ok okay mr mrs ms
    """,
    "de": "also mehr viel viele etwas immer wieder bereits jedoch sowohl zwar etwa ganz selbst bzw ja nun mal",
    "es": "mucho mucha muchos muchas algo nada siempre nunca ahora sólo solo mismo misma además entonces",
    "fr": "plus moins très peu beaucoup même encore déjà toujours jamais bien autre autres puis rien",
}
# These are safe in any text: the English ones stand in quoted titles, and the rest are of languages without a list.
_EMPTY_ANYWHERE = """
    the of and
    的 了 是 在 和 与 與 及 或 也 都 就 还 還 又 而
    但 并 並 被 把 对 對 从 從 为 為 以 于 於 之 其
    这 這 那 些 个 個 来 來 去 不 有 着 著
    我 你 他 她 它 我们 我們 你们 你們 他们 他們 一个 一個 一种 一種 一些
    一般 这个 這個 这些 這些 这种 這種 或是 或者 以及 因为 因為 所以 但是 可以 没有
    沒有
    の に は を た が で て と し れ さ も な ない から
    まで より こと もの これ それ この その です ます する いる ある なる
    그 이 저 것 수 등 및 또는 또한 그리고 그러나 하지만 그는 그녀는 그의 그녀의
    그가 그녀가 그들은 나는 있다 있는 없다 한다 하는 했다 이다 것은 것이 것을 대한 위해
    và của là các những một được có không trong cho với này đó ấy đã sẽ đang cũng thì mà như từ về để khi nó họ tôi rất
    bị
"""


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
    is_prose = text.lengths.sum() >= _LEAST_PROSE * np.count_nonzero(text.lengths) and not text.settings.stop_words
    if is_prose and not is_empty.any():
        ascending = np.sort(shares)
        is_empty = shares > _FAR_ABOVE_THE_MEDIAN * ascending[np.searchsorted(ascending.cumsum(), 0.5)]
    if len(by_language) == len(STOP_LISTS):
        is_empty[by_language["en"]] = True  # as among keywords or short titles
    rows = text.vocabulary.rows_of_tokens(_EMPTY_ANYWHERE.split())
    is_empty[rows[rows >= 0]] = True
    is_letter = np.array([len(word) == 1 and word.lower() != word.upper() for word in words], np.bool_)
    return is_empty | holds_only_a_number(words) | (is_letter & (2 * is_letter.sum() < len(words)))


def _listed(text: Collection, code: str) -> Array:
    listed = [*stop_list(code), *_ALSO_EMPTY.get(code, "").split()]
    if text.settings.keep_case:
        listed += [spelling for word in listed for spelling in (word.capitalize(), word.upper())]
    rows = np.array([row for word in listed if (row := text.vocabulary.row(word)) is not None], np.int64)
    return np.unique(rows[text.frequencies[rows] > 0])
