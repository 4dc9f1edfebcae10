"""A model's way of cutting text into words, as the `tokenizer.json` of Hugging Face's library."""

from typing import Any

import numpy as np

from popvec.options.errors import ModelError
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.space.vocabulary import Vocabulary
from popvec.text.formats.records import LINK, cleans_cells
from popvec.text.tokens import normalise, scripts
from popvec.text.tokens.languages import elision
from popvec.text.tokens.patterns import pattern_keeping
from popvec.text.tokens.tokenise import segments

_UNKNOWN = "[UNK] "  # no token holds a space
_MOST_UNSPACED = 0.01  # of the tokens
_FOLDED = "ſĲĳﬀﬁﬂﬃﬄ"  # each is a pass over the text, so the rarer ones are left out
_NUMBER = r"(?<![\p{L}\p{N}\p{M}'])\d+(?![\p{L}\p{N}\p{M}]|'\p{L})"
_ANY_NUMBER = "0"
_TAG = r"</?[a-zA-Z]\w*(?:\s[^<>=]*=[^<>]*)?\s*/?>|&\w+;"  # or an entity
_INEXPRESSIBLE = {
    "stem": "cannot stem",
    "phrases": "cannot join phrases",
    "token_pattern": "has another kind of regular expressions",
}


def tokeniser_file(vocabulary: Vocabulary) -> tuple[dict[str, Any], list[int]]:
    """The file's content; and for each of its tokens after the vocabulary's, but for the unknown one, a word's row."""
    settings = vocabulary.settings
    _check_expressible(vocabulary)
    rows, stop_words = {word: row for row, word in enumerate(vocabulary.words)}, set(settings.stop_words or ())
    forms = dict(entry.split("\t") for entry in settings.replace or ())
    if settings.numbers == "merge":
        forms[_ANY_NUMBER] = "<number>"
    further = {form: rows[word] for form, word in forms.items() if word in rows and form not in stop_words}
    # A form that is a word as well never counts as itself, so its own row gets a name that no token can have.
    tokens = [*(f"{word} " if word in forms else word for word in vocabulary.words), *further, _UNKNOWN]
    words = pattern_keeping(settings.keep or (), scripts.LINKS if _links(settings) else "")
    if settings.tokens == "whitespace":
        words = r"\S+"
    content = {
        "version": "1.0",
        "added_tokens": [],
        "normalizer": {"type": "Sequence", "normalizers": _normalisers(vocabulary)},
        "pre_tokenizer": {"type": "Split", "pattern": {"Regex": words}, "behavior": "Removed", "invert": True},
        "model": {"type": "WordLevel", "vocab": {token: at for at, token in enumerate(tokens)}, "unk_token": _UNKNOWN},
    }
    return content, list(further.values())


def _check_expressible(vocabulary: Vocabulary) -> None:
    settings, frequencies = vocabulary.settings, vocabulary.frequencies
    if frequencies is None:
        raise ModelError(
            "A file of vectors does not say how its text was cut into words, which the format model2vec must. Extend "
            "it with some text first, or choose another format."
        )
    causes = [f"{cause}, as {option(name)} does" for name, cause in _INEXPRESSIBLE.items() if getattr(settings, name)]
    if settings.layer != "form":
        causes.append(f"cannot find lemmas, which {option('layer', settings.layer)} counts")
    if segments(settings):
        is_unspaced = np.array([scripts.UNSPACED_RUN.search(word) is not None for word in vocabulary.words])
        if frequencies[is_unspaced].sum() > _MOST_UNSPACED * frequencies.sum():
            causes.append("cannot cut a script without spaces into words, as this model's text was")
    if causes:
        raise ModelError(
            f"model2vec's tokeniser {'; and it '.join(causes)}. So it would give other vectors than embed does. Build "
            "the model without that, or choose another format."
        )


def _links(settings: Settings) -> bool:
    return settings.adapts and settings.tokens != "whitespace"


def _normalisers(vocabulary: Vocabulary) -> list[dict[str, Any]]:
    """The steps of `normalise_each`, for a whole text."""
    settings = vocabulary.settings
    before_case = [(f"[{normalise.INVISIBLE_MARKS}]", ""), ("’", "'")]
    if cleans_cells(settings):
        before_case += [(pattern, " ") for pattern in (LINK.pattern, _TAG)]
    if settings.fold:
        before_case += [(letter, normalise.folded(letter)) for letter in _FOLDED]
    if settings.fold and settings.adapts:
        before_case += [(normalise.READING_AIDS, ""), *normalise.ONE_SPELLING.items()]
    if settings.tokens != "whitespace" and (apostrophes := _elision(vocabulary)):
        before_case.append((apostrophes, " "))
    if settings.numbers == "merge":
        before_case.append((_NUMBER, _ANY_NUMBER))
    if _links(settings) and settings.fold:
        before_case.append((r"(?<=\p{L})[*_](?=innen)", ":"))
    if settings.keep_case:
        return [{"type": "NFC"}, *map(_replacing, before_case)]
    if normalise.has_dotless_i(settings):
        before_case.append(("I", "ı"))
    if settings.adapts or normalise.has_dotless_i(settings):
        before_case.append(("İ", "i"))
    final_sigma = r"(?<=\p{L})Σ(?!\p{L})", "ς"
    return [{"type": "NFC"}, *map(_replacing, [*before_case, final_sigma]), {"type": "Lowercase"}]


def _replacing(change: tuple[str, str]) -> dict[str, Any]:
    pattern, content = change
    return {"type": "Replace", "pattern": {"Regex": pattern}, "content": content}


def _elision(vocabulary: Vocabulary) -> str | None:
    """The apostrophes that part words. Where popvec would judge by the words nearby, the whole text decides."""
    settings, frequencies = vocabulary.settings, vocabulary.frequencies
    if settings.language or not settings.adapts:
        pattern = elision(settings.language)
        return pattern.pattern if pattern else None
    assert frequencies is not None
    return scripts.usual_elision(dict(zip(vocabulary.words, frequencies.tolist())))
