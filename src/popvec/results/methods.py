"""What a paper's methods section needs to say of a finding."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from popvec.base.progress import counted
from popvec.base.settings import Settings
from popvec.model.model import Model
from popvec.text.tokens.tokenise import DECLARED_STOP_WORDS

_POP = "QasemiZadeh and Kallmeyer (2016), Random Positive-Only Projections, *SEM"
_TOKENISERS = {"words": "at spaces and punctuation", "whitespace": "at white space", "icu": "with ICU's word breaker"}


@dataclass(frozen=True)
class Methods:
    """`procedure` is the analysis's own account, in whole sentences. The rest is None where it does not apply."""

    procedure: str
    references: Sequence[str]
    vectors: str  # a sentence that says where they came from
    dimensions: int
    tokens: int | None  # in the text that was analysed, or else in the model's
    window: int | None
    tokenising: str = ""
    unit: str | None = None
    units: int | None = None
    permutations: int | None = None

    @classmethod
    def of_model(cls, model: Model, procedure: str, references: Sequence[str], **details: Any) -> "Methods":
        """For an analysis that rests on this model's vectors. `details` override what the model says."""
        info, settings = model.info(), model.settings
        size = f"{counted(len(model), 'word')} in {counted(model.dim, 'dimension')}"
        facts = {"dimensions": model.dim, "tokens": info["tokens"], "window": None}
        if "extended" in info["tools"]:
            facts["vectors"] = f"Word vectors ({size}) were ready-made ones, extended with a corpus."
        elif info["tokens"] is None:
            facts["vectors"] = f"Word vectors were read from a file of {size}."
        else:
            contexts = "documents as contexts"
            if settings.context == "window":
                facts["window"] = settings.window
                contexts = f"a window of {settings.window}"
            facts["tokenising"] = describe_tokenising(settings)
            facts["vectors"] = (
                f"Word vectors ({size}) were built from {counted(info['tokens'], 'token')} with the method "
                f'"{settings.method}", {contexts} and a minimum count of {settings.min_count}.'
            )
            if settings.method in _METHOD_SOURCES:
                references = [*references, _METHOD_SOURCES[settings.method]]
        return cls(procedure, references, **(facts | details))

    def record(self) -> dict[str, Any]:
        """The facts as plain values."""
        names = ("tokens", "window", "dimensions", "unit", "units", "permutations")
        facts = {name: getattr(self, name) for name in names}
        return {"version": _version(), **facts, "references": list(self.references), "text": self.paragraph()}

    def paragraph(self) -> str:
        """The facts as prose."""
        sentences = [f"The analysis used popvec {_version()}.", self.tokenising, self.vectors, self.procedure]
        if self.references:
            sentences.append(f"References: {'; '.join(self.references)}.")
        return " ".join(filter(None, sentences))


_METHOD_SOURCES = {
    "pop": _POP,
    "skipgram": "Mikolov et al. (2013), Distributed Representations of Words and Phrases, NeurIPS",
    "cbow": "Mikolov et al. (2013), Efficient Estimation of Word Representations in Vector Space",
    "glove": "Pennington, Socher and Manning (2014), GloVe, EMNLP",
}


def describe_tokenising(settings: Settings) -> str:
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


@functools.cache
def _version() -> str:
    from importlib.metadata import version

    return version("popvec")
