"""The phrases that a text uses as wholes, and their places."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.sentences import are_within_sentences
from popvec.corpus.targets import Target
from popvec.corpus.tokens import Tokens
from popvec.design.evidence import Evidence
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.text.tokens.languages import stop_list

LONGEST = 5
_IN_A_KEY = 3  # words; a longer phrase is one of three that mostly goes on in one way
_MOSTLY = 0.6
SAMPLED_TOKENS = 4_000_000  # in which phrases are sought; they are then counted in all the text
_LEAST_NPMI = 0.4
_LEAST_SAMPLED_USES = 5
_MOSTLY_WITHIN = 0.9  # a pair with this share of its uses in one longer phrase is only a piece of that
_BITS = 21  # for each word of a key


class Occurrences(NamedTuple):
    """Those of several targets together: where each begins, how many tokens it has, and which of `names` it is."""

    names: list[str]
    places: Array
    lengths: Array
    numbers: Array

    @classmethod
    def of(cls, targets: Sequence[Target]) -> "Occurrences":
        """From targets that were found one by one."""
        places, lengths = (np.concatenate([getattr(it, name) for it in targets]) for name in ("places", "lengths"))
        numbers = np.repeat(np.arange(len(targets)), [len(target.places) for target in targets])
        return cls([target.name for target in targets], places, lengths, numbers)


def find_phrases(whole: Collection, text: Evidence, longest: int, min_count: int, workspace: Workspace) -> Occurrences:
    """Words that go together by normalised PMI (Bouma 2009), with no function word or number at either end.

    They are sought outside repeated wording, and then found in that too.
    """
    words = np.flatnonzero(text.frequencies >= min_count)[: (1 << _BITS) - 1]
    spellings, function_words = text.words.take(words).strings(), set(stop_list(text.settings.language or "en"))
    # A word's code is its place in `words`, from 1. It is negative if the word may only stand inside a phrase.
    codes = np.zeros(text.words.size + 1, np.int32)
    is_inner = [word.lower() in function_words or not any(map(str.isalpha, word)) for word in spellings]
    codes[words] = np.arange(1, len(words) + 1) * np.where(is_inner, -1, 1)

    def keys_in(tokens: Array, first_codes: Array) -> tuple[Array, Array]:
        offsets = np.flatnonzero(first_codes[tokens[:-LONGEST]])
        first, second, third = (codes[tokens[offsets + step]].astype(np.int64) for step in range(_IN_A_KEY))
        is_pair, is_triple = (second > 0) & (longest > 1), (second != 0) & (third > 0) & (longest > 2)
        pairs = first << 2 * _BITS | np.abs(second) << _BITS
        keys = np.concatenate([pairs[is_pair], (pairs | third)[is_triple]])
        return np.concatenate([offsets[is_pair], offsets[is_triple]]), keys

    def tokens_of(source: Tokens, stretch: slice) -> Array:
        return source.tokens(stretch.start, stretch.stop + LONGEST)

    stretches = text.stretches()
    sampled = stretches[:: -(-text.size // SAMPLED_TOKENS)]
    share = sum(stretch.stop - stretch.start for stretch in sampled) / text.size
    found = np.concatenate(
        [keys for _, keys in workspace.local(keys_in, ((tokens_of(text, it), codes > 0) for it in sampled))]
    )
    keys, counts = np.unique(found, return_counts=True)
    is_common = counts >= max(min(_LEAST_SAMPLED_USES, min_count), min_count * share)
    chances = np.append(1, text.frequencies[words] / text.frequencies.sum())
    keys = _cohesive(keys[is_common], counts[is_common] / share / text.frequencies.sum(), chances)
    members = _members(keys)
    begins, ends = (np.zeros(len(words) + 1, np.bool_) for _ in range(2))
    begins[members[:, 0]] = ends[np.where(members[:, 2], members[:, 2], members[:, 1])] = True
    first_codes, padded_keys = begins[np.maximum(codes, 0)], np.append(keys, -1)

    def occurrences(stretch: slice) -> tuple[Array, Array, Array]:
        tokens = tokens_of(whole, stretch)
        offsets, candidates = keys_in(tokens, first_codes)
        last = candidates & (1 << _BITS) - 1
        may_be = ends[np.where(last, last, candidates >> _BITS & (1 << _BITS) - 1)]
        offsets, candidates = offsets[may_be], candidates[may_be]
        numbers = np.searchsorted(keys, candidates)
        is_phrase = padded_keys[numbers] == candidates
        following = codes[tokens[offsets[is_phrase, None] + np.arange(_IN_A_KEY, LONGEST)]]
        return stretch.start + offsets[is_phrase], numbers[is_phrase].astype(np.int32), following

    places, numbers, following = map(np.concatenate, zip(*workspace.local(occurrences, ((it,) for it in stretches))))
    phrases = [[code for code in row if code] for row in members.tolist()]
    lengths = np.count_nonzero(members, axis=1).astype(np.int8)[numbers]
    found_at, triples = [(places, lengths, numbers)], np.flatnonzero(lengths == _IN_A_KEY)
    for more in range(1, longest - _IN_A_KEY + 1):
        uses, beginnings, endings, which = _usual_endings(numbers[triples], following[triples, :more], min_count)
        found_at.append((places[triples[uses]], np.full(len(uses), _IN_A_KEY + more, np.int8), len(phrases) + which))
        phrases += [phrases[first] + rest for first, rest in zip(beginnings.tolist(), np.abs(endings).tolist())]
    names = [" ".join(spellings[code - 1] for code in phrase) for phrase in phrases]
    places, lengths, numbers = map(np.concatenate, zip(*found_at))
    is_within = are_within_sentences(whole, places, lengths)
    return Occurrences(names, places[is_within], lengths[is_within], numbers[is_within])


def _usual_endings(phrases: Array, following: Array, min_count: int) -> tuple[Array, Array, Array, Array]:
    """From the uses of phrases and the codes after each: the longer phrases that most uses of one belong to.

    Gives their uses, each one's beginning and further codes, and which of them each use is of.
    """
    keys = phrases.astype(np.int64)
    for codes in following.T:
        keys = keys << _BITS | np.abs(codes)
    _, firsts, which, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    is_kept = counts >= np.maximum(min_count, _MOSTLY * np.bincount(phrases)[phrases[firsts]])
    is_kept &= following[firsts].all(axis=1) & (following[firsts, -1] > 0)
    uses = np.flatnonzero(is_kept[which])
    return (
        uses,
        phrases[firsts[is_kept]],
        following[firsts[is_kept]],
        (np.cumsum(is_kept) - 1)[which[uses]].astype(np.int32),
    )


def _members(keys: Array) -> Array:
    return keys[:, None] >> np.array([2 * _BITS, _BITS, 0]) & (1 << _BITS) - 1


def _cohesive(keys: Array, phrase_chances: Array, word_chances: Array) -> Array:
    """The keys of the phrases that are no accident of their words' frequencies, and no piece of a longer one."""
    members = _members(keys)
    pmi = np.log(phrase_chances) - np.log(word_chances[members]).sum(axis=1)
    is_kept = pmi >= _LEAST_NPMI * -np.log(phrase_chances) * (np.count_nonzero(members, axis=1) - 1)
    triples = np.flatnonzero(is_kept & (members[:, 2] > 0))
    for first in (0, 1):
        pieces = members[triples, first] << 2 * _BITS | members[triples, first + 1] << _BITS
        at = np.minimum(np.searchsorted(keys, pieces), len(keys) - 1)
        is_kept[at[(keys[at] == pieces) & (phrase_chances[triples] >= _MOSTLY_WITHIN * phrase_chances[at])]] = False
    return keys[is_kept]
