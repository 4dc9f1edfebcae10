"""The package of statistics, against SciPy, scikit-learn, worked examples and simulation."""

import itertools

import numpy as np
import pytest
import scipy.stats
from scipy import stats
from sklearn.metrics import adjusted_rand_score, silhouette_score

from popvec.stats import distributions, regression
from popvec.stats.clustering import k_means, silhouette
from popvec.stats.corrections import bonferroni, holm
from popvec.stats.correlation import Peers, spearman
from popvec.stats.permutation import Cells, permuted_labels
from popvec.stats.resampling import (
    StandardErrors,
    half_sample_errors,
    jackknife_errors,
    random_halves,
    weighted_mean_error,
)
from popvec.stats.two_samples import CentredCells, mean_differences


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_holm_steps_down_and_stops_at_the_first_failure():
    p = np.array([0.03, 0.012, 0.016, 0.04, np.nan])
    assert holm(p, tested=4).tolist() == [False, True, True, False, False]  # 4 * .012, 3 * .016, but not 2 * .03
    assert not holm(p, tested=5).any()
    assert (bonferroni(0.025, 2), bonferroni(0.03, 2), bonferroni(None, 2)) == (True, False, False)


def test_intervals_and_p_are_students():
    errors = StandardErrors(np.array([2.0, np.nan]), np.array([7.0, np.nan]))
    assert errors.interval(0, 1) == pytest.approx(scipy.stats.t.interval(0.95, 7, 1, 2))
    assert errors.interval(0, 1, least=-1, most=1.5) == (-1, 1.5) and errors.interval(1, 1) == (None, None)
    assert errors.p_values(np.array([-3.0])) == pytest.approx(2 * scipy.stats.t.sf(1.5, 7))


@pytest.mark.parametrize("units", [9, 40])
def test_halves_and_the_jackknife_give_the_standard_error_of_a_mean(rng, units):
    values = rng.normal(size=units)
    halves = np.array([[values[half].mean()] for half in random_halves(units, 6000)])
    left_out = np.array([[np.delete(values, unit).mean()] for unit in range(units)])
    assert half_sample_errors(halves, units).errors[0] == pytest.approx(scipy.stats.sem(values), rel=0.03)
    assert half_sample_errors(halves, units).freedom[0] == pytest.approx(units - 1, rel=0.01)
    assert np.ravel(jackknife_errors(left_out)) == pytest.approx([scipy.stats.sem(values), units - 1])
    in_triples = weighted_mean_error(np.repeat(values, 3), np.ones(3 * units), np.repeat(np.arange(units), 3))
    assert in_triples.errors[0] == pytest.approx(scipy.stats.sem(values))


def test_spearman_is_scipys_with_ties_and_gaps(rng):
    first = rng.integers(6, size=30).astype(float)
    second = first + rng.normal(0, 3, 30)
    assert spearman(np.append(first, np.nan), np.append(second, 1)) == pytest.approx(
        (*scipy.stats.spearmanr(first, second), 30)
    )


def test_peers_are_the_nearest_in_size():
    sizes = np.arange(100.0)[::-1]
    peers, values = Peers(sizes, 10), 2 * sizes
    assert peers.quantiles(values, np.array([0, 50, 500]), 1 / 3).tolist() == [6, 96, 186]
    assert peers.percentiles(values, np.array([50] * 3), np.array([0, 100, 105])).tolist() == [0, 55, 80]


def test_units_move_whole_and_authors_on_both_sides_swap():
    units, labels = np.array([0, 0, 1, 2, 3, 3, 3]), np.array([0, 0, 1, 1, 0, 1, 1])
    cells = Cells.of(units, np.zeros(7, int), labels)
    permuted = permuted_labels(cells, 63)[cells.of_item].T
    assert permuted[0].tolist() == labels.tolist() and len(np.unique(permuted, axis=0)) == 6
    assert (permuted[:, 0] == permuted[:, 1]).all() and (permuted[:, 4] != permuted[:, 5]).all()


def test_labels_and_blocks_stay_within_their_strata(rng):
    strata = rng.integers(3, size=6000)
    labels = (rng.random(6000) < 0.2 + 0.3 * strata).astype(int)
    cells = Cells.of(np.arange(6000), strata, labels)
    blocks = cells.in_blocks(100, every_label_matters=True)
    assert (blocks.strata[blocks.of_item] == strata).all() and (blocks.labels[blocks.of_item] == labels).all()
    sizes = np.bincount(blocks.of_item)
    assert 100 <= len(sizes) < 200 and sizes.max() < 1.15 * sizes.min()
    permuted = permuted_labels(blocks, 50)
    assert len(np.unique(permuted, axis=1).T) == 51
    for stratum in range(3):
        assert len(set(permuted[blocks.strata == stratum].sum(axis=0).tolist())) == 1


