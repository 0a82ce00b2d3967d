import numpy as np
import pytest
from scipy import integrate, stats
from statsmodels.stats.power import NormalIndPower

from evalcore.stats.sequential import critical_t, fixed_size_needed, log_evidence


@pytest.mark.parametrize(("t", "n"), [(0.5, 10), (3.0, 30), (3.0, 100), (4.0, 12)])
def test_the_evidence_is_the_noncentral_t_mixed_over_its_prior(t, n):
    size, freedom, planned = n / 2, 2 * n - 2, 500

    def mixture(prior_sd):
        def density(z):
            return stats.nct.pdf(t, freedom, z * prior_sd * size**0.5) * stats.norm.pdf(z)

        reach = min(8, 12 / (prior_sd * size**0.5))
        # Far out, where it is all but zero, SciPy's density is NaN.
        grid = np.linspace(-reach, reach, 401)
        return integrate.simpson(np.nan_to_num(density(grid)), x=grid) / stats.t.pdf(t, freedom)

    expected = max(0.95 * mixture((8.2 / planned) ** 0.5), 0.05 * mixture(1))
    assert np.exp(log_evidence(t, freedom, size, planned)) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize("n", [8, 100, 1000, 10**7])
def test_the_boundary_is_where_the_evidence_reaches_one_over_alpha(n):
    t = critical_t(0.01, 2 * n - 2, n / 2, 500)
    assert np.exp(log_evidence(t, 2 * n - 2, n / 2, 500)) == pytest.approx(100)


def test_looking_after_every_user_keeps_the_error_rate():
    n = np.arange(1, 3001)
    values = np.random.default_rng(0).normal(size=(600, n.size))
    sums, squares = values.cumsum(axis=1)[:, 1:], (values**2).cumsum(axis=1)[:, 1:]
    n = n[1:]
    t = np.abs(sums) / np.sqrt(n * (squares - sums**2 / n) / (n - 1))
    assert (t > stats.t.isf(0.025, n - 1)).any(axis=1).mean() > 0.5
    assert (t > critical_t(0.05, n - 1, n, 500)).any(axis=1).mean() <= 0.05


def test_the_size_for_one_look_agrees_with_statsmodels():
    each = NormalIndPower().solve_power(0.2, alpha=0.05, power=0.8)
    assert 2 * fixed_size_needed(0.2, 0.05, 0.8) == pytest.approx(each, rel=1e-4)
