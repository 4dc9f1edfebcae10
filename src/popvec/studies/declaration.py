"""How a study is declared: as a function whose parameters are annotated with their kind, label and help.

Its checks, its flags, its form in the explorer and its page of reference all come from that.
"""

import functools
import inspect
import math
import re
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any, NamedTuple, ParamSpec, TypeVar, get_args

from popvec.corpus.periods import SHORT_PERIODS
from popvec.model.model import Model
from popvec.options import checks
from popvec.options.keywords import given_settings, options_of, takes_options
from popvec.options.notices import gathering_notes
from popvec.options.option import FIELDS, NAME, SWITCH, Kind, Purpose, choice, whole
from popvec.options.paths import PathLike, Source
from popvec.options.wording import listed, naming_parameters, option
from popvec.results.findings import Findings
from popvec.runtime.inputs import tracking_inputs
from popvec.text.dictionaries import DictionarySource, read_dictionary
from popvec.text.fields.values import value_key
from popvec.text.word_lists import WordSource

P = ParamSpec("P")
Found = TypeVar("Found", bound=Findings[Any])

MOST_WINDOW = 1000
LONGEST_PERIOD = 10**9


class Parameter(NamedTuple):
    """`label` names it in a form, which folds it away if it is `minor`. It has no meaning without the one it `needs`.

    `flag` is given where it is not the name with hyphens. One in capitals, such as WORD, is an argument of the command.
    """

    kind: Kind
    label: str
    help: str
    flag: str = ""
    needs: str = ""
    minor: bool = False


class FurtherTable(NamedTuple):
    """A table that a study's command can write beside its rows, with the flag `name`, by the findings' `method`."""

    name: str
    method: str
    help: str


class Study(NamedTuple):
    """A study has a command if it has a `purpose`. The first line of its docstring is that command's help."""

    purpose: Purpose | None
    parameters: dict[str, Parameter]
    defaults: dict[str, Any]  # of those that have one
    options: list[str]  # for reading and for resources
    further_tables: Sequence[FurtherTable]


def study(purpose: Purpose | None, *further_tables: FurtherTable) -> Callable[[Callable[P, Found]], Callable[P, Found]]:
    """Check a function's arguments on each call, and let its findings know their notes and the files that it read."""

    def declare(function: Callable[P, Found]) -> Callable[P, Found]:
        signature, declared = inspect.signature(function), _declaration(function, purpose, further_tables)

        @functools.wraps(function)
        def call(*args: P.args, **keywords: P.kwargs) -> Found:
            bound = signature.bind(*args, **keywords)
            with naming_parameters(declared.parameters), tracking_inputs() as inputs, gathering_notes() as notes:
                bound.arguments |= _checked(declared, bound.arguments)
                found = function(*bound.args, **bound.kwargs)
            found.heading = _heading(function.__name__, bound.arguments, found.summary)
            found.notes += [note for note in notes if note not in found.notes]
            found.read_from = found.read_from.union(inputs, *(model.read_from for model in _models(bound.arguments)))
            return found

        listing = "\n".join(f"- `{name}`: {help_of(parameter)}" for name, parameter in declared.parameters.items())
        call.__doc__ = function.__doc__ and f"{inspect.getdoc(function)}\n\nParameters:\n\n{listing}"
        # help() would else print each declaration whole.
        typed = [_with_type_alone(parameter) for parameter in signature.parameters.values()]
        vars(call).update(study=declared, __signature__=signature.replace(parameters=typed))
        return takes_options(call) if declared.options else call

    return declare


def _heading(name: str, arguments: Mapping[str, Any], summary: Mapping[str, Any]) -> str:
    """What was asked, such as "Keywords by party, with year held constant"."""

    def named(value: str | Sequence[str] | None) -> str:
        return listed([value] if isinstance(value, str) else list(value or ()))

    asked = summary.get("word") or summary.get("query")
    fields, held = named(summary.get("by") or arguments.get("on")), named(arguments.get("control"))
    groups = f" ({named(arguments['groups'])})" if arguments.get("groups") else ""
    return (
        summary.get("title", name.capitalize())
        + f": {asked}{',' * bool(fields)}" * bool(asked)
        + f" by {fields}{groups}" * (fields not in ("", "the corpus"))
        + f", with {held} held constant" * bool(held)
    )


