import numpy as np
import pytest

from evalcore.stats.pass_marks import fit_pass_mark


def fit(scores, passes, units=None):
    units = np.arange(len(scores)) if units is None else units
    return fit_pass_mark(scores, passes, present=0.5, units=units)


@pytest.mark.parametrize("seed", range(5))
def test_no_mark_repeats_more_verdicts_than_the_one_chosen(seed):
    rng = np.random.default_rng(seed)
    scores = rng.random(80).round(2)
    passes = scores + rng.normal(0, 0.1, 80) > 0.75
    best = max(((scores >= mark) == passes).sum() for mark in scores)
    assert ((scores >= fit(scores, passes).mark) == passes).sum() == best


def test_a_wrong_mark_is_clearly_bettered_and_a_right_one_is_kept():
    scores = np.arange(100) / 100
    wrong, right = fit(scores, scores >= 0.8), fit(scores, scores >= 0.5)
    assert (wrong.mark, wrong.present_agreement, wrong.clearly_better) == (0.795, 0.7, True)
    assert (right.mark, right.clearly_better) == (0.5, False)


def test_a_useless_scorer_gets_no_credit_for_fitting_noise():
    rng = np.random.default_rng(0)
    units = np.repeat(np.arange(20), 3)  # Repeats of a sample must not vouch for each other.
    fits = [fit(rng.random(20)[units], (rng.random(20) < 0.5)[units], units) for _ in range(100)]
    assert np.mean([each.agreement for each in fits]) == pytest.approx(0.5, abs=0.04)


def test_nothing_is_fitted_without_failures_or_without_variation():
    assert fit(np.arange(50) / 50, np.arange(50) > 2) is None
    assert fit(np.ones(50), np.arange(50) > 25) is None
