"""Times `evalcore run` in process, on a running Prefect server and on a temporary one.

Also times how long an edited prompt takes to become a verdict under `evalcore up`.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import click

EVALCORE = [sys.executable, "-m", "evalcore"]
ENVIRONMENT = {
    name: value
    for name, value in os.environ.items()
    if not name.startswith(("PREFECT_", "EVALCORE_")) and name != "CI"
}


def write_project(folder: Path, sizes: list[int]) -> None:
    (folder / "suites").mkdir()
    (folder / "prompt.md").write_text("0")
    for size in sizes:
        rows = ({"id": n, "reference": f"a {n}", "output": f"a {n % 7}"} for n in range(size))
        (folder / f"{size}.jsonl").write_text("\n".join(map(json.dumps, rows)))
        suite = {"dataset": f"../{size}.jsonl", "target": "recorded", "scorers": ["f1"]}
        watching = {"watch": "../prompt.md", "on_change": size == sizes[0]}
        (folder / "suites" / f"{size}.yaml").write_text(json.dumps(suite | watching))


def seconds(work: Callable[[], object]) -> float:
    began = time.perf_counter()
    work()
    return time.perf_counter() - began


@click.command()
@click.option("--samples", "-n", multiple=True, type=int, default=[100, 100_000])
@click.option("--repeats", default=3)
def main(samples: tuple[int, ...], repeats: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_project(folder, list(samples))

        def run(size: int, engine: str) -> float:
            command = [*EVALCORE, "run", str(size), engine, "--json"]
            return seconds(
                lambda: subprocess.run(
                    command, cwd=folder, env=ENVIRONMENT, capture_output=True, check=True
                )
            )

        for occasion in ("first", "later"):
            print(f"temporary server, {occasion} run: {run(samples[0], '--prefect'):.1f} s")
        with subprocess.Popen(
            [*EVALCORE, "up", "--port=0", "--prefect-port=0"],
            cwd=folder,
            env=ENVIRONMENT,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        ) as up:

            def until(text: str) -> float:
                return seconds(lambda: next(line for line in up.stdout or () if text in line))

            try:
                print(f"up is ready: {until('Ready'):.1f} s")
                for size in samples:
                    pairs = [
                        (run(size, "--no-prefect"), run(size, "--prefect")) for _ in range(repeats)
                    ]
                    plain, flow = map(statistics.median, zip(*pairs, strict=True))
                    print(f"{size:,} samples: {plain:.1f} s in process, {flow:.1f} s as a flow")
                (folder / "prompt.md").write_text("1")
                print(f"edit to verdict: {until('after a change'):.1f} s")
            finally:
                up.terminate()


if __name__ == "__main__":
    main()
