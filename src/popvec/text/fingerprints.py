"""Recognising the files that a model has counted, so that none is counted twice."""

from collections import Counter

import numpy as np
import xxhash

from popvec.options.errors import InputError
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array
from popvec.text.formats.known import FORMATS
from popvec.text.sources.parts import Part

_SAMPLES = 16  # places in a file that its fingerprint reads
_SAMPLE_BYTES = 1 << 16
_BEGINNING_BYTES = 1 << 10


def source_keys(parts: list[Part], settings: Settings) -> Array:
    """What a model stores of these files."""
    keys = [key(part, settings) for part in parts for key in (fingerprint, _beginning, _ending)]
    return np.array([key for key in keys if key is not None], np.uint64)


def new_parts(parts: list[Part], stored_keys: Array, settings: Settings) -> list[Part]:
    """The files that a model has yet to count. One that it has counted in an earlier state is an error."""
    held, new = Counter(stored_keys.tolist()), []
    for part in parts:
        key = fingerprint(part, settings)
        if held[key] > 0:
            held.subtract([key, _beginning(part, settings), _ending(part, settings)])
        else:
            new.append(part)
    for part in new:
        if held[_beginning(part, settings)] > 0 or held[_ending(part, settings)] > 0:
            raise InputError(
                f"{part.name} has grown or changed since the model counted it, so its old text would count twice. "
                f"Give the new text alone; or first take the old file out with {option('remove', True)}; or build "
                "the model again.",
                path=part.path,
            )
    return new


def fingerprint(part: Part, settings: Settings) -> int | None:
    """A hash by which a file is recognised under any name, or None if it has no path or size.

    It covers the file's size, samples of its bytes, and the settings that choose which of its text is read.
    """
    if not part.path or not part.size:
        return None
    state = xxhash.xxh3_64(_selection(settings), seed=part.size)
    try:
        with part.path.open("rb") as file:
            for start in range(0, part.size, max(_SAMPLE_BYTES, part.size // _SAMPLES)):
                file.seek(start)
                state.update(file.read(_SAMPLE_BYTES))
    except OSError:  # its reader will say why
        return None
    return state.intdigest()


def _ending(part: Part, settings: Settings) -> int | None:
    """A file that is one document is another document after any edit, so an edit at its start must show here."""
    if settings.split not in ("file", "document"):
        return None
    return _beginning(part, settings, part.size - _BEGINNING_BYTES)


def _beginning(part: Part, settings: Settings, start: int = 0) -> int | None:
    """A hash of the name and the first bytes of a file that text can be added to. Documents often begin alike."""
    if (
        not part.path
        or part.size < _BEGINNING_BYTES
        or FORMATS[part.format].is_document
        or FORMATS[part.format].members
    ):
        return None
    try:
        with part.path.open("rb") as file:
            file.seek(start)
            name = part.path.name.encode(errors="replace")
            return xxhash.xxh3_64_intdigest(b"\0".join([_selection(settings), name, file.read(_BEGINNING_BYTES)]))
    except OSError:
        return None


def _selection(settings: Settings) -> bytes:
    return "\0".join([*settings.field, *settings.where]).casefold().encode(errors="replace")
