"""What opens an incident and what does not, through the command."""

import json
from datetime import datetime
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from benchmarks.monitoring_traffic import MONITOR, Traffic, simulate
from tests.support.monitoring import (
    ERROR_RATE,
    HOUR,
    LATENCY,
    RESPONSE_TIME,
    START,
    backtest,
    brief,
    call,
    hourly,
    stamp,
    write_log,
    write_monitor,
)


@pytest.mark.parametrize("each", [1, 3, 50])
@pytest.mark.parametrize("aggregate", ["p95", "mean"])
def test_a_service_that_is_slow_from_the_start_is_critical_at_once(each, aggregate):
    metrics = {"time": RESPONSE_TIME | {"aggregate": aggregate}}
    assert backtest(hourly([60] * 3, each), metrics) == [("time", "threshold", "critical", 0, None)]


@pytest.mark.parametrize("each", [1, 30])
def test_a_jump_after_a_past_without_variance_is_an_anomaly(each):
    assert backtest(hourly([0] * 20 + [100], each)) == [("latency", "outlier", "error", 20, None)]


@pytest.mark.parametrize("each", [1, 30])
def test_a_spike_does_not_hide_a_smaller_one(each):
    found = backtest(hourly([1] * 40 + [100] + [1] * 15 + [5] + [1] * 6, each, noise=0.05))
    assert [(kind, opened, ended) for _, kind, _, opened, ended in found] == [
        ("outlier", 40, 41),
        ("outlier", 56, 57),
    ]


def test_a_spike_does_not_hide_a_later_shift_of_single_values():
    found = backtest(hourly([1] * 300 + [100] + [1] * 99 + [1.2] * 20, noise=0.05))
    assert [kind for _, kind, *_ in found] == ["outlier", "shift"]
    assert 400 < found[1][3] < 416


@pytest.mark.parametrize("each", [1, 30])
def test_a_change_for_the_better_is_no_incident(each):
    assert backtest(hourly([2] * 48 + [0.2] * 6, each, noise=0.05)) == []


def test_thresholds_follow_the_direction_of_the_metric():
    limits = {"better": "higher", "warning": 3.5, "error": 3, "critical": 2.5}
    found = backtest(hourly([4.5, 3.2, 2.8, 2, 4.5, 4.5, 4.5]), {"stars": LATENCY | limits})
    assert found == [("stars", "threshold", "critical", 1, 4)]


def test_one_error_in_two_requests_at_night_is_no_incident():
    events = hourly([1] * 30, 100) + hourly([None] * 30 + [1], 2)
    for event in events[::100]:
        event["error"] = "timeout"
    limits = {"warning": 5, "error": 10, "critical": 20}
    assert backtest(events, {"errors": ERROR_RATE | limits}) == []


def test_a_tiny_shift_in_a_million_requests_is_no_incident():
    hours = np.concatenate([np.repeat(np.arange(24), 20_000), np.full(1_000_000, 24)])
    latency = np.random.default_rng(0).normal(1, 0.05, len(hours)) * np.where(hours == 24, 1.001, 1)
    times = START.timestamp() + 3600 * hours
    pd.DataFrame({"timestamp": times, "latency": latency}).to_parquet("log.parquet")
    write_monitor({"mean": LATENCY, "p95": RESPONSE_TIME}, source="log.parquet")
    result = call()
    assert (result["events"], brief(result)) == (1_480_000, [])


@pytest.mark.parametrize("each", [1, 40])
def test_a_breach_that_lasts_a_day_is_one_incident(each):
    events = hourly([1] * 48 + [7] * 24 + [1] * 12, each, noise=0.1)
    assert backtest(events, {"time": RESPONSE_TIME}) == [("time", "threshold", "error", 48, 72)]


@pytest.mark.parametrize(("cooldown", "incidents"), [("5m", 2), ("6h", 1)])
def test_a_relapse_within_the_cooldown_is_the_same_incident(cooldown, incidents):
    events = hourly([1] * 5 + [7] + [1] * 4 + [7] + [1] * 8)
    assert len(backtest(events, {"time": RESPONSE_TIME}, cooldown=cooldown)) == incidents


@pytest.mark.parametrize(("warning", "most"), [(2.2, 2), (2.5, 0)])
def test_a_value_near_its_threshold_does_not_open_incident_after_incident(warning, most):
    simulate(Traffic(days=10), 0).to_parquet("log.parquet")  # Its true 95th percentile is 2.28.
    write_monitor({"time": RESPONSE_TIME | {"warning": warning}}, source="log.parquet")
    assert bool(most) <= len(brief(call())) <= most


def test_a_slow_rise_is_a_trend():
    found = backtest(hourly(np.linspace(1, 1.6, 24 * 20), 4, noise=0.4))
    assert [(kind, level) for _, kind, level, *_ in found] == [("trend", "info")]


def test_a_value_that_is_usual_by_day_is_an_incident_at_night():
    days = ([1] * 8 + [3] * 16) * 10
    days[24 * 9 + 3] = 3
    found = backtest(hourly(days, 20, noise=0.1))
    assert [opened for *_, opened, _ in found if opened >= 48] == [24 * 9 + 3]


def test_a_weekly_rhythm_is_learnt():
    found = backtest(hourly(([1] * 120 + [2] * 48) * 4, 10, noise=0.1))
    assert [opened for *_, opened, _ in found] == [120]


