"""Measures how well a judge agrees with labels, by running `evalcore run` on each labelled set.

DATA holds DIMENSION/SET.jsonl: samples with a recorded `output` and a `label`, which is 1 for a
good answer and 0 for a bad one, or for completeness the share of the key points that are present.
"""

import argparse
import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from numpy.typing import NDArray
from scipy.stats import rankdata

from evalcore.settings.scorers import KINDS

PASS_MARK = 0.5
RESAMPLES = 1000
WORK = Path(".evalcore/agreement")
Floats = NDArray[np.float64]


def auc(labels: Floats, scores: Floats) -> float:
    good = labels == 1
    pairs = good.sum() * (~good).sum()
    wins = rankdata(scores)[good].sum() - good.sum() * (good.sum() + 1) / 2
    return wins / pairs if pairs else np.nan


def agreement(labels: Floats, scores: Floats) -> float:
    return np.mean((scores >= PASS_MARK) == labels)


def pearson(labels: Floats, scores: Floats) -> float:
    return np.corrcoef(labels, scores)[0, 1] if labels.std() and scores.std() else np.nan


def measures_for(labels: Floats) -> list:
    return [agreement, auc] if np.isin(labels, (0, 1)).all() else [pearson]


def with_interval(measure, labels: Floats, scores: Floats, groups: pd.Series) -> str:
    """Answers to one question are alike, so whole groups are resampled."""
    members = list(groups.groupby(groups).indices.values())
    draws = np.random.default_rng(0).integers(len(members), size=(RESAMPLES, len(members)))
    resamples = (np.concatenate([members[at] for at in draw]) for draw in draws)
    values = [measure(labels[rows], scores[rows]) for rows in resamples]
    low, high = np.nanquantile(values, [0.025, 0.975])
    return f"{measure(labels, scores):.3f} ({low:.2f} to {high:.2f})"


def run_set(path: Path, options: argparse.Namespace) -> pd.DataFrame:
    suite = options.work / f"{path.stem}.yaml"
    settings = {"name": path.stem, "dataset": str(path.resolve()), "target": "recorded"}
    suite.write_text(json.dumps(settings | {"scorers": [path.parent.name], "judge": options.judge}))
    command = [sys.executable, "-m", "evalcore", "run", suite.name, "--json", "--no-prefect"]
    command += ["--limit", str(options.limit)] if options.limit else []
    done = subprocess.run(command, cwd=options.work, stdout=subprocess.PIPE, check=False)
    summary = json.loads(done.stdout or "{}")
    if not summary.get("results"):
        sys.exit(done.returncode or 1)
    return pd.read_parquet(summary["results"])


def table_row(path: Path, results: pd.DataFrame) -> list[str]:
    scores = results[f"score.{path.parent.name}"]
    # Leaving out what a judge could not score would flatter it, so those rows count as undecided.
    values = scores.fillna(np.nextafter(PASS_MARK, 0)).to_numpy(float)
    labels = results["label"].astype(float).to_numpy()
    groups = results["group"].fillna(results["id"])
    measures = measures_for(labels) if scores.notna().mean() > 0.5 else []
    cells = [
        with_interval(measure, labels, values, groups) if measure in measures else ""
        for measure in (agreement, auc, pearson)
    ]
    counts = [str(len(results)), str(scores.isna().sum())]
    return [path.parent.name, path.stem, results["language"].mode()[0], *counts, *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, metavar="DATA")
    parser.add_argument("sets", nargs="*", metavar="SET", help="default: all of them")
    parser.add_argument(
        "--judge",
        type=yaml.safe_load,
        default="local",
        help="as in a suite, such as '{model: NAME, base_url: URL, api_key_env: VARIABLE}'",
    )
    parser.add_argument("--limit", type=int, help="the most samples of each set")
    parser.add_argument(
        "--work",
        type=Path,
        default=WORK,
        help="keeps the runs and the cache, so that no call is paid for twice",
    )
    options = parser.parse_args()
    found = [path for path in sorted(options.data.glob("*/*.jsonl")) if path.parent.name in KINDS]
    if not found or set(options.sets) - {path.stem for path in found}:
        names = ", ".join(path.stem for path in found) or "none"
        parser.error(f"the sets in {options.data}/DIMENSION/SET.jsonl are: {names}")
    options.work.mkdir(parents=True, exist_ok=True)
    (options.work / "evalcore.yaml").write_text("timezone: UTC\n")  # Makes it a project of its own.
    rows = [
        table_row(path, run_set(path, options))
        for path in found
        if not options.sets or path.stem in options.sets
    ]
    header = ["Dimension", "Set", "Language", "n", "Unscored", "Agreement at 0.5", "AUC", "Pearson"]
    for row in [header, ["---"] * len(header), *rows]:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
