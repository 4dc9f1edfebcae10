"""From statistics to verdicts: the tails, the correction and the intervals, against SciPy and simulation."""

import numpy as np
import pytest
from scipy import optimize, stats

from popvec.options.wording import p_value
from popvec.stats.corrections import benjamini_hochberg, holm, is_significant
from popvec.stats.distributions import normal_deviate, normal_tail
from popvec.stats.permutation import Cells
from popvec.stats.rates import Rates, log_ratio_bounds, share_bounds
from popvec.stats.sums import sum_deviates
from popvec.stats.tails import tail_deviates
from popvec.stats.verdicts import Verdicts


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def nested(labels, kinds=None):
    return Cells.of(np.arange(len(labels)), np.zeros(len(labels), int), labels, kinds)


def test_the_correction_and_the_normal_tail_are_scipys(rng):
    p = rng.beta(0.3, 1, 200)
    assert benjamini_hochberg(p) == pytest.approx(stats.false_discovery_control(p))
    assert normal_deviate(p) == pytest.approx(stats.norm.isf(p), abs=1e-6)
    assert normal_tail(np.array([-2, 0, 9.0])) == pytest.approx(stats.norm.sf([-2, 0, 9]), rel=1e-9, abs=0)


def test_a_p_of_25_in_500_is_significant_and_one_just_over_is_not_shown_as_5_percent():
    p = 1 - 475 / 500
    assert p > 0.05 and is_significant(p) and holm(np.array([p]), 1).all() and not is_significant(0.0501)
    assert (p_value(p), p_value(0.0501), p_value(0.0501, 3), p_value(0.43)) == ("0.05", "0.051", "0.051", "0.43")


@pytest.mark.parametrize("sides", [1, 2])
@pytest.mark.parametrize("is_weighted", [False, True])
def test_an_interval_excludes_zero_just_when_its_row_is_a_finding(rng, sides, is_weighted):
    deviates = np.abs(rng.normal(size=500) + 3 * (rng.random(500) < 0.2))
    verdicts = Verdicts.of(deviates, sides, weights=rng.uniform(1, 9, 500) if is_weighted else None)
    estimates = rng.uniform(0.1, 5, 500)
    for low, high in (
        verdicts.intervals(estimates, rng.uniform(0, 1, 500)),
        log_ratio_bounds(estimates, rng.integers(10, 900, 500), np.full(500, 0.2), verdicts),
    ):
        assert ((low > 0) == verdicts.significant).all() and ((low < estimates) & (estimates < high)).all()
    assert 30 < verdicts.significant.sum() < 120 and (verdicts.significant == (verdicts.p_adjusted <= 0.05)).all()


def test_the_saddlepoint_is_that_of_the_plain_formula(rng):
    counts, labels = rng.poisson(0.05, (1, 800)), (np.arange(800) < 40).astype(int)
    counts[0, :8] = 1
    r, share = (counts[0] - counts.mean()) * np.sqrt(800 / 799), 40 / 800
    statistic = (counts[0] - counts.mean())[:40].sum()

    def chances(t):
        return share * np.exp(t * r) / (1 - share + share * np.exp(t * r))

    t = optimize.brentq(lambda t: chances(t) @ r - statistic, 0, 20)
    w = np.sqrt(2 * (t * statistic - np.log(1 - share + share * np.exp(t * r)).sum()))
    v = t * np.sqrt((chances(t) * (1 - chances(t))) @ r**2)
    found = sum_deviates(counts, np.ones(800), nested(labels), np.array([[0.0, 1]]))[0, 0]
    assert found == pytest.approx(w + np.log(v / w) / w, abs=0.02) and 3 < found < 5


