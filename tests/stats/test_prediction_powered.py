import numpy as np
import pytest
import statsmodels.api as sm

from evalcore.stats.prediction_powered import corrected_mean


def test_it_is_the_regression_line_at_the_mean_score():
    rng = np.random.default_rng(0)
    scores = rng.random(1000)
    labels = 0.2 + 0.5 * scores[:80] + rng.normal(0, 0.05, 80)
    line = sm.OLS(labels, sm.add_constant(scores[:80])).fit()
    estimate = corrected_mean(scores, np.arange(80), labels)
    assert estimate.mean == pytest.approx(line.predict([1, scores.mean()])[0])


@pytest.mark.parametrize(
    ("rate", "right", "widest"),
    [(0.7, 0.92, 0.7), (0.7, 0.5, 1.05), (0.7, 0.1, 1.05), (0.97, 0.99, 1.3)],
    ids=["good scorer", "useless", "inverted", "rare failures"],
)
def test_coverage_holds_whatever_the_scorer_and_a_good_one_narrows_it(rate, right, widest):
    rng = np.random.default_rng(0)
    labels = (rng.random(2000) < rate).astype(float)
    scores = np.where(rng.random(2000) < right, labels, 1 - labels)
    scores[::50] = np.nan
    draws = [rng.choice(2000, 100, replace=False) for _ in range(500)]
    intervals = [corrected_mean(scores, draw, labels[draw]) for draw in draws]
    assert np.mean([each.low <= labels.mean() <= each.high for each in intervals]) >= 0.92
    textbook = 2 * 1.96 * labels.std() / 10
    assert np.mean([each.high - each.low for each in intervals]) <= widest * textbook


def test_a_scorer_that_was_right_on_every_label_is_not_taken_as_perfect():
    scores = np.tile([0.0, 1.0], 500)
    estimate = corrected_mean(scores, np.arange(20), scores[:20])
    assert estimate.low < 0.4 and estimate.high > 0.6


def test_too_few_labels_give_nothing():
    assert corrected_mean(np.ones(100), np.arange(9), np.ones(9)) is None
