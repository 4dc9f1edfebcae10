"""Finding two-word phrases by normalised PMI (after Bouma 2009)."""

import numpy as np

from popvec.counts.counts import Counts
from popvec.counts.shard import own_columns
from popvec.text.tokens.words import Words

LEAST_PHRASE_COUNT = 10  # NPMI is near 1 for any two rare words that happen to meet


def find_phrases(following: Counts, threshold: float) -> tuple[str, ...]:
    """`following` is one segment that counts each word's next word, exactly."""
    frequent = [
        (s.words.take(rows := np.flatnonzero(s.frequencies >= LEAST_PHRASE_COUNT)), s.frequencies[rows])
        for s in following.shards()
    ]
    words = Words.joined([words for words, _ in frequent])
    frequencies = np.concatenate([counts for _, counts in frequent])
    phrases, total = [], following.tokens
    for shard in following.shards():
        rows, done = np.flatnonzero(shard.frequencies >= LEAST_PHRASE_COUNT), 0
        for piece in shard.pieces(rows, own_columns(shard, None)):
            common = np.flatnonzero(piece.values >= LEAST_PHRASE_COUNT)
            first = rows[done + np.searchsorted(piece.starts, common, "right") - 1]
            second = np.searchsorted(words.hashes, shard.keys[piece.columns[common]])
            together = piece.values[common] / total
            apart = (shard.frequencies[first] / total) * (frequencies[second] / total)
            strong = np.log(together / apart) / -np.log(together) >= threshold
            pairs = zip(shard.words.take(first[strong]).strings(), words.take(second[strong]).strings())
            phrases += [f"{a} {b}" for a, b in pairs if _is_wordlike(a) and _is_wordlike(b)]
            done += len(piece.sizes)
    return tuple(sorted(phrases))


def _is_wordlike(token: str) -> bool:
    """Annotated corpora and token lists also hold punctuation, and tokens with spaces."""
    return " " not in token and any(map(str.isalnum, token))
