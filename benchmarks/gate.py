"""The gate's error rates by seeded simulation, and its speed.

python -m benchmarks.gate [--nights N] [--data FOLDER] [--only rates|lucky|early|gsm8k|speed]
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

import evalcore
from benchmarks.gate_simulation import (
    Scenario,
    as_frames,
    early_stop_rates,
    false_alarms_by_baseline,
    gate_rate,
    simple_gate_rates,
)
from evalcore.stats.intervals import rate_interval

SCENARIOS = {
    "pass/fail": Scenario(),
    "continuous": Scenario(continuous=True),
    "groups of 5": Scenario(group=5),
    "groups of 5, continuous": Scenario(continuous=True, group=5),
    "3 pooled runs": Scenario(pooled=3),
    "3 pooled runs with identical answers": Scenario(pooled=3, identical_pool=True),
}


def share(rate: float, nights: int) -> str:
    estimate = rate_interval(round(rate * nights), nights)
    assert estimate is not None
    return f"{rate:.1%} ({estimate.low:.1%} to {estimate.high:.1%})"


def rates(nights: int) -> None:
    print(f"{nights:,} nights each: false alarms (at most 5%) | a 10-point drop found (75%)")
    for name, scenario in SCENARIOS.items():
        found = [gate_rate(replace(scenario, drop=drop), nights) for drop in (0, 0.1)]
        print(f"  {name}: {' | '.join(share(rate, nights) for rate in found)}", flush=True)
    simple = np.transpose([simple_gate_rates(Scenario(drop=drop), nights) for drop in (0, 0.1)])
    for name, found in zip(("2-point threshold", "unpaired test"), simple, strict=True):
        print(f"  pass/fail, {name}: {' | '.join(share(rate, nights) for rate in found)}")


def lucky_baselines(nights: int) -> None:
    baselines = max(1, nights // 20)
    print(f"{baselines:,} baselines of 50 nights each: those with over 5 false alarms | the most")
    for pooled in (1, 3):
        alarms = false_alarms_by_baseline(Scenario(pooled=pooled), baselines, 50) * 50
        print(f"  {pooled} pinned: {share(np.mean(alarms > 5.5), baselines)} | {alarms.max():.0f}")


def early_stop(nights: int) -> None:
    drop, steady = (early_stop_rates(Scenario(each, samples=2000), nights) for each in (0.15, 0))
    print(f"Early stop, 2,000 samples, {nights:,} nights each")
    print(f"  a 15-point drop caught within 300 samples (90%): {share(drop.soon, nights)}")
    print(f"  median samples until then: {drop.median_samples:.0f}")
    print(f"  false alarms, early and final together (at most 5%): {share(steady.failed, nights)}")


def gsm8k(data: Path) -> None:
    with tempfile.TemporaryDirectory() as folder:
        suite = {"name": "gsm8k", "target": "recorded", "scorers": ["number"]}
        for name in ("6b_verification", "175b_finetuning"):
            dataset = {"dataset": str(data / "gsm8k" / f"{name}.jsonl")}
            summary = evalcore.evaluate(suite | dataset, project=folder).summary
    change = summary["comparison"]["scores"]["number"]
    print(f"GSM8K: difference {change['diff']:.3f}, p = {change['p']:.3f}, {summary['verdict']}")


def frames(samples: int, *, continuous: bool) -> list[pd.DataFrame]:
    scenario = Scenario(0.01, samples, continuous)
    return as_frames(scenario.night(np.random.default_rng(0)), scenario.units)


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
    parser.add_argument("--nights", type=int, default=4000)
    parser.add_argument("--samples", type=int, default=100_000, help="for the timings")
    parser.add_argument("--data", type=Path, help="the folder that holds gsm8k/")
    parser.add_argument("--only", choices=["rates", "lucky", "early", "gsm8k", "speed"])
    options = parser.parse_args()
    for name, simulate in {"rates": rates, "lucky": lucky_baselines, "early": early_stop}.items():
        if options.only in (None, name):
            simulate(options.nights)
    if options.only in (None, "gsm8k") and options.data:
        gsm8k(options.data)
    if options.only in (None, "speed"):
        speed(options.samples)


if __name__ == "__main__":
    main()
