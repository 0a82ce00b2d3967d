from itertools import product

import numpy as np
import pytest
from scipy import stats

from evalcore.stats.paired import difference_interval, pair, paired_test, sensitivity, t_quantile


def p_values(before, after, units=None):
    """Return the one-sided p of a drop and the two-sided p."""
    before, after = (np.asarray(side, float).reshape(len(side), -1) for side in (before, after))
    units = np.arange(len(before)) if units is None else np.asarray(units)
    return paired_test(pair(before, after, units).unit_outcomes)


def flips(worse, better, same=0):
    return [1] * worse + [0] * better + [1] * same, [0] * worse + [1] * better + [1] * same


def sign_flip_p(differences, alternative):
    return stats.permutation_test(
        (differences,), np.sum, permutation_type="samples", alternative=alternative
    ).pvalue


def test_identical_runs_give_one():
    scores = np.random.default_rng(0).random(50)
    assert p_values(scores, scores) == (1, 1)
    assert p_values([0.3] * 50, [0.1 + 0.2] * 50) == (1, 1)


@pytest.mark.parametrize(
    ("worse", "better"), [(1, 0), (5, 0), (3, 3), (2, 9), (20, 0), (209, 152), (520, 480)]
)
def test_pass_fail_scores_get_the_exact_mcnemar_test(worse, better):
    expected = [
        stats.binomtest(worse, worse + better, alternative=side).pvalue
        for side in ("greater", "two-sided")
    ]
    assert p_values(*flips(worse, better, 30)) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize(("worse", "better"), [(501, 500), (560, 480), (900, 300), (10300, 9700)])
def test_the_approximation_for_many_changes_is_within_a_thousandth(worse, better):
    expected = stats.binomtest(worse, worse + better, alternative="greater").pvalue
    assert p_values(*flips(worse, better))[0] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("steps", [4, 10**9], ids=["rating scale", "continuous"])
def test_other_scores_get_the_permutation_test(seed, steps):
    rng = np.random.default_rng(seed)
    before, after = np.round(rng.random((2, 12)) * [[steps], [steps * 0.7]]) / steps
    expected = [sign_flip_p(after - before, side) for side in ("less", "two-sided")]
    assert p_values(before, after) == pytest.approx(expected, abs=1e-3)


def test_many_continuous_changes_agree_with_the_t_test():
    rng = np.random.default_rng(0)
    before, after = rng.random(5000), rng.random(5000) - 0.015
    assert p_values(before, after)[1] == pytest.approx(stats.ttest_rel(before, after).pvalue, 0.02)


def test_a_few_real_changes_amid_jitter_count_as_a_few():
    jitter = np.random.default_rng(0).normal(0, 1e-4, 3000)
    p, _ = p_values(np.r_[np.ones(4), np.zeros(3000)], np.r_[np.zeros(4), jitter])
    # Under 1 / 16 by the jitter's own chance, and far from the normal curve's 0.023.
    assert p == pytest.approx(stats.norm.cdf(jitter.sum() / np.hypot.reduce(jitter)) / 16, 0.1)


def test_a_group_is_one_observation():
    assert p_values(*flips(30, 0), units=np.arange(30) // 10) == (1 / 8, 1 / 4)
    rng = np.random.default_rng(0)
    before, after = rng.integers(0, 2, (2, 40))
    totals = (after - before).reshape(10, 4).sum(axis=1)
    assert p_values(before, after, np.arange(40) // 4)[0] == pytest.approx(
        sign_flip_p(totals, "less")
    )


def test_against_pooled_runs_a_drop_must_stand_under_both_relabellings():
    draws = np.random.default_rng(3).random((6, 3)).round(1)
    # Each of a sample's three answers in turn stands in for the candidate's.
    stand_ins = draws - (draws.sum(axis=1, keepdims=True) - draws) / 2
    totals = np.array([sum(chosen) for chosen in product(*stand_ins)])
    rotated = np.mean(totals <= stand_ins[:, 0].sum() + 1e-9)
    expected = max(rotated, sign_flip_p(stand_ins[:, 0], "less"))
    assert p_values(draws[:, 1:], draws[:, 0])[0] == pytest.approx(expected)
    assert p_values(np.ones((4, 5)), np.zeros(4))[0] == 1 / 16


def test_a_sample_without_a_value_on_one_side_is_no_pair():
    before, after = np.array([[1, np.nan, 1, 0], [0, 0, np.nan, 0]])[..., None]
    assert pair(before, after, np.arange(4)).samples.tolist() == [0, 3]


def test_the_interval_is_the_paired_t_interval_and_never_a_point():
    differences = np.random.default_rng(0).normal(-0.02, 0.1, 400)
    estimate = difference_interval(differences, np.arange(400))
    expected = stats.ttest_1samp(differences, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(expected, abs=1e-4)
    unchanged = difference_interval(np.zeros(100), np.arange(100))
    assert unchanged.low < -0.01 < 0.01 < unchanged.high


def test_copies_within_a_group_do_not_narrow_the_interval():
    differences = np.random.default_rng(0).integers(-1, 2, 40).astype(float)
    alone = difference_interval(differences, np.arange(40))
    copied = difference_interval(differences.repeat(5), np.arange(200) // 5)
    assert (copied.low, copied.high) == pytest.approx((alone.low, alone.high))


@pytest.mark.parametrize("freedom", [1, 2, 3, 5, 10, 200])
@pytest.mark.parametrize("confidence", [0.95, 0.999])
def test_t_quantiles(confidence, freedom):
    expected = stats.t.ppf((1 + confidence) / 2, freedom)
    assert t_quantile(confidence, freedom) == pytest.approx(expected, rel=0.005)


def test_the_smallest_visible_drop_is_found_four_times_in_five():
    def power(samples, drop):
        """That of the exact McNemar test, where 3% of the samples flip each way by chance."""
        changes = np.arange(1, samples + 1)
        needed = stats.binom.isf(0.01, changes, 0.5)
        found = stats.binom.sf(needed, changes, (0.03 + drop) / (0.06 + drop))
        return stats.binom.pmf(changes, samples, 0.06 + drop) @ found

    differences = np.r_[-np.ones(12), np.ones(12), np.zeros(376)]
    visible = sensitivity(differences, np.arange(400), level=0.01)
    assert power(400, visible.drop) == pytest.approx(0.8, abs=0.05)
    assert power(visible.samples_to_halve, visible.drop / 2) == pytest.approx(0.8, abs=0.05)
    assert sensitivity(np.zeros(4), np.arange(4), level=0.045) is None
