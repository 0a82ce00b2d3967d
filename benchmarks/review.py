"""Measures the web application's pages on a full store, and the intervals of human review.

`pages` stores 1,000 runs and one review with 100,000 ratings, starts `evalcore serve`, and times
each page over HTTP. `intervals` checks coverage by simulation, on public labels where it can.
"""

import argparse
import csv
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager
from datetime import timedelta
from pathlib import Path

import httpx
import numpy as np
import psutil
from sqlalchemy import insert, select

import evalcore
from evalcore.api.example import write_example
from evalcore.review.creating import create_review, draw_from_run
from evalcore.review.importing import import_ratings
from evalcore.runs.records import Run
from evalcore.settings.default_criteria import DEFAULT_CRITERIA
from evalcore.settings.project import find_project
from evalcore.stats.agreement import ordinal_alpha
from evalcore.stats.intervals import Estimate, mean_interval
from evalcore.stats.prediction_powered import corrected_mean
from evalcore.store.schema.runs import runs
from evalcore.store.store import Store
from evalcore.web.tokens import create_token

RUNS, SUITES, SAMPLES, RATED_ITEMS, RATERS = 1000, 10, 10_000, 8334, 20
SCORERS = ["keywords", "f1", "language_match", "length_ratio"]
REPEATS, DRAWS = 5, 2000


