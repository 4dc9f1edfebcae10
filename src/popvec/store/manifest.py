"""The manifest of a model folder, as docs/format.md describes it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

from popvec.options.errors import ModelError
from popvec.options.paths import CORPUS_MANIFEST, MANIFEST, MODEL_FILE
from popvec.options.settings import OPTIONS
from popvec.options.wording import worded
from popvec.runtime.atomic import sealed

FORMAT_VERSION = 1

# Format 1 lists every one of these. A later setting is listed only when it differs from its default, so that
# earlier releases open every model that they could have made.
_FORMAT_1_SETTINGS = frozenset(
    """
    input_format field where metadata columns split encoding encoding_errors tokens keep_case language layer stop_words
    stem phrases phrase_threshold method context window window_weights width nonzeros alpha seed targets stop_contexts
    only_contexts context_min_count context_max_count drop_top_contexts impact decay min_count weighting smoothing shift
    cycles dim power iterations subwords measure epochs learning_rate loss negative negative_exponent sample warm_start
    racing x_max
    """.split()  # noqa: SIM905
)


class StoredFile(NamedTuple):
    """A manifest's record of one file."""

    name: str
    size: int
    checksum: str  # XXH3, 64 bits


class Origin(NamedTuple):
    """Where a model was last read or written, and the manifest that stood there."""

    folder: Path
    manifest: dict[str, Any]


def damaged(path: Path, cause: object) -> ModelError:
    """The error for a file of a model that cannot be trusted."""
    return ModelError(f"{path} is damaged: {cause}. Restore the model from a copy, or build it again.", path=path)


def settings_to_store(values: Mapping[str, Any]) -> dict[str, Any]:
    """Those of these settings that a stored file lists."""
    return {
        name: value for name, value in values.items() if name in _FORMAT_1_SETTINGS or value != OPTIONS[name].default
    }


def read_manifest(folder: Path) -> dict[str, Any]:
    """A folder's manifest, checked against its own checksum."""
    path = folder / MANIFEST
    if not folder.exists():
        building = worded(library="popvec.build", command=f"popvec build INPUT -o {folder}")
        raise ModelError(f"There is no model at {folder}. Check the path, or make one with: {building}", path=folder)
    if (folder / CORPUS_MANIFEST).is_file():
        building = worded(library="popvec.build", command=f"popvec build {folder} -o MODEL")
        raise ModelError(f"{folder} is a corpus, not a model. Make a model of it with: {building}", path=folder)
    if not path.is_file():
        raise ModelError(f"{folder} is not a popvec model: that is a folder with a {MANIFEST} in it.", path=folder)
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != "popvec":
            raise ValueError("it does not describe a popvec model")
        if manifest["version"] > FORMAT_VERSION:
            raise ModelError(
                f"{folder} was stored by a newer popvec, in format {manifest['version']}; "
                f"this one reads up to format {FORMAT_VERSION}. Upgrade popvec.",
                path=folder,
            )
        if sealed(manifest) != manifest:
            raise ValueError("it does not match its checksum")
        if not all(MODEL_FILE.fullmatch(file.name) for file in listed_files(manifest)):
            raise ValueError("it names a file that is no part of a model")
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Check its permissions.", path=path) from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(path, error) from error
    return manifest


def listed_files(manifest: dict[str, Any]) -> list[StoredFile]:
    """Every file of the model, but for the manifest itself."""
    counts = manifest["counts"]
    entries = (*counts["segments"], *counts["files"].values(), *manifest["vectors"]["files"].values())
    return [StoredFile(**entry) for entry in entries]
