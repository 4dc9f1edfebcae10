"""Files that appear whole or not at all."""

import codecs
import errno
import gc
import json
import os
import re
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

import xxhash

from popvec.options.errors import InputError, ResourceError
from popvec.runtime.inputs import check_output

_SNIFFED_BYTES = 1 << 16
_PAUSES = (0.01, 0.05, 0.2, 0.5, 1.0)  # seconds before each further try at a rename


def cannot_write(path: Path, error: OSError) -> ResourceError:
    """The error for a failed write that has left the old contents in place."""
    return ResourceError(
        f"Cannot write {path}: {error.strerror or error}. Nothing there has changed. "
        "Check the folder, its permissions and its free space, or write elsewhere.",
        path=path,
    )


@contextmanager
def if_supported() -> Iterator[None]:
    """Pass over a call that this file system does not have, as some network mounts and ZFS do not."""
    try:
        yield
    except OSError as error:
        if error.errno not in (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS):
            raise


def check_same_kind(path: Path, beginning: bytes, kind: str, open_file: Callable[..., IO[bytes]] = open) -> None:
    """Refuse to replace a file whose first bytes do not match the pattern `beginning`: it holds something else."""
    check_output(path)
    if not path.is_file() or not path.stat().st_size:
        return
    with suppress(Exception), open_file(path, "rb") as file:  # each decompressor has errors of its own
        if re.match(beginning, file.read(_SNIFFED_BYTES).removeprefix(codecs.BOM_UTF8)):
            return
    raise InputError(f"{path} is not {kind}, and would be lost. Write elsewhere, or delete it first.", path=path)


def sync_file(path: Path) -> None:
    """Make a file's contents survive a power cut. Windows does this only through a handle that may write."""
    with path.open("r+b") as file, if_supported():
        os.fsync(file.fileno())


def sync_folder(folder: Path) -> None:
    """Make a rename in this folder survive a power cut. Windows has no such call."""
    if os.name == "posix":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with if_supported():
                os.fsync(descriptor)
        finally:
            os.close(descriptor)


def move_into_place(source: Path, target: Path) -> None:
    """Rename a file or folder. Windows refuses while a reader or a virus scanner has it open, so this tries again."""
    for pause in _PAUSES:
        with suppress(PermissionError):
            source.replace(target)
            return
        gc.collect()  # a memory map of our own may be waiting to be collected
        time.sleep(pause)
    source.replace(target)


@contextmanager
def atomic_file(path: Path) -> Iterator[IO[bytes]]:
    """Write beside `path`, and take its place only on success. A device or pipe is written directly."""
    check_output(path)
    try:
        if path.exists() and not path.is_file():
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        prefix = f".{target.name[:50]}."
        _remove_abandoned(target.parent, prefix)
        partial = target.with_name(f"{prefix}{os.getpid()}-{os.urandom(4).hex()}.partial")
        try:
            with partial.open("xb") as file:
                yield file
                file.flush()
                with if_supported():
                    os.fsync(file.fileno())
            move_into_place(partial, target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise cannot_write(path, error) from error


def write_text(path: Path, text: str) -> None:
    """Write a whole file as UTF-8, atomically."""
    with atomic_file(path) as file:
        file.write(text.encode(errors="replace"))


def sealed(manifest: dict[str, Any]) -> dict[str, Any]:
    """The manifest with a checksum of the rest of it."""
    rest = {key: value for key, value in manifest.items() if key != "checksum"}
    canonical = json.dumps(rest, sort_keys=True, separators=(",", ":")).encode()
    return {**rest, "checksum": xxhash.xxh3_64_hexdigest(canonical)}


def _remove_abandoned(folder: Path, prefix: str) -> None:
    """Remove what killed processes had written of this file. Each one's number is in the name, if it is known."""
    import psutil

    pattern = re.compile(re.escape(prefix) + r"(?:(\d{1,9})-)?[0-9a-f]{8}\.partial")
    with suppress(OSError):
        for path in folder.iterdir():
            match = pattern.fullmatch(path.name)
            if match and not (match[1] and psutil.pid_exists(int(match[1]))):
                path.unlink()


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
