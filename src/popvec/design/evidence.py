"""The tokens that a test may count: all but the further copies of wording that the text repeats."""

import numpy as np

from popvec.corpus.collection import Collection
from popvec.corpus.tokens import Tokens
from popvec.design.repeats import repeated_places
from popvec.runtime.arrays import Array
from popvec.runtime.workspace import Workspace
from popvec.text.tokens.tokenise import END


class Evidence(Tokens):
    """A text's tokens, of which the hidden ones read as END and are not counted. Every token keeps its place.

    It has no text and no fields, so no passage or rate can be taken from it by mistake. It knows nothing of any
    groups, so it is the same for every study.
    """

    def __init__(self, text: Collection, keep_repeats: bool, workspace: Workspace) -> None:
        self.stream, self.settings, self.cache = text.stream, text.settings, text.cache
        self.hides_repeats = not keep_repeats
        self.lengths, self.frequencies, self._bits = text.lengths, text.frequencies, np.zeros(0, np.uint8)
        if self.hides_repeats:
            kept = text.cache.arrays("repeats", lambda: _without_repeats(text, workspace))
            self.lengths, self.frequencies, self._bits = kept["lengths"], kept["frequencies"], kept["bits"]

    def tokens(self, start: int, stop: int) -> Array:
        """With END for each that is hidden."""
        ids, first, last = super().tokens(start, stop), max(start, 0), min(stop, self.size)
        if self.hides_repeats:
            ids[first - start : last - start][_unpacked(self._bits, first, last)] = END
        return ids

    def includes(self, places: Array) -> Array:
        """Whether each of these tokens counts."""
        if not self.hides_repeats:
            return np.ones(len(places), np.bool_)
        return self._bits[places >> 3] >> (places & 7) & 1 == 0


def _unpacked(bits: Array, start: int, stop: int) -> Array:
    return np.unpackbits(bits[start // 8 : stop // 8 + 1], bitorder="little").view(np.bool_)[start % 8 :][
        : stop - start
    ]


def _without_repeats(text: Collection, workspace: Workspace) -> dict[str, Array]:
    bits, lengths, frequencies = repeated_places(text, workspace), text.lengths.copy(), text.frequencies.copy()
    for stretch in text.stretches():
        offsets = np.flatnonzero(_unpacked(bits, stretch.start, stretch.stop))
        np.subtract.at(frequencies, text.tokens(stretch.start, stretch.stop)[offsets], 1)
        np.subtract.at(lengths, text.records_at(stretch.start + offsets), 1)
    return {"bits": bits, "lengths": lengths, "frequencies": frequencies}
