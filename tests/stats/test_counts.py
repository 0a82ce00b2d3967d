import numpy as np
import pytest
from scipy import stats

from evalcore.stats.counts import equal_rates_p, sequential_split_p, split_p


@pytest.mark.parametrize(
    ("counts", "shares"),
    [([600, 400], [0.5, 0.5]), ([510, 490], [0.5, 0.5]), ([790, 90, 120], [0.8, 0.1, 0.1])],
)
def test_the_split_agrees_with_scipy(counts, shares):
    expected = stats.chisquare(counts, np.multiply(shares, sum(counts))).pvalue
    assert split_p(np.array(counts, float), np.array(shares)) == pytest.approx(expected)


def test_a_small_split_is_tested_exactly():
    exact = 2 * stats.binomtest(2, 20, 0.01, alternative="greater").pvalue
    assert split_p(np.array([18.0, 2.0]), np.array([0.99, 0.01])) == pytest.approx(exact)


def test_rates_agree_with_scipy():
    expected = stats.chi2_contingency([[30, 70], [55, 65]]).pvalue
    assert equal_rates_p((30, 55), (100, 120)) == pytest.approx(expected)
    assert equal_rates_p((100, 120), (100, 120)) == 1


def test_the_sequential_split_is_the_dirichlet_multinomials_likelihood_ratio():
    counts, shares = np.array([700, 180, 120]), np.array([0.8, 0.1, 0.1])
    mixed = stats.dirichlet_multinomial.pmf(counts, 200 * shares, 1000)
    expected = stats.multinomial.pmf(counts, 1000, shares) / mixed
    assert sequential_split_p(counts, shares) == pytest.approx(expected, rel=1e-6, abs=0)
    assert sequential_split_p(np.zeros(3), shares) == 1
