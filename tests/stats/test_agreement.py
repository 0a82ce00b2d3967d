import numpy as np
import pytest
from scipy.stats import spearmanr
from statsmodels.stats.inter_rater import cohens_kappa

from evalcore.stats.agreement import kappa, ordinal_alpha, rank_correlation


def counts_of(items, points=5):
    return [np.bincount(item, minlength=points + 1)[1:] for item in items]


def test_krippendorffs_own_example_with_missing_ratings():
    # "Computing Krippendorff's Alpha-Reliability" (2011): four observers, twelve units.
    units = [
        "111",
        "2232",
        "3333",
        "3333",
        "2222",
        "1234",
        "4444",
        "1121",
        "2222",
        "555",
        "11",
        "3",
    ]
    alpha = ordinal_alpha(counts_of([list(map(int, unit)) for unit in units]))
    assert (round(alpha.mean, 3), alpha.n) == (0.815, 11)
    assert alpha.low < alpha.mean < alpha.high


@pytest.mark.parametrize("items", [[[1], [5], [3]], [[4, 4], [4, 4, 4]]])
def test_alpha_is_undefined_without_pairs_or_without_variation(items):
    assert ordinal_alpha(counts_of(items)) is None


def test_agreement_on_a_few_items_is_not_taken_as_certain():
    alpha = ordinal_alpha(counts_of([[1, 1], [3, 3], [5, 5]]))
    assert alpha.mean == alpha.high == 1
    assert alpha.low < 0.667


@pytest.mark.parametrize("noise", [0.4, 1.5])
def test_the_interval_covers_the_alpha_of_all_items(noise):
    rng = np.random.default_rng(0)
    given = rng.normal(3.5, 1, (5000, 1)) + rng.normal(0, noise, (5000, 3))
    counts = np.array(counts_of(given.round().clip(1, 5).astype(int)))
    truth = ordinal_alpha(counts).mean
    intervals = [ordinal_alpha(rng.choice(counts, 40)) for _ in range(300)]
    assert np.mean([each.low <= truth <= each.high for each in intervals]) >= 0.92


def test_kappa_and_rank_correlation_agree_with_other_libraries():
    assert kappa(0.7, 0.5, 0.6) == pytest.approx(cohens_kappa([[20, 5], [10, 15]]).kappa)
    assert kappa(1, 1, 1) is None
    first, second = np.random.default_rng(0).integers(0, 4, (2, 30)).astype(float)
    assert rank_correlation(first, second) == pytest.approx(spearmanr(first, second).statistic)
    assert rank_correlation(first, np.ones(30)) is None