@pytest.mark.parametrize("design", ["small group", "crossed", "strata", "trend"])
def test_the_tail_of_a_sum_holds_for_rare_bursty_words(rng, design):
    units, strata, labels = np.arange(300), np.zeros(300, int), (np.arange(300) < 15).astype(int)
    contrast, rates = np.array([[0.0, 1]]), rng.gamma(0.3, 1, (20_000, 300))
    if design == "crossed":
        units, labels, contrast = units // 5, units % 5, np.eye(5)[:1]
        rates = rates[:, units]
    elif design == "strata":
        strata = (np.arange(300) < 60).astype(int)
        labels, rates = labels | (np.arange(300) > 290), rates * (1 + 4 * strata)
    elif design == "trend":
        labels, contrast = np.minimum(rng.geometric(0.4, 300) - 1, 11), np.arange(12.0)[None] ** 2
    cells = Cells.of(units, strata, labels)
    counts = rng.poisson(rates)[:, np.argsort(cells.of_item)]
    p = normal_tail(sum_deviates(counts, np.ones(300), cells, contrast))
    assert 4 <= np.sum(p < 1e-3) <= 34 and np.sum(p < 1e-4) <= 6


def test_a_few_long_units_with_habits_do_not_make_findings(rng):
    sizes, labels = np.where(np.arange(105) < 5, 20_000, 1000), (np.arange(105) < 5).astype(int)
    counts = rng.poisson(0.02 * sizes * rng.gamma(4, 1 / 4, (5000, 105)))
    assert np.sum(sum_deviates(counts, sizes, nested(labels), np.eye(2)) > 3.7) <= 3


def test_a_sum_does_not_rest_on_one_kind_unless_that_is_its_whole_side(rng):
    kinds, labels = np.arange(400) // 80, np.array([0, 0, 1, 1, 2])[np.arange(400) // 80]
    counts = rng.poisson(1 + 3 * np.array([kinds == 0, kinds <= 1, kinds == 4]))
    deviates = sum_deviates(counts, np.ones(400), nested(labels, kinds), np.eye(3))
    assert deviates[0, 0] < 3 and deviates[1, 0] > 6 and deviates[2, 2] > 6
    assert sum_deviates(counts, np.ones(400), nested(labels), np.eye(3))[0, 0] > 6


def test_the_tail_of_tokens_is_the_binomials():
    counts = np.array([[5.0, 5], [9, 91], [40, 400], [3, 0]])
    deviates = Rates(counts, np.array([4.0, 96]), np.zeros(2)).token_deviates(np.array([[1.0], [0]]))[:, 0]
    assert deviates == pytest.approx(
        stats.norm.isf(stats.binom.sf(counts[:, 0] - 1, counts.sum(axis=1), 0.04)), rel=0.06
    )


def test_a_fitted_tail_has_no_floor_and_holds_the_error_rate(rng):
    def statistics(rows):
        return (rng.chisquare(3, (rows, 100)) * 4 + rng.chisquare(30, (rows, 100))) * rng.uniform(1, 9, (rows, 1))

    assert 5 <= sum(Verdicts.of(tail_deviates(statistics(300))).significant.any() for _ in range(300)) <= 24
    assert np.mean([tail_deviates(statistics(1))[0] > 1.645 for _ in range(1500)]) == pytest.approx(0.045, abs=0.017)
    planted = statistics(300)
    planted[3, 0] = 9 * planted[3].mean()
    assert normal_tail(tail_deviates(planted))[3] < 1e-6


def test_the_interval_of_a_share_covers_the_truth_and_is_wilsons_for_independent_trials(rng):
    sizes = rng.integers(200, 4000, 60)
    bounds = [share_bounds(rng.poisson(0.004 * sizes * rng.gamma(2, 0.5, 60)), sizes) for _ in range(1000)]
    assert 0.92 <= np.mean([low <= 0.004 <= high for low, high in bounds]) <= 0.98
    even = share_bounds(np.full(5000, 1), np.full(5000, 10))
    assert even == pytest.approx(tuple(stats.binomtest(5000, 50_000).proportion_ci(method="wilson")), rel=1e-4)
