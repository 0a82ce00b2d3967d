"""Error rates, power and speed of experiments: python -m benchmarks.experiments [PART...]

Every simulated experiment goes through `evalcore.analyze`. Its rows carry 20 dates, so that the
summary's history holds what 20 looks would have shown.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

import evalcore

LOOKS = 20
DAY = 86_400
START = 1_800_000_000
Draw = Callable[[np.random.Generator, int], np.ndarray]
Summary = dict[str, Any]


def normal(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.normal(10, 1, n)


def skewed(rng: np.random.Generator, n: int) -> np.ndarray:
    return rng.lognormal(0, 1.5, n)


def rare(rng: np.random.Generator, n: int) -> np.ndarray:
    return (rng.random(n) < 0.02).astype(float)


EVEN, UNEVEN = (1, 1, 1), (8, 1, 1)
NO_EFFECT: dict[str, dict[str, Any]] = {
    "normal": {"draw": normal},
    "skewed": {"draw": skewed},
    "2% rate": {"draw": rare},
    "80/10/10, normal": {"draw": normal, "weights": UNEVEN},
    "80/10/10, skewed": {"draw": skewed, "weights": UNEVEN},
    "80/10/10, 2% rate": {"draw": rare, "weights": UNEVEN},
    "repeated users": {"draw": normal, "visits": 10},
    "80/10/10, skewed, repeated users": {"draw": skewed, "weights": UNEVEN, "visits": 10},
    "two variants, one metric": {"draw": normal, "weights": (1, 1), "metrics": 1},
}


def simulate(
    rng: np.random.Generator,
    draw: Draw,
    *,
    weights: tuple[int, ...] = EVEN,
    metrics: int = 4,
    users: int = 3000,
    visits: int = 1,
    effect: float = 0.0,
) -> Summary:
    """Analyse one experiment. Returning users keep a level of their own, and come on later days."""
    variant = rng.choice(len(weights), users, p=np.divide(weights, sum(weights)))
    first_day = np.arange(users) * LOOKS // users
    user = np.repeat(np.arange(users), rng.geometric(1 / visits, users))
    returning = np.r_[False, user[1:] == user[:-1]]
    day = np.where(returning, rng.integers(first_day[user], LOOKS), first_day[user])
    table = {"user": user, "variant": variant[user], "timestamp": START + day * DAY}
    names = [f"m{number}" for number in range(metrics)]
    for name in names:
        own = draw(rng, users) + effect * (variant > 0)
        table[name] = own[user] + (draw(rng, len(user)) if visits > 1 else 0)
    design = {
        "variants": {str(number): {"weight": weight} for number, weight in enumerate(weights)},
        # Only the primary metric and guardrails have a history.
        "metrics": {name: {"better": "higher", "guardrail": name != "m0"} for name in names},
    }
    return evalcore.analyze(design, pa.table(table)).summary


def ever(summary: Summary, key: str = "p") -> bool:
    """Whether anything was significant at any look."""
    assert all(len(line[key]) == LOOKS for line in summary["history"])
    return any(p is not None and p < 0.05 for line in summary["history"] for p in line[key])


def simulate_factorial(rng: np.random.Generator, users: int = 18_000) -> Summary:
    """3 styles, 3 temperatures and 2 limits."""
    style, heat, limit = (rng.integers(0, levels, users) for levels in (3, 3, 2))
    planted = 0.3 * (style == 1) - 0.25 * (heat == 2) + 0.1 * (heat == 1)
    planted += 0.4 * (style == 1) * (limit == 1)
    factors = {
        "style": ["plain", "friendly", "formal"],
        "temperature": [0.2, 0.7, 1.0],
        "limit": [256, 1024],
    }
    picks = zip(factors.items(), (style, heat, limit), strict=True)
    table = {name: np.array(levels)[picked] for (name, levels), picked in picks}
    table |= {"user": np.arange(users), "score": normal(rng, users) + planted}
    design = {"factors": factors, "metrics": {"score": {"better": "higher"}}}
    return evalcore.analyze(design, pa.table(table)).summary


TRUE_TERMS = {
    ("friendly",): 0.3 + 0.4 / 2,
    ("0.7",): 0.1,
    ("1",): -0.25,
    ("1024",): 0.4 / 3,
    ("friendly", "1024"): 0.4,
}
"""Averaged over the other factors, as the analysis reports them. All other terms are zero."""
BEST = {"style": "friendly", "temperature": "0.7", "limit": "1024"}


def terms_of(summary: Summary) -> dict[tuple[str, ...], Summary]:
    terms = summary["factorial"]["main_effects"] + summary["factorial"]["interactions"]
    return {tuple(term["levels"].values()): term for term in terms}


def share(flags: Any) -> str:
    return f"{np.mean(list(flags)):.1%}"


def false_alarms(runs: int) -> None:
    print(f"No true effect: any significant result in {LOOKS} looks, of {runs:,} experiments")
    for seed, (name, scenario) in enumerate(NO_EFFECT.items()):
        rng = np.random.default_rng(seed)
        summaries = (simulate(rng, **scenario) for _ in range(runs))
        ours, plain = zip(*((ever(s), ever(s, "p_fixed")) for s in summaries), strict=True)
        print(f"  {name:<34}{share(ours):>6}   plain t-tests {share(plain)}")


def power(runs: int) -> None:
    print(f"0.2 standard deviations, 2 variants, 2,000 users, of {runs:,} experiments")
    for metrics in (1, 4):
        rng = np.random.default_rng(100 + metrics)
        found, shipped = [], []
        for _ in range(runs):
            summary = simulate(rng, normal, weights=(1, 1), metrics=metrics, users=2000, effect=0.2)
            found.append(ever({"history": summary["history"][:1]}))
            shipped.append(summary["winner"] == "1")
        print(f"  first of {metrics} metrics: {share(found)} by then; {share(shipped)} at one look")


def factorial(runs: int) -> None:
    print(f"3 x 3 x 2 factorial, 18,000 users, of {runs:,} experiments")
    rng = np.random.default_rng(200)
    summaries = [simulate_factorial(rng) for _ in range(runs)]
    terms = list(map(terms_of, summaries))
    for levels, truth in TRUE_TERMS.items():
        mean = np.mean([each[levels]["diff"] for each in terms])
        found = share(each[levels]["significant"] for each in terms)
        print(f"  {' with '.join(levels):<20}true {truth:+.3f}  mean {mean:+.3f}  found {found}")
    false = (any(t["significant"] for k, t in e.items() if k not in TRUE_TERMS) for e in terms)
    best = (summary["factorial"]["best"]["levels"] == BEST for summary in summaries)
    print(f"  any false term {share(false)}; best combination right {share(best)}")


def speed(_runs: int) -> None:
    rows, users, rng = 10_000_000, 1_000_000, np.random.default_rng(300)
    user = rng.integers(0, users, rows)
    ids = pa.array([f"user-{number:07x}" for number in rng.permutation(users).tolist()])
    plain = pa.table(
        {
            "user": user,
            "variant": pa.array(["a", "b", "c"]).take(user % 3),
            "rating": rng.integers(1, 6, rows),
            "latency": skewed(rng, rows).round(2),
        }
    )
    times = pa.array(START + np.sort(rng.integers(0, 14 * DAY, rows)), pa.timestamp("s"))
    full = plain.set_column(0, "user", ids.take(user)).append_column("timestamp", times)
    metrics = {"rating": {"better": "higher"}, "latency": {"better": "lower", "guardrail": True}}
    design = {"variants": ["a", "b", "c"], "metrics": metrics}
    print(f"{rows:,} rows of {users:,} users, 2 metrics; the command's time includes its start")
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "speed.yaml")
        file.write_text(json.dumps(design))
        for label, table in (("whole-number ids", plain), ("text ids and times", full)):
            pyarrow.parquet.write_table(table, Path(folder, "rows.parquet"))
            options = pyarrow.csv.WriteOptions(quoting_style="none")
            pyarrow.csv.write_csv(table, Path(folder, "rows.csv"), options)
            frame = table.to_pandas()
            started = time.perf_counter()
            evalcore.analyze(design, frame)
            print(f"  {label}, DataFrame: {time.perf_counter() - started:.1f} s")
            for name in ("rows.parquet", "rows.csv"):
                print(f"  {label}, {name}: {_time_command(file, Path(folder, name))}")


def _time_command(file: Path, data: Path) -> str:
    command = [sys.executable, "-m", "evalcore", "experiment", "analyze", file, "--data", data]
    started = time.perf_counter()
    subprocess.run([*command, "--json"], check=True, stdout=subprocess.DEVNULL, cwd=file.parent)
    return f"{time.perf_counter() - started:.1f} s"


def assignment(_runs: int) -> None:
    from evalcore.experiments.states import start
    from evalcore.settings.experiment import load_experiment
    from evalcore.store.store import Store
    from tests.support.site import serve_in_process_of_its_own

    design = {"variants": ["a", "b"], "config": {"temperature": 0.2}, "name": "speed"}
    design["metrics"] = {"rating": {"better": "higher"}}
    users = [os.urandom(8).hex() for _ in range(50_000)]
    with tempfile.TemporaryDirectory() as folder, serve_in_process_of_its_own(Path(folder)) as site:
        with Store.open(site.project) as store:
            start(store, load_experiment(design))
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
            stored = time.perf_counter() - started
            print(f"  {label}: {each * 1e6:.1f} µs a call; all stored after {stored:.1f} s")


PARTS = {part.__name__: part for part in (false_alarms, power, factorial, speed, assignment)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=", ".join(PARTS))
    parser.add_argument("--runs", type=int, default=1000)
    given = parser.parse_args()
    for name in given.parts or PARTS:
        PARTS[name](given.runs)


if __name__ == "__main__":
    main()
