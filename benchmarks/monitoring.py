"""Measures the monitor: detection on NAB and on simulated traffic, and speed.

python -m benchmarks.monitoring nab DATA_FOLDER | simulated | large | year | endpoint
"""

import json
import os
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from benchmarks.monitoring_traffic import MONITOR, Traffic, simulate
from evalcore.api.monitoring import MonitorOptions, MonitorResult, Steps, run_monitor
from evalcore.client.client import Client
from evalcore.client.transport import Transport
from evalcore.settings.project import find_project

EVALCORE = [sys.executable, "-m", "evalcore"]
SCENARIOS = {
    "quiet nights": Traffic(),
    "empty nights": Traffic(night=0),
    "slower under load, quiet weekends": Traffic(load=0.3, weekend=0.4),
    "hours that differ by 5%": Traffic(wander=0.05, night=20),
    "long-tailed latency": Traffic(skew=0.9),
    "30 requests an hour": Traffic(peak=30, night=0.3),
}
METRICS = ["response_time", "mean_time", "error_rate", "tokens", "traffic"]


@contextmanager
def monitor_file(text: str) -> Iterator[Path]:
    with TemporaryDirectory() as folder:
        Path(folder, "evalcore.yaml").touch()
        (file := Path(folder, "monitor.yaml")).write_text(text)
        yield file


def call(file: Path, until: datetime | None = None) -> MonitorResult:
    return run_monitor(find_project(file.parent), file, MonitorOptions(until), Steps())


def backtest(events: pd.DataFrame) -> MonitorResult:
    with monitor_file(MONITOR.format(window="1h", source="events.parquet")) as file:
        events.to_parquet(file.with_name("events.parquet"))
        return call(file, events["timestamp"].max().ceil("h").to_pydatetime())


@click.group()
def main() -> None:
    pass


