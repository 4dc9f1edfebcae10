"""A model's folder while it is written: its lock, and the steps that keep it whole at every moment.

An existing model gets new files beside its old ones, and then a new manifest. A new model is made in a hidden
folder beside its place, and renamed. Windows renames no folder in which a file is open, so that folder's lock lies
outside it.
"""

import os
import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, Self

import filelock

from popvec.options.errors import ModelError
from popvec.options.notices import warn
from popvec.options.paths import MANIFEST, MODEL_FILE
from popvec.options.wording import option
from popvec.runtime.atomic import cannot_write, move_into_place, sync_folder
from popvec.store.manifest import StoredFile, listed_files, read_manifest

_LOCK = ".lock"


class ModelFolder:
    """Holds the lock from start to end. What is not committed is removed.

    `replacing` is the manifest that the caller read at `target`. Any other model there takes `force`.
    """

    def __init__(self, target: Path, force: bool = False, replacing: dict[str, Any] | None = None) -> None:
        self.target = target
        self.path = target  # where files are written
        self.generation = 1
        self.reusable: list[StoredFile] = []  # the files of the model that is being replaced
        self._force = force
        self._replacing = replacing
        self._undo = ExitStack()

    @property
    def spill_path(self) -> Path:
        """A folder on the same disk that will not be renamed."""
        if self.path == self.target:
            return self.target
        return self.target.parent

    def __enter__(self) -> Self:
        try:
            with ExitStack() as self._undo:
                if os.path.lexists(self.target):
                    self._enter_existing()
                else:
                    self._enter_new()
                self._undo = self._undo.pop_all()
        except OSError as error:
            raise cannot_write(self.target, error) from error
        return self

    def __exit__(self, _: object, failure: BaseException | None, __: object) -> None:
        self._undo.close()
        if isinstance(failure, OSError):
            raise cannot_write(self.target, failure) from failure

    def commit(self, draft_manifest: Path) -> None:
        """Make this manifest the model's. Every file that it names must be on disk, and closed."""
        sync_folder(self.path)
        move_into_place(draft_manifest, self.path / MANIFEST)
        sync_folder(self.path)
        if self.path != self.target:
            move_into_place(self.path, self.target)
            sync_folder(self.target.parent)

    def _enter_new(self) -> None:
        self.path = self.target.with_name(f".{self.target.name}.partial")
        for parent in reversed(self.target.parents):
            if not parent.exists():
                parent.mkdir(exist_ok=True)
                self._undo.callback(_remove_if_empty, parent)
        lock = self._locked(_lock_beside(self.target))
        self._undo.callback(_release_and_remove, lock)
        shutil.rmtree(self.path, ignore_errors=True)  # a killed build may have left one
        self.path.mkdir(exist_ok=True)
        self._undo.callback(shutil.rmtree, self.path, ignore_errors=True)

    def _enter_existing(self) -> None:
        has_model = (self.target / MANIFEST).exists()
        if has_model:
            read_manifest(self.target)  # a model that cannot be read gets no lock file
        elif not self.target.is_dir() or not all(map(_is_ours, self.target.iterdir())):
            raise ModelError(
                f"{self.target} exists and is not a model, so not even {option('force', True)} replaces it. "
                f"Choose another {option('output')}.",
                path=self.target,
            )
        self._undo.callback(self._locked(self.target / _LOCK).release)
        if (self.target / MANIFEST).exists():
            self._take_over(read_manifest(self.target))
        _remove_unlisted(self.target)
        self._undo.callback(_remove_unlisted, self.target)
        with suppress(OSError):  # a build that was killed at its very end leaves its lock
            _lock_beside(self.target.resolve()).unlink()

    def _take_over(self, manifest: dict[str, Any]) -> None:
        self.generation = manifest["generation"] + 1
        if manifest == self._replacing:
            self.reusable = listed_files(manifest)
        elif self._force:
            return
        elif self._replacing is None:
            raise ModelError(
                f"There is a model at {self.target} already. Pass {option('force', True)} to replace it, "
                f"or choose another {option('output')}.",
                path=self.target,
            )
        else:
            raise ModelError(
                f"Another writer changed {self.target} after it was loaded. Load it and try again.", path=self.target
            )

    def _locked(self, path: Path) -> filelock.BaseFileLock:
        lock = filelock.FileLock(path, timeout=0)
        try:
            lock.acquire()
        except filelock.Timeout:
            raise ModelError(
                f"Another process is writing {self.target} and holds its lock. Wait for it to end, then try again.",
                path=self.target,
            ) from None
        return lock


def remove_old_files(folder: Path, hold_removed_text: bool = False) -> None:
    """Call this once the old generation's files are closed, since Windows removes none that is open or mapped."""
    with suppress(OSError, ModelError):  # then the next write removes them
        if _unlisted(folder):
            with filelock.FileLock(folder / _LOCK, timeout=0):
                _remove_unlisted(folder)
        if hold_removed_text and _unlisted(folder):
            warn(
                f"A program has the old files of {folder} open, and they still hold the removed words. Close it, and "
                "then refit the model, which deletes them."
            )


def _unlisted(folder: Path) -> list[Path]:
    """Our files that the manifest on disk does not name. Anything else in the folder is the user's."""
    listed = set()
    if (folder / MANIFEST).exists():
        listed = {file.name for file in listed_files(read_manifest(folder))}
    return [path for path in folder.iterdir() if MODEL_FILE.fullmatch(path.name) and path.name not in listed]


def _remove_unlisted(folder: Path) -> None:
    for path in _unlisted(folder):
        with suppress(OSError):  # the next write tries again
            path.unlink()


def _is_ours(path: Path) -> bool:
    return path.name == _LOCK or bool(MODEL_FILE.fullmatch(path.name))


def _lock_beside(target: Path) -> Path:
    return target.parent / f".{target.name}.partial.lock"


def _release_and_remove(lock: filelock.BaseFileLock) -> None:
    lock.release()
    with suppress(OSError):
        Path(lock.lock_file).unlink()


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
