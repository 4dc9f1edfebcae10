"""Every setting, declared once for the library, the command and the manifest."""

import codecs
import dataclasses
import difflib
import numbers
import os
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from popvec.base.errors import SettingsError

Stage = Literal["read", "tokenise", "count", "derive", "train"]
WordList = tuple[str, ...] | None


class Option(NamedTuple):
    stage: Stage
    kind: type  # `tuple` stands for a list of words, and `list` for an option that can be repeated
    help: str
    choices: tuple[str, ...] = ()
    limits: tuple[float, float] | None = None


def _option(default: Any, stage: Stage, kind: type | str, help: str, limits: tuple[float, float] | None = None) -> Any:
    option = (
        Option(stage, str, help, tuple(kind.split()))
        if isinstance(kind, str)
        else Option(stage, kind, help, (), limits)
    )
    return dataclasses.field(default=default, metadata={"option": option})


_COUNT = (1, 2**62)


@dataclass(frozen=True)
class Settings:
    """How a model was made. `None` means that a setting is off, or follows from the others."""

    input_format: str | None = _option(
        None, "read", "text jsonl csv tsv xlsx parquet conllu vertical", "Format of the input. Default: by extension."
    )
    field: tuple[str, ...] = _option(("text",), "read", list, "The field that holds a record's text. Repeatable.")
    where: tuple[str, ...] = _option((), "read", list, "FIELD=VALUE: read only such records. Repeatable.")
    metadata: str | None = _option(None, "read", Path, "A table with a row of fields for each file.")
    columns: str | None = _option(None, "read", str, "A vertical file's columns, like word,pos,lemma.")
    split: str = _option("line", "read", "line paragraph document file", "What a document is, in text without records.")
    encoding: str = _option("utf-8", "read", str, "Encoding of the input.")
    encoding_errors: str = _option("strict", "read", "strict replace", "Stop at undecodable bytes, or replace them.")

    tokens: str = _option("words", "tokenise", "words whitespace icu", "How text is cut into tokens.")
    keep_case: bool = _option(False, "tokenise", bool, "Do not lower-case.")
    language: str | None = _option(None, "tokenise", "tr az", "Lower-case I and İ as Turkish and Azerbaijani do.")
    layer: str = _option("form", "tokenise", "form lemma lemma-pos", "What a token is, in an annotated corpus.")
    stop_words: WordList = _option(None, "tokenise", tuple, "Leave out these words: a file, or english.")
    stem: str | None = _option(None, "tokenise", str, "Stem with Snowball for this language, like english.")
    phrases: WordList = _option(None, "tokenise", tuple, "Join phrases into words: a file of them, or auto.")
    phrase_threshold: float | None = _option(None, "tokenise", float, "auto: the least NPMI. Default: 0.5.", (0, 1))

    method: str = _option("pop", "count", "pop count ri rri isa rmi lsa skipgram cbow glove", "The kind of model.")
    context: str = _option("window", "count", "window document", "A word's contexts: nearby words, or its documents.")
    window: int = _option(10, "count", int, "Words on each side that count as context.", (1, 1000))
    window_weights: str = _option("distance", "count", "distance flat", "Count nearer words more, or all alike.")
    width: int = _option(65536, "count", int, "Columns of the index vectors.", (1, 2**22))
    nonzeros: int = _option(1, "count", int, "Non-zero entries in each index vector.", (1, 256))
    alpha: float = _option(0.0, "count", float, "Non-zero entries are floor(U^-alpha).", (0, 1))
    seed: int = _option(0, "count", int, "Keys the hash of the index vectors, and training.", (0, 2**64 - 1))
    targets: WordList = _option(None, "count", tuple, "Only these words get vectors.")
    stop_contexts: WordList = _option(None, "count", tuple, "These words are not contexts.")
    only_contexts: WordList = _option(None, "count", tuple, "Only these words are contexts.")
    context_min_count: int | None = _option(None, "count", int, "Rarer words are not contexts.", _COUNT)
    context_max_count: int | None = _option(None, "count", int, "Commoner words are not contexts.", _COUNT)
    drop_top_contexts: int | None = _option(None, "count", int, "So many commonest words are not contexts.", (0, 10**6))
    impact: float = _option(0.003, "count", float, "isa: how much one co-occurrence changes a row.", (1e-9, 1))
    decay: float = _option(
        100.0, "count", float, "isa: K in the share exp(-count / K) of a context's row.", (1e-9, 1e9)
    )

    min_count: int = _option(5, "derive", int, "Rarer words get no vector.", _COUNT)
    weighting: str = _option("root", "derive", "root ppmi pmi log none tf tf-idf bm25", "How counts are weighted.")
    smoothing: float = _option(0.8, "derive", float, "pmi, ppmi: the power of the contexts' counts.", (0, 1))
    shift: float = _option(1.0, "derive", float, "pmi, ppmi: subtract the logarithm of this.", (1e-6, 1e6))
    cycles: int = _option(1, "derive", int, "rri: rounds from documents back to words.", (1, 20))
    dim: int = _option(300, "derive", int, "Dimensions. 0 keeps the weighted rows, without SVD.", (0, 4096))
    power: float | None = _option(None, "derive", float, "Vectors are U times Sigma to this power.", (0, 1))
    iterations: int | None = _option(None, "derive", int, "Rounds of the randomised SVD.", (2, 100))
    subwords: bool = _option(True, "derive", bool, "Blend in spelling, which also serves unseen words.")
    measure: str = _option("cosine", "derive", "cosine pearson kendall l1", "The model's own measure of likeness.")

    epochs: int = _option(5, "train", int, "Passes over the text, or over glove's counts (15).", (1, 10_000))
    learning_rate: float = _option(0.05, "train", float, "The size of the first steps.", (1e-9, 1e9))
    loss: str = _option("negative", "train", "negative softmax", "skipgram: negative sampling, or the full softmax.")
    negative: int = _option(5, "train", int, "Negatives for each true context.", (1, 100))
    negative_exponent: float = _option(0.75, "train", float, "Negatives are drawn by frequency to this power.", (-2, 2))
    sample: float = _option(1e-4, "train", float, "Thin out words of a higher relative frequency. 0 keeps all.", (0, 1))
    warm_start: bool = _option(False, "train", bool, "Begin from the default model of the same text.")
    racing: bool = _option(False, "train", bool, "Let threads race, as other tools do: quicker, but runs differ.")
    x_max: float = _option(100.0, "train", float, "glove: the count that gets full weight.", (1e-9, 1e9))

    def __post_init__(self) -> None:
        for name in OPTIONS:
            object.__setattr__(self, name, _checked(name, getattr(self, name)))

    def changed(self, values: Mapping[str, Any]) -> "Settings":
        return dataclasses.replace(self, **values)

    def of_stages(self, *stages: Stage) -> dict[str, Any]:
        return {name: getattr(self, name) for name, option in OPTIONS.items() if option.stage in stages}


