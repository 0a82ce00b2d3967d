"""The gate's error rates by seeded simulation, and its speed.

python -m benchmarks.gate [--nights N] [--data FOLDER] [--only rates|gsm8k|speed]
"""

import argparse
import json
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats

import evalcore
from benchmarks.gate_simulation import SCORERS, Scenario, early_stop_rates, gate_rate
from evalcore.stats.intervals import rate_interval

SCENARIOS = {
    "pass/fail": Scenario(),
    "continuous": Scenario(continuous=True),
    "groups of 5": Scenario(group=5),
    "3 pooled runs": Scenario(pooled=3),
    "3 pooled runs with identical answers": Scenario(pooled=3, identical_pool=True),
}


def share(rate: float, nights: int) -> str:
    estimate = rate_interval(round(rate * nights), nights)
    assert estimate is not None
    return f"{rate:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"


def simple_gates(scenario: Scenario, nights: int) -> tuple[float, float]:
    """Return how often a 2-point threshold fails, and a one-sided unpaired test (Bonferroni)."""
    rng = np.random.default_rng(0)
    before, after = np.array([scenario.night(rng) for _ in range(nights)]).swapaxes(0, 1)[..., 0]
    fell = after.mean(axis=2) - before.mean(axis=2) < -0.02 - 1e-9
    p = stats.ttest_ind(after, before, axis=2, alternative="less").pvalue
    return fell.any(axis=1).mean(), (p <= 0.05 / SCORERS).any(axis=1).mean()


def rates(nights: int) -> None:
    print(f"{nights:,} nights each: false alarms (at most 5%) | a 10-point drop found (75%)")
    for name, scenario in SCENARIOS.items():
        found = [gate_rate(replace(scenario, drop=drop), nights) for drop in (0, 0.1)]
        print(f"  {name}: {' | '.join(share(rate, nights) for rate in found)}", flush=True)
    simple = [simple_gates(Scenario(drop=drop), nights) for drop in (0, 0.1)]
    for name, found in zip(
        ("2-point threshold", "unpaired test"), np.transpose(simple), strict=True
    ):
        print(f"  pass/fail, {name}: {' | '.join(share(rate, nights) for rate in found)}")
    soon, _ = early_stop_rates(Scenario(drop=0.15, samples=2000), nights)
    _, alarms = early_stop_rates(Scenario(samples=2000), nights)
    print("Early stop, 2,000 samples")
    print(f"  a 15-point drop caught within 300 samples (90%): {share(soon, nights)}")
    print(f"  false alarms, early and final together (at most 5%): {share(alarms, nights)}")


def gsm8k(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        suite = {"name": "gsm8k", "target": "recorded", "scorers": ["number"]}
        for name in ("6b_verification", "175b_finetuning"):
            dataset = {"dataset": str(data / "gsm8k" / f"{name}.jsonl")}
            summary = evalcore.evaluate(suite | dataset, project=folder).summary
    change = summary["comparison"]["scores"]["number"]
    print(f"GSM8K: difference {change['diff']:.3f}, p = {change['p']:.3f}, {summary['verdict']}")


def frames(samples: int, *, continuous: bool) -> list[pd.DataFrame]:
    night = Scenario(0.01, samples, continuous).night(np.random.default_rng(0))
    numbers = np.arange(samples)
    labels = {"id": numbers.astype(str), "category": (numbers % 10).astype(str)}
    return [
        pd.DataFrame(labels | {f"score.s{scorer}": side[scorer, :, 0] for scorer in range(SCORERS)})
        for side in night
    ]


def command(folder: str, *arguments: str) -> tuple[float, dict[str, object]]:
    started = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-m", "evalcore", *arguments, "--json"],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        check=False,
    )
    return time.perf_counter() - started, json.loads(done.stdout)


def speed(samples: int) -> None:
    print(f"Comparing two runs of {samples:,} samples and five scorers (100,000: under 3 s)")
    for continuous in (False, True):
        baseline, candidate = frames(samples, continuous=continuous)
        started = time.perf_counter()
        evalcore.compare(baseline, candidate)
        kind = "continuous" if continuous else "pass/fail"
        print(f"  evalcore.compare, {kind} DataFrames: {time.perf_counter() - started:.2f} s")
    suite = {
        "dataset": "answers.parquet",
        "target": "recorded",
        "scorers": ["exact_match", "contains", "number", "f1", "length_ratio"],
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "suite.yaml").write_text(json.dumps(suite))
        runs = []
        for frame in frames(samples, continuous=False):
            answers = frame[["id", "category"]].assign(
                input="Which number is written on card " + frame["id"] + "?",
                reference=frame["id"],
                output=frame["id"].where(frame["score.s0"] == 1, "I believe that it is -1."),
            )
            answers.to_parquet(Path(folder, "answers.parquet"))
            runs.append(str(command(folder, "run", "suite.yaml", "--no-baseline")[1]["run"]))
        seconds, compared = command(folder, "compare", *runs)
    assert compared["paired"] == samples
    print(f"  evalcore compare, the whole command: {seconds:.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nights", type=int, default=2000)
    parser.add_argument("--samples", type=int, default=100_000, help="for the timings")
    parser.add_argument("--data", type=Path, help="the folder that holds gsm8k/")
    parser.add_argument("--only", choices=["rates", "gsm8k", "speed"])
    options = parser.parse_args()
    if options.only in (None, "rates"):
        rates(options.nights)
    if options.only in (None, "gsm8k") and options.data:
        gsm8k(options.data)
    if options.only in (None, "speed"):
        speed(options.samples)


if __name__ == "__main__":
    main()
