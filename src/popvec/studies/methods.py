"""What a paper's methods section needs to say of a finding."""

from collections.abc import Sequence
from typing import Any

import popvec
from popvec.corpus.collection import Collection
from popvec.design.units import Units
from popvec.model.model import Model
from popvec.options.settings import Settings
from popvec.options.wording import counted
from popvec.text.tokens.tokenise import DECLARED_STOP_WORDS

_POP = "QasemiZadeh and Kallmeyer (2016), Random Positive-Only Projections, *SEM"
_TOKENISERS = {"words": "at spaces and punctuation", "whitespace": "at white space", "icu": "with ICU's word breaker"}
_METHOD_SOURCES = {
    "pop": _POP,
    "skipgram": "Mikolov et al. (2013), Distributed Representations of Words and Phrases, NeurIPS",
    "cbow": "Mikolov et al. (2013), Efficient Estimation of Word Representations in Vector Space",
    "glove": "Pennington, Socher and Manning (2014), GloVe, EMNLP",
}


def methods_of(sentences: Sequence[str], references: Sequence[str], **facts: Any) -> dict[str, Any]:
    """The facts as plain values, each None where it does not apply; and under "text" as a paragraph."""
    sentences = [f"The analysis used popvec {popvec.__version__}.", *sentences]
    if references:
        sentences.append(f"References: {'; '.join(references)}.")
    facts = dict.fromkeys(("tokens", "window", "dimensions", "unit", "units", "permutations")) | facts
    return {
        "version": popvec.__version__,
        **facts,
        "references": list(references),
        "text": " ".join(filter(None, sentences)),
    }


def methods_of_text(
    text: Collection, procedure: str, references: Sequence[str] = (), units: Units | None = None, **facts: Any
) -> dict[str, Any]:
    """For a study of a text. `procedure` is its own account, in whole sentences."""
    facts = {"tokens": int(text.lengths.sum()), "dimensions": 0} | _of_units(units) | facts
    return methods_of([_tokenising(text.settings), procedure], references, **facts)


def methods_of_model(
    model: Model, procedure: str, references: Sequence[str] = (), units: Units | None = None
) -> dict[str, Any]:
    """For a study that rests on this model's vectors."""
    info, settings, window = model.info(), model.settings, None
    size = f"{counted(len(model), 'word')} in {counted(model.dim, 'dimension')}"
    if "encoder" in info["tools"]:
        vectors = (
            f"Word vectors ({size}) were learned from a corpus and the sentence encoder {info['tools']['encoder']}."
        )
    elif "extended" in info["tools"]:
        vectors = f"Word vectors ({size}) were ready-made ones, extended with a corpus."
    elif info["tokens"] is None:
        vectors = f"Word vectors were read from a file of {size}."
    else:
        contexts = "documents as contexts"
        if settings.context == "window":
            window, contexts = settings.window, f"a window of {settings.window}"
        vectors = (
            f"{_tokenising(settings)} Word vectors ({size}) were built from {counted(info['tokens'], 'token')} "
            f'with the method "{settings.method}", {contexts} and a minimum count of {settings.min_count}.'
        )
        if settings.method in _METHOD_SOURCES:
            references = [*references, _METHOD_SOURCES[settings.method]]
    facts = {"dimensions": model.dim, "tokens": info["tokens"], "window": window} | _of_units(units)
    return methods_of([vectors, procedure], references, **facts)


def _of_units(units: Units | None) -> dict[str, Any]:
    return {"unit": units.name, "units": units.size} if units else {}


def _tokenising(settings: Settings) -> str:
    """A sentence that says how text was cut into tokens."""
    steps = [f"split into tokens {_TOKENISERS[settings.tokens]}"]
    if settings.adapts and settings.tokens == "words":
        steps[0] += " (and by ICU's dictionaries, in any script without spaces)"
    if settings.layer != "form":
        steps = [f'read as the annotated layer "{settings.layer}"']
    elif settings.token_pattern:
        steps = [f"split into the tokens that match {settings.token_pattern}"]
    elif settings.keep:
        steps[0] += f", keeping {', '.join(settings.keep)}"
    if settings.language:
        steps[0] += f" (language: {settings.language})"
    if settings.numbers != "keep":
        steps.append({"drop": "cleared of numbers", "merge": "given one token for all numbers"}[settings.numbers])
    if not settings.keep_case:
        steps.append("put in lower case")
    if settings.replace:
        steps.append(f"respelled by a table of {counted(len(settings.replace), 'form')}")
    if settings.stop_words == DECLARED_STOP_WORDS:
        steps.append("cleared of the stop words of each file's language")
    elif settings.stop_words:
        steps.append(f"cleared of {counted(len(settings.stop_words), 'stop word')}")
    if settings.stem:
        steps.append(f"stemmed with Snowball ({settings.stem})")
    if settings.phrases:
        steps.append(f"joined at {counted(len(settings.phrases), 'phrase')}")
    return f"Text was {' and '.join(steps)}."
