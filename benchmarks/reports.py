"""Times the summary and the three reports of runs of several sizes, beside a plain Parquet read.

The results are the example's recorded run, repeated with new ids, texts and random scores, so
that the worst answers lie in every row group. Each size is measured in a process of its own.
"""

import argparse
import io
import json
import multiprocessing
import os
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import chdir, redirect_stdout
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

import evalcore
from evalcore.api.example import write_example
from evalcore.reports.run_files import write_run_reports
from evalcore.reports.run_terminal import print_run
from evalcore.runs.records import Run
from evalcore.runs.results import with_columns
from evalcore.runs.statistics import summarize
from evalcore.settings.project import find_project
from evalcore.store import files
from evalcore.store.store import Store

ROW_GROUP = 5000


def enlarge(run: Run, small: pa.Table, rows: int) -> None:
    rng = np.random.default_rng(0)
    with files.parquet_writer(run.results, small.schema) as writer:
        for start in range(0, rows, ROW_GROUP):
            numbers = np.arange(start, min(start + ROW_GROUP, rows))
            table, suffix = small.take(numbers % len(small)), pa.array(numbers).cast(pa.string())
            changed = {
                name: pc.binary_join_element_wise(table[name], suffix, " ")
                for name in ("id", "input", "output", "group")
            }
            for name in small.column_names:
                if name.startswith("score.") or name == "latency":
                    changed[name] = pa.array(rng.beta(4, 1, numbers.size))
            writer.write_table(with_columns(table, **changed))


def measure(run: Run) -> list[float]:
    """Return the seconds of the summary, the files, the terminal and a plain read; then MB."""
    pa.array([0])  # Arrow's first conversion imports pandas, which a real run has paid for by now.
    with Store.open(find_project()) as store:
        clock = [time.perf_counter()]
        summary = run.summary() | summarize(run.results, run.manifest.scorers)
        files.write_bytes(run.summary_file, json.dumps(summary).encode())
        clock.append(time.perf_counter())
        write_run_reports(store, run)
        clock.append(time.perf_counter())
    with redirect_stdout(io.StringIO()):
        print_run(run)
    clock.append(time.perf_counter())
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    with files.open_parquet(run.results) as file:
        for group in range(file.num_row_groups):
            file.read_row_group(group)
    return [*np.diff([*clock, time.perf_counter()]), peak]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10, 10_000, 1_000_000])
    sizes = parser.parse_args().rows
    print("| Answers | Summary | HTML and Markdown | Terminal | Plain read | Peak memory | HTML |")
    print("|---:" * 7 + "|")
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        os.environ["EVALCORE_STORE"] = f"{folder}/store"
        os.environ.pop("EVALCORE_DATABASE_URL", None)
        write_example(Path(folder))
        run = evalcore.evaluate("suites/recorded.yaml", no_baseline=True).run
        small = files.read_parquet(run.results)
        for rows in sizes:
            enlarge(run, small, rows)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
                *seconds, peak = pool.submit(measure, run).result()
            times = " | ".join(f"{each:.2f} s" for each in seconds)
            size = Path(run.report).stat().st_size / 1e6
            print(f"| {rows:,} | {times} | {peak:.0f} MB | {size:.2f} MB |")


if __name__ == "__main__":
    main()
