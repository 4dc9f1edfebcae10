"""The design of a comparison: which records are compared with which, within what strata, and in what units."""

import functools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from popvec.corpus import divisions
from popvec.corpus.collection import Collection
from popvec.corpus.columns import ABSENT
from popvec.corpus.divisions import Division, Strata, in_mixed_strata
from popvec.corpus.periods import Length
from popvec.options.errors import InputError
from popvec.options.wording import counted, option
from popvec.runtime.arrays import Array, spans
from popvec.runtime.memory import check_fits
from popvec.runtime.progress import Progress
from popvec.stats.corrections import SIGNIFICANCE
from popvec.stats.permutation import Cells, permuted_labels
from popvec.stats.two_samples import standard_scores

_SCORED_CELLS = 1 << 21  # at a time
_BLOCKS = 128  # many thousands of units are pooled into about so many
_MOST_TESTED_SPLITS = 24


@dataclass(frozen=True)
class Design:
    """A *contrast* divides the labels into two sides. It is a row with 1 for each label of the first side.

    `cell_of_record` and `block_of_record` are ABSENT for a record that gives no evidence. A cell is one unit's text
    with one label in one stratum. A block is one cell, or several that are permuted together.
    """

    division: Division  # ABSENT where a record has nothing to be compared with
    strata: Array
    contrasts: Array
    tested_contrasts: Array  # all of them, unless there are very many periods
    cell_of_record: Array
    block_of_record: Array
    blocks: Cells
    labellings: Array  # each block's true label, and then its label in each permutation

    @property
    def chosen(self) -> Array:
        """Which records give evidence."""
        return self.cell_of_record != ABSENT

    def side_of(self, records: Array, contrasts: Array | int) -> Array:
        """Each record's side, 0 or 1, in its contrast; or ABSENT if its stratum has no text on the other side."""
        labels = self.division.codes[records]
        is_compared = (labels != ABSENT) & self._has_both_sides[self.strata[records], contrasts]
        return np.where(is_compared, self.contrasts[contrasts, labels] == 0, ABSENT)

    @functools.cached_property
    def _has_both_sides(self) -> Array:
        """For each stratum and each contrast."""
        is_labelled = self.division.codes != ABSENT
        has_label = np.zeros((int(self.strata.max()) + 1, len(self.division.labels)), np.float32)
        has_label[self.strata[is_labelled], self.division.codes[is_labelled]] = 1
        return (has_label @ self.contrasts.T > 0) & (has_label @ (1 - self.contrasts).T > 0)

    def scores(self, sums: Array, weights: Array) -> Iterator[tuple[slice, Array]]:
        """For rows of blocks' sums, `standard_scores` by labelling and group, some labellings at a time."""
        groups = np.eye(len(self.division.labels), dtype=np.float32)[: len(self.contrasts)]
        step = max(1, _SCORED_CELLS // (max(sums.shape) * len(groups)))
        for span in spans(self.labellings.shape[1], step):
            scores = standard_scores(sums, weights, self.blocks.strata, self.sides(self.labellings[:, span], groups))
            scores = scores.reshape(len(sums), -1, len(groups))
            yield span, np.concatenate([scores, -scores], axis=2) if len(groups) == 1 else scores

    @property
    def has_test(self) -> bool:
        """Whether the units are enough for any p to reach 5%."""
        labellings, labels = self.labellings, len(self.division.labels)
        # A labelling that only renames the groups gives the same statistic as the true one.
        pairs = np.sort(labellings[:, :1].astype(np.int32) * labels + labellings, axis=0)
        distinct = 1 + np.count_nonzero(np.diff(pairs, axis=0), axis=0)
        return bool(np.mean(distinct == distinct[0]) <= SIGNIFICANCE)

    def sides(self, labels: Array, contrasts: Array) -> Array:
        """From a row of labels for each block, a column for each labelling and contrast: 1 on the first side."""
        return np.take(contrasts.T, labels, axis=0).reshape(*labels.shape[:-1], -1)


def make_design(division: Division, in_time_order: bool, strata: Array, units: Array, permutations: int) -> Design:
    """Periods are split at each point into earlier and later. Of three groups or more, each is set against the rest.

    `strata` and `units` have a number for each record. One without a label or a unit gives no evidence.
    """
    codes = division.codes
    chosen = (codes != ABSENT) & (units != ABSENT)
    chosen_units, chosen_strata = (np.unique(numbers[chosen], return_inverse=True)[1] for numbers in (units, strata))
    cells = Cells.of(chosen_units, chosen_strata, codes[chosen])
    blocks = cells.in_blocks(_BLOCKS, every_label_matters=not in_time_order)
    size = len(blocks.labels) * (permutations + 8 * int(blocks.strata.max()))
    check_fits(
        size, f"Shuffles of {len(blocks.labels):,} units", f"Lower {option('shuffles')}, or name a {option('unit')}."
    )

    count = len(division.labels)
    if in_time_order or count == 2:
        contrasts = np.tri(count - 1, count, dtype=np.float32)
    else:
        contrasts = np.eye(count, dtype=np.float32)
    tested = contrasts
    if in_time_order and len(contrasts) > _MOST_TESTED_SPLITS:
        tested = contrasts[np.linspace(0, len(contrasts) - 1, _MOST_TESTED_SPLITS).round().astype(int)]

    cell_of_record, block_of_record = np.full((2, len(codes)), ABSENT, np.int32)
    cell_of_record[chosen] = cells.of_item
    block_of_record[chosen] = blocks.of_item[cells.of_item]
    labellings = permuted_labels(blocks, permutations)
    return Design(division, strata, contrasts, tested, cell_of_record, block_of_record, blocks, labellings)


def controlled(
    collection: Collection,
    division: Division,
    controls: Sequence[str],
    period: Length | None,
    start: int | None,
    progress: Progress,
) -> tuple[Division, Strata]:
    """The records that can be compared while these fields are held constant, and their strata."""
    division = division._replace(codes=np.where(collection.lengths > 0, division.codes, ABSENT))
    if not controls:
        return division, Strata(np.zeros(len(division.codes), np.int64), [])
    found = divisions.strata(
        [divisions.filled_column(collection, field, "control", progress) for field in controls],
        division.codes,
        period,
        start,
    )
    return _within_strata(division, found.codes, collection, progress), found


def design_within(design: Design, strata: Array, units: Array) -> Design | None:
    """The same groups within other strata, such as periods. None if no stratum has two of them."""
    labels = np.where(design.chosen, design.division.codes, ABSENT)
    is_kept = in_mixed_strata(labels, strata)
    if not is_kept.any():
        return None
    division = design.division._replace(codes=np.where(is_kept, labels, ABSENT))
    return make_design(division, False, strata, units, design.labellings.shape[1] - 1)


def _within_strata(division: Division, strata: Array, collection: Collection, progress: Progress) -> Division:
    """Without the records whose stratum has one label only, and so holds nothing to compare."""
    is_labelled = (division.codes != ABSENT) & (strata != ABSENT)
    is_kept = in_mixed_strata(division.codes, strata)
    if not is_kept.any():
        raise InputError(
            f"No value of {option('control')} has text on two sides, so nothing is left to compare. Name another "
            f"field, or put numbers and dates in wider bins with {option('period')}.",
            option="control",
        )
    left_out = is_labelled & ~is_kept
    if left_out.any():
        share = collection.lengths[left_out].sum() / collection.lengths[is_labelled].sum()
        progress.notice(
            f"Left out {counted(int(left_out.sum()), 'record')} ({share:.0%} of the text), whose value of "
            f"{option('control')} has text on one side only."
        )
    return division._replace(codes=np.where(is_kept, division.codes, ABSENT))
