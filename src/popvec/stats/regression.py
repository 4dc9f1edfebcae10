"""Least squares with a vector as the response, where a coefficient's squared length is what is estimated."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from popvec.runtime.arrays import Array, spans
from popvec.runtime.cancelling import stop_if_cancelled

_COLLINEAR = 1e-9
_CELLS_AT_A_TIME = 1 << 16  # permutations times units


class Observations(NamedTuple):
    """A row of each array for each observation. The first column of `design` is ones."""

    responses: Array
    design: Array
    weights: Array
    units: Array  # numbered from 0; what is permuted
    is_clustered: bool  # whether the standard errors allow for units, or take each observation as independent

    def take(self, chosen: Array) -> "Observations":
        """Some of the observations."""
        units = np.unique(self.units[chosen], return_inverse=True)[1]
        return Observations(self.responses[chosen], self.design[chosen], self.weights[chosen], units, self.is_clustered)


class Fit(NamedTuple):
    """For each column of the design: its coefficient, that vector's squared length, and the same without its bias."""

    coefficients: Array
    estimates: Array
    debiased: Array


def is_identified(design: Array) -> bool:
    """Whether there are more observations than columns, and no column is a combination of the others."""
    scaled = design / np.maximum(np.linalg.norm(design, axis=0), 1e-300)
    return len(design) > design.shape[1] and bool(np.linalg.eigvalsh(scaled.T @ scaled)[0] > _COLLINEAR)


def fit(observed: Observations) -> Fit:
    """Noise adds the sum of a coefficient's squared standard errors to its squared length, so that is subtracted.

    The standard errors are HC1's or, if clustered, CR1's (Green et al. 2025).
    """
    influence = _influence(observed.design, observed.weights)
    coefficients = influence @ observed.responses
    residuals = observed.responses - observed.design @ coefficients
    count, columns = observed.design.shape
    if observed.is_clustered:
        units = int(observed.units.max()) + 1
        by_unit = (sum_by_unit(row[:, None] * residuals, observed.units) for row in influence)
        correction = units / (units - 1) * (count - 1) / (count - columns)
        variances = correction * np.array([np.sum(sums**2) for sums in by_unit])
    else:
        variances = count / (count - columns) * influence**2 @ np.einsum("ij,ij->i", residuals, residuals)
    estimates = np.sum(coefficients**2, axis=1)
    return Fit(coefficients, estimates, estimates - variances)


def permuted_statistics(
    observed: Observations, column: int, permutations: int, rival_columns: Sequence[int] = ()
) -> Array:
    """A column's statistic as observed, and with the residuals of the others permuted (after Freedman and Lane 1983).

    Units trade their mean residuals. Where the covariate also varies within a unit, that part changes sign at random.
    The statistic is studentised, so that units may differ in size. `rival_columns` are the other levels of the same
    field. A unit that lies wholly in those is not in the comparison and may vary otherwise, so it keeps its place.
    """
    others, weights, units = np.delete(observed.design, column, axis=1), observed.weights, observed.units
    influence = _influence(others, weights)
    residuals = observed.responses - others @ (influence @ observed.responses)
    covariate = observed.design[:, column] - others @ (influence @ observed.design[:, column])

    means = sum_by_unit(weights[:, None] * residuals, units) / np.bincount(units, weights)[:, None]
    between = np.bincount(units, weights * covariate)
    within = sum_by_unit((weights * covariate)[:, None] * (residuals - means[units]), units)
    mean_squares, within_squares = np.sum(means**2, axis=1), np.sum(within**2)

    is_compared = ~observed.design[:, list(rival_columns)].any(axis=1)
    traded = np.unique(units[is_compared])

    # The true loadings are orthogonal to what is constant in each unit. Permuted ones must be too, or p is too small.
    of_units = others[np.unique(units, return_index=True)[1]]
    constants = of_units[:, (of_units[units] == others).all(axis=0)]
    onto_constants = _influence(constants, np.bincount(units, weights))

    random, count = np.random.default_rng(0), len(means)
    statistics = np.empty(1 + permutations)
    for span in spans(len(statistics), max(1, _CELLS_AT_A_TIME // count)):
        stop_if_cancelled()
        loadings = np.tile(between, (span.stop - span.start, 1))
        signs = np.ones_like(loadings)
        permuted = slice(1 if span.start == 0 else 0, None)  # the very first is the order that was observed
        for own_loadings, own_signs in zip(loadings[permuted], signs[permuted]):
            own_signs[:] = 2 * random.integers(0, 2, count) - 1
            own_loadings[traded] = random.permutation(between[traded])
        loadings[permuted] -= loadings[permuted] @ constants @ onto_constants
        totals = loadings @ means + signs @ within
        statistics[span] = np.sum(totals**2, axis=1) / (loadings**2 @ mean_squares + within_squares + 1e-300)
    return statistics


def sum_by_unit(rows: Array, units: Array, weights: Array | None = None) -> Array:
    """A row for each unit: the sum of its rows, each times its weight."""
    order = np.argsort(units, kind="stable")
    firsts = np.flatnonzero(np.diff(units[order], prepend=-1))
    terms = rows[order] if weights is None else rows[order] * weights[order, None]
    sums = np.zeros((units.max() + 1, rows.shape[1]), np.result_type(terms, np.float32))
    sums[units[order[firsts]]] = np.add.reduceat(terms, firsts, dtype=sums.dtype)
    return sums


def ridge_towards_identity(inputs: Array, outputs: Array, weights: Array) -> tuple[Array, Array]:
    """The matrix A and offset for which inputs @ A.T + offset is nearest to the outputs, by weighted least squares.

    A is shrunk towards the best multiple of the identity, as far as generalised cross-validation says.
    """
    input_mean, output_mean = (np.average(rows, 0, weights) for rows in (inputs, outputs))
    x, y = ((rows - mean) * np.sqrt(weights)[:, None] for rows, mean in ((inputs, input_mean), (outputs, output_mean)))
    scale = np.sum(x * y) / max(np.sum(x * x), 1e-300)
    unexplained = y - scale * x
    left, values, right = np.linalg.svd(x, full_matrices=False)
    projected = left.T @ unexplained
    explainable = np.sum(projected**2, axis=1)

    def generalised_error(penalty: float) -> float:
        kept = values**2 / (values**2 + penalty)
        squared_error = np.sum(unexplained**2) - explainable @ (kept * (2 - kept))
        return squared_error / max(len(x) - 1 - kept.sum(), 1e-9) ** 2

    penalty = min((np.mean(values**2) + 1e-300) * np.logspace(-4, 4, 17), key=generalised_error)
    correction = right.T @ (projected * (values / (values**2 + penalty))[:, None])
    matrix = scale * np.eye(x.shape[1]) + correction.T
    return matrix, output_mean - matrix @ input_mean


def _influence(design: Array, weights: Array) -> Array:
    """(XᵀWX)⁻¹XᵀW, whose product with the responses is the coefficients."""
    weighted = design.T * weights
    return np.linalg.solve(weighted @ design, weighted)
