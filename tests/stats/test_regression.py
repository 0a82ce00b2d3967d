import numpy as np
import pytest
from statsmodels.stats.multitest import multipletests

import evalcore
from benchmarks.gate_simulation import (
    Scenario,
    as_frames,
    early_stop_rates,
    gate_fails,
    gate_rate,
    simple_gate_rates,
)
from evalcore.stats.discrete_corrections import step_down, tarone_level
from evalcore.stats.paired_sequential import DropWatch


def test_tests_that_could_all_be_significant_get_holms_correction():
    for p in np.random.default_rng(0).random((4, 6)) * 0.03:
        expected = multipletests(p, 0.045, "holm")[0]
        assert step_down(p, np.zeros(6), 0.045).tolist() == expected.tolist()


def test_a_test_that_cannot_be_significant_takes_none_of_the_budget():
    assert tarone_level([0.001, 0.001, 0.5, 1, 1], 0.05) == 0.025
    assert tarone_level([0.001, 0.03, 0.03], 0.05) == 0.025
    assert tarone_level([], 0.05) == 0.05


def test_a_threshold_cries_wolf_where_the_gate_does_not():
    assert simple_gate_rates(Scenario(), 2000)[0] == pytest.approx(0.57, abs=0.03)
    assert gate_rate(Scenario(), 200) <= 0.05


def test_a_ten_point_drop_is_found_more_often_than_by_an_unpaired_test():
    assert simple_gate_rates(Scenario(drop=0.1), 400)[1] == pytest.approx(0.49, abs=0.06)
    assert gate_rate(Scenario(drop=0.1), 200) >= 0.75


def test_groups_raise_false_alarms_only_if_they_are_ignored():
    rng, scenario = np.random.default_rng(0), Scenario(group=5)
    nights = [scenario.night(rng) for _ in range(80)]
    assert np.mean([gate_fails(*night, scenario.units) for night in nights]) <= 0.05
    assert np.mean([gate_fails(*night, np.arange(200)) for night in nights]) > 0.25


@pytest.mark.parametrize(
    "scenario", [Scenario(0.08), Scenario(0.2, group=5), Scenario(0.07, pooled=3)]
)
def test_the_simulated_gate_is_the_one_that_users_call(scenario):
    rng, verdicts = np.random.default_rng(0), set()
    for _ in range(8):
        night = scenario.night(rng)
        verdict = evalcore.compare(*as_frames(night, scenario.units)).verdict
        assert (verdict == "failed") == gate_fails(*night, scenario.units)
        verdicts.add(verdict)
    assert verdicts == {"passed", "failed"}


def test_early_stopping_is_quick_on_a_drop_and_quiet_without_one():
    assert early_stop_rates(Scenario(0.15, samples=2000), 100).soon >= 0.9
    assert early_stop_rates(Scenario(samples=1000), 40).failed <= 0.05


@pytest.mark.parametrize("tolerance", [0, 0.1])
def test_looking_after_every_sample_keeps_the_error_rate(tolerance):
    rng, alarms = np.random.default_rng(0), 0
    for _ in range(200):
        watch = DropWatch(alpha=0.1, tolerance=tolerance)
        watch.add(rng.choice([-1.0, 0, 1], 400, p=[0.2 + tolerance, 0.6 - tolerance, 0.2]))
        alarms += watch.certain
    assert 0 < alarms <= 20


def test_one_large_group_does_not_stop_a_run():
    alone, grouped = DropWatch(alpha=0.01), DropWatch(alpha=0.01)
    alone.add(-np.ones(50))
    grouped.add(-np.ones(50), np.zeros(50, dtype=np.intp))
    assert (alone.certain, grouped.certain) == (True, False)
