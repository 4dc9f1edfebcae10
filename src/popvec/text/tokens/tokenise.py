"""Chunks of UTF-8 into blocks of token ids."""

import functools
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from popvec.options.settings import Settings
from popvec.runtime.arrays import Array, scratch
from popvec.text.tokens.languages import DOTLESS_I, elided_words, elision, stop_list
from popvec.text.tokens.line_ends import open_break, rejoined
from popvec.text.tokens.normalise import (
    LETTER,
    LONGEST_WORD,
    character_class,
    has_dotless_i,
    normalise,
    normalise_each,
    stemmed,
)
from popvec.text.tokens.patterns import matched_spans, matched_tokens, pattern_for
from popvec.text.tokens.replacements import are_replaced, replaced
from popvec.text.tokens.scripts import segmented, unspaced_bytes, with_word_boundaries
from popvec.text.tokens.words import Words, are_listed

# Neither byte occurs in UTF-8.
END_OF_DOCUMENT = b"\xff"
END_OF_TOKEN = b"\xfe"

PADDING = END_OF_TOKEN * 17  # the kernel reads 16 bytes at a time

DECLARED_STOP_WORDS = ("<those of each file's language>",)

END = -1  # the id that follows a document's last token
_DROPPED = -2
_QUEUED_TOKENS = 128


class Chunk(NamedTuple):
    """Text that ends between tokens. Its last document may go on in the next chunk."""

    data: bytes
    tokens_given: bool = False  # then END_OF_TOKEN alone separates tokens
    language: str = ""  # that its file declares
    is_segmented: bool = False  # then its scripts without spaces have their END_OF_TOKEN already


class Block(NamedTuple):
    """A chunk's tokens, as ids of its own words. A word may stand in `words` more than once."""

    ids: Array
    text: Array
    starts: Array
    hashes: Array

    @property
    def words(self) -> Words:
        """The words that `ids` refer to."""
        return Words(self.text, self.starts, self.hashes)


Blocks = Callable[[], Iterable[Block]]  # a text that can be gone through again


def no_blocks() -> Iterable[Block]:
    """Stands for a text that was not kept."""
    return ()


class Skipped(NamedTuple):
    """Tokens that were too long, and the beginning of one of them."""

    tokens: int = 0
    example: str = ""


class Located(NamedTuple):
    """The bytes of `text` at which each token begins and ends."""

    text: bytes
    starts: Array
    stops: Array


def tokenise(chunk: Chunk, settings: Settings) -> tuple[Block, Skipped]:
    """A chunk's tokens, normalised and without stop words."""
    settings = _in_language(settings, chunk.language)
    _, data, mode = _prepared(chunk, settings)
    ids, words, unfinished = _raw_tokens(data, mode, settings)
    block, skipped, _ = _normalised(ids, words, unfinished, settings)
    return block, skipped


