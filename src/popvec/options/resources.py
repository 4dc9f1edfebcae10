"""The options that say what a job may use. They never change its result, so no model stores them."""

import re

from popvec.options import checks
from popvec.options.option import PATH, Kind, Option, whole

MOST_THREADS = 1024
_SIZE = Kind("int | str", str, "SIZE", lambda _, value: parse_size(value))
_ADDRESS = Kind("str", str, "local|ADDRESS", lambda name, value: checks.text(name, value or ""))
_ANY_TRUTH = Kind("bool | Callable[[str, float | None], object]", bool, "", lambda _, value: bool(value))

RESOURCES = {
    "threads": Option(None, "resources", whole(1, MOST_THREADS), "How many to work on. Default: all cores."),
    "memory": Option(
        None, "resources", _SIZE, "Most memory to use, like 4G; the rest spills. Default: 3/4 of what is free."
    ),
    "temp_dir": Option(
        None, "resources", PATH._replace(metavar="FOLDER"), "Where to spill. Default: beside the model being saved."
    ),
    "cluster": Option(
        None, "resources", _ADDRESS, "Work on Dask: on new local processes, or at a scheduler's address."
    ),
    "progress": Option(
        None,
        "resources",
        _ANY_TRUTH,
        "Show stages and notes on standard error; or a function to call with each stage and the share of it done.",
    ),
}
_UNITS = {"": 1, "k": 2**10, "m": 2**20, "g": 2**30, "t": 2**40}


def parse_size(size: int | str) -> int:
    """Bytes, from a size such as 800M or 4G."""
    match = re.fullmatch(r"(\d+(?:\.\d+)?)\s*(?:([kmgt])i?)?b?", str(size).strip().lower())
    if not match:
        raise checks.refusal("memory", f"{size!r} is not a size. Write it like 800M or 4G.")
    return int(float(match[1]) * _UNITS[match[2] or ""])
