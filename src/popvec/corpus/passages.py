"""An occurrence in the text around it, as it was written."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.runtime.arrays import Array, starts_of
from popvec.text.tokens.line_ends import WORD_JOINER
from popvec.text.tokens.normalise import AS_WRITTEN
from popvec.text.tokens.phrases import PhraseJoiner
from popvec.text.tokens.tokenise import END_OF_TOKEN, Block, locate_tokens
from popvec.text.tokens.words import Words

REACH = 90  # characters on each side
MOST_REACH = 5000
_LINE_END = re.compile(b"\n|" + WORD_JOINER)  # the second stands where a word was rejoined
_BYTES_FOR_A_CHARACTER = 40  # so many are read, which is enough unless nearly all is white space


class Passage(NamedTuple):
    """`match` is the occurrence as written, and is text[start:end]. `source` is the record's id, or a file and line."""

    text: str
    match: str
    source: str
    start: int
    end: int


class _Offsets(NamedTuple):
    """A record's text, and the bytes at which each of its tokens begins and ends, and each of its lines ends."""

    text: bytes
    starts: Array
    stops: Array
    line_ends: Array
    between_tokens: bytes  # what to show for an END_OF_TOKEN


def _shown(between_tokens: bytes, data: bytes) -> str:
    data = data.replace(END_OF_TOKEN, between_tokens).replace(WORD_JOINER, b"")
    return re.sub(r"\s+", " ", data.decode(errors="ignore").translate(AS_WRITTEN))


class Passages:
    """Tokens do not keep their offsets, so a record is cut into tokens again when a passage of it is wanted."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._joiner = PhraseJoiner(collection.settings.phrases) if collection.settings.phrases else None
        self._latest: tuple[int, _Offsets] | None = None

    def at(self, place: int, length: int = 1, reach: int = REACH) -> Passage:
        """The passage around the `length` tokens from this place on."""
        collection = self._collection
        record = int(collection.records_at(np.array(place)))
        text, starts, stops, line_ends, between_tokens = self._offsets(record)
        first = place - collection.stream.ends[record] - 1
        start, stop = int(starts[first]), int(stops[first + length - 1])

        shown = functools.partial(_shown, between_tokens)
        before = shown(text[max(0, start - reach * _BYTES_FOR_A_CHARACTER) : start]).lstrip()
        after = shown(text[stop : stop + reach * _BYTES_FOR_A_CHARACTER]).rstrip()
        if len(before) > reach:
            before = "…" + (before[-reach:].partition(" ")[2] or before[-reach:])
        if len(after) > reach:
            after = (after[:reach].rpartition(" ")[0] or after[:reach]) + "…"
        match = shown(text[start:stop])
        source = collection.records.source(record, int(line_ends.searchsorted(start)))
        return Passage(before + match + after, match, source, start=len(before), end=len(before) + len(match))

    def marked(self, record: int, places: Array, lengths: Array) -> tuple[bytes, Array, Array, Callable[[bytes], str]]:
        """A record's bytes, those at which these occurrences begin and end, and what makes text of a piece."""
        if not len(places):
            chunks = self._collection.records.chunks(record)
            between_tokens = b" " if chunks[0].tokens_given else b""
            return b"".join(chunk.data for chunk in chunks), places, places, functools.partial(_shown, between_tokens)
        text, starts, stops, _, between_tokens = self._offsets(record)
        firsts = places - self._collection.stream.ends[record] - 1
        return text, starts[firsts], stops[firsts + lengths - 1], functools.partial(_shown, between_tokens)

    def from_distinct_records(self, places: Array, lengths: Array, count: int) -> list[Passage]:
        """The passages of the first `count` occurrences that lie in different records."""
        _, firsts = np.unique(self._collection.records_at(places), return_index=True)
        return [self.at(int(places[at]), int(lengths[at])) for at in np.sort(firsts)[:count]]

    def _offsets(self, record: int) -> _Offsets:
        latest = self._latest  # another thread may replace it
        if latest is None or latest[0] != record:
            self._latest = latest = record, self._locate(record)
        return latest[1]

    def _locate(self, record: int) -> _Offsets:
        chunks = self._collection.records.chunks(record)
        parts = [locate_tokens(chunk, self._collection.settings) for chunk in chunks]
        bytes_before = starts_of(np.array([len(part.text) for part in parts]))
        starts = np.concatenate([part.starts + before for part, before in zip(parts, bytes_before)])
        stops = np.concatenate([part.stops + before for part, before in zip(parts, bytes_before)])
        if self._joiner:
            words_before = starts_of(np.array([part.block.words.size for part in parts]))
            ids = np.concatenate([part.block.ids + before for part, before in zip(parts, words_before)])
            whole = Block(ids.astype(np.int32), *Words.joined([part.block.words for part in parts]))
            bounds = starts_of(self._joiner.token_counts(whole))
            starts, stops = starts[bounds[:-1]], stops[bounds[1:] - 1]
        # Between given tokens the marker stands for a space. In other text, a segmenter put it where there was none.
        between_tokens = b" " if chunks[0].tokens_given else b""
        text = b"".join(part.text for part in parts)
        line_ends = [end.start() for end in _LINE_END.finditer(text, len(text) - len(text.lstrip()))]
        return _Offsets(text, starts, stops, np.array(line_ends, np.int64), between_tokens)