def test_a_rhythm_follows_the_local_clock_when_it_is_put_forward():
    Path("evalcore.yaml").write_text("timezone: America/New_York")
    hours = pd.date_range("2025-02-20", "2025-03-12", freq="h", tz="America/New_York")
    latencies = np.where((hours.hour >= 9) & (hours.hour < 18), 3, 1)
    found = backtest(hourly(latencies, 10, hours[0].tz_convert("UTC").to_pydatetime(), noise=0.1))
    assert [opened for *_, opened, _ in found if opened > 0] == []


@pytest.mark.parametrize(("sensitivity", "incidents"), [("normal", 0), ("high", 1)])
def test_sensitivity_decides_on_a_small_change(sensitivity, incidents):
    events = hourly([1] * 60 + [1.08] * 2, 50, noise=0.02)
    assert len(backtest(events, sensitivity=sensitivity)) == incidents


def test_a_gap_in_traffic_is_one_incident_however_long():
    found = backtest(hourly([1] * 48 + [None] * 500 + [1] * 3, 30))
    assert found == [("traffic", "silence", "error", 48, 548)]


def test_traffic_that_stops_stays_one_open_incident_until_it_returns():
    write_log(hourly([1] * 48, 30))
    write_monitor()
    (silence,) = call("--until", stamp(50))["incidents"]
    assert (silence["metric"], silence["opened"], silence["resolved"]) == (
        "traffic",
        stamp(48),
        None,
    )
    assert call("--until", stamp(60))["incidents"] == []
    write_log(hourly([None] * 60 + [1], 30))
    (ended,) = call("--until", stamp(61))["incidents"]
    assert (ended["id"], ended["resolved"]) == (silence["id"], stamp(60))


def test_a_month_of_traffic_is_quiet_and_its_faults_are_caught_within_two_windows():
    slow, failing = 24 * 30 + 11, 24 * 30 + 14
    events = simulate(Traffic(days=31, night=0), 7, range(slow, slow + 3), range(failing, 24 * 31))
    events.to_parquet("log.parquet")
    Path("live.yaml").write_text(MONITOR.format(window="1h", source="log.parquet"))
    opened = {metric: hour for metric, _, _, hour, _ in reversed(brief(call()))}
    assert opened.keys() == {"response_time", "mean_time", "error_rate"}
    assert slow <= opened["response_time"] == opened["mean_time"] <= slow + 1
    assert failing <= opened["error_rate"] <= failing + 1


def test_handling_windows_call_by_call_finds_what_one_backtest_finds(evalcore):
    events = simulate(Traffic(days=5, peak=300), 3, range(60, 64), range(84, 90))
    events.to_parquet("log.parquet")
    Path("live.yaml").write_text(MONITOR.format(window="1h", source="log.parquet") + "by: model")
    steps = [call("--until", stamp(hour)) for hour in (30, 61, 62, 64, 65, 67, 85, 91, 92, 120)]
    assert sum(step["events"] for step in steps) == len(events)
    stepwise = evalcore("incidents", "--json").json
    at_once = call("--replay", "--until", stamp(120))
    assert sum(step["windows"] for step in steps) == at_once["windows"]
    assert len(at_once["incidents"]) >= 3
    assert sorted(brief(stepwise), key=str) == sorted(brief(at_once), key=str)


@pytest.mark.parametrize("name", ["art_daily_jumpsdown", "ec2_request_latency_system_failure"])
def test_labelled_incidents_of_real_series_are_found(public_data, name):
    folder = public_data / "monitoring"
    write_monitor({"value": {"column": "value"}}, source=f"{folder}/nab/{name}.csv", window="5m")
    opened = [START + hour * HOUR for metric, _, _, hour, _ in brief(call()) if metric == "value"]
    for edges in json.loads((folder / "nab_windows.json").read_text())[f"{name}.csv"]:
        first, last = (datetime.fromisoformat(f"{edge}Z") for edge in edges)
        assert any(first <= moment <= last for moment in opened)


def test_a_rate_that_is_usually_just_past_its_threshold_is_one_open_incident():
    events = simulate(Traffic(peak=300), 0)
    events["error"] = np.random.default_rng(0).random(len(events)) < 0.053
    events.to_parquet("log.parquet")
    write_monitor({"errors": ERROR_RATE | {"warning": 5}}, source="log.parquet")
    assert [resolved for *_, resolved in brief(call())] == [None]


def test_a_lasting_step_just_large_enough_to_matter_is_one_incident():
    steps = [1] * 240 + [1.12] * 36 + [1.09] * 48 + [1.15] * 24 + [1.09] * 48
    write_log(hourly(steps, 10, noise=0.02))
    write_monitor()
    (incident,) = call("--until", stamp(len(steps)))["incidents"]
    assert incident["ending"] == "settled"


def test_a_drop_that_begins_at_dawn_has_not_recovered_when_it_reaches_dawn_s_usual_value():
    events = simulate(Traffic(days=7, weekend=0.4), 100)
    events.to_parquet("log.parquet")
    write_monitor({"traffic": {"aggregate": "count"}}, source="log.parquet")
    ((*_, opened, resolved),) = brief(call())
    assert opened < 24 * 5 + 9 and resolved > 24 * 5 + 17


def test_traffic_that_stops_in_the_middle_of_a_window_on_its_first_day_is_noticed_at_once():
    write_log(hourly([1, 1, 1], 600)[:-45])
    write_monitor(window="5m")
    (silence,) = call("--until", stamp(4))["incidents"]
    assert silence["opened"] == stamp(3)
