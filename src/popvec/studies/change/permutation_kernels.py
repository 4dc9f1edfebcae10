"""The permutation test where there are many contrasts, which then share the sum of each label's blocks."""

import numpy as np

from popvec.runtime.arrays import Array, Out
from popvec.runtime.intrinsics import LANES, dot_rows, row_operations
from popvec.runtime.jit import kernel
from popvec.stats.two_samples import NO_INFORMATION

_add_scaled, _clear = row_operations(LANES)


@kernel
def largest_statistics(
    residuals: Array, by_stratum: Array, blocks: Array, labellings: Array, last_labels: Array, is_cumulative: bool,
    drift: Array, drift_squares: Array, inheritance: Array, sums: Out, stratum_sums: Out, largest: Out,
) -> None:  # fmt: skip
    """What `mean_differences` and `wald_statistics` give, at each word's best contrast under each labelling.

    Contrast c has on its first side the label last_labels[c] and, if `is_cumulative`, all before it. The arrays of
    blocks have a word's in consecutive rows, and like `drift` are padded to a multiple of LANES.
    """
    parts, stratum_parts, width = residuals.shape[1] // LANES, by_stratum.shape[1] // LANES, blocks.shape[1]
    labels, strata, one = len(sums), by_stratum.shape[1] // 2, np.float32(1)
    for word in range(len(blocks)):
        for labelling in range(len(labellings)):
            for part in range(labels * parts):
                _clear(sums, part)
            for part in range((labels + 1) * stratum_parts):
                _clear(stratum_sums, part)
            for place in range(width):
                label, row = np.int64(labellings[labelling, blocks[word, place]]), word * width + place
                for part in range(parts):
                    _add_scaled(sums, label * parts + part, residuals, row * parts + part, one)
                for part in range(stratum_parts):
                    _add_scaled(stratum_sums, label * stratum_parts + part, by_stratum, row * stratum_parts + part, one)
            for label in range(labels):
                for part in range(stratum_parts):
                    at = label * stratum_parts + part
                    _add_scaled(stratum_sums, labels * stratum_parts + part, stratum_sums, at, one)
                    if is_cumulative and label:
                        _add_scaled(stratum_sums, at, stratum_sums, at - stratum_parts, one)
                for part in range(label * parts, (label + 1) * parts if is_cumulative and label else 0):
                    _add_scaled(sums, part, sums, part - parts, one)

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
