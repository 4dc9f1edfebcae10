"""An occurrence in the text around it, as it was written."""

import functools
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.runtime.arrays import Array, starts_of
from popvec.runtime.cancelling import stop_if_cancelled
from popvec.text.tokens.line_ends import WORD_JOINER
from popvec.text.tokens.normalise import AS_WRITTEN
from popvec.text.tokens.phrases import PhraseJoiner
from popvec.text.tokens.tokenise import END_OF_TOKEN, Block, kept_tokens, locate_tokens
from popvec.text.tokens.words import Words

REACH = 90  # characters on each side
MOST_REACH = 5000
_WHITE_SPACE = re.compile(r"\s\s+|[^\S ]")
_STAND_IN = chr(next(iter(AS_WRITTEN))).encode()[:2]  # how each of them begins
_BYTES_FOR_A_CHARACTER = (2, 40)  # so many are read at first, and then if those held too few characters


class Passage(NamedTuple):
    """`match` is the occurrence as written, and is text[start:end]. `source` is the record's id, or a file and line."""

    text: str
    match: str
    source: str
    start: int
    end: int


class _Offsets(NamedTuple):
    """A record's text, and the bytes at which each of its tokens begins and ends."""

    text: bytes
    starts: Array
    stops: Array
    between_tokens: bytes  # what to show for an END_OF_TOKEN


def _shown(between_tokens: bytes, data: bytes) -> str:
    data = data.replace(END_OF_TOKEN, between_tokens).replace(WORD_JOINER, b"")
    text = data.decode(errors="ignore")
    return _WHITE_SPACE.sub(" ", text.translate(AS_WRITTEN) if _STAND_IN in data else text)


class Passages:
    """Tokens do not keep their offsets, so a record is cut into tokens again when a passage of it is wanted."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._joiner = PhraseJoiner(collection.settings.phrases) if collection.settings.phrases else None
        self._latest: tuple[int, _Offsets] | None = None

    def at(self, place: int, length: int = 1, reach: int = REACH) -> Passage:
        """The passage around the `length` tokens from this place on."""
        stop_if_cancelled()
        collection = self._collection
        record = int(collection.records_at(np.array(place)))
        text, starts, stops, between_tokens = self.offsets(record)
        first = place - collection.stream.ends[record] - 1
        start, stop = int(starts[first]), int(stops[first + length - 1])

        shown = functools.partial(_shown, between_tokens)
        for most_bytes in (reach * size + 8 for size in _BYTES_FOR_A_CHARACTER):
            before = shown(text[max(0, start - most_bytes) : start]).lstrip()
            after = shown(text[stop : stop + most_bytes]).rstrip()
            if (len(before) > reach or start <= most_bytes) and (len(after) > reach or stop + most_bytes >= len(text)):
                break
        if len(before) > reach:
            before = "…" + (before[-reach:].partition(" ")[2] or before[-reach:])
        if len(after) > reach:
            after = (after[:reach].rpartition(" ")[0] or after[:reach]) + "…"
        match = shown(text[start:stop])
        earlier = text[:start].lstrip()  # a WORD_JOINER stands where a word was rejoined over a line's end
        source = collection.records.source(
            record, earlier.count(b"\n") + earlier.count(WORD_JOINER), earlier.count(b"\f")
        )
        return Passage(before + match + after, match, source, start=len(before), end=len(before) + len(match))

    def at_each(self, places: Array, lengths: Array) -> list[Passage]:
        """Many passages, for which each record is cut into tokens once."""
        order = np.argsort(places, kind="stable")
        found = list(map(self.at, places[order].tolist(), lengths[order].tolist()))
        return [found[at] for at in np.argsort(order).tolist()]

    def marked(self, record: int, places: Array, lengths: Array) -> tuple[bytes, Array, Array, Callable[[bytes], str]]:
        """A record's bytes, those at which these occurrences begin and end, and what makes text of a piece."""
        if not len(places):
            chunks = self._collection.records.chunks(record)
            between_tokens = b" " if chunks[0].tokens_given else b""
            return b"".join(chunk.data for chunk in chunks), places, places, functools.partial(_shown, between_tokens)
        text, starts, stops, between_tokens = self.offsets(record)
        firsts = places - self._collection.stream.ends[record] - 1
        return text, starts[firsts], stops[firsts + lengths - 1], functools.partial(_shown, between_tokens)

    def from_distinct_records(self, places: Array, lengths: Array, count: int) -> list[Passage]:
        """The passages of the first `count` occurrences that lie in different records."""
        _, firsts = np.unique(self._collection.records_at(places), return_index=True)
        return [self.at(int(places[at]), int(lengths[at])) for at in np.sort(firsts)[:count]]

    def offsets(self, record: int) -> _Offsets:
        """A record's text, and where its tokens lie in that."""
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
        if len(starts) != self._collection.lengths[record]:  # some were dropped or joined
            blocks, is_kept = zip(*(kept_tokens(chunk, self._collection.settings) for chunk in chunks))
            starts, stops = starts[np.concatenate(is_kept)], stops[np.concatenate(is_kept)]
            if self._joiner:
                words_before = starts_of(np.array([block.words.size for block in blocks]))
                ids = np.concatenate([block.ids + before for block, before in zip(blocks, words_before)])
                whole = Block(ids.astype(np.int32), *Words.joined([block.words for block in blocks]))
                bounds = starts_of(self._joiner.token_counts(whole))
                starts, stops = starts[bounds[:-1]], stops[bounds[1:] - 1]
        # Between given tokens the marker stands for a space. In other text, a segmenter put it where there was none.
        between_tokens = b" " if chunks[0].tokens_given else b""
        return _Offsets(b"".join(part.text for part in parts), starts, stops, between_tokens)
