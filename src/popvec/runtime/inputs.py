"""The one record of the files that a task reads, by which no output can replace an input.

Readers call `note_input`, and every output goes through `check_output`. Files are known by their device and
inode, so neither a link nor another spelling of the path hides one.
"""

import functools
import os
import re
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from popvec.options.errors import InputError, ModelError
from popvec.options.paths import CORPUS_MANIFEST, MANIFEST, MODEL_FILE, PathLike

FileId = tuple[int, int]
Input = FileId | str  # a file, or the path of a folder in which inputs were named


@dataclass
class _Task:
    inputs: set[Input]
    outputs: dict[FileId, Path] = field(default_factory=dict)  # the files that it means to replace


# A command is a task, and so is each call of the library within it.
_open_tasks: ContextVar[tuple[_Task, ...]] = ContextVar("open tasks", default=())


@contextmanager
def tracking_inputs(already_read: Iterable[Input] = ()) -> Iterator[set[Input]]:
    """Begin a task, and give the set in which the files that it reads are gathered."""
    task = _Task(set(already_read))
    token = _open_tasks.set((*_open_tasks.get(), task))
    try:
        yield task.inputs
    finally:
        _open_tasks.reset(token)


@contextmanager
def untracked() -> Iterator[None]:
    """For a look into a file that is about to be replaced, which does not make it an input."""
    token = _open_tasks.set(())
    try:
        yield
    finally:
        _open_tasks.reset(token)


def note_input(file: PathLike | int | FileId | None) -> None:
    """Record a path or descriptor as read. If a task means to replace it, that is refused now, before the work."""
    tasks = _open_tasks.get()
    identity = file if file is None or isinstance(file, tuple) else file_id(file)
    if identity is None:
        return
    for task in tasks:
        if identity in task.outputs:
            raise _would_be_lost(task.outputs[identity])
        task.inputs.add(identity)


def note_folder(named: Path) -> None:
    """Record the folder in which an input was named. What is saved for others leaves that folder out."""
    if named.parent != named.parent.parent:
        for task in _open_tasks.get():
            task.inputs.add(str(named.parent))


def hiding_folders(inputs: Iterable[Input], relative_ones_too: bool = False) -> Callable[[str], str]:
    """What takes out of a text the folders that `note_folder` recorded, which would show the user's own paths."""
    folders = [item for item in inputs if isinstance(item, str) and (relative_ones_too or Path(item).is_absolute())]
    patterns = (re.escape(folder + os.sep) for folder in sorted(folders, key=len, reverse=True))
    return functools.partial(re.compile(rf"(?<!\w)(?:{'|'.join(patterns)})").sub, "") if folders else str


def check_output(path: Path) -> None:
    """Refuse a path that is part of a model, or that a task has read or goes on to read."""
    target = path.resolve()
    is_named_as_model_file = target.name == MANIFEST or MODEL_FILE.fullmatch(target.name)
    if is_named_as_model_file and (target.parent / MANIFEST).exists():
        raise ModelError(f"{path} is part of a model. Write elsewhere.", path=path)
    identity = file_id(path)
    if identity is None:
        return
    if _open_tasks.get() and target.name == CORPUS_MANIFEST:
        raise InputError(f"{path} is part of a corpus. Write elsewhere.", path=path)
    for task in _open_tasks.get():
        if identity in task.inputs:
            raise _would_be_lost(path)
        task.outputs[identity] = path


def file_id(file: PathLike | int) -> FileId | None:
    """What tells a regular file from every other. None for anything else, or if there is no such file."""
    return id_and_size(file)[0]


def id_and_size(file: PathLike | int) -> tuple[FileId | None, int]:
    """The same, and its size in bytes or 0."""
    try:
        status = os.stat(file)  # noqa: PTH116
    except (OSError, ValueError):
        return None, 0
    if not stat.S_ISREG(status.st_mode):
        return None, 0
    # Some network and FAT drives on Windows give every file the inode 0.
    return (status.st_dev, status.st_ino or hash(os.path.normcase(os.path.realpath(str(file))))), status.st_size


def _would_be_lost(path: Path) -> InputError:
    return InputError(f"{path} is one of the inputs, and would be lost. Write elsewhere.", path=path)
