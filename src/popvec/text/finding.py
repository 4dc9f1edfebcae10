"""What the user pointed at, as a list of files or a stream of Python objects."""

import glob
import itertools
import os
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from popvec.options.errors import InputError
from popvec.options.notices import log, warn
from popvec.options.paths import MANIFEST, Names, Source
from popvec.options.settings import Settings
from popvec.options.wording import counted, option, some_of
from popvec.runtime.inputs import FileId, file_id, id_and_size, note_folder, note_input
from popvec.runtime.progress import Progress
from popvec.text.fields.metadata import fields_in_name
from popvec.text.fingerprints import FileKeys
from popvec.text.formats.known import FORMATS, format_of, is_hidden
from popvec.text.formats.python_objects import rows_of
from popvec.text.formats.recognise import check_options_apply
from popvec.text.formats.unread import refuse_if_unread
from popvec.text.includes import with_includes
from popvec.text.kept.folder import CorpusFolder, is_corpus_folder
from popvec.text.kept.text import KeptText
from popvec.text.sources.parts import Part, extensions_of, url_name
from popvec.text.sources.remote import is_url, list_url
from popvec.text.tokens.tokenise import Chunk

_NEVER_PLAIN = (".docx", ".odt", ".pdf", ".epub")


@dataclass
class FoundText:
    """The input of a job: either files to read, or documents from Python."""

    parts: list[Part] = field(default_factory=list)
    items: Iterable[Any] | None = None  # texts, token lists or records, instead of files
    chunks: Iterable[Chunk] | None = None  # text that another process has read
    kept: list[KeptText] = field(default_factory=list)  # of corpora that were read before
    inputs: list[str] = field(default_factory=list)  # the local files, folders and globs that were named
    split_is_inherited: bool = False  # from a model's settings, and not from the caller
    keys: dict[FileId | None, FileKeys] = field(default_factory=dict)  # of the small files that have been read

    @property
    def name(self) -> str:
        """What messages call the corpus."""
        return some_of([part.name for part in self.parts], 3) or "the input"

    @property
    def size(self) -> int | None:
        """Bytes to read, if that is known."""
        return sum(part.size for part in self.parts) or None


def find_text(source: Source, settings: Settings, progress: Progress) -> FoundText:
    """A str or Path names files. So does a list of Path. Any other iterable holds the documents themselves."""
    if isinstance(kept := getattr(source, "kept_text", None), KeptText):
        kept.origins.protect()
        return FoundText(kept=[kept])
    if isinstance(source, str | os.PathLike):
        return find_files([source], settings, progress)
    if isinstance(source, Names):
        return find_files(source, settings, progress)
    if isinstance(source, bytes | Mapping) or (
        not isinstance(source, Iterable) and rows_of(source) is cast(Any, source)
    ):
        raise InputError(
            f"Cannot read text from a {type(source).__name__}. Give a path, texts, lists of tokens, "
            "or records such as one split of a data set."
        )
    items = iter(rows_of(source))
    head = list(itertools.islice(items, 3))
    if not head:
        if items is source:
            raise InputError("The input is an iterator that is empty or already exhausted. Make a new one.")
        raise InputError("The input is empty.")
    if isinstance(head[0], os.PathLike):
        return find_files([*head, *items], settings, progress)
    if all(isinstance(item, str) and len(item) < 1000 and os.path.isfile(item) for item in head):  # noqa: PTH113
        raise InputError(
            f"{head[0]!r} names a file, but a str in a list is a text. For files, give a list of pathlib.Path."
        )
    return FoundText(items=itertools.chain(head, items))


def find_files(names: Iterable[str | os.PathLike[str]], settings: Settings, progress: Progress) -> FoundText:
    """The corpus of these files, folders, globs and URLs. "-" is standard input."""
    if settings.metadata:
        note_input(settings.metadata)
        note_folder(Path(settings.metadata))
    parts: list[Part] = []
    folders: dict[int, Path] = {}  # for each file, the one that it was found in or named in
    skipped: list[str] = []
    kept, inputs = [], []
    for name in names:
        if name == "-":
            parts.append(Part(None, settings.input_format or "text"))
            continue
        if isinstance(name, str) and is_url(name) and not os.path.lexists(name):
            for url, inner in list_url(name):
                format = format_of(url_name(url), settings)
                if inner is None or (format and not is_hidden(inner)):
                    parts.append(Part(None, format or "text", url=url))
                else:
                    skipped.append(url)
            continue
        for path in _matches(os.fspath(name)):
            if is_corpus_folder(path):
                kept.append(open_kept_text(CorpusFolder(path)))
                continue
            inputs.append(str(Path(os.path.expanduser(name)).absolute()))  # noqa: PTH111
            note_folder(path)
            found: Iterable[Path] = [path]
            before = len(parts)
            if path.is_dir():
                found = _walk(path, settings, skipped)
            parts += [_part(file, settings) for file in found if not _is_metadata(file, settings)]
            folders |= dict.fromkeys(range(before, len(parts)), path if path.is_dir() else path.parent)
    if skipped:
        passed_over = skipped_files(skipped)
        remedy = option("input_format")
        if not settings.extract:
            remedy += f", or for documents {option('extract', True)}"
        if not parts:
            refuse_if_unread(skipped[0], extensions_of(skipped[0])[1])
            raise InputError(f"There is nothing to read but {passed_over}. Say what they hold with {remedy}.")
        progress.notice(f"Skipped {passed_over}. To read such files, name them or pass {remedy}.")
    if not parts and not kept:
        raise InputError("The folder is empty: there are no files to read.")
    _check_name_fields(parts, settings)
    return FoundText(
        _each_once(with_includes(parts, folders, settings, progress)), kept=kept, inputs=list(dict.fromkeys(inputs))
    )


