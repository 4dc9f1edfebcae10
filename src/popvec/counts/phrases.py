"""Finding two-word phrases by normalised PMI (after Bouma 2009)."""

import numpy as np

from popvec.base.arrays import Array
from popvec.counts.counts import Counts
from popvec.counts.shard import own_columns
from popvec.text.tokens.words import Words

LEAST_PHRASE_COUNT = 10  # NPMI is near 1 for any two rare words that happen to co-occur


def find_phrases(following: Counts, threshold: float) -> tuple[str, ...]:
    """The pairs of words whose NPMI reaches the threshold: log(p(a, b) / (p(a) p(b))) / -log p(a, b).

    `following` is one segment that counts each word's next word, exactly.
    """
    words, frequencies = _frequent_words(following)
    total = following.tokens
    phrases = []
    for shard in following.shards():
        rows = np.flatnonzero(shard.frequencies >= LEAST_PHRASE_COUNT)
        done = 0
        for piece in shard.pieces(rows, own_columns(shard, None)):
            common = np.flatnonzero(piece.values >= LEAST_PHRASE_COUNT)
            first = rows[done + np.searchsorted(piece.starts, common, "right") - 1]
            second = np.searchsorted(words.hashes, shard.keys[piece.columns[common]])
            joint = piece.values[common] / total
            independent = (shard.frequencies[first] / total) * (frequencies[second] / total)
            npmi = np.log(joint / independent) / -np.log(joint)
            strong = npmi >= threshold
            pairs = zip(shard.words.take(first[strong]).strings(), words.take(second[strong]).strings())
            phrases += [f"{a} {b}" for a, b in pairs if _is_wordlike(a) and _is_wordlike(b)]
            done += len(piece.sizes)
    return tuple(sorted(phrases))


def _frequent_words(counts: Counts) -> tuple[Words, Array]:
    """The words that are frequent enough to be in a phrase, in order of hash, and their frequencies."""
    words = []
    frequencies = []
    for shard in counts.shards():
        rows = np.flatnonzero(shard.frequencies >= LEAST_PHRASE_COUNT)
        words.append(shard.words.take(rows))
        frequencies.append(shard.frequencies[rows])
    return Words.joined(words), np.concatenate(frequencies)


def _is_wordlike(token: str) -> bool:
    """Annotated corpora and token lists also hold punctuation, and tokens with spaces."""
    return " " not in token and any(map(str.isalnum, token))