OPTIONS: dict[str, Option] = {field.name: field.metadata["option"] for field in dataclasses.fields(Settings)}
DEFAULTS: dict[str, Any] = {field.name: field.default for field in dataclasses.fields(Settings)}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def given_options(options: Mapping[str, Any], *stages: Stage) -> dict[str, Any]:
    """The options that have a value. Any that does not belong to these stages is refused."""
    allowed = [name for name, option in OPTIONS.items() if option.stage in stages]
    for name in options:
        if name in OPTIONS and name not in allowed:
            raise SettingsError(f"{flag(name)} cannot be set here. Give it when you build the model.")
        if name not in allowed:
            near = difflib.get_close_matches(name, allowed, 1)
            remedy = f"Did you mean {near[0]!r}?" if near else f"There are: {', '.join(allowed)}."
            raise SettingsError(f"There is no option {name!r}. {remedy}")
    return {name: value for name, value in options.items() if value is not None}


def _checked(name: str, value: Any) -> Any:
    option = OPTIONS[name]
    if value is None and DEFAULTS[name] is None:
        return None
    if option.kind is tuple:
        return tuple(value)
    if option.kind is list:
        values = [value] if isinstance(value, str) else value
        return (
            tuple(f"{key}={wanted}" for key, wanted in value.items())
            if isinstance(value, Mapping)
            else _texts(name, values)
        )
    if option.kind is Path:
        return os.fspath(value)
    if option.choices:
        if str(value).lower() not in option.choices:
            raise SettingsError(f"{flag(name)} must be one of {', '.join(option.choices)}; not {value!r}.")
        return value.lower()
    accepted = {int: numbers.Integral, float: numbers.Real}.get(option.kind, option.kind)
    if not isinstance(value, accepted):
        raise SettingsError(f"{flag(name)} takes a value of type {option.kind.__name__}, not {value!r}.")
    if option.limits and not option.limits[0] <= value <= option.limits[1]:  # type: ignore[operator]
        raise SettingsError(f"{flag(name)} must be from {option.limits[0]:,} to {option.limits[1]:,}, not {value}.")
    return _text_encoding(str(value)) if name == "encoding" else option.kind(value)


def _texts(name: str, values: Any) -> tuple[str, ...]:
    if not isinstance(values, list | tuple) or not all(isinstance(value, str) for value in values):
        raise SettingsError(f"{flag(name)} takes a str or a list of them, not {values!r}.")
    if name == "where" and (bad := [value for value in values if value and "=" not in value]):
        raise SettingsError(f"--where takes FIELD=VALUE, like party=Whig; not {bad[0]!r}.")
    return tuple(value for value in values if value or name != "where")  # --where "" lifts a stored condition


def _text_encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise SettingsError(f"--encoding {name!r} is not known. Try utf-8, utf-16, cp1252 or latin-1.") from None
    return codecs.lookup(name).name