def check_options(corpora: Sequence[FoundText], settings: Settings, given: Container[str] | None = None) -> None:
    """Refuse an option for reading that none of these files can use. Those that were not `given` are a model's own."""
    if not any(corpus.items is not None or corpus.kept for corpus in corpora):
        check_options_apply((part for corpus in corpora for part in corpus.parts), settings, given)


def open_kept_text(folder: CorpusFolder) -> KeptText:
    """A saved corpus's text, with a warning if the files that it was read from are no longer as they were."""
    text = folder.text()
    text.origins.protect()
    changes = text.origins.changes(_files_under(text.origins.inputs, text.settings))
    if changes:
        warn(
            f"Since {folder.path.name} was read, {' and '.join(changes)}. It holds the text as it was then. Read the "
            "files again to have them as they are now."
        )
    return text


def _files_under(inputs: Iterable[str], settings: Settings) -> Iterator[Path]:
    for name in inputs:
        with suppress(InputError):  # it has moved
            for path in _matches(name):
                files = _walk(path, settings, []) if path.is_dir() else [path]
                yield from (file for file in files if not _is_metadata(file, settings))


def _check_name_fields(parts: list[Part], settings: Settings) -> None:
    pattern = settings.name_fields
    if (
        pattern
        and parts
        and not any(FORMATS[part.format].members or fields_in_name(part.name, pattern) for part in parts)
    ):
        raise InputError(
            f"{option('name_fields', pattern)} fits no file's name, such as {parts[0].name}. Check it.",
            option="name_fields",
        )


def _each_once(parts: list[Part]) -> list[Part]:
    """A file may be named twice, or by itself and through its folder, or through a link."""
    by_identity: dict[object, Part] = {}
    for number, part in enumerate(parts):
        by_identity.setdefault(part.url or part.identity or (part.path and file_id(part.path)) or number, part)
    if len(by_identity) < len(parts):
        log.info(f"{counted(len(parts) - len(by_identity), 'file')} came more than once. Each is read once.")
    return list(by_identity.values())


def skipped_files(names: list[str]) -> str:
    """The part of a message that says which files were not read."""
    return f"{counted(len(names), 'file')} hidden or of no known extension: {some_of(names)}"


def _is_metadata(path: Path, settings: Settings) -> bool:
    if not settings.metadata:
        return False
    table = Path(settings.metadata)
    return path.name == table.name and path.resolve() == table.resolve()


def _matches(name: str) -> list[Path]:
    if os.path.lexists(name):
        return [Path(name)]
    pattern = os.path.expanduser(name)  # noqa: PTH111
    matches = [Path(match) for match in sorted(glob.glob(pattern, recursive=True))]  # noqa: PTH207
    if not matches:
        raise InputError(
            f"{name[:200]}: there is no such file or folder, and no file matches it. Check the path.", path=name
        )
    folders = {match for match in matches if match.is_dir()}  # ** matches a folder and also what is in it
    return [match for match in matches if folders.isdisjoint(match.parents)]


def _walk(folder: Path, settings: Settings, skipped: list[str], above: tuple[Path, ...] = ()) -> Iterator[Path]:
    """The readable files under a folder. Others are added to `skipped`. `above` holds the folders that led here."""
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: os.path.normcase(entry.name))
        resolved = folder.resolve()
    except OSError as error:
        raise InputError(f"{folder}: {error.strerror}. Check its permissions.", path=folder) from error
    if (folder / MANIFEST).exists():
        if not above:
            raise InputError(
                f"{folder} is a model, not text. Give the files or folder that hold the text.", path=folder
            )
        return
    if is_corpus_folder(folder):  # it may have been saved among its own files
        return
    if resolved in above:  # a link has led back to a folder that is being walked
        return
    for entry in entries:
        path = folder / entry.name
        if is_hidden(entry.name):
            skipped.append(str(path))
        elif path.is_dir() if entry.is_symlink() else entry.is_dir():
            yield from _walk(path, settings, skipped, (*above, resolved))
        elif format_of(path.name, settings):
            yield path
        else:
            skipped.append(str(path))


def _part(path: Path, settings: Settings) -> Part:
    _, suffix = extensions_of(path.name)
    if not settings.input_format:
        refuse_if_unread(str(path), suffix)
    if suffix in _NEVER_PLAIN:
        settings = replace(settings, extract=True)
    identity, size = id_and_size(path)
    note_input(identity)
    return Part(path, format_of(path.name, settings) or "text", size, identity=identity)
