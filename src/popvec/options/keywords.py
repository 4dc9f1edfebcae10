"""The keyword options of public functions: listed for `help()`, and refused by name when they are wrong."""

import difflib
import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from typing import Any, ParamSpec, TypeVar, get_args

from popvec.options import checks
from popvec.options.errors import SettingsError
from popvec.options.option import WORDS, Stage
from popvec.options.resources import RESOURCES
from popvec.options.settings import OPTIONS

# What popvec calls the things that gensim's users will reach for. docs/gensim.md has the whole table.
GENSIM_ATTRIBUTES = {
    "wv": "the model itself, as in model.similar(word) and model[word]",
    "most_similar": "model.similar(word, n, positive=, negative=)",
    "most_similar_cosmul": 'model.similar(positive=, negative=, combine="multiply")',
    "most_similar_to_given": "model.similar(word, 1, among=words)",
    "similar_by_word": "model.similar(word)",
    "similar_by_key": "model.similar(word)",
    "similar_by_vector": "model.similar(vector)",
    "n_similarity": "model.similarity(words, other_words)",
    "doesnt_match": "model.odd_one_out(words)",
    "rank_by_centrality": "model.by_centrality(words)",
    "distance": "1 - model.similarity(a, b)",
    "distances": "1 - model.similarities(word, others)",
    "closer_than": "model.similar(a, model.rank(a, b) - 1)",
    "get_vector": "model[word]",
    "get_mean_vector": 'model.embed([words], weights="mean")[0]',
    "get_index": "model.words.index(word)",
    "get_vecattr": "model.frequencies",
    "has_index_for": "word in model",
    "index_to_key": "model.words",
    "key_to_index": "model.words, which lists the rows' words",
    "vector_size": "model.dim",
    "save_word2vec_format": "model.export(path)",
    "evaluate_word_pairs": "popvec.evaluate(model, path)",
    "evaluate_word_analogies": "popvec.evaluate(model, path)",
    "build_vocab": "model.update(text)",
    "train": "model.update(text)",
}
_GENSIM_ARGUMENTS = {
    "vector_size": "dim",
    "size": "dim",
    "workers": "threads",
    "iter": "epochs",
    "ns_exponent": "negative_exponent",
    "sg": 'method, as in method="skipgram"',
    "max_final_vocab": "max_words",
    "max_vocab_size": "max_words",
    "callbacks": "progress",
    "sentences": "the first argument",
    "corpus_file": "the first argument",
    "topn": "n",
    "restrict_vocab": "among",
}
P = ParamSpec("P")
R = TypeVar("R")

ALL_OPTIONS = OPTIONS | RESOURCES


def explaining_gensims_arguments(function: Callable[P, R]) -> Callable[P, R]:
    """Refuse one of gensim's arguments with popvec's name for it."""

    @functools.wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> R:
        for name in _GENSIM_ARGUMENTS.keys() & keywords.keys():
            raise SettingsError(f"{name!r} is gensim's name. In popvec it is {_GENSIM_ARGUMENTS[name]}.", option=name)
        return function(*args, **keywords)

    return call


def takes_options(function: Callable[P, R]) -> Callable[P, R]:
    """For a function with `**options: Unpack[SomeOptions]`: check them on each call, and add them to its docstring."""
    parameters = inspect.signature(function).parameters
    allowed = options_of(function)

    @functools.wraps(function)
    def call(*args: P.args, **keywords: P.kwargs) -> R:
        options = {name: value for name, value in keywords.items() if name not in parameters}
        check_options(options, allowed, others=parameters.keys() - {"self", "options"})
        return function(*args, **keywords)

    listing = "\n".join(f"- `{name}`: {describe(name)}" for name in allowed)
    call.__doc__ = function.__doc__ and f"{inspect.getdoc(function)}\n\nOptions:\n\n{listing}"
    return explaining_gensims_arguments(call)


def options_of(function: Callable[..., Any]) -> list[str]:
    """The names that a function's `**options` allow, if it has them."""
    gathered = inspect.signature(function).parameters.get("options")
    return list(get_args(gathered.annotation)[0].__annotations__) if gathered else []


def describe(name: str) -> str:
    """An option's help, with its choices."""
    declared = ALL_OPTIONS[name]
    if declared.kind.choices:
        return f"{declared.help} Choices: {', '.join(declared.kind.choices)}."
    return declared.help


def check_options(options: Mapping[str, Any], allowed: Collection[str], others: Collection[str] = ()) -> None:
    """Refuse an option that is not allowed, or whose value is wrong. `others` are the function's other arguments."""
    for name, value in options.items():
        if name in OPTIONS and name not in allowed:
            raise checks.refusal(name, "cannot be set here. Give it when you build the model.")
        if name not in allowed:
            raise _no_such_option(name, [*allowed, *sorted(others)])
        declared = ALL_OPTIONS[name]
        if value is not None and declared.kind is not WORDS:  # a list of words may be an iterator, to be read once
            declared.checked(name, value)


def given_settings(options: Mapping[str, Any], *stages: Stage) -> dict[str, Any]:
    """Those of the options that have a value and are settings: of these stages, or else of any."""
    given = {name: value for name, value in options.items() if value is not None and name in OPTIONS}
    return {name: value for name, value in given.items() if not stages or OPTIONS[name].stage in stages}


def without_settings(options: Mapping[str, Any]) -> dict[str, Any]:
    """The rest of the options, for text that has been read already."""
    given = given_settings(options)
    return {name: value for name, value in options.items() if name not in given}


def _no_such_option(name: str, known: list[str]) -> SettingsError:
    near = difflib.get_close_matches(name, known, 1)
    if near:
        return SettingsError(f"There is no option {name!r}. Did you mean {near[0]!r}?", option=name)
    return SettingsError(f"There is no option {name!r}. There are: {', '.join(known)}.", option=name)
