"""The figures of a window, and which events count in which call."""

import subprocess
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from evalcore.api.monitoring import MonitorOptions, Steps, run_monitor
from evalcore.events.intake import receive
from evalcore.monitoring import measuring
from tests.support.command import EVALCORE
from tests.support.monitoring import (
    LATENCY,
    RESPONSE_TIME,
    START,
    brief,
    call,
    hourly,
    stamp,
    stored_values,
    write_log,
    write_monitor,
)

BY_PANDAS = {
    **{name: name for name in ("count", "sum", "mean", "median", "min", "max")},
    "spread": "std",
    "latest": "last",
    "range": lambda values: values.max() - values.min(),
    "p95": lambda values: values.quantile(0.95),
    "p99.9": lambda values: values.quantile(0.999),
    "rate": lambda values: 100 * (values.fillna(0) != 0).mean(),
}


@pytest.mark.parametrize("name", ["log.jsonl", "log.csv", "log.parquet"])
def test_every_aggregate_agrees_with_pandas_for_all_events_and_for_a_slice(
    store, monkeypatch, name
):
    monkeypatch.setattr(measuring, "SPAN_EVENTS", 250)
    random = np.random.default_rng(0)
    events = pd.DataFrame(
        {
            "timestamp": START + pd.to_timedelta(random.permutation(900) * 20, unit="s"),
            "size": np.where(random.random(900) < 0.1, np.nan, random.poisson(2, 900) * 1.5),
            "model": random.choice(["小", "large"], 900),
        }
    )
    match Path(name).suffix:
        case ".jsonl":
            events.to_json(name, orient="records", lines=True, date_format="iso")
        case ".csv":
            events.to_csv(name, index=False)
        case _:
            events.to_parquet(name, row_group_size=200)
    write_monitor(
        {a: {"column": "size", "aggregate": a} for a in BY_PANDAS}, source=name, by="model"
    )
    result = call()
    assert (result["windows"], result["events"]) == (5, 900)
    for only, rows in (("", events), ("model=小", events[events["model"] == "小"])):
        hours = rows.set_index("timestamp").sort_index()["size"].resample("1h")
        stored = stored_values(store, only=only)
        for aggregate, function in BY_PANDAS.items():
            assert stored[aggregate] == pytest.approx(hours.agg(function).tolist()), aggregate


def test_an_empty_window_gives_no_value(store):
    write_log(hourly([1, None, 3]))
    write_monitor()
    assert call()["windows"] == 3
    assert stored_values(store) == {"latency": [1, None, 3], "traffic": [1, 0, 1]}


def test_after_downtime_each_window_is_handled_once(any_store, project):
    write_monitor(source=None)
    assert call()["windows"] == 0
    receive(any_store, hourly([1, 2, 3], 5), project.zone)
    assert [call()["events"], call()["events"]] == [15, 0]
    receive(any_store, hourly([None] * 3 + [4] * 300, 2), project.zone)
    result = call()
    assert (result["windows"], result["events"]) == (300, 600)
    assert stored_values(any_store)["latency"] == [1, 2, 3] + [4] * 300
    receive(any_store, hourly([9] + [None] * 299 + [9], 2), project.zone)
    assert [call()["late"], call()["late"]] == [4, 0]


def test_two_callers_at_once_share_the_work(store, project):
    write_log(hourly([1] * 10, 3))
    write_monitor()
    arguments = (project, Path("live.yaml"), MonitorOptions(), Steps())
    with ThreadPoolExecutor(2) as pool:
        results = [pool.submit(run_monitor, *arguments) for _ in range(2)]
    assert sorted(each.result().events for each in results) == [0, 30]


@pytest.mark.parametrize(("grace", "events"), [("0s", 1), ("10m", 0)])
def test_a_window_is_held_open_for_its_grace(grace, events):
    write_log([{"timestamp": str(datetime.now(UTC) - timedelta(minutes=2)), "latency": 1}])
    write_monitor(window="1m", grace=grace)
    assert call()["events"] == events


