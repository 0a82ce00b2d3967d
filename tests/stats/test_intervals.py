import numpy as np
import pytest
from pytest import approx

from evalcore.stats.intervals import mean_interval, rate_interval


# Newcombe (1998), "Two-sided confidence intervals for the single proportion", method 3.
@pytest.mark.parametrize(
    ("successes", "trials", "low", "high"),
    [
        (81, 263, 0.2553, 0.3662),
        (15, 148, 0.0624, 0.1605),
        (0, 20, 0, 0.1611),
        (1, 29, 0.0061, 0.1718),
    ],
)
def test_pass_fail_scores_get_wilsons_interval(successes, trials, low, high):
    scores = np.arange(trials) < successes
    for estimate in (rate_interval(successes, trials), mean_interval(scores)):
        assert (estimate.low, estimate.high) == approx((low, high), abs=5e-5)


def test_nothing_known_gives_no_estimate():
    assert rate_interval(0, 0) is None
    assert mean_interval([np.nan]) is None


def test_equal_scores_keep_a_width():
    estimate = mean_interval([0.8] * 5)
    assert 0 < estimate.low < 0.6 and 0.85 < estimate.high < 1


def test_many_scores_get_the_normal_interval():
    scores = np.random.default_rng(1).beta(5, 2, 50_000)
    estimate = mean_interval(scores)
    assert estimate.high - estimate.low == approx(2 * 1.96 * scores.std() / 50_000**0.5, rel=0.02)


@pytest.mark.parametrize("n", [5, 30, 100])
@pytest.mark.parametrize(
    ("draw", "truth"),
    [
        (lambda rng, size: rng.beta(2, 2, size), 0.5),
        (lambda rng, size: rng.beta(0.4, 0.1, size), 0.8),
        (lambda rng, size: 0.95 * (rng.random(size) > 0.03), 0.95 * 0.97),
    ],
    ids=["bell", "two-ended", "rare zeros"],
)
def test_the_interval_covers_the_true_mean(draw, truth, n):
    estimates = map(mean_interval, draw(np.random.default_rng(2), (1000, n)))
    assert np.mean([each.low <= truth <= each.high for each in estimates]) >= 0.93


def test_it_covers_with_uneven_groups_of_similar_scores():
    rng = np.random.default_rng(3)
    units = np.repeat(np.arange(40), rng.integers(1, 10, 40))
    runs = rng.random((1000, units.size)) < rng.beta(0.4, 0.1, (1000, 40))[:, units]
    estimates = [mean_interval(scores, units=units) for scores in runs]
    assert np.mean([each.low <= 0.8 <= each.high for each in estimates]) >= 0.93
