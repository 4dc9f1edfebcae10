"""Cutting a large file into ranges, which a cluster's workers read apart."""

import itertools
from dataclasses import replace

from popvec.options.settings import Settings
from popvec.runtime.progress import NoProgress
from popvec.text.chunks import corpus_chunks
from popvec.text.finding import FoundText
from popvec.text.formats import gutenberg
from popvec.text.formats.layout import BLANK_LINES
from popvec.text.formats.plain import is_wrapped
from popvec.text.formats.recognise import by_its_start
from popvec.text.sources.parts import Part, Reading
from popvec.text.sources.streams import COMPRESSIONS, first_text


def split_part(part: Part, settings: Settings, size: int) -> list[Part]:
    """Ranges of about `size` bytes that end between documents, if the file can be entered in the middle."""
    if not part.path or part.size <= size or not (recognised := _if_it_can_be_entered(part, settings)):
        return [part]
    by_line = recognised.format == "jsonl" or settings.split in ("auto", "line")
    cuts = [0]
    with part.path.open("rb") as file:
        for near in range(size, part.size - size // 2, size):
            file.seek(near)
            end = _first_document_end(file.read(min(size // 2, 1 << 20)), by_line)
            if end:
                cuts.append(near + end)
    ranges = itertools.pairwise([*cuts, part.size])
    return [replace(recognised, start=start, size=stop - start, whole=False) for start, stop in ranges]


def _if_it_can_be_entered(part: Part, settings: Settings) -> Part | None:
    """The part with its true format; or None, if how it is read depends on its start or on all of it."""
    if settings.group_by or settings.skip_bad_files or part.suffix in COMPRESSIONS or settings.encoding != "utf-8":
        return None
    recognised = by_its_start(part, settings)
    if recognised.format == "jsonl":
        first_line = first_text(part).lstrip("\ufeff \t\r\n").partition("\n")[0].rstrip()
        # Where the text lies elsewhere than in the usual field, the first lines decide where.
        names_its_text = all(f'"{name}"' in first_line for name in settings.field)
        is_in_one_piece = not (first_line.startswith("{") and first_line.endswith("}") and names_its_text)
    elif recognised.format == "text" and settings.split in ("auto", "line", "paragraph"):
        is_a_book = settings.extract and gutenberg.begins_a_book(first_text(part))
        heeds_layout = settings.split == "auto" or (settings.adapts and settings.split != "line")
        is_in_one_piece = is_a_book or (heeds_layout and is_wrapped(part, settings))
    else:
        return None
    if is_in_one_piece:
        return None
    unfiltered = replace(settings, where=(), metadata=None)
    first = next(corpus_chunks(FoundText([part]), Reading(unfiltered, NoProgress())), None)
    return None if first and first.is_segmented else recognised


def _first_document_end(data: bytes, by_line: bool) -> int:
    """Where the first line or paragraph ends, or 0 if none does."""
    if by_line:
        return data.find(b"\n") + 1
    blank = BLANK_LINES.search(data)
    return blank.end() if blank else 0
