"""The manifest of a model folder, as docs/format.md describes it."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import xxhash

from popvec.base.errors import ModelError
from popvec.base.paths import MANIFEST
from popvec.base.settings import Settings
from popvec.counts.counts import Counts
from popvec.derive.vectors import Vectors

FORMAT_VERSION = 1
OWN_FILE = re.compile(r"[a-z_]+\d*\.g\d{6,}\.(npy|json|counts)")


class StoredFile(NamedTuple):
    name: str
    size: int
    checksum: str  # XXH3, 64 bits


@dataclass(frozen=True)
class Contents:
    """All that a model is."""

    settings: Settings
    tools: dict[str, str]
    counts: Counts
    vectors: Vectors
    vectors_digest: str  # of the counts that the vectors were derived from


class Origin(NamedTuple):
    """Where a model was last read or written, and the manifest that stood there."""

    folder: Path
    manifest: dict[str, Any]


def damaged(path: Path, cause: object) -> ModelError:
    return ModelError(f"{path} is damaged: {cause}. Restore the model from a copy, or build it again.")


def sealed(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest with a checksum of the rest of it."""
    rest = {key: value for key, value in manifest.items() if key != "checksum"}
    return {
        **rest,
        "checksum": xxhash.xxh3_64_hexdigest(json.dumps(rest, sort_keys=True, separators=(",", ":")).encode()),
    }


def read_manifest(folder: Path) -> dict[str, Any]:
    path = folder / MANIFEST
    if not folder.exists():
        raise ModelError(
            f"There is no model at {folder}. Check the path, or make one with: popvec build INPUT -o {folder}"
        )
    if not path.is_file():
        raise ModelError(f"{folder} is not a popvec model: that is a folder with a {MANIFEST}, made by popvec build.")
    try:
        manifest = json.loads(path.read_bytes())
        if manifest["format"] != "popvec":
            raise ValueError("it does not describe a popvec model")
        if manifest["version"] > FORMAT_VERSION:
            raise ModelError(
                f"{folder} was stored by a newer popvec, in format {manifest['version']}; "
                f"this one reads up to format {FORMAT_VERSION}. Upgrade popvec."
            )
        if sealed(manifest) != manifest:
            raise ValueError("it does not match its checksum")
        if not all(OWN_FILE.fullmatch(file.name) for file in listed_files(manifest)):
            raise ValueError("it names a file that is no part of a model")
    except OSError as error:
        raise ModelError(f"Cannot read {path}: {error.strerror}. Check its permissions.") from error
    except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
        raise damaged(path, error) from error
    return manifest


def listed_files(manifest: dict[str, Any]) -> list[StoredFile]:
    counts, vectors = manifest["counts"], manifest["vectors"]
    return [StoredFile(**file) for file in (*counts["segments"], *counts["files"].values(), *vectors["files"].values())]
