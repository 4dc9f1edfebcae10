"""A corpus many times as long as a real one, whose vocabulary and pairs keep growing."""

from pathlib import Path

import numpy as np

from popvec.runtime.arrays import spans
from popvec.text.tokens.words import Words, gather_runs

_FIXED_RANKS = 1500  # commoner words stay as they are
_BAND = 64  # rarer ones trade places with words of like frequency, which makes new pairs
_NEW_SPELLING = 0.42  # over the root of its frequency: the chance that a copy has a new word in a word's place


def lengthen(tokens: Path, copies: int, output: Path) -> None:
    numbers: dict[str, int] = {"\n": 0}
    with tokens.open(encoding="utf-8") as file:
        stream = (numbers.setdefault(token, len(numbers)) for line in file for token in [*line.split(), "\n"])
        ids = np.fromiter(stream, np.int32)
    words, frequencies, random = np.array(list(numbers), object), np.bincount(ids), np.random.default_rng(0)
    traded = np.argsort(-frequencies, kind="stable")[_FIXED_RANKS:]
    with output.open("wb") as file:
        for copy in range(copies):
            spellings = words.copy()
            if copy:
                spellings[traded] = words[
                    traded[np.argsort(np.arange(len(traded)) // _BAND + random.random(len(traded)))]
                ]
                spellings[traded[random.random(len(traded)) < _NEW_SPELLING / np.sqrt(frequencies[traded])]] += (
                    f"q{copy}"
                )
            packed = Words.of(word if word == "\n" else word + " " for word in spellings)
            for span in spans(len(ids), 1 << 22):
                file.write(gather_runs(packed.text, packed.starts, ids[span])[0])