def large_runs() -> list[Run]:
    """Run the example's answers, repeated to 10,000 samples, and then with some of them cut."""
    with Path("data/support.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    suite = {"name": "large", "dataset": "large.jsonl", "target": "recorded", "scorers": SCORERS}
    made = []
    for cut_one_in in (SAMPLES, 20):
        with Path("large.jsonl").open("w") as file:
            for number in range(SAMPLES):
                row = rows[number % len(rows)] | {"id": f"s{number}", "group": None}
                output = row["output"][: 12 if number % cut_one_in == 1 else None]
                print(json.dumps(row | {"output": f"{output} ({number})"}), file=file)
        made.append(evalcore.evaluate(suite).run)
    return made


def copy_runs(store: Store, run: Run, copies: int) -> str:
    """Enter the run again as earlier nights' runs of several suites, and return one's id."""
    with store.write() as connection:
        row = connection.execute(select(runs).where(runs.c.id == run.id)).one()._asdict()
        for number in range(copies):
            suite = f"suite-{number % SUITES}" if number % SUITES else run.suite
            started = run.started - timedelta(days=1 + number // SUITES)
            copy = {"id": f"copy-{number}", "suite": suite, "started": started}
            connection.execute(insert(runs), row | copy)
            shutil.copytree(run.folder, store.location("runs", copy["id"]), copy_function=os.link)
    return "copy-0"


def rate(store: Store, run: Run) -> None:
    draw, rng = draw_from_run(run, size=SAMPLES), np.random.default_rng(0)
    create_review(store, "large", draw)
    with Path("ratings.csv").open("w") as file:
        print("item,rater,criterion,score", file=file)
        for item in draw.items[:RATED_ITEMS]:
            worth = rng.uniform(1, 6)
            for rater in rng.choice(RATERS, 3, replace=False):
                for criterion in DEFAULT_CRITERIA:
                    score = np.clip(round(rng.normal(worth, 0.7)), 1, 5)
                    print(f"{item.key},rater {rater},{criterion},{score}", file=file)
    print(f"{import_ratings(store, Path('ratings.csv'), 'large').ratings:,} ratings are stored.")


@contextmanager
def served() -> Iterator[tuple[str, str, psutil.Process]]:
    command = [sys.executable, "-m", "evalcore", "serve", "--port", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            url, _, token = server.stdout.readline().strip().partition("/login#token=")
            yield url, token, psutil.Process(server.pid)
        finally:
            server.terminate()


def client(url: str, token: str | None) -> httpx.Client:
    headers = {"Authorization": f"Bearer {token}"}
    options = {"follow_redirects": True, "trust_env": False, "timeout": 60}
    return httpx.Client(base_url=url, headers=headers, **options)


def timed(http: httpx.Client, path: str, form: dict[str, str] | None = None) -> float:
    started = time.perf_counter()
    (http.post(path, data=form) if form else http.get(path)).raise_for_status()
    return 1000 * (time.perf_counter() - started)


def rate_items(http: httpx.Client, count: int) -> list[float]:
    """Give each rating by a request of its own, as the page does, with no time to read."""
    times = []
    for _ in range(count):
        path = http.get("/rate/1").url.path
        times += [timed(http, path, {f"score-{n}": "4"}) for n in range(len(DEFAULT_CRITERIA))]
    return times


def time_pages() -> None:
    write_example(Path.cwd())
    small, (before, large) = evalcore.evaluate("suites/recorded.yaml").run, large_runs()
    with Store.open(find_project()) as store:
        earlier = copy_runs(store, small, RUNS - 3)
        rate(store, large)
        tokens = [create_token(store, "rater", f"rater {number}") for number in range(RATERS)]
    with served() as (url, token, server), client(url, token) as owner:
        raters = [client(url, each) for each in tokens]
        item = raters[0].get("/rate/1").url.path
        pages = {
            "Overview": "/",
            "Suite": "/suites/recorded",
            "Runs, last page": "/runs?page=20",
            "Run, 90 samples": f"/runs/{small.id}",
            "Run, 10,000 samples": f"/runs/{large.id}",
            "Search of 10,000 samples": f"/runs/{large.id}/samples?q=days+return",
            "Sample, with 10 runs' answers": f"/runs/{small.id}/samples/3",
            "Comparison, 90 samples": f"/compare?baseline={earlier}&candidate={small.id}",
            "Comparison, 10,000 samples": f"/compare?baseline={before.id}&candidate={large.id}",
            "Reviews": "/reviews",
            "Review report": "/reviews/large",
            "Disputed items": "/reviews/large/items?show=disputed",
            "Item": "/reviews/large/items/7",
            "Calibration, 4 scorers": "/reviews/large/calibration",
        }
        requests = [(name, owner, path, None) for name, path in pages.items()]
        requests += [
            ("Rater's queue", raters[0], "/rate", None),
            ("Next item to rate", raters[0], "/rate/1", None),
            ("Saving a rating", raters[0], item, {"score-0": "3"}),
        ]
        print("| Page | First | Its CPU | Median after | Its CPU |\n|---|---:|---:|---:|---:|")
        for name, http, path, form in requests:
            figures = []
            for repeats in (1, REPEATS):
                cpu = sum(server.cpu_times()[:2])
                figures.append(statistics.median(timed(http, path, form) for _ in range(repeats)))
                figures.append(1000 * (sum(server.cpu_times()[:2]) - cpu) / repeats)
            print(f"| {name} | {' | '.join(f'{each:.0f} ms' for each in figures)} |")
        started = time.perf_counter()
        with ThreadPoolExecutor(RATERS) as pool:
            times = np.concatenate(list(pool.map(rate_items, raters, [5] * RATERS)))
        pace = len(times) / (time.perf_counter() - started)
        median, slow = np.percentile(times, [50, 95])
        print(f"{RATERS} raters: {pace:.0f} ratings/s, median {median:.0f} ms, p95 {slow:.0f} ms")


def coverage(intervals: list[Estimate | None], truth: float) -> tuple[float, float]:
    """Return the share of intervals that hold the truth, and their mean width."""
    known = [each for each in intervals if each]
    covered = sum(each.low <= truth <= each.high for each in known) / len(intervals)
    return covered, statistics.mean(each.high - each.low for each in known)


def check_corrected_mean(data: Path, scorers: list[str], revealed: int) -> None:
    dataset = str(data / "accuracy" / "evouna_nq.jsonl")
    suite = {"dataset": dataset, "target": "recorded", "scorers": scorers}
    results = evalcore.evaluate(suite, no_baseline=True).results
    labels, rng = results["label"].to_numpy(float), np.random.default_rng(0)
    draws = [rng.choice(len(labels), revealed, replace=False) for _ in range(DRAWS)]
    _, wilson = coverage([mean_interval(labels[draw]) for draw in draws], labels.mean())
    print(f"People pass {labels.mean():.3f}; {revealed} labels alone give a width of {wilson:.3f}.")
    print("| Scorer | Its own mean | Coverage | Width against labels alone |\n|---|---:|---:|---:|")
    for name in [*scorers, None]:
        scores = results[f"score.{name}"].to_numpy(float) if name else np.zeros(len(labels))
        intervals = [corrected_mean(scores, draw, labels[draw]) for draw in draws]
        covered, width = coverage(intervals, labels.mean())
        own = f"{np.nanmean(scores):.3f}" if name else "–"
        print(f"| {name or 'none'} | {own} | {covered:.1%} | {width / wilson:.2f} |")


def check_alpha(data: Path) -> None:
    """Draw items with replacement, so that the whole file's alpha is the truth."""
    with (data / "ratings" / "newsroom.csv").open() as file:
        rows = list(csv.DictReader(file))
    items = {item: row for row, item in enumerate(dict.fromkeys(each["item"] for each in rows))}
    rng = np.random.default_rng(0)
    print("| Criterion | Alpha | Coverage with 20 items | 50 | 200 |\n|---|---:|---:|---:|---:|")
    for criterion in dict.fromkeys(each["criterion"] for each in rows):
        counts = np.zeros((len(items), 5), dtype=int)
        for each in rows:
            counts[items[each["item"]], int(each["score"]) - 1] += each["criterion"] == criterion
        truth = ordinal_alpha(counts)
        assert truth
        shares = [
            coverage([ordinal_alpha(rng.choice(counts, size)) for _ in range(DRAWS)], truth.mean)[0]
            for size in (20, 50, 200)
        ]
        print(f"| {criterion} | {truth.mean:.6f} | {' | '.join(f'{s:.1%}' for s in shares)} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = parser.add_subparsers(dest="part", required=True)
    parts.add_parser("pages", help="uses EVALCORE_DATABASE_URL if set, which must be empty")
    intervals = parts.add_parser("intervals")
    intervals.add_argument("data", type=lambda path: Path(path).resolve())
    intervals.add_argument("--scorers", nargs="+", default=["accuracy", "contains", "f1"])
    intervals.add_argument("--labels", type=int, default=150)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["EVALCORE_STORE"] = f"{folder}/store"
        if options.part == "pages":
            time_pages()
        else:
            check_corrected_mean(options.data, options.scorers, options.labels)
            check_alpha(options.data)


if __name__ == "__main__":
    main()
