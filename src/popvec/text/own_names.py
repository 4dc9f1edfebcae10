"""What a file's start shows of its script. A Chinese or Japanese one is segmented as a whole, and its names learned."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from popvec.options.settings import Settings
from popvec.text.tokens.line_ends import rejoined
from popvec.text.tokens.names import names_in, with_names_joined
from popvec.text.tokens.scripts import is_segmented, unspaced_bytes, with_word_boundaries
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, Chunk, segments

_SAMPLE_BYTES = 1 << 15
_SECTION_BYTES = 1 << 22  # which holds nearly any novel
_SAMPLED_SECTIONS = 2
_ASCII = bytes(range(128))
_MARKER = re.compile(rb"(?<=[\x80-\xbf])\xfe+(?=[\xe0-\xf4])")  # an END_OF_TOKEN between two letters of such scripts


def with_own_names(chunks: Iterator[Chunk], settings: Settings) -> Iterator[Chunk]:
    """The chunks of one file. What is learned depends on its text alone, and not on how that came in chunks."""
    if not (settings.adapts and segments(settings)):
        return chunks
    first, size = [], 0
    for chunk in chunks:
        first.append(chunk)
        size += len(chunk.data)
        if size >= _SAMPLE_BYTES:
            break
    sample = b"".join(chunk.data for chunk in first if not chunk.tokens_given)[:_SAMPLE_BYTES]
    if settings.mends_scripts and _is_persian(sample):
        return (chunk._replace(language=chunk.language or "fa") for chunk in chain(first, chunks))
    if not is_unspaced(sample):
        return chain(first, chunks)
    return (_segmented(section, settings) for section in _sections(chain(first, chunks)))


def _is_persian(sample: bytes) -> bool:
    """Arabic has these letters only in foreign names, and Pashto needs both kinds of yeh."""
    if b"\xd8" not in sample:
        return False
    own, of_pashto = (sum(sample.count(letter.encode()) for letter in letters) for letters in ("پچژگکی", "ښځټډړې"))
    return 50 * own > sample.count(b"\xd8") + sample.count(b"\xd9") and 10 * of_pashto < own


def is_unspaced(sample: bytes) -> bool:
    """Whether a good part of a text's start is in scripts without spaces."""
    if sample.isascii() or 3 * len(sample.translate(None, _ASCII)) <= len(sample):  # quick, and enough for most files
        return False
    return 3 * unspaced_bytes(sample.decode(errors="ignore").encode()) > len(sample)


def _sections(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """Each ends with the first document that ends after _SECTION_BYTES, unless that is as long again."""
    waiting, template = bytearray(), Chunk(b"")
    for chunk in chunks:
        if chunk.tokens_given:
            yield from (template._replace(data=bytes(waiting)), chunk)
            waiting.clear()
            continue
        waiting += chunk.data
        template = chunk
        while cut := _section_end(waiting):
            yield chunk._replace(data=bytes(waiting[:cut]))
            del waiting[:cut]
    yield template._replace(data=bytes(waiting))


def _section_end(text: bytearray) -> int:
    """0 if the section goes on."""
    document_end = text.find(END_OF_DOCUMENT, _SECTION_BYTES) + 1
    return document_end or (len(text) if len(text) > 2 * _SECTION_BYTES else 0)


def _segmented(section: Chunk, settings: Settings) -> Chunk:
    if section.tokens_given:
        return section
    data = _in_words(section.data, settings)
    return section._replace(data=with_names_joined(data, names_in(data)), is_segmented=True)


def _in_words(data: bytes, settings: Settings) -> bytes:
    trusts_spaces = not settings.mends_scripts or is_segmented(data)
    return with_word_boundaries(
        rejoined(data, settings), settings, segments=True, elides=False, links=False, trusts_spaces=trusts_spaces
    )


def with_common_names(chunks: Iterable[Chunk], size: int, settings: Settings) -> Iterator[Chunk]:
    """Text of about `size` bytes, segmented afresh with one list of names, which an even sample of it gives.

    A study needs this: if each file joined its own names, the files would differ in their words for that reason alone.
    """
    sections = [
        section
        if section.tokens_given
        else section._replace(data=_in_words(_MARKER.sub(b"", section.data), settings), is_segmented=True)
        for section in _sections(iter(chunks))
        if section.data
    ]
    share = min(1, _SAMPLED_SECTIONS * _SECTION_BYTES / size)
    names = names_in(b"".join(it.data[: int(share * len(it.data))] for it in sections if not it.tokens_given))
    return (it if it.tokens_given else it._replace(data=with_names_joined(it.data, names)) for it in sections)