@main.command()
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def nab(data: Path) -> None:
    """DATA holds monitoring/nab/*.csv and monitoring/nab_windows.json."""
    labelled = json.loads((data / "monitoring/nab_windows.json").read_text())
    total: Counter[str] = Counter()
    days = 0.0
    for name, labels in labelled.items():
        path = (data / "monitoring/nab" / name).resolve()
        times = pd.to_datetime(pd.read_csv(path)["timestamp"], utc=True)
        settings = {
            "source": str(path),
            "window": f"{times.diff().median().total_seconds():.0f}s",
            "metrics": {"value": {"column": "value", "aggregate": "mean", "better": "either"}},
        }
        with monitor_file(json.dumps(settings)) as file:
            incidents = call(file).incidents
        opened = [each.opened for each in incidents if each.metric == "value"]
        # As in NAB's own scoring, a series' first 15% is for learning, up to 750 points.
        learnt = times[min(750, len(times) * 15 // 100)]
        windows = [pd.Interval(*pd.to_datetime(label, utc=True), "both") for label in labels]
        false = [at for at in map(pd.Timestamp, opened) if not any(at in w for w in windows)]
        figures = {
            "windows": len(windows),
            "found": sum(any(pd.Timestamp(at) in w for at in opened) for w in windows),
            "false": sum(at >= learnt for at in false),
            "false while learning": sum(at < learnt for at in false),
            "gaps": sum(e.kind == "silence" and e.resolved is not None for e in incidents),
        }
        total.update(figures)
        days += (times.iloc[-1] - learnt) / timedelta(days=1)
        print(f"{name:42}", figures)
    print(f"Found {total['found']} of {total['windows']}: {total['found'] / total['windows']:.1%}")
    print(f"{total['false']} false in {days:,.0f} days: {30 * total['false'] / days:.2f} per 30")
    print(f"{total['false while learning']} more while learning")
    print(f"{total['gaps']} gaps in the series were reported under `traffic`")


@main.command()
@click.option("--seeds", default=10, show_default=True)
def simulated(seeds: int) -> None:
    """False incidents in 30 healthy days, and how many faults are caught within two windows."""
    for name, traffic in SCENARIOS.items():
        false = [
            Counter(each.metric for each in backtest(simulate(traffic, 100 + seed)).incidents)
            for seed in range(seeds)
        ]
        counts = {metric: [each[metric] for each in false] for metric in METRICS}
        print(name, "\n  false, mean (most):", end=" ")
        print(", ".join(f"{m} {np.mean(each):.1f} ({max(each)})" for m, each in counts.items()))
        if traffic.peak < 500:
            continue
        caught: Counter[str] = Counter()
        for seed in range(seeds):
            day = (2, 4, 9, 15)[seed % 4]
            hour = 24 * day + 10 + seed % 5
            faulty = range(hour, hour + 6)
            events = simulate(replace(traffic, days=day + 1), 200 + seed, faulty, faulty)
            starts = [traffic.start + timedelta(hours=hour + delay) for delay in (0, 1)]
            caught.update({e.metric for e in backtest(events).incidents if e.opened in starts})
        print("  caught:", ", ".join(f"{m} {caught[m]}/{seeds}" for m in METRICS[:3]))


def run_command(file: Path, *options: str) -> tuple[str, float]:
    """Run `evalcore monitor` in a process of its own, and say what that took, and its peak MB."""
    command = [*EVALCORE, "monitor", str(file), "--json", "--no-prefect", *options]
    began = time.perf_counter()
    with subprocess.Popen(
        command, cwd=file.parent, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    ) as process:
        assert process.stdout
        result = json.load(process.stdout)
        usage = os.wait4(process.pid, 0)[2]
    took = (
        f"{result['events']:,} events in {result['windows']:,} windows, "
        f"{len(result['incidents'])} incidents: {time.perf_counter() - began:.2f} s, "
        f"{usage.ru_utime + usage.ru_stime:.2f} CPU s"
    )
    return took, usage.ru_maxrss * 1024 / 1e6


def write_hour(path: Path, events: int, *, ids: bool) -> None:
    random, start = np.random.default_rng(0), Traffic().start.value // 1000
    writer = None
    for first in range(0, events, 250_000):
        count = min(250_000, events - first)
        numbers = pa.array(np.arange(first, first + count) + 10**17).cast(pa.string())
        large = random.random(count) < 0.3
        columns = {
            "timestamp": pa.array(start + random.integers(0, 3600e6, count), "timestamp[us]"),
            "model": pa.array(["small", "large"]).take(large * 1),
            "latency": random.lognormal(0, 0.5, count) * np.where(large, 3, 1),
            "tokens": random.lognormal(6.5, 0.6, count).astype(int),
            "error": random.random(count) < 0.01,
        }
        if ids:
            columns["id"] = pc.binary_join_element_wise("chatcmpl-0a1b", numbers, "-")
        table = pa.table(columns)
        writer = writer or pq.ParquetWriter(path, table.schema)
        writer.write_table(table)
    assert writer
    writer.close()


@main.command()
@click.option("--events", default=10_000_000, show_default=True)
def large(events: int) -> None:
    """One window of Parquet events: plainly, and with ids, a split and an incident to explain."""
    plain = MONITOR.format(window="1h", source="events.parquet")
    harder = plain.replace("p95,", "p95, warning: 3,") + "by: model\n"
    for text, ids in ((plain, False), (harder, True)):
        with monitor_file(text) as file:
            write_hour(file.with_name("events.parquet"), events, ids=ids)
            took, peak = run_command(file)
            print("ids, split and incident:" if ids else "plain:", f"{took}, {peak:.0f} MB")


@main.command()
def year() -> None:
    """The hourly call on a JSON Lines log that has grown for a month, and for a year."""
    for days in (30, 365):
        events = simulate(Traffic(days=days + 1, peak=100), 0)
        events["id"] = "request-" + events.index.astype(str)
        now = Traffic().start + timedelta(days=days, hours=12)
        with monitor_file(MONITOR.format(window="1h", source="log.jsonl") + "by: model\n") as file:
            done = Traffic().start
            for until in (now + timedelta(hours=hour) for hour in range(4)):
                new = events[events["timestamp"].between(done, until, "left")]
                log = file.with_name("log.jsonl")
                new.to_json(log, orient="records", lines=True, date_format="iso", mode="a")
                print(f"after {days} days:", run_command(file, "--until", until.isoformat())[0])
                done = until


@main.command()
@click.option("--events", default=100_000, show_default=True)
def endpoint(events: int) -> None:
    """Events of about 700 bytes, sent to `evalcore serve` batch by batch, and by the client."""
    event = {"user": "u-17", "model": "small", "latency": 1.2, "tokens": 640}
    event |= {"input": "退货需要多长时间？" * 4, "output": "Refunds take five working days. " * 12}
    with monitor_file("") as file:
        serve = [*EVALCORE, "serve", "--port", "0"]
        with subprocess.Popen(serve, cwd=file.parent, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout
                url, token = server.stdout.readline().strip().split("/login#token=")
                for size in (100, 1000):
                    post_batches(Transport(url, token), event, events, size)
                log_through(Client(url, token, buffer_bytes=1000 * events), event, events)
            finally:
                server.terminate()


def post_batches(transport: Transport, event: dict[str, object], events: int, size: int) -> None:
    bodies = [
        json.dumps([event | {"id": os.urandom(16).hex()} for _ in range(size)]).encode()
        for _ in range(events // size)
    ]
    began = time.perf_counter()
    replies = [json.loads(transport.request("POST", "/v1/events", body)[1]) for body in bodies]
    rate = sum(reply["accepted"] for reply in replies) / (time.perf_counter() - began)
    print(f"batches of {size:,} with random ids: {rate:,.0f} events a second")


def log_through(client: Client, event: dict[str, object], events: int) -> None:
    began, used = time.perf_counter(), time.thread_time()
    for _ in range(events):
        client.log(event)
    each = (time.thread_time() - used) / events
    assert client.flush(120) and not client.dropped
    rate = events / (time.perf_counter() - began)
    print(f"Client.log: {each * 1e6:.1f} µs a call, {rate:,.0f} events a second delivered")


if __name__ == "__main__":
    main()
