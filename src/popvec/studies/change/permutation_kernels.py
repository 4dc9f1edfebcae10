"""The permutation test where there are many contrasts, which then share the sum of each label's blocks."""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import dot_rows, row_operations, unsigned
from popvec.runtime.jit import inline, kernel
from popvec.stats.two_samples import NO_INFORMATION

AXES = 64  # the most that are tested
_add_row, _clear_row = row_operations(AXES)
_add_pair, _clear_pair = row_operations(2)


@inline
def _has_weight(by_stratum: Array) -> bool:
    total = 0.0
    for value in by_stratum:
        total += value
    return total > 0


@kernel
def largest_statistics(
    residuals: Array, by_stratum: Array, blocks: Array, labellings: Array, last_labels: Array, is_cumulative: bool,
    drift: Array, drift_squares: Array, inheritance: Array, sums: Out, stratum_sums: Out, largest: Out,
) -> None:  # fmt: skip
    """What `mean_differences` and `wald_statistics` give, at each word's best contrast under each labelling.

    Contrast c has on its first side the label last_labels[c] and, if `is_cumulative`, all before it. The arrays of
    blocks have a word's in consecutive rows, and `residuals` and `drift` are padded to AXES.
    """
    width, labels, strata, one = blocks.shape[1], len(sums), by_stratum.shape[1] // 2, np.float32(1)
    for word in range(len(blocks)):
        used = width
        while used and not _has_weight(by_stratum[word * width + used - 1]):  # the rest is padding
            used -= 1
        for labelling in range(len(labellings)):
            for label in range(labels):
                _clear_row(sums, label)
            for pair in range((labels + 1) * strata):
                _clear_pair(stratum_sums, pair)
            for place in range(used):
                label, row = np.int64(labellings[labelling, unsigned(blocks[word, place])]), word * width + place
                _add_row(sums, label, residuals, row, one)
                for stratum in range(strata):
                    _add_pair(stratum_sums, label * strata + stratum, by_stratum, row * strata + stratum, one)
            for pair in range(labels * strata):
                _add_pair(stratum_sums, labels * strata + pair % strata, stratum_sums, pair, one)
            for label in range(1, labels if is_cumulative else 0):
                _add_row(sums, label, sums, label - 1, one)
                for pair in range(label * strata, (label + 1) * strata):
                    _add_pair(stratum_sums, pair, stratum_sums, pair - strata, one)

            best = np.float32(0)
            for contrast in range(len(last_labels)):
                label, information, spread, total_weight = last_labels[contrast], 0.0, 0.0, 0.0
                for stratum in range(strata):
                    weight, squares = stratum_sums[labels, 2 * stratum], stratum_sums[labels, 2 * stratum + 1]
                    if weight > 0:
                        first_weight, first_squares = (
                            stratum_sums[label, 2 * stratum],
                            stratum_sums[label, 2 * stratum + 1],
                        )
                        share = first_weight / weight
                        information += first_weight * (1 - share)
                        spread += first_squares * (1 - share) ** 2 + (squares - first_squares) * share**2
                        total_weight += weight
                if information > NO_INFORMATION * total_weight:
                    column, scale, multiple = (
                        labelling * len(last_labels) + contrast,
                        1 / information,
                        inheritance[word],
                    )
                    square = scale**2 * dot_rows(sums, label, sums, label) + multiple**2 * drift_squares[column]
                    square -= 2 * scale * multiple * dot_rows(sums, label, drift, column)
                    best = max(best, np.float32(square / (max(spread, 0.0) * scale**2 + 1e-9)))
            largest[word, labelling] = best
