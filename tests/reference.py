"""A slow, plain-Python tokeniser and counter, written from docs/format.md. The kernels must match it exactly."""

import re
import unicodedata
from collections import Counter, defaultdict
from fractions import Fraction

MASK = 2**64 - 1
GOLDEN = 0x9E3779B97F4A7C15
INVISIBLE = "\u00ad\u200e\u200f\u2060\ufeff"


def is_in(character, categories):
    return unicodedata.category(character)[0] in categories


def cut_words(text):
    at = 0
    while at < len(text):
        if not is_in(text[at], "LN"):
            at += 1
            continue
        end = at
        while True:
            while end < len(text) and is_in(text[end], "LNM"):
                end += 1
            link = end
            if text[link : link + 1] in ("'", "’"):
                link += 1
            else:
                while text[link : link + 1] in ("\u200c", "\u200d"):
                    link += 1
            if link == end or link == len(text) or not is_in(text[link], "LNM"):
                break
            end = link
        yield text[at:end]
        at = end


def tokenise(text, keep_case=False, tokens="words"):
    """It normalises the whole text first, where the product cuts first."""
    text = re.sub("[ſĲĳﬀ-ﬆ０-９Ａ-Ｚａ-ｚ]", lambda letter: unicodedata.normalize("NFKC", letter[0]), text)
    text = re.sub(r"\u00ad[ \t]*\r?\n[ \t]*(?=\S)", "", text)
    text = unicodedata.normalize("NFC", "".join(c for c in text if c not in INVISIBLE))
    words = [word.replace("’", "'") for word in (text.split() if tokens == "whitespace" else cut_words(text))]
    words = words if keep_case else [unicodedata.normalize("NFC", word.lower()) for word in words]
    return [word for word in words if len(word.encode()) <= 1000]


def mix(x):
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & MASK
    x = (x ^ x >> 27) * 0x94D049BB133111EB & MASK
    return x ^ x >> 31


def word_hash(word):
    data = word.encode()
    state = len(data) * GOLDEN & MASK
    for start in range(0, len(data), 8):
        state = mix(state ^ int.from_bytes(data[start : start + 8], "little"))
    return state


def document_hash(tokens):
    state = GOLDEN
    for token in tokens:
        state = mix(state ^ word_hash(token))
    return state


def floor_power(uniform, alpha):
    """The largest k with k <= (uniform / 2^24)^-alpha, by bisection on integers."""
    power, low, high = Fraction(alpha).limit_denominator(1000), 1, 2**24
    while low < high:
        k = (low + high + 1) // 2
        fits = k**power.denominator * uniform**power.numerator <= 2 ** (24 * power.numerator)
        low, high = (k, high) if fits else (low, k - 1)
    return low


def index_vector(key, settings):
    keyed, vector = mix(key ^ mix(settings.seed + GOLDEN & MASK)), Counter()
    for j in range(settings.nonzeros):
        draw = mix(keyed + (j + 1) * GOLDEN & MASK)
        uniform = (mix(draw) >> 40) + 1
        if settings.method == "pop":
            value = floor_power(uniform, settings.alpha)
        elif settings.method == "rmi":
            value = 2**24 // uniform * (-1 if mix(draw) & 1 else 1)
        else:
            value = -1 if j % 2 else 1
        vector[draw % settings.width] += value
    return vector


def cooccurrences(documents, settings):
    """{word: {context: count}}. A context is a word, or a document as a tuple."""
    rows = defaultdict(Counter)
    stopped, only, targets = settings.stop_contexts or (), settings.only_contexts, settings.targets
    for tokens in documents:
        for at, word in enumerate(tokens):
            row = rows[word]
            if targets is not None and word not in targets:
                continue
            if settings.context == "document":
                row[tuple(tokens)] += 1
                continue
            for other in range(max(0, at - settings.window), min(len(tokens), at + settings.window + 1)):
                context = tokens[other]
                if other != at and context not in stopped and (only is None or context in only):
                    row[context] += max(1, round(12 / abs(other - at))) if settings.window_weights == "distance" else 1
    return rows


def stored_rows(documents, settings):
    """{word: {column or key: count}}: the exact counts, times the index vectors if the method has them."""
    exact, vectors, result = settings.method in ("count", "lsa", "rri"), {}, {}
    for word, contexts in cooccurrences(documents, settings).items():
        row = Counter()
        for context, count in contexts.items():
            if context not in vectors:
                key = word_hash(context) if isinstance(context, str) else document_hash(context)
                vectors[context] = {key: 1} if exact else index_vector(key, settings)
            for column, value in vectors[context].items():
                row[column] += count * value
        result[word] = {column: value for column, value in row.items() if value}
    for word, column in columns_by_place(documents, settings):
        result[word][column] = result[word].get(column, 0) + 1
    return result


def columns_by_place(documents, settings):
    reach, width = settings.positions, settings.width
    offsets = [*range(-1, -reach - 1, -1), *range(1, reach + 1)]
    for tokens in documents:
        for at, word in enumerate(tokens):
            for slot, offset in enumerate(offsets):
                if 0 <= at + offset < len(tokens) and tokens[at + offset] not in (settings.stop_contexts or ()):
                    (column,) = index_vector(word_hash(tokens[at + offset]), settings)
                    yield word, width + (column + slot * (width // len(offsets))) % width


def digest(documents, settings):
    total = sum(map(bool, documents)) * GOLDEN
    total += sum(mix(word_hash(token)) | 1 for tokens in documents for token in tokens)
    for word, row in stored_rows(documents, settings).items():
        key = word_hash(word)
        total += sum(count * (mix(key + (column + 1) * GOLDEN & MASK) | 1) for column, count in row.items())
    return f"{total & MASK:016x}"
