"""What a suite's past runs say: the trend of its scores, and which samples are flaky."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np

from evalcore.runs.changes import asks_and_scores_alike
from evalcore.runs.records import Run, list_runs
from evalcore.runs.scored import Floats
from evalcore.runs.sides import Side
from evalcore.store import files
from evalcore.store.store import Store

TREND_RUNS = 30
FLAKY_RUNS = 10
FLAKY_SHOWN = 20
_PAGE = 40


def trend(store: Store, run: Run) -> list[Run]:
    """Return the whole runs of the suite before this one, oldest first."""
    return list(islice(_earlier(store, run), TREND_RUNS - 1))[::-1]


def latest_runs(store: Store, suite: str) -> list[Run]:
    """Return the suite's latest finished runs, newest first, without trials, sweeps or rescores."""
    return list(islice(_ordinary_runs(store, suite), TREND_RUNS))


def is_whole(run: Run) -> bool:
    """Other runs have their means over other samples, and would draw a change that never was."""
    return run.verdict in ("passed", "failed") and not (run.headline or {}).get("stopped")


def flaky_samples(store: Store, run: Run, results: Side) -> dict[str, Any]:
    """Return the samples that pass and fail although nothing changed.

    Either their repeats disagree, or they went there and back over the latest like runs. One
    change alone is left out: it may be the provider's regression.
    """
    history = [*_like_results(store, run, results), results.passed]
    flaky = np.zeros(results.samples, dtype=np.bool_)
    passes, answers, flips = np.zeros((3, results.samples), dtype=np.int32)
    last = np.full(results.samples, np.nan)
    for passed in history:
        share = results.by_sample(passed)
        flaky |= (share > 0) & (share < 1)
        flips += np.abs(share - last) == 1
        last = np.where(np.isnan(share), last, share)
        passes += np.bincount(results.sample_of[passed == 1], minlength=results.samples)
        answers += np.bincount(results.sample_of[~np.isnan(passed)], minlength=results.samples)
    found = np.flatnonzero(flaky | (flips >= 2))
    evenest = found[np.argsort(np.abs(passes[found] / answers[found] - 0.5), kind="stable")]
    rows = results.first_answer[evenest[:FLAKY_SHOWN]]
    ids = results.rows(rows, ["id"])
    return {
        "count": len(found),
        "runs": len(history),
        "samples": [
            {
                "id": ids[row]["id"],
                "row": row,
                "passed": int(passes[sample]),
                "answers": int(answers[sample]),
            }
            for row, sample in zip(rows.tolist(), evenest, strict=False)
        ],
    }


def _like_results(store: Store, run: Run, results: Side) -> list[Floats]:
    """Return `passed` of recent runs that asked the same, row for row, oldest first."""
    if run.manifest.options.limit:
        return []
    return [
        Side.of(each).passed.astype(np.float16)
        for each in list(islice(_earlier(store, run), FLAKY_RUNS - 1))[::-1]
        if files.exists(each.results)
        and each.manifest.answers == results.answers
        and not each.manifest.options.reuse
        and asks_and_scores_alike(each.manifest, run.manifest)
    ]


def _earlier(store: Store, run: Run) -> Iterator[Run]:
    ordinary = _ordinary_runs(store, run.suite)
    return (each for each in ordinary if each.started < run.started and is_whole(each))


def _ordinary_runs(store: Store, suite: str) -> Iterator[Run]:
    offset = 0
    while page := list_runs(store, suite=suite, limit=_PAGE, offset=offset):
        offset += len(page)
        for each in page:
            trial = each.trigger in ("sweep", "rescore") or (each.headline or {}).get("limit")
            if each.verdict and not trial:
                yield each