@pytest.mark.parametrize("strata_count", [1, 4])
def test_the_mean_difference_is_a_weighted_regressions_coefficient(rng, strata_count):
    means, weights, strata = rng.normal(size=(40, 3)), rng.uniform(1, 5, 40), rng.integers(strata_count, size=40)
    is_first, expected = rng.integers(2, size=(40, 5)).astype(float), rng.normal(size=(3, 5))
    padded = [np.concatenate([array, np.zeros_like(array[:2])]) for array in (means, weights, strata, is_first)]
    found = mean_differences(CentredCells.of(padded[0] * padded[1][:, None], padded[1], padded[2]), padded[3])
    intercepts, roots = np.eye(strata_count)[strata], np.sqrt(weights)[:, None]
    null_residuals = means - intercepts @ np.linalg.lstsq(intercepts * roots, means * roots)[0]
    for division, side in enumerate(is_first.T):
        influence = (np.linalg.pinv(np.column_stack([side, intercepts]) * roots) * roots.T)[0]
        variance = influence**2 @ (null_residuals**2).sum(axis=1)
        assert found.vectors[:, division] == pytest.approx(influence @ means)
        assert found.variances[division] == pytest.approx(variance)
        gap = influence @ means - 0.5 * expected[:, division]
        assert found.wald_statistics(expected, 0.5)[division] == pytest.approx(gap @ gap / variance)


def observations(rng, effect, units=40, is_clustered=True):
    """Units of unequal size, each with a habit of its own, and a second covariate that goes with the first."""
    unit = np.repeat(np.arange(units), rng.integers(1, 8, units))
    party = (np.arange(units) % 2)[unit]
    year = party + rng.normal(size=len(unit))
    responses = rng.normal(size=(units, 10))[unit] + rng.normal(size=(len(unit), 10)) + year[:, None]
    responses[:, 0] += effect * party
    design = np.column_stack([np.ones(len(unit)), party, year])
    return regression.Observations(responses, design, 1 / np.bincount(unit)[unit], unit, is_clustered)


def permutation_p(*arguments, **keywords):
    statistics = regression.permuted_statistics(*arguments, **keywords)
    return np.mean(statistics >= statistics[0] * (1 - 1e-9))


def test_debiased_lengths_are_unbiased(rng):
    samples = [observations(rng, effect=2) for _ in range(300)]
    fits = [regression.fit(sample) for sample in samples]
    assert np.mean([fit.debiased[1] for fit in fits]) == pytest.approx(4, abs=0.35)
    assert np.mean([fit.estimates[1] for fit in fits]) > 5


def test_permuted_residuals_give_a_uniform_p_and_find_an_effect(rng):
    p = np.array([permutation_p(observations(rng, effect=0), 1, 99) for _ in range(200)])
    assert np.mean(p <= 0.05) <= 0.09 and 0.42 < p.mean() < 0.58
    assert [permutation_p(observations(rng, effect=3), column, 99) for column in (1, 2)] == [0.01, 0.01]


@pytest.mark.parametrize("third_group_is_apart", [False, True])
def test_p_stays_uniform_in_many_dimensions_beside_other_columns(rng, third_group_is_apart):
    """A long vector's squared length varies little, so a small bias in the permutations would show."""
    groups, p = np.arange(24) % 3, []
    for _ in range(200):
        responses = rng.normal(size=(24, 200))
        others = rng.normal(size=(24, 4))
        if third_group_is_apart:
            responses[groups < 2, 5:] = 0
            others = others[:, :0]
        design = np.column_stack([np.ones(24), groups == 1, groups == 2, others])
        observed = regression.Observations(responses, design, np.ones(24), np.arange(24), True)
        p.append(permutation_p(observed, 1, 39, rival_columns=[2]))
    assert np.mean(np.array(p) <= 0.05) <= 0.09 and 0.42 < np.mean(p) < 0.6


def test_the_ridge_finds_a_transform_from_many_rows_and_keeps_to_the_identity_with_few(rng):
    true = 3 * np.eye(20) + rng.normal(size=(20, 20)) * 0.2

    def fitted(rows, noise):
        inputs = rng.normal(size=(rows, 20))
        outputs = inputs @ true.T + 1 + noise * rng.normal(size=(rows, 20))
        return regression.ridge_towards_identity(inputs, outputs, np.ones(rows))

    matrix, offset = fitted(5000, 0.3)
    assert matrix == pytest.approx(true, abs=0.03) and offset == pytest.approx(1, abs=0.03)
    assert fitted(25, 3)[0] == pytest.approx(3 * np.eye(20), abs=0.6)


def test_k_means_and_the_silhouette_agree_with_scikit_learn(rng):
    true = np.repeat([0, 1, 2], [20, 60, 40])
    points = np.array(list(itertools.product([0, 8], repeat=2)))[true] + rng.normal(size=(120, 2))
    labels = k_means(points, 3).labels
    assert adjusted_rand_score(true, labels) == 1 and np.bincount(labels).tolist() == [60, 40, 20]
    assert silhouette(points, labels) == pytest.approx(silhouette_score(points, labels, metric="sqeuclidean"))


@pytest.mark.parametrize("freedom", [1, 2.5, 7, 40, 3000, 250_000])
def test_students_t_and_fishers_f_are_scipys(freedom):
    for t in (0, 0.01, 1, 2.2, 9, 300):
        assert distributions.student_p(t, freedom) == pytest.approx(2 * stats.t.sf(t, freedom), rel=1e-7)
        assert distributions.f_tail(t, 12, freedom) == pytest.approx(stats.f.sf(t, 12, freedom), rel=1e-7)
    for chance in (0.5, 0.05, 1e-5):
        assert distributions.student_quantile(chance, freedom) == pytest.approx(stats.t.isf(chance / 2, freedom))
