"""How alike the documents of a group are, as a design effect (Kish 1965) on a sketch of their words."""

import numpy as np

from popvec.base.arrays import Array
from popvec.base.hashing import GOLDEN, mix
from popvec.collection.collection import Collection
from popvec.collection.targets import is_sampled
from popvec.collection.uses import sif_weights
from popvec.stats.regression import sum_by_unit

_COLUMNS = 128
_MOST_SKETCHED = 30_000  # records


class Likeness:
    """For some records, and their centred scores on what is compared, or a column of ones if nothing is."""

    def __init__(self, collection: Collection, records: Array, scores: Array) -> None:
        self._sampled = np.flatnonzero(is_sampled(records, _MOST_SKETCHED / len(records)))
        self._share = len(self._sampled) / len(records)
        self._scores = scores[self._sampled].astype(np.float32)
        sampled_records = records[self._sampled]
        sketches = _sketches(collection, sampled_records)

        # What all the text shares, and the difference that the study looks for, are no likeness within a group.
        roots = np.sqrt(collection.lengths[sampled_records])[:, None].astype(np.float32)
        design = np.hstack([roots, roots * self._scores])
        sketches /= roots
        fitted = np.linalg.pinv((design.T @ design).astype(np.float64), 1e-6) @ (design.T @ sketches)
        self._residuals = sketches - design @ fitted.astype(np.float32)
        self._if_independent = float(np.sum(self._scores**2, axis=1) @ np.sum(self._residuals**2, axis=1))

    def design_effect(self, groups: Array) -> float:
        """How many times too small a test's variance would be, if it took the documents of these groups singly."""
        members = np.unique(groups[self._sampled], return_inverse=True)[1]
        by_group = sum(np.sum(sum_by_unit(self._residuals, members, weights=column) ** 2) for column in self._scores.T)
        # A sample keeps a smaller share of the pairs of records than of the records.
        return float(1 + (by_group / (self._if_independent or np.inf) - 1) / self._share)


def _sketches(collection: Collection, records: Array) -> Array:
    """Each word adds its weight to one column, with a sign, both of which come from a hash (a count sketch)."""
    from popvec.collection import use_kernels

    hashes = mix(np.arange(collection.words.size, dtype=np.uint64) + GOLDEN)
    columns = (hashes % np.uint64(_COLUMNS)).astype(np.int32)
    frequencies = collection.frequencies
    weights = (sif_weights(frequencies, frequencies.sum()) * np.where(hashes >> np.uint64(63), 1, -1)).astype(
        np.float32
    )
    slots = np.full(len(collection.records), -1, np.int32)
    slots[records] = np.arange(len(records))
    sketches = np.zeros((len(records), _COLUMNS), np.float32)
    for stretch in collection.stretches():
        tokens = collection.tokens(stretch.start, stretch.stop)
        use_kernels.sketch_records(tokens, collection.by_token(slots, stretch), columns, weights, sketches)
    return sketches
