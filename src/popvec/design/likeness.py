"""How alike the documents of a group are, as a design effect (Kish 1965) on a sketch of their words."""

from typing import NamedTuple

import numpy as np

from popvec.corpus.targets import is_sampled
from popvec.design.evidence import Evidence
from popvec.runtime.arrays import Array, starts_of
from popvec.runtime.hashing import GOLDEN, mix
from popvec.stats.regression import sum_by_unit

_COLUMNS = 128
_MOST_SKETCHED = 30_000  # records
_HALF_WEIGHT = 3e-4  # a word of this relative frequency gets half weight
_BEYOND_CHANCE = 4  # standard errors


class Effects(NamedTuple):
    """How many times too small a variance would be, if the documents of each group were taken singly.

    `on_a_mean` is for any average over the text, and is 1 unless the groups are alike beyond chance.
    `on_the_comparison` is for what the study compares. `at_worst` is the same for a word that each group either uses or
    does not.
    """

    on_a_mean: float
    on_the_comparison: float
    at_worst: float


class Likeness:
    """For some `records`, each with its label and a row of centred `scores` on what is compared."""

    def __init__(self, evidence: Evidence, records: Array, labels: Array, scores: Array) -> None:
        self._sampled = np.flatnonzero(is_sampled(records, _MOST_SKETCHED / len(records)))
        self._share = len(self._sampled) / len(records)
        self._scores = np.column_stack([np.ones(len(self._sampled)), scores[self._sampled]]).astype(np.float32)
        records, labels = records[self._sampled], labels[self._sampled]

        # What a label's text shares is the difference that the study looks for, and no likeness within a group.
        sketches, lengths = _sketches(evidence, records), np.maximum(evidence.lengths[records], 1).astype(np.float32)
        rates = sum_by_unit(sketches, labels) / np.maximum(np.bincount(labels, lengths), 1).astype(np.float32)[:, None]
        self._residuals = (sketches - lengths[:, None] * rates[labels]) / np.sqrt(lengths)[:, None]
        self._squares = np.vecdot(self._residuals, self._residuals).astype(np.float64)
        scatter = (self._residuals.T @ self._residuals).astype(np.float64)
        self._dimensions = np.trace(scatter) ** 2 / (np.sum(scatter**2) + 1e-300) + 1e-300

    def effects(self, groups: Array) -> Effects:
        """`groups` has a number for each of the records."""
        from popvec.design import design_kernels

        members = np.unique(groups[self._sampled], return_inverse=True)[1]
        order, starts = np.argsort(members, kind="stable"), starts_of(np.bincount(members))
        together, room = np.zeros(self._scores.shape[1]), np.empty(_COLUMNS, np.float32)
        design_kernels.square_sums(self._residuals, self._scores, order, starts, room, together)
        singly, scores = self._squares @ self._scores**2, self._scores[:, 1:]

        of_pairs = np.sum(np.bincount(members, self._squares) ** 2) - np.sum(self._squares**2)
        is_alike = together[0] - singly[0] > _BEYOND_CHANCE * np.sqrt(2 * max(of_pairs, 0) / self._dimensions)
        return Effects(
            self._ratio(together[0], singly[0]) if is_alike else 1.0,
            self._ratio(together[1:].sum(), singly[1:].sum()),
            self._ratio(float(np.sum(sum_by_unit(scores, members) ** 2)), float(np.sum(scores**2))),
        )

    def _ratio(self, together: float, singly: float) -> float:
        """A sample keeps a smaller share of the pairs of records than of the records."""
        return float(1 + (together / singly - 1) / self._share) if singly else 1.0


def _sketches(evidence: Evidence, records: Array) -> Array:
    """Each word adds its weight to one column, with a sign, both of which come from a hash (a count sketch)."""
    from popvec.design import design_kernels

    hashes = mix(np.arange(evidence.words.size, dtype=np.uint64) + GOLDEN)
    columns, signs = (hashes % np.uint64(_COLUMNS)).astype(np.int32), np.where(hashes >> np.uint64(63), 1, -1)
    weights = (signs / (1 + evidence.frequencies / max(evidence.frequencies.sum(), 1) / _HALF_WEIGHT)).astype(
        np.float32
    )
    slots = np.full(len(evidence.lengths), -1, np.int32)
    slots[records] = np.arange(len(records))
    sketches = np.zeros((len(records), _COLUMNS), np.float32)
    for stretch in evidence.stretches():
        own, cuts = evidence.records_in(stretch)
        tokens = evidence.tokens(stretch.start, stretch.stop)
        design_kernels.sketch_records(tokens, cuts, slots[own], columns, weights, sketches)
    return sketches
