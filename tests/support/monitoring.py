"""Writing logs and monitors, and calling them as a user would."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import numpy as np

from tests.support.command import run_evalcore

START = datetime(2025, 3, 3, tzinfo=UTC)
HOUR = timedelta(hours=1)
LATENCY = {"column": "latency", "aggregate": "mean", "better": "lower"}
RESPONSE_TIME = LATENCY | {"aggregate": "p95", "warning": 3, "error": 5, "critical": 10}
ERROR_RATE = {"column": "error", "aggregate": "rate", "better": "lower"}


def hours_ago(count):
    """Return the start of a window. Even `hours_ago(1)` has closed, whatever the grace."""
    return (datetime.now(UTC) - HOUR / 10).replace(minute=0, second=0, microsecond=0) - count * HOUR


def stamp(hour, start=START):
    return (start + hour * HOUR).isoformat().replace("+00:00", "Z")


def hourly(latencies, each=1, start=START, noise=0.0, **more):
    """Return `each` events for every hour. An hour whose latency is None has none."""
    random = np.random.default_rng(1)
    return [
        {
            "timestamp": stamp(hour + (at + 0.5) / each, start),
            "latency": latency * float(np.exp(random.normal(0, noise))),
            **more,
        }
        for hour, latency in enumerate(latencies)
        if latency is not None
        for at in range(each)
    ]


def write_log(events, name="log.jsonl", mode="a"):
    with Path(name).open(mode, encoding="utf-8") as file:
        file.writelines(json.dumps(event, ensure_ascii=False) + "\n" for event in events)


def write_monitor(metrics=None, file="live.yaml", **settings):
    settings = {"source": "log.jsonl", "metrics": metrics or {"latency": LATENCY}} | settings
    Path(file).write_text(json.dumps({k: v for k, v in settings.items() if v is not None}))


def call(*options, file="live.yaml", status=0):
    """Return what `evalcore monitor --json` prints, with its messages under `stderr`."""
    outcome = run_evalcore("monitor", file, "--json", "--no-prefect", *options)
    assert outcome.status == status, outcome.stderr
    return (outcome.json if outcome.stdout else {}) | {"stderr": outcome.stderr}


def brief(result):
    """Return each incident's metric, kind, level and hours, but not the silence after a log."""

    def hour(moment):
        return moment and (datetime.fromisoformat(moment) - START) / HOUR

    return [
        (each["metric"], each["kind"], each["level"], hour(each["opened"]), hour(each["resolved"]))
        for each in result["incidents"]
        if each["kind"] != "silence" or each["resolved"]
    ]


def backtest(events, metrics=None, **settings):
    write_log(events)
    write_monitor(metrics, **settings)
    return brief(call())


def stored_values(store, name="live", only=""):
    """Return each metric's value in each window, None where it has none."""
    from evalcore.monitoring.dashboard import load_dashboard
    from evalcore.monitoring.state import read_state

    state = read_state(store, name)
    until = state.grid.start(state.watermark)
    board = load_dashboard(store, state, width=10_000, length=999 * HOUR, until=until, only=only)
    return {g.name: [None if np.isnan(v) else v for v in g.values.tolist()] for g in board.graphs}
