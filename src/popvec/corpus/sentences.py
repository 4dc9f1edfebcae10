"""Where sentences end. Tokens keep no punctuation, so this goes back to the text."""

import re

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.passages import Passages
from popvec.runtime.arrays import Array, spans_by_size, starts_of
from popvec.text.blocks import BLOCK_BYTES, packed
from popvec.text.tokens.tokenise import locate_tokens

# A full stop ends no sentence after an initial, a title or a word without vowels, or with no space after it.
_END = re.compile(
    rb"[.!?\xe3\xef](?:(?<=[!?])|(?<=\xe3)\x80\x82|(?<=\xef)\xbc[\x81\x9f]|(?<=\.)(?![\w,;])(?<!\b\w\.)"
    rb"(?<!\b[^\WaeiouyAEIOUY\d]{2}\.)(?<!\b(?i:mrs|sen|rep|gov|gen|rev|hon)\.)(?<!\b(?i:prof|capt)\.))"
)
_SHARE_KEPT = 0.2  # where so many of the records are wanted, all are gone through and the result is kept


def are_within_sentences(text: Collection, places: Array, lengths: Array) -> Array:
    """Whether each run of so many tokens from these places lies within one sentence."""
    records = np.unique(text.records_at(places[lengths > 1]))
    if not len(records):
        return np.ones(len(places), np.bool_)
    if len(records) > _SHARE_KEPT * len(text.records):
        ends = text.cache.arrays(
            "sentences", lambda: {"steps": np.diff(_ends(text, np.arange(len(text.records))), prepend=0)}
        )["steps"].cumsum()
    else:
        ends = _ends(text, records)
    return np.searchsorted(ends, places) == np.searchsorted(ends, places + lengths - 1)


def _ends(text: Collection, records: Array) -> Array:
    """The places of the tokens in these records that end a sentence, in order."""
    found = [np.empty(0, np.int64)]
    for span in spans_by_size(text.records.positions.lengths[records], BLOCK_BYTES):
        some = records[span]
        located = (locate_tokens(it, text.settings) for it in packed(text.records.take(some).all_chunks(), BLOCK_BYTES))
        is_end = np.concatenate([_are_ends(*tokens) for tokens in located])
        if len(is_end) != text.lengths[some].sum():  # tokens were dropped or joined, so each record goes by itself
            passages = Passages(text)
            is_end = np.concatenate([_are_ends(*passages.offsets(record)[:3]) for record in some.tolist()])
        numbers, firsts = np.flatnonzero(is_end), starts_of(text.lengths[some])[:-1]
        own = np.searchsorted(firsts, numbers, "right") - 1
        found.append(text.stream.ends[some[own]] + 1 + numbers - firsts[own])
    return np.concatenate(found)


def _are_ends(data: bytes, starts: Array, stops: Array) -> Array:
    marks = np.array([mark.start() for mark in _END.finditer(data)], np.int64)
    return np.searchsorted(marks, stops) < np.searchsorted(marks, np.append(starts[1:], len(data))[: len(stops)])