def help_of(parameter: Parameter) -> str:
    """With its choices."""
    choices = parameter.kind.choices
    return f"{parameter.help} Choices: {', '.join(choices)}." if choices else parameter.help


def _declaration(
    function: Callable[..., Any], purpose: Purpose | None, further_tables: Sequence[FurtherTable]
) -> Study:
    own = {name: it for name, it in inspect.signature(function).parameters.items() if name not in ("self", "options")}
    return Study(
        purpose,
        {name: it.annotation.__metadata__[0] for name, it in own.items()},
        {name: it.default for name, it in own.items() if it.default is not it.empty},
        options_of(function),
        further_tables,
    )


def _with_type_alone(parameter: inspect.Parameter) -> inspect.Parameter:
    if hasattr(parameter.annotation, "__metadata__"):
        return parameter.replace(annotation=get_args(parameter.annotation)[0])
    return parameter


def _checked(declared: Study, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments that were given, each in its usual form."""
    given = {
        name: parameter.kind.check(name, arguments[name])
        for name, parameter in declared.parameters.items()
        if name in arguments and not (arguments[name] is None and declared.defaults.get(name, 0) is None)
    }
    needs = {name: declared.parameters[name].needs for name in given if given[name] is not None}
    texts = [name for name, parameter in declared.parameters.items() if parameter.kind is TEXT]
    if texts:  # vectors may need `encoding_errors` too
        needs |= dict.fromkeys(given_settings(arguments.get("options", {})).keys() - {"encoding_errors"}, texts[0])
    for name, needed in needs.items():
        if needed and needed not in given:
            raise checks.refusal(name, f"belongs to {option(needed)}. Give that too, or leave it out.")
    if isinstance(given.get("period"), str) and "start" in given:
        raise checks.refusal("start", "is for periods of years. Leave it out.")
    return given


def _models(arguments: object) -> list[Model]:
    """Those that were passed alone, or in a short list or dict."""
    if isinstance(arguments, Model):
        return [arguments]
    if isinstance(arguments, Mapping):
        arguments = list(arguments.values())
    if isinstance(arguments, list | tuple):
        return [model for argument in arguments[:250] for model in _models(argument)]
    return []


# The kinds of value that only studies take


def _as_given(_: str, value: Any) -> Any:
    return value


def _field_names(name: str, value: Any) -> list[str]:
    return list(dict.fromkeys(FIELDS.check(name, value)))


def _distinct_values(name: str, values: Any) -> list[str]:
    if isinstance(values, str) or not 2 <= len({value_key(str(value)) for value in values}) == len(values):
        raise checks.refusal(name, "must name two different values or more.")
    return list(map(str, values))


def _length(name: str, value: Any) -> int | str:
    if isinstance(value, str) and re.fullmatch(r"-?\d{1,30}", value.strip()):
        value = int(value)
    if not isinstance(value, str):
        return checks.whole_number(name, value, most=LONGEST_PERIOD)
    word = value.strip().lower().removesuffix("s")
    if word not in (*SHORT_PERIODS, "year"):
        raise checks.refusal(name, f"takes a number of years, or quarter, month, week or day; not {value!r}.")
    return 1 if word == "year" else word


TEXT = Kind("Source", list[str], "INPUT", _as_given)
MODEL = Kind("Model | PathLike", Path, "MODEL", _as_given)
FILE = Kind("PathLike", Path, "FILE", _as_given)
WORD = NAME._replace(metavar="WORD", box="word")
WORD_LIST = Kind("WordSource", str, "LIST", _as_given, box="words")
SOME_WORDS = WORD_LIST._replace(typed_as=list[str], metavar="WORD")  # the command takes them one by one too
DICTIONARY = Kind("DictionarySource", str, "TABLE", lambda _, source: read_dictionary(source), box="dictionary")
FIELD = NAME._replace(metavar="FIELD", box="field")
GROUPS_FIELD = FIELD._replace(box="groups field")
DATES_FIELD = FIELD._replace(box="dates field")
SEVERAL_FIELDS = Kind("str | Sequence[str]", list[str], "FIELD", _field_names, box="fields")
VALUES = Kind("Sequence[str]", list[str], "VALUE", _distinct_values, box="values")
LENGTH = Kind("int | str", str, "LENGTH", _length, box="period")
COUNT = whole(1, math.inf)


# The parameters that several studies have

_INPUTS = "A saved corpus; or files, folders, globs, archives, URLs, or - for standard input."
_FORMS = "a phrase, a pattern like immigr*, or forms like a|b"

Text = Annotated[Source, Parameter(TEXT, "Text", _INPUTS, "INPUT...")]
Vectors = Annotated[
    Model | PathLike, Parameter(MODEL, "Model", "A model, or a word2vec, GloVe or fastText file.", "MODEL")
]
ContextModel = Annotated[
    Model | PathLike | None,
    Parameter(MODEL, "Model", "Take the contexts' vectors from this model. Default: they are built from the text."),
]
AskedWord = Annotated[str | None, Parameter(WORD, "Word", f"A word, {_FORMS}; or a category of the dictionary.")]
Dictionary = Annotated[
    DictionarySource | None,
    Parameter(DICTIONARY, "Dictionary", "Named categories of words, phrases and patterns: a table, or LIWC's .dic."),
]
Targets = Annotated[
    WordSource | None, Parameter(SOME_WORDS, "Only these words", f"A word to ask about; or {_FORMS}.", "--word")
]
AskedWords = Annotated[WordSource | None, Parameter(SOME_WORDS, "Words", "The words to ask about.", "[WORD]...")]
HowMany = Annotated[int, Parameter(COUNT, "How many", "How many to list.", minor=True)]
Groups = Annotated[
    Sequence[str] | None, Parameter(VALUES, "Groups", "The values to compare. Default: all.", "--group", "by")
]
Controls = Annotated[
    str | Sequence[str] | None,
    Parameter(SEVERAL_FIELDS, "Hold constant", "Compare only within each value of these fields.", minor=True),
]
PERIOD = Parameter(
    LENGTH, "Period", "A number of years; or quarter, month, week or day. Default: what suits the dates.", needs="by"
)
Period = Annotated[int | str | None, PERIOD]
CONTROL_PERIOD = PERIOD._replace(
    help="Put numbers and dates that are held constant in bins: so wide, or a quarter, month, week or day.",
    needs="control",
    minor=True,
)
START = Parameter(
    whole(-LONGEST_PERIOD, LONGEST_PERIOD)._replace(metavar="YEAR", box="year"),
    "A year that begins a period",
    "A year that begins a period. Default: the first.",
    needs="by",
    minor=True,
)
Start = Annotated[int | None, START]
UNIT = Parameter(
    FIELD._replace(box="unit"),
    "What is independent",
    "What is independent: a field, file or document. Default: chosen from the data.",
    minor=True,
)
Unit = Annotated[str | None, UNIT]
KeepRepeats = Annotated[
    bool, Parameter(SWITCH, "Count repeats", "Count repeated wording as evidence each time that it comes.", minor=True)
]
Shuffles = Annotated[int, Parameter(whole(39, 99_999), "Shuffles", "How many times to permute the units.", minor=True)]
Resamples = Annotated[int, Parameter(whole(5, 10_000), "Resamples", "How many models of half the text to build.")]
WINDOW_PARAMETER = Parameter(whole(1, MOST_WINDOW), "Window", "Words on each side that make a use.", minor=True)
Window = Annotated[int, WINDOW_PARAMETER]
UsualWindow = Annotated[int | None, WINDOW_PARAMETER._replace(help=f"{WINDOW_PARAMETER.help} Default: 15.")]
IdField = Annotated[
    str | None, Parameter(FIELD._replace(box=""), "Ids", "The field with each record's id. Default: id, or its place.")
]
Measure = Annotated[str | None, Parameter(NAME, "Measure", "cosine, pearson, kendall or l1. Default: the model's own.")]
Plain = Annotated[bool, Parameter(SWITCH, "Plain", "Use the vectors without the share that spelling has in them.")]
WordErrors = Annotated[
    str, Parameter(choice("strict replace"), "Errors", "replace reads a file of vectors whose words are not all UTF-8.")
]
