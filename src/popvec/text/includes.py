"""Files that other XML files include. Each is read once, and a TEI corpus such as ParlaMint by what its root names."""

import mmap
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from popvec.options.errors import require
from popvec.options.settings import Settings
from popvec.options.wording import counted, some_of
from popvec.runtime.inputs import file_id, note_input
from popvec.runtime.progress import Progress
from popvec.text.formats.documents.document import LARGEST_DOCUMENT, BadDocumentError
from popvec.text.sources.parts import Home, Part, Place


def with_includes(parts: list[Part], folders: dict[int, Path], settings: Settings, progress: Progress) -> list[Part]:
    """The parts that are to be read. `folders` has, for each, the input's folder that it was found in or beside."""
    homes = {
        at: Home(part.path, folders[at])
        for at, part in enumerate(parts)
        if part.format == "xml" and part.path and part.size
    }
    taken: set[object] = set()
    texts_by_root: dict[int, list[Part]] = {}
    for at in sorted(homes, key=lambda at: len(homes[at].path.parts)):
        if file_id(homes[at].path) not in taken:
            texts = _included_by(homes[at], taken)
            if texts:
                home = homes[at]._replace(corpus=homes[at].path)
                texts_by_root[at] = [
                    Part(text, "xml", text.stat().st_size, home=home._replace(path=text)) for text in texts
                ]
    passed_over = _other_editions(parts, list(texts_by_root), settings) if texts_by_root else set()

    kept: list[Part] = []
    skipped = []
    for at, part in enumerate(parts):
        if part.path and taken and file_id(part.path) in taken:
            continue
        if at in passed_over:
            skipped.append(part.name)
        else:
            kept += [replace(part, home=homes[at]) if at in homes else part, *texts_by_root.get(at, [])]
    if skipped:
        roots = some_of([parts[at].name for at in texts_by_root if at not in passed_over])
        progress.notice(
            f"The corpus is what {roots} includes. Skipped {counted(len(skipped), 'other file')} beside it: "
            f"{some_of(skipped, 3)}."
        )
    return kept


def _other_editions(parts: list[Part], roots: list[int], settings: Settings) -> set[int]:
    """A corpus's folder often holds it again: annotated as NAME.ana.xml, translated as NAME-en, or in other formats."""
    paths = {at: Path(parts[at].name) for at in roots}

    def preference(at: int) -> tuple[bool, int]:
        return (".ana" in paths[at].suffixes) == (settings.layer == "form"), len(paths[at].name)

    def is_edition_of(at: int, other: int) -> bool:
        names = sorted(paths[number].name.partition(".")[0] for number in (at, other))
        first, second = (paths[number].parent for number in (at, other))
        are_together = first.parent == second.parent and first.name.partition(".")[0] == second.name.partition(".")[0]
        return are_together and names[1] in (names[0], f"{names[0]}-en")

    chosen = {min((other for other in roots if is_edition_of(at, other)), key=preference) for at in roots}
    folders = {paths[at].parent for at in roots}
    # ParlaMint is packed with ParlaMint-GB.txt beside ParlaMint-GB.TEI.
    stems = _without_editions(folders)

    def is_beside_a_root(part: Part) -> bool:
        above = Path(part.name).parents
        return not (folders.isdisjoint(above) and stems.isdisjoint(_without_editions(above)))

    return {at for at, part in enumerate(parts) if at not in chosen and is_beside_a_root(part)}


def _included_by(home: Home, taken: set[object], above: tuple[Path, ...] = ()) -> list[Path]:
    """The texts that a corpus includes. Every file that it includes, at any depth, is added to `taken`."""
    if not _mentions_xinclude(home.path):
        return []
    require("lxml", "documents")
    from popvec.text.formats.documents.trees import parse_xml
    from popvec.text.formats.documents.xinclude import included_file, includes_in, is_text_of_corpus

    try:
        root = parse_xml(home.path.read_bytes(), [])
    except BadDocumentError:  # its reader will say so
        return []
    texts = []
    for include in includes_in(root):
        try:
            path = included_file(include, home)
        except BadDocumentError as error:
            if is_text_of_corpus(include):
                raise Place(str(home.path), error.line).error(error.problem) from None
            continue
        if path is None:
            continue
        note_input(path)
        is_new = file_id(path) not in taken
        if file_id(path) == file_id(home.path) or path.resolve() in above:
            raise Place(str(home.path), include.sourceline).error("its includes go round in a circle. Mend them.")
        taken.add(file_id(path))
        if is_text_of_corpus(include):
            texts.append(path)
        if is_new and include.get("parse") != "text":
            texts += _included_by(home._replace(path=path), taken, (*above, home.path.resolve()))
    return texts


def _mentions_xinclude(path: Path) -> bool:
    with (
        suppress(OSError, ValueError),
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return len(data) <= LARGEST_DOCUMENT and data.find(b"www.w3.org/2001/XInclude") >= 0
    return False


def _without_editions(folders: Iterable[Path]) -> set[Path]:
    """Those that are named like ParlaMint-GB.TEI, without that ending."""
    return {folder.with_name(folder.name.partition(".")[0]) for folder in folders if "." in folder.name[1:-1]}
