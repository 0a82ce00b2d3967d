"""The speed of experiments: python -m benchmarks.experiment_speed [PART...]"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import evalcore
from evalcore.events import kinds
from evalcore.events.journal import append
from evalcore.events.upkeep import compact
from evalcore.experiments.intake import exposure_kind
from evalcore.experiments.states import start
from evalcore.settings.experiment import load_experiment
from evalcore.settings.project import find_project
from evalcore.store.store import Store
from tests.support.site import serve_in_process_of_its_own

ROWS, USERS = 10_000_000, 1_000_000
VARIANTS = pa.array(["a", "b", "c"])
DESIGN = {
    "name": "speed",
    "variants": VARIANTS.to_pylist(),
    "config": {"temperature": 0.2},
    "metrics": {
        "tokens": {"better": "lower", "event": "tokens"},
        "latency": {"better": "lower", "event": "latency", "guardrail": True},
    },
}


def _rows() -> tuple[pa.Table, pa.Array]:
    """Return rows in which users come in random order, and a text id for each user."""
    rng = np.random.default_rng(300)
    user = rng.integers(0, USERS, ROWS)
    columns = {"user": user, "variant": VARIANTS.take(user % 3)}
    columns |= {"tokens": rng.integers(1, 900, ROWS), "latency": rng.lognormal(size=ROWS).round(2)}
    return pa.table(columns), pa.array([f"user-{n:07x}" for n in rng.permutation(USERS).tolist()])


def _seconds(work: Callable[[], Any]) -> str:
    before = os.times()
    work()
    *processor, wall = np.subtract(os.times(), before)
    return f"{wall:.1f} s ({sum(processor):.1f} s of CPU)"


def _command(folder: Path, *options: str) -> None:
    command = [sys.executable, "-m", "evalcore", "experiment", "analyze", "speed", "--json"]
    subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL, cwd=folder)


def _time_table(folder: Path, label: str, table: pa.Table) -> None:
    print(f"{ROWS:,} rows of {USERS:,} users, {label}; a command's time includes its start")
    pyarrow.parquet.write_table(table, folder / "rows.parquet")
    options = pyarrow.csv.WriteOptions(quoting_style="none")
    pyarrow.csv.write_csv(table, folder / "rows.csv", options)
    print(f"  DataFrame: {_seconds(partial(evalcore.analyze, DESIGN, table.to_pandas()))}")
    for name in ("rows.parquet", "rows.csv"):
        print(f"  {name}: {_seconds(partial(_command, folder, '--data', name))}")


def numbers(folder: Path) -> None:
    _time_table(folder, "whole-number ids", _rows()[0])


def texts(folder: Path) -> None:
    table, ids = _rows()
    times = pa.array(1_800_000_000 + np.arange(ROWS) // 8, pa.timestamp("s"))
    table = table.set_column(0, "user", ids.take(table["user"])).append_column("timestamp", times)
    _time_table(folder, "text ids and times", table)


def stored(folder: Path) -> None:
    table, ids = _rows()
    with Store.open(find_project(folder)) as store:
        begun = start(store, load_experiment(DESIGN)).changes[0].at.timestamp()
        times = pa.array(int(begun * 1e6) + 1 + np.arange(ROWS) // 10, pa.timestamp("us", "UTC"))
        seen = {"timestamp": times[:1].take([0] * USERS), "user": ids}
        seen["variant"] = VARIANTS.take(np.arange(USERS) % 3)
        append(store, exposure_kind("speed"), pa.table(seen))
        table = table.set_column(0, "user", ids.take(table["user"])).drop_columns("variant")
        for part in table.append_column("timestamp", times).to_batches(500_000):
            append(store, kinds.REQUEST, pa.table(part))
        compact(store)
    print(f"{ROWS:,} stored requests of {USERS:,} users: {_seconds(partial(_command, folder))}")


def client(folder: Path) -> None:
    users = [os.urandom(8).hex() for _ in range(50_000)]
    with serve_in_process_of_its_own(folder) as site:
        with Store.open(site.project) as store:
            start(store, load_experiment(DESIGN | {"metrics": {"rating": {"better": "higher"}}}))
        client = evalcore.Client(site.url, site.token("application"))
        client.assign("speed", "first")
        print(f"The client, {len(users):,} users")
        for label, call in (
            ("assign, new user", lambda user: client.assign("speed", user)),
            ("assign, returning user", lambda user: client.assign("speed", user)),
            ("record", lambda user: client.record("speed", user, "rating", 4)),
        ):
            started = time.perf_counter()
            for user in users:
                call(user)
            each = (time.perf_counter() - started) / len(users)
            assert client.flush(60) and not client.dropped
            taken = time.perf_counter() - started
            print(f"  {label}: {each * 1e6:.1f} µs a call; all stored after {taken:.1f} s")
        http, started = site.client("application"), time.perf_counter()
        for user in range(500):
            http.post("/v1/experiments/speed/assign", json={"user": user}).raise_for_status()
        print(f"  assign over HTTP: {(time.perf_counter() - started) / 500 * 1e3:.1f} ms a call")


PARTS = {part.__name__: part for part in (numbers, texts, stored, client)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    for name in parser.parse_args().parts or PARTS:
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "experiments").mkdir()
            Path(folder, "experiments", "speed.yaml").write_text(json.dumps(DESIGN))
            PARTS[name](Path(folder))


if __name__ == "__main__":
    main()
