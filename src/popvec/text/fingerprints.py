"""Recognising the files that a model has counted, so that none is counted twice."""

import io
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import xxhash

from popvec.options.errors import InputError
from popvec.options.settings import Settings
from popvec.options.wording import option
from popvec.runtime.arrays import Array
from popvec.runtime.inputs import FileId
from popvec.text.formats.known import FORMATS
from popvec.text.sources.parts import Part

_SAMPLES = 16  # places in a file that its fingerprint reads
_SAMPLE_BYTES = 1 << 16
_BEGINNING_BYTES = 1 << 10


class FileKeys(NamedTuple):
    """Hashes by which a file is recognised. Each covers the settings that choose which of its text is read.

    `whole` is of its size and samples of its bytes, so it holds under any name. `beginning` is of the name and first
    bytes of a file that text can be added to. A file that is one document is another after any edit, so an edit at its
    start must show too: that is what `ending` is for.
    """

    whole: int | None = None
    beginning: int | None = None
    ending: int | None = None


def source_keys(parts: list[Part], settings: Settings, known: Mapping[FileId | None, FileKeys]) -> Array:
    """What a model stores of these files. Those whose keys are `known` from their reading are not opened again."""
    keys = (known.get(part.identity) or keys_of(part, settings) for part in parts)
    return np.array([key for own in keys for key in own if key is not None], np.uint64)


def new_parts(parts: list[Part], stored_keys: Array, settings: Settings) -> list[Part]:
    """The files that a model has yet to count. One that it has counted in an earlier state is an error."""
    held, new = Counter[int | None](stored_keys.tolist()), []
    for part in parts:
        keys = keys_of(part, settings)
        if held[keys.whole] > 0:
            held.subtract(keys)
        else:
            new.append((part, keys))
    for part, keys in new:
        if held[keys.beginning] > 0 or held[keys.ending] > 0:
            raise InputError(
                f"{part.name} has grown or changed since the model counted it, so its old text would count twice. "
                f"Give the new text alone; or first take the old file out with {option('remove', True)}; or build "
                "the model again.",
                path=part.path,
            )
    return [part for part, _ in new]


def keys_of(part: Part, settings: Settings) -> FileKeys:
    """A part without a path or a size has none."""
    if not part.path or not part.size:
        return FileKeys()
    selection = "\0".join([*settings.field, *settings.where]).casefold().encode(errors="replace")
    format, name = FORMATS[part.format], part.path.name.encode(errors="replace")
    can_grow = part.size >= _BEGINNING_BYTES and not (format.is_document or format.members)  # documents begin alike
    try:
        with io.FileIO(part.path) if part.data is None else io.BytesIO(part.data) as file:
            samples = [file.read(min(_SAMPLE_BYTES, part.size))]
            for start in range(0, part.size, max(_SAMPLE_BYTES, part.size // _SAMPLES))[1:]:
                file.seek(start)
                samples.append(file.read(_SAMPLE_BYTES))
            ends = [samples[0][:_BEGINNING_BYTES]] if can_grow else []
            if can_grow and settings.split in ("file", "document"):
                file.seek(part.size - _BEGINNING_BYTES)
                ends.append(file.read(_BEGINNING_BYTES))
    except OSError:  # its reader will say why
        return FileKeys()
    whole = xxhash.xxh3_64_intdigest(b"".join([selection, *samples]), seed=part.size)
    return FileKeys(whole, *(xxhash.xxh3_64_intdigest(b"\0".join([selection, name, end])) for end in ends))