def locate_tokens(chunk: Chunk, settings: Settings) -> Located:
    """For a chunk with no END_OF_DOCUMENT in it. Stop words and the like are still among these tokens."""
    from popvec.text.tokens import tokenise_kernels

    settings = _in_language(settings, chunk.language)
    text, data, mode = _prepared(chunk, settings)
    if mode == "given" and not chunk.tokens_given:
        starts, stops = np.array(list(matched_spans(text, pattern_for(text, settings))), np.int64).reshape(-1, 2).T
    else:
        starts, stops = np.empty((2, len(data) // 2 + 1), np.int64)
        count = tokenise_kernels.find_spans(data, _classes_for(data, mode), starts, stops)
        starts, stops = starts[:count], stops[:count]
    return Located(text.removesuffix(PADDING), starts, stops)


def kept_tokens(chunk: Chunk, settings: Settings) -> tuple[Block, Array]:
    """What `tokenise` gives, and which of the tokens that `locate_tokens` finds those are."""
    settings = _in_language(settings, chunk.language)
    _, data, mode = _prepared(chunk, settings)
    ids, words, unfinished = _raw_tokens(data, mode, settings)
    block, _, is_word_kept = _normalised(ids.copy(), words, unfinished, settings)
    return block, is_word_kept[ids]


def _in_language(settings: Settings, declared: str) -> Settings:
    """The language that a file declares serves where the settings name none."""
    if settings.language or not declared:
        return settings
    if elided_words(declared) or declared in (*DOTLESS_I, "ro", "fa"):
        settings = replace(settings, language=declared)
    if settings.stop_words == DECLARED_STOP_WORDS:
        words = stop_list(declared)
        spellings = {normalise(word, settings) for word in (*words, *map(str.capitalize, words))}
        settings = replace(settings, stop_words=tuple(sorted(spellings)))
    return settings


def segments(settings: Settings) -> bool:
    """Whether scripts without spaces are cut into words."""
    return settings.tokens == "icu" or (settings.adapts and settings.tokens == "words" and not settings.token_pattern)


def _prepared(chunk: Chunk, settings: Settings) -> tuple[bytes, Array, str]:
    """The text with its words rejoined and parted; the bytes for the kernel; and the mode in which it reads them."""
    text = data = chunk.data
    mode = "given"
    if not chunk.tokens_given:
        text = data = _parted(rejoined(text, settings), settings, chunk.is_segmented)
        pattern = pattern_for(text, settings)
        if pattern:
            data = matched_tokens(text, pattern)
        else:
            mode = settings.tokens
    if not data.endswith(PADDING):
        data += PADDING
    return text, np.frombuffer(data, np.uint8), mode


def _parted(text: bytes, settings: Settings, is_segmented: bool) -> bytes:
    """Put END_OF_TOKEN between the words that the language writes without a space."""
    apostrophes = elision(settings.language)
    if apostrophes and not settings.token_pattern:
        text = apostrophes.sub("\\g<0>\udcfe", text.decode(errors="surrogateescape")).encode(errors="surrogateescape")
    if not settings.adapts:
        return segmented(text) if settings.tokens == "icu" else text
    if not segments(settings):
        return text
    by_rule = not settings.token_pattern
    elides = by_rule and not settings.language
    return with_word_boundaries(text, settings, segments=not is_segmented, elides=elides, links=by_rule)


def _raw_tokens(data: Array, mode: str, settings: Settings) -> tuple[Array, Words, Array]:
    """Each token's id, the distinct words, and the numbers of those that Python has yet to normalise."""
    all_in_python = bool(settings.stem) or has_dotless_i(settings)
    fold = _ascii_fold(mode, settings.keep_case or all_in_python)
    ids, words, is_ascii = _scan(data, fold, _classes_for(data, mode))
    is_unfinished = all_in_python | ~is_ascii | (words.lengths > LONGEST_WORD)
    if settings.numbers != "keep":
        is_unfinished |= np.isin(words.text[words.starts[:-1]], list(b"0123456789"))
    if settings.replace:
        is_unfinished |= are_replaced(words, settings)
    return ids, words, np.flatnonzero(is_unfinished)


def last_boundary(data: bytes, settings: Settings) -> int:
    """The last place where this text can be cut without changing its tokens, or 0."""
    from popvec.text.tokens import tokenise_kernels

    array = np.frombuffer(data, np.uint8)
    mode = settings.tokens
    if settings.keep or settings.token_pattern:
        mode = "whitespace"
    cut = tokenise_kernels.last_boundary(array, _classes_for(array, mode))
    hyphen = open_break(data, cut, settings)
    if hyphen is not None:
        cut = tokenise_kernels.last_boundary(array[:hyphen], _classes_for(array, mode))
    # To ICU, pages without a space or a stop are not one word. Cutting them anywhere splits one word at most.
    if not cut and (settings.tokens == "icu" or (segments(settings) and unspaced_bytes(data))):
        return len(data)
    return cut


def _scan(data: Array, fold: Array, classes: Array) -> tuple[Array, Words, Array]:
    """Each token's id, the distinct words, and which are ASCII. If the hash table fills, a larger one is tried."""
    from popvec.text.tokens import tokenise_kernels

    ids = scratch("ids", len(data) + 1, np.int32)
    text = scratch("text", len(data), np.uint8)
    queue = np.empty((_QUEUED_TOKENS, 4), np.int64)
    slots = 1 << max(6, (len(data) // 48).bit_length())
    while True:
        table = scratch("table", 2 * slots, np.uint64)
        table[:] = 0
        starts = np.empty(slots // 2 + 2, np.int64)
        is_ascii = np.empty(slots // 2 + 1, np.bool_)
        count, words = tokenise_kernels.scan(data, fold, classes, table, queue, ids, text, starts, is_ascii)
        if count >= 0:
            return ids[:count], Words.hashed(text[: starts[words]], starts[: words + 1]), is_ascii[:words]
        slots *= 4


def _normalised(ids: Array, words: Words, unfinished: Array, settings: Settings) -> tuple[Block, Skipped, Array]:
    """The kernel folds only ASCII. Python finishes the other words, once for each distinct one.

    The last result says which of `words` were kept. `ids` is used up.
    """
    from popvec.text.tokens import word_kernels

    spellings = normalise_each(words.take(unfinished).strings(), settings)
    finished = forms = Words.of(spellings)
    if settings.replace:
        spellings = replaced(spellings, settings)
        finished = Words.of(spellings)
    kept = np.ones(words.size, np.bool_)
    if settings.stop_words:
        kept = ~are_listed(words, settings.stop_words, settings)
        kept[unfinished] = ~are_listed(finished, settings.stop_words, settings)
        kept[unfinished] &= ~are_listed(forms, settings.stop_words, settings)
    if settings.stem:
        finished = Words.of(stemmed(spellings, settings))
    source = np.arange(words.size)
    source[unfinished] = words.size + np.arange(len(unfinished))
    too_long = finished.lengths > LONGEST_WORD
    kept[unfinished[too_long | (finished.lengths == 0)]] = False
    words = Words.joined([words, finished]).take(source[kept])
    if kept.all():
        return Block(ids.copy(), *words), Skipped(), kept
    skipped = Skipped()
    if too_long.any():
        skipped = Skipped(int(np.isin(ids, unfinished[too_long]).sum()), spellings[too_long.argmax()][:20])
    new_ids = np.where(kept, np.cumsum(kept) - 1, _DROPPED)
    word_kernels.renumber(ids, np.append(new_ids, END).astype(np.int32), ids)
    return Block(ids[ids != _DROPPED], *words), skipped, kept


@functools.cache
def _ascii_fold(mode: str, keep_case: bool) -> Array:
    """For each byte: its stored form if it is an ASCII letter in this mode, or else 0."""
    fold = np.zeros(256, np.uint8)
    for byte in range(128):
        character = chr(byte)
        if character_class(character, mode) == LETTER:
            if not keep_case:
                character = character.lower()
            fold[byte] = ord(character)
    return fold


@functools.cache
def _classes(mode: str) -> Array:
    classes = np.zeros(0x110000, np.uint8)
    classes[:128] = [character_class(chr(point), mode) for point in range(128)]
    return classes


def _classes_for(data: Array, mode: str) -> Array:
    """The class of each code point in `data`. Classifying all of Unicode up front would take a second."""
    from popvec.text.tokens import tokenise_kernels

    classes = _classes(mode)
    found = np.empty(1 << 16, np.int32)
    while True:
        count = tokenise_kernels.find_unclassified(data, classes, found)
        for point in set(found[:count].tolist()):
            classes[point] = character_class(chr(point), mode)
        if count < len(found):
            return classes
