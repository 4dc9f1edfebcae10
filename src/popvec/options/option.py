"""What is declared about an option: its type, its limits, and where it has a meaning."""

import codecs
import enum
import os
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from popvec.options import checks
from popvec.options.wording import option

Stage = Literal["read", "tokenise", "count", "derive", "train", "resources"]


class Purpose(enum.Enum):
    """The headings of the command's help."""

    MAKE = "Make a model"
    ASK = "Ask about words"
    STUDY = "Study a corpus"
    USE = "Use the vectors elsewhere"
    CHECK = "Check a model or a text"


class Kind(NamedTuple):
    """A type of value. `check` takes the option's name and a value, and gives the value in its stored form.

    `box` says what a form offers for it. A value without one, such as a path, cannot come from a form.
    """

    annotation: str  # what a caller may pass, as editors show it
    typed_as: Any  # the type that the command line parses
    metavar: str
    check: Callable[[str, Any], Any]
    choices: tuple[str, ...] = ()
    box: str = ""


class Scope(NamedTuple):
    """The methods that an option applies to, and why the others refuse it."""

    methods: tuple[str, ...]
    others_lack: str = ""


class Condition(NamedTuple):
    """What other settings must be like for an option to have a meaning, and the reason if they are not."""

    holds: Callable[[Any], bool]
    reason: Callable[[], str]


@dataclass(frozen=True)
class Option:
    """One option of the library, of the command and, unless it is a resource, of a stored model."""

    default: Any
    stage: Stage
    kind: Kind
    help: str
    scope: Scope | None = None
    needs: Condition | None = None
    default_is_off: bool = False  # then any method accepts the default value
    new_default: Any = None  # what a new model gets, where that is not what a stored model without the setting has

    def checked(self, name: str, value: Any) -> Any:
        """The value in its stored form, or an error that names the option."""
        if value is None and self.default is None:
            return None
        return self.kind.check(name, value)

    def why_unused(self, value: Any, settings: Any) -> str:
        """Why the option has no meaning beside these settings. Empty if it has one."""
        if self.default_is_off and value == self.default:
            return ""
        if self.scope and settings.method not in self.scope.methods:
            if self.scope.others_lack:
                return f"{option('method', settings.method)} {self.scope.others_lack}"
            return f"it belongs to {option('method')} {', '.join(self.scope.methods)}"
        if self.needs and not self.needs.holds(settings):
            return self.needs.reason()
        return ""


def whole(least: int, most: float = 2**62) -> Kind:
    """A whole number within limits."""
    return Kind("int", int, "N", lambda name, value: checks.whole_number(name, value, least, most), box="number")


def real(least: float, most: float) -> Kind:
    """A number within limits."""
    return Kind("float", float, "X", lambda name, value: checks.number(name, value, least, most), box="number")


def choice(names: str) -> Kind:
    """One of these names, which have spaces between them."""
    choices = tuple(names.split())
    return Kind("str", str, "NAME", lambda name, value: checks.one_of(name, value, choices), choices, "choice")


def several_of(names: str) -> Kind:
    """Any of these names: in a list, or with commas between them."""
    choices = tuple(names.split())

    def check(name: str, value: Any) -> tuple[str, ...] | None:
        typed = re.findall(r"[^\s,]+", ",".join(_texts(name, value)).lower())
        plurals = [item if item in choices or f"{item}s" not in choices else f"{item}s" for item in typed]
        return tuple(sorted({checks.one_of(name, item, choices) for item in plurals})) or None

    return Kind("str | Sequence[str]", list[str], "KIND", check, choices)


def _language(name: str, value: Any) -> str:
    return checks.text(name, value).strip().lower()


def _pattern(name: str, value: Any) -> str:
    import regex

    try:
        regex.compile(checks.text(name, value))
    except regex.error as error:
        raise checks.refusal(name, f"is no regular expression: {error}.") from None
    return value


def _switch(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise checks.refusal(name, f"takes True or False, not {value!r}.")
    return value


def _path(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise checks.refusal(name, f"takes a path, not {value!r}.")
    return os.fspath(value)


def _texts(name: str, value: Any) -> tuple[str, ...]:
    if isinstance(value, str):
        return (value,)
    if not isinstance(value, list | tuple) or not all(isinstance(item, str) for item in value):
        raise checks.refusal(name, f"takes a str or a list of them, not {value!r}.")
    return tuple(value)


def _conditions(name: str, value: Any) -> tuple[str, ...]:
    if isinstance(value, Mapping):
        return tuple(f"{field}={item}" for field, wanted in value.items() for item in _one_or_several(wanted))
    conditions = tuple(filter(None, _texts(name, value)))  # an empty one lifts a stored condition
    for condition in conditions:
        if not any(operator in condition for operator in "=<>"):
            raise checks.refusal(name, f"takes FIELD=VALUE, like party=Whig or year>=1900; not {condition!r}.")
    return conditions


def _one_or_several(value: Any) -> list[Any]:
    if isinstance(value, list | tuple | set | range):
        return sorted(value, key=str)
    return [value]


def _encoding(name: str, value: Any) -> str:
    encoding = checks.text(name, value)
    try:
        "".encode(encoding)
    except (LookupError, ValueError):
        raise checks.refusal(name, f"{value!r} is not known. Try utf-8, utf-16, cp1252 or latin-1.") from None
    return codecs.lookup(encoding).name


SWITCH = Kind("bool", bool, "", _switch, box="switch")
NAME = Kind("str", str, "NAME", checks.text)
LANGUAGE = Kind("str", str, "CODE", _language)
PATTERN = Kind("str", str, "REGEX", _pattern)
ENCODING = Kind("str", str, "NAME", _encoding)
PATH = Kind("PathLike", str, "FILE", _path)
FIELDS = Kind("str | Sequence[str]", list[str], "TEXT", _texts)
CONDITIONS = Kind("str | Sequence[str] | Mapping[str, object]", list[str], "TEXT", _conditions)
WORDS = Kind("PathLike | Iterable[str]", str, "FILE", lambda _, value: tuple(value))