def test_late_events_count_in_the_newest_window_and_older_ones_are_reported(store):
    write_log(hourly([1, 1, 1]))
    write_monitor()
    call()
    write_log(hourly([9, None, 3]))
    result = call()
    assert (result["windows"], result["events"], result["late"]) == (0, 1, 1)
    assert "1 event came too late" in result["stderr"]
    assert stored_values(store)["latency"] == [1, 1, 2]
    call("--replay")
    assert stored_values(store)["latency"] == [5, 1, 2]


def test_late_events_can_still_open_an_incident():
    write_log(hourly([1] * 3, 20))
    write_monitor({"time": RESPONSE_TIME})
    assert brief(call()) == []
    write_log(hourly([None, None, 60], 20))
    assert brief(call()) == [("time", "threshold", "critical", 2, None)]


def test_a_day_begins_at_the_midnight_of_the_project(store):
    Path("evalcore.yaml").write_text("timezone: Asia/Shanghai")
    times = ["2025-03-03T15:59:00Z", "2025-03-03T16:00:00Z", "2025-03-04 23:59"]
    write_log({"timestamp": time, "latency": 1} for time in times)
    write_monitor(window="1d")
    call()
    assert stored_values(store)["traffic"] == [1, 2]


def test_a_metric_that_is_added_or_changed_gets_its_past(store):
    write_log(hourly([1, 20], 2))
    write_monitor({"time": RESPONSE_TIME})
    assert brief(call()) == [("time", "threshold", "critical", 1, None)]
    write_monitor({"time": LATENCY | {"aggregate": "sum"}, "mean": LATENCY})
    (ended,) = call()["incidents"]
    assert (ended["ending"], ended["resolved"]) == ("lapsed", stamp(2))
    assert stored_values(store) == {"time": [2, 40], "mean": [1, 20], "traffic": [2, 2]}


def test_a_changed_window_judges_all_events_anew():
    write_log(hourly([1] * 4))
    write_monitor()
    call()
    write_monitor(window="2h")
    result = call()
    assert (result["windows"], result["events"]) == (2, 4)


def test_only_the_twenty_largest_slices_are_followed(store, evalcore):
    write_log(event for n in range(1, 26) for event in hourly([n], n, shop=f"s{n}"))
    write_monitor(by="shop")
    assert "more than 20 values" in call()["stderr"]
    assert stored_values(store, only="shop=s6") == {"latency": [6]}
    assert (
        "no slice 'shop=s5'"
        in evalcore("monitor", "live.yaml", "--show", "--slice", "shop=s5").stderr
    )


def test_a_killed_call_loses_and_repeats_nothing(store):
    write_log(hourly([1] * 6, 50))
    write_monitor()
    script = """
import os
from evalcore.cli.main import main
from evalcore.monitoring import checking, measuring
measuring.SPAN_EVENTS, changes, change = 100, [], checking.change
def change_or_die(*arguments, **values):
    changes.append(change(*arguments, **values))
    if len(changes) == 2:
        os.kill(os.getpid(), 9)
checking.change = change_or_die
main(["monitor", "live.yaml"])
"""
    assert subprocess.run([EVALCORE[0], "-c", script], check=False).returncode == -9
    assert 0 < call()["events"] < 300
    assert stored_values(store)["traffic"] == [50] * 6


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"metrics": {"m": LATENCY | {"aggregate": "maen"}}}, "Did you mean 'mean'?"),
        ({"metrics": {"m": LATENCY | {"warning": 5, "error": 3}}}, "must rise"),
        ({"metrics": {"m": {"column": "latency", "warning": 5}}}, "need a direction"),
        ({"metrics": {"m": {"column": "score.safety"}}}, "Add `scoring:`"),
        ({"scoring": {"scorers": ["accuracy"]}}, "needs a reference"),
        ({"by": "user"}, "a few values"),
        ({"window": "soon"}, "write a duration"),
        ({"source": "nowhere/*.jsonl"}, "No file matches"),
    ],
)
def test_a_slip_in_the_file_is_named(settings, message):
    write_monitor(**settings)
    assert message in call(status=2)["stderr"]


def test_two_files_cannot_share_a_name():
    for file in ("live.yaml", "copy.yaml"):
        write_monitor(file=file, name="same", source=None)
    call()
    assert "belongs to the monitor in" in call(file="copy.yaml", status=2)["stderr"]
