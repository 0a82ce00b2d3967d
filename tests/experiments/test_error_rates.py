"""Short seeded runs of the benchmark's simulations."""

import numpy as np
import pytest

from benchmarks import experiments as simulations
from benchmarks.experiments import NO_EFFECT, ever, simulate


def test_twenty_looks_fool_a_plain_t_test_but_not_ours():
    rng = np.random.default_rng(1)
    summaries = [simulate(rng, **NO_EFFECT["two variants, one metric"]) for _ in range(200)]
    assert np.mean([ever(summary, "p_fixed") for summary in summaries]) > 0.18
    assert np.mean([ever(summary) for summary in summaries]) <= 0.05


@pytest.mark.parametrize("name", ["80/10/10, 2% rate", "80/10/10, skewed, repeated users"])
def test_awkward_data_keeps_the_error_rate(name):
    rng = np.random.default_rng(2)
    assert np.mean([ever(simulate(rng, **NO_EFFECT[name])) for _ in range(60)]) <= 0.05


def test_a_fifth_of_a_standard_deviation_is_found_by_a_thousand_users_each():
    rng = np.random.default_rng(3)
    design = {"weights": (1, 1), "metrics": 1, "users": 2000, "effect": 0.2}
    assert np.mean([ever(simulate(rng, simulations.normal, **design)) for _ in range(200)]) >= 0.9


def test_planted_factor_effects_are_recovered():
    summary = simulations.simulate_factorial(np.random.default_rng(4), users=36_000)
    for levels, term in simulations.terms_of(summary).items():
        truth = simulations.TRUE_TERMS.get(levels, 0)
        assert term["low"] < truth < term["high"]
        assert term["significant"] == bool(truth)
    assert summary["factorial"]["best"]["levels"] == simulations.BEST
