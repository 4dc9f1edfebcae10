"""Fields that are taken from the names of files and folders."""

import functools
import re
from pathlib import PurePosixPath

from popvec.base import checks
from popvec.base.errors import InputError

_PLACEHOLDER = re.compile(r"\{([^{}/]*)\}")
_EXTENSIONS = re.compile(r"(?i)\.[a-z][a-z0-9]{0,7}(\.(gz|bz2|xz|zstd?))?$")
# What a field of such a name holds, where a file's name could be cut in several ways, as 1837-Van-Buren-1 could.
_SHAPES = {"year": r"\d{3,4}", "date": r"\d{4}(?:[-_.]?\d\d){0,2}"} | dict.fromkeys(
    ("n", "no", "number", "month", "day", "part", "chapter"), r"\d+"
)


def folder_of(name: str) -> str:
    """The name of the folder that a file is in."""
    return PurePosixPath(name.replace("\\", "/")).parent.name or "."


def fields_in_name(name: str, pattern: str) -> dict[str, str] | None:
    """The pattern is laid on the end of the path, with or without its extension. None if it does not fit."""
    names, path = _PLACEHOLDER.findall(pattern), name.replace("\\", "/")
    for spelling in (_EXTENSIONS.sub("", path), path):
        for is_shaped in (True, False):
            shortest, longest = (_compiled(pattern, is_shaped, greed).search(spelling) for greed in ("?", ""))
            if shortest and longest and shortest.groups() != longest.groups():
                raise InputError(
                    f"{name} is ambiguous: {pattern} could take it as {', '.join(shortest.groups())}, or as "
                    f"{', '.join(longest.groups())}. Rename it, or give a table of fields.",
                    path=name,
                )
            if shortest:
                return {field.strip(): value.strip() for field, value in zip(names, shortest.groups()) if field.strip()}
    return None


@functools.lru_cache(8)
def _compiled(pattern: str, is_shaped: bool, greed: str) -> re.Pattern[str]:
    pieces = _PLACEHOLDER.split(pattern.replace("\\", "/").removeprefix("./"))
    literals, names = pieces[::2], [name.strip().lower() for name in pieces[1::2]]
    named = list(filter(None, names))
    if not named or len(set(named)) < len(named) or len(names) > 12 or re.search("[{}]", "".join(literals)):
        raise checks.refusal("name_fields", "takes up to 12 different names in braces, like {year}-{speaker}.")
    if "file" in names:
        raise checks.refusal("name_fields", "cannot set the field file, which is the whole name. Choose another name.")
    shapes, anything = _SHAPES if is_shaped else {}, f"[^/]+{greed}"
    groups = [f"({shapes.get(name, anything)})" for name in names]
    body = "".join(re.escape(literal) + group for literal, group in zip(literals, [*groups, ""]))
    return re.compile(f"(?:^|/){body}$", re.IGNORECASE)
