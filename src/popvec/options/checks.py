"""Checks of a caller's arguments. Each gives back the value in its usual form, or refuses it by name."""

import math
import numbers
from collections.abc import Collection

from popvec.options.errors import SettingsError
from popvec.options.wording import option


def refusal(name: str, problem: str) -> SettingsError:
    """The error for one option. `problem` is the rest of a sentence that begins with its name."""
    return SettingsError(f"{option(name)} {problem}", option=name)


def whole_number(name: str, value: object, least: float = 1, most: float = math.inf) -> int:
    """The value, if it is a whole number within these limits."""
    if not isinstance(value, numbers.Integral):
        raise refusal(name, f"takes a whole number, not {value!r}.")
    _check_limits(name, int(value), least, most)
    return int(value)


def number(name: str, value: object, least: float, most: float) -> float:
    """The value, if it is a number within these limits."""
    if not isinstance(value, numbers.Real):
        raise refusal(name, f"takes a number, not {value!r}.")
    _check_limits(name, value, least, most)  # type: ignore[arg-type]
    return float(value)


def one_of(name: str, value: object, choices: Collection[str]) -> str:
    """The choice that the value names, in any letter case and with a hyphen for an underscore."""
    for choice in choices:
        if isinstance(value, str) and value.lower() in (choice, choice.replace("_", "-")):
            return choice
    raise refusal(name, f"must be one of {', '.join(choices)}; not {value!r}.")


def text(name: str, value: object) -> str:
    """The value, if it is a str."""
    if not isinstance(value, str):
        raise refusal(name, f"takes a str, not {value!r}.")
    return value


def _check_limits(name: str, value: float, least: float, most: float) -> None:
    if least <= value <= most:
        return
    if most == math.inf:
        raise refusal(name, f"must be at least {least:,}, not {value}.")
    raise refusal(name, f"must be from {least:,} to {most:,}, not {value}.")
