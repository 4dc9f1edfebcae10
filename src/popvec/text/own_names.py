"""A Chinese or Japanese file is segmented as a whole, so that its own names can be learned from it."""

from collections.abc import Iterator
from itertools import chain

from popvec.options.settings import Settings
from popvec.text.tokens.line_ends import rejoined
from popvec.text.tokens.names import with_names_joined
from popvec.text.tokens.scripts import unspaced_bytes, with_word_boundaries
from popvec.text.tokens.tokenise import END_OF_DOCUMENT, END_OF_TOKEN, Chunk, segments

_SAMPLE_BYTES = 1 << 15
_SECTION_BYTES = 1 << 22  # which holds nearly any novel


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
    if not is_unspaced(sample):
        return chain(first, chunks)
    return (_segmented(section, settings) for section in _sections(chain(first, chunks)))


def is_unspaced(sample: bytes) -> bool:
    """Whether a good part of a text's start is in scripts without spaces."""
    return not sample.isascii() and 3 * unspaced_bytes(sample.decode(errors="ignore").encode()) > len(sample)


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
    data = with_word_boundaries(rejoined(section.data, settings), segments=True, elides=False, links=False)
    return section._replace(data=with_names_joined(data) if END_OF_TOKEN in data else data, is_segmented=True)
