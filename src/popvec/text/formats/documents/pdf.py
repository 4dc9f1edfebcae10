"""PDF, through PDFium: each page's lines in the order in which the file draws them, with where they stand."""

import ctypes
import re
import threading
import unicodedata
from itertools import pairwise
from typing import Any

import pypdfium2
from pypdfium2 import raw

from popvec.options.wording import counted, some_of
from popvec.text.formats.documents.document import BadDocumentError, Document, Request, filled
from popvec.text.formats.documents.page_layout import Line, paragraphs_of, without_running_heads

# PDFium puts a mark in place of a hyphen that ends a line, and no line break after it.
_HYPHEN_MARKS = "\x02\ufffe"
_LINE = re.compile(rf"[^\s{_HYPHEN_MARKS}][^\r\n{_HYPHEN_MARKS}]*[{_HYPHEN_MARKS}]?")
_ARABIC_WORD = re.compile("[\u0620-\u065f\u0670-\u06d3\ufb50-\ufdc7\ufe70-\ufefc]{2,}")
# Many fonts map a Chinese character's shape to the radical that looks the same.
_RADICAL = re.compile("[\u2e80-\u2fd5]")
_NOT_IN_NFKC = dict(
    zip(
        "⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻪⻫⻬⻭⻮⻯⻰⻲",
        "民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄黾斉齐歯齿竜龙亀",
    )
)
_OVERLAP = 0.5  # points
_LABEL = 12  # characters; a scanner may stamp so many on a page
_pdfium = threading.Lock()  # it must not be called from two threads at once


def read_pdf(data: bytes, _: Request) -> Document:
    """Each paragraph has the field `page`, where it begins."""
    with _pdfium:
        try:
            with pypdfium2.PdfDocument(data) as pdf:
                about = pdf.get_metadata_dict()
                pages, scanned = _pages(pdf)
        except (pypdfium2.PdfiumError, UnicodeError) as error:
            if getattr(error, "err_code", None) in (raw.FPDF_ERR_PASSWORD, raw.FPDF_ERR_SECURITY):
                raise BadDocumentError("it is locked with a password. Save a copy without one.") from None
            raise BadDocumentError(f"it is damaged, or no PDF ({str(error).rstrip('.')}). Copy it again.") from None
    if scanned and sum(map(_length, pages)) < _LABEL * len(pages):
        raise BadDocumentError("it is scanned: its pages are pictures, with no text. Run OCR on it, as with ocrmypdf.")

    document = Document(fields=filled(title=about.get("Title"), author=about.get("Author")), cited_by="page")
    if scanned:
        document.notes.append(
            f"has {counted(len(scanned), 'page')} with pictures for text, perhaps scanned: {some_of(scanned)}."
        )
    for page, text in paragraphs_of(without_running_heads(pages)):
        document.paragraphs.append(_RADICAL.sub(_character_of, text))
        document.own_fields.append({"page": str(page)})
    return document


def _character_of(radical: re.Match[str]) -> str:
    return _NOT_IN_NFKC.get(radical[0]) or unicodedata.normalize("NFKC", radical[0])


def _pages(pdf: Any) -> tuple[list[list[Line]], list[str]]:
    """Each page's lines, and the numbers of the pages that have pictures in place of text."""
    pages, scanned = [], []
    for number, page in enumerate(pdf, 1):
        pages.append(_lines(page.get_textpage(), number))
        if _length(pages[-1]) < _LABEL and any(drawn.type != raw.FPDF_PAGEOBJ_TEXT for drawn in page.get_objects()):
            scanned.append(str(number))
        page.close()
    return pages, scanned


def _length(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)


def _lines(text_page: Any, page: int) -> list[Line]:
    handle, box = text_page.raw, raw.FS_RECTF()
    text = text_page.get_text_range(errors="replace")
    is_aligned = len(text) == text_page.count_chars()  # as a rule; else each index must be looked up

    def measure(at: int) -> None:
        if not is_aligned:
            at = raw.FPDFText_GetCharIndexFromTextIndex(handle, len(text[:at].encode("utf-16-le")) // 2)
        raw.FPDFText_GetLooseCharBox(handle, at, ctypes.byref(box))

    def in_reading_order(word: re.Match[str]) -> str:
        """PDFium gives some Arabic words from left to right, as browsers draw them. Their letters' places tell."""
        centres = []
        for at in range(*word.span()):
            measure(at)
            centres.append((box.left + box.right) / 2)
        if all(right >= left - _OVERLAP for right, left in pairwise(centres)):
            return word[0]
        return "".join(letter for _, letter in sorted(zip(centres, word[0]), key=lambda placed: -placed[0]))

    lines = []
    for match in _LINE.finditer(_ARABIC_WORD.sub(in_reading_order, text)):
        line = match[0].rstrip()
        measure(match.start() + len(line) - 1)
        right = box.right
        measure(match.start())
        if line[-1] in _HYPHEN_MARKS:
            line = line[:-1] + "-"
        lines.append(Line(line, page, box.left, right, box.bottom, max(box.top - box.bottom, 1)))
    return lines
