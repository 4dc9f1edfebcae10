"""The text of scanned pages, as ALTO and as PAGE XML: a paragraph for each block, with its broken words rejoined."""

import re
from collections.abc import Iterator

from popvec.text.formats.documents.document import Document, filled
from popvec.text.formats.documents.trees import Element, local_name
from popvec.text.tokens.line_ends import Hyphens

_FURNITURE = frozenset(["page-number", "header", "footer", "catch-word", "signature-mark"])
_BREAK = re.compile(r"(\w[\w\u0300-\u036f]*) ?([-\u2010=⸗¬\u00ad])$")
_SURE_MARKS = "⸗¬\u00ad"

Blocks = list[tuple[Element, list[str]]]  # each with its lines


def read_alto(root: Element, document: Document) -> None:
    """Blocks in the margins hold running heads and page numbers, and are left out."""
    blocks = [
        (block, [" ".join(_alto_words(line)).replace(" \u00ad", "\u00ad") for line in block.iter("{*}TextLine")])
        for block in root.iter("{*}TextBlock")
        if next(block.iterancestors("{*}TopMargin", "{*}BottomMargin"), None) is None
    ]
    document.fields = filled(language=next((block.get("LANG") or block.get("language") for block, _ in blocks), None))
    document.read_as = "scanned pages in ALTO, with a document for each block"
    _add(blocks, document)


def _alto_words(line: Element) -> Iterator[str]:
    """The first half of a broken word may give all of it."""
    is_whole = False
    for piece in line:
        kind, whole = piece.get("SUBS_TYPE"), piece.get("SUBS_CONTENT")
        if local_name(piece) == "HYP" and not is_whole:
            yield "\u00ad"
        elif local_name(piece) == "String" and not (whole and kind == "HypPart2"):
            is_whole = bool(whole) and kind == "HypPart1"
            yield whole if is_whole else piece.get("CONTENT", "")


def read_page(root: Element, document: Document) -> None:
    """PAGE may hold its text at every level, so each region's is taken from just one."""
    order = {reference.get("regionRef"): at for at, reference in enumerate(_in_reading_order(root))}
    regions = [region for region in root.iter("{*}TextRegion") if region.get("type") not in _FURNITURE]
    blocks, initial = Blocks(), ""
    for region in sorted(regions, key=lambda region: order.get(region.get("id"), len(order))):
        lines = [
            _page_text(line) or " ".join(map(_page_text, line.iter("{*}Word")))
            for line in region.findall("{*}TextLine")
        ]
        if not any(lines) and region.find("{*}TextRegion") is None:
            lines = _page_text(region).split("\n")
        if region.get("type") == "drop-capital":
            initial = "".join(lines).strip()
        elif any(lines):
            blocks.append((region, [initial + lines[0], *lines[1:]]))
            initial = ""
    document.read_as = "scanned pages in PAGE XML, with a document for each region"
    _add(blocks, document)


def _in_reading_order(group: Element) -> Iterator[Element]:
    if local_name(group) == "PcGts":
        members = group.findall("{*}Page/{*}ReadingOrder")
    else:
        members = sorted(group, key=lambda member: int(index) if (index := member.get("index", "")).isdecimal() else 0)
    for member in members:
        if member.get("regionRef"):
            yield member
        yield from _in_reading_order(member)


def _page_text(element: Element) -> str:
    """Of several readings, that with the lowest index is the main one."""
    readings = sorted(element.findall("{*}TextEquiv"), key=lambda reading: reading.get("index", "0").zfill(4))
    return (
        (readings[0].findtext("{*}Unicode") or readings[0].findtext("{*}PlainText") or "").strip() if readings else ""
    )


def _add(blocks: Blocks, document: Document) -> None:
    """A word may be broken at the end of a block too. That block then goes on in the next."""
    hyphens, text = Hyphens("\n".join(line for _, lines in blocks for line in lines)), ""
    for block, lines in blocks:
        for number, line in enumerate(filter(None, map(str.strip, lines))):
            broken, second = _BREAK.search(text[-60:]), re.match(r"\w+", line)
            is_sure = broken and second and broken[2] in _SURE_MARKS and (line[0].islower() or broken[2] == "\u00ad")
            if broken and second and (is_sure or hyphens.break_one_word(broken[1], second[0])):
                text = document.paragraphs[-1] = text[:-1].rstrip() + line
            elif number:
                text = document.paragraphs[-1] = f"{text}\n{line}"
            else:
                document.paragraphs.append(text := line)
                document.lines.append(block.sourceline or 0)
