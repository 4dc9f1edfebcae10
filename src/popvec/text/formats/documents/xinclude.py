"""XInclude, for files that lie within the input's folder."""

import copy
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlsplit

from lxml import etree

from popvec.text.formats.documents.document import LARGEST_DOCUMENT, BadDocumentError, decoded
from popvec.text.formats.documents.trees import Element, local_name, parse_xml
from popvec.text.sources.parts import Home

INCLUDE = "{http://www.w3.org/2001/XInclude}include"
_FALLBACK = "{http://www.w3.org/2001/XInclude}fallback"
_DONE = "included-by-popvec"
_MOST_INCLUDES = 20_000


def includes_in(root: Element) -> Iterator[Element]:
    """But for those in a fallback, which count only if that is taken."""
    return (include for include in root.iter(INCLUDE) if next(include.iterancestors(_FALLBACK), None) is None)


def is_text_of_corpus(include: Element) -> bool:
    """Whether it includes a whole text in a TEI corpus. Such a text is read as a file of its own."""
    parent = include.getparent()
    return (
        parent is not None
        and local_name(parent).startswith("teiCorpus")
        and not include.get("xpointer")
        and (parent.find("{*}teiHeader") is not None)
    )


def included_file(include: Element, home: Home) -> Path | None:
    """None if it is missing, and has a fallback or could hold no text."""
    href = include.get("href", "")
    path = home.path.parent / unquote(href)
    if urlsplit(href).scheme or not path.resolve().is_relative_to(home.folder.resolve()):
        raise BadDocumentError(
            f"it includes {href}, which is outside the input's folder. Give a folder that holds both.",
            include.sourceline,
        )
    if path.is_file():
        return path
    if include.find(_FALLBACK) is None and next(include.iterancestors("{*}classDecl"), None) is None:
        raise BadDocumentError(f"it includes {href}, which is missing. Put that file in place.", include.sourceline)
    return None


def expand_includes(root: Element, home: Home | None, notes: list[str]) -> None:
    """Put what each include names in its place."""
    waiting: list[tuple[Element, Home | None, tuple[Path, ...]]] = [
        (include, home, ()) for include in includes_in(root)
    ]
    count = size = 0
    while waiting:
        include, its_home, above = waiting.pop()
        if its_home is None:
            raise BadDocumentError("it includes other files. Unpack or download them all, and give their folder.")
        if not above and is_text_of_corpus(include):
            _put_in_place_of(include, "", [])
            continue
        path = included_file(include, its_home)
        if path is None:
            fallback = include.find(_FALLBACK)
            text, elements = ("", []) if fallback is None else (fallback.text or "", list(fallback))
        else:
            count, size = count + 1, size + path.stat().st_size
            if path.resolve() in above or count > _MOST_INCLUDES or size > LARGEST_DOCUMENT:
                raise BadDocumentError("its includes go round in a circle, or come to over 20,000 files or 512 MiB.")
            text, elements = _contents(include, path, notes)
            its_home, above = its_home._replace(path=path), (*above, path.resolve())
        _put_in_place_of(include, text, elements)
        waiting += [(inner, its_home, above) for element in elements for inner in includes_in(element)]
    etree.strip_tags(root, _DONE)


def _contents(include: Element, path: Path, notes: list[str]) -> tuple[str, list[Element]]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise BadDocumentError(f"it includes {path.name}: {error.strerror}. Check its permissions.") from None
    if include.get("parse") == "text":
        return decoded(data, include.get("encoding") or "utf-8", "strict", is_declared=True), []
    root, pointer = parse_xml(data, notes, path.name), include.get("xpointer")
    if pointer is None:
        return "", [root]
    found = root.xpath("//*[@xml:id = $id]", id=pointer.removeprefix("element(").removesuffix(")"))
    if not found:
        raise BadDocumentError(
            f"it includes {pointer!r} of {path.name}, which is the xml:id of nothing there. Mend it."
        )
    element = copy.deepcopy(found[0])
    element.tail = None
    return "", [element]


def _put_in_place_of(include: Element, text: str, elements: list[Element]) -> None:
    include.clear(keep_tail=True)
    include.tag, include.text = _DONE, text
    include.extend(elements)
