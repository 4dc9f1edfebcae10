"""Files that appear whole or not at all."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from popvec.base.errors import ResourceError


def cannot_write(path: Path, error: OSError) -> ResourceError:
    return ResourceError(
        f"Cannot write {path}: {error.strerror or error}. Nothing there has changed. "
        "Check the folder, its permissions and its free space, or write elsewhere."
    )


def sync_folder(folder: Path) -> None:
    """Make a rename in this folder survive a power cut. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place only on success. A device or pipe is written directly."""
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        partial = target.with_name(f".{target.name[:100]}.{secrets.token_hex(4)}.partial")
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                os.fsync(file.fileno())
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


@contextmanager
def output_folder(path: Path) -> Iterator[Path]:
    """A folder for atomic files. If it is new and they fail, it goes again."""
    is_new = not path.exists()
    try:
        path.mkdir(exist_ok=True)
        yield path
    except OSError as error:
        raise cannot_write(path, error) from error
    finally:
        if is_new and path.is_dir() and not any(path.iterdir()):
            path.rmdir()
