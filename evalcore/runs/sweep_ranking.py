"""What a sweep's runs show: their ranking, each factor's effect, and what quality costs."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from evalcore.runs.pairing import Pairing, score_of
from evalcore.runs.records import Run
from evalcore.runs.scored import Floats
from evalcore.runs.sides import Side
from evalcore.runs.sweep_plan import Combination
from evalcore.runs.verdicts import completeness_gaps
from evalcore.stats.paired import Codes, difference_interval, pair, paired_test
from evalcore.stats.regression import FALSE_ALARMS

Entry = dict[str, Any]


@dataclass(frozen=True)
class _Result:
    entry: Entry
    scores: Floats
    """For each sample."""


def rank(planned: Sequence[Combination], runs: Sequence[Run], scorer: str) -> dict[str, Any]:
    """Return the `ranking`, the `effects` and what to `choose`. Unfinished runs are not ranked."""
    entries = [_entry(each, run, scorer) for each, run in zip(planned, runs, strict=True)]
    unranked = [entry for entry in entries if not entry["complete"]]
    sides = [(e, Side.of(run)) for e, run in zip(entries, runs, strict=True) if e["complete"]]
    if not sides:
        return {"ranking": unranked, "effects": [], "choose": {}}
    reference = sides[0][1]
    results = [
        _Result(entry, Pairing([side], reference).baseline_means(score_of(scorer)))
        for entry, side in sides
    ]
    best, *others = sorted(results, key=lambda result: -result.entry["score"]["mean"])
    best.entry["rank"] = 1
    for position, result in enumerate(others, 2):
        # Any of them could have come out on top, so every pair counts as a comparison.
        tests = math.comb(len(results), 2)
        against_best = _contrast(best.scores, result.scores, reference.unit_codes, tests)
        result.entry.update(rank=position, against_best=against_best)
    ranked = [result.entry for result in (best, *others)]
    return {
        "ranking": ranked + unranked,
        "effects": _effects(planned, results, reference.unit_codes),
        "choose": _choose(ranked),
    }


def _entry(combination: Combination, run: Run, scorer: str) -> Entry:
    summary = run.summary()
    score, replies = summary["scores"][scorer], summary["answers"] - summary["errors"]
    tokens = sum(filter(None, summary["tokens"].values()))
    return {
        "rank": None,
        "label": combination.label,
        "levels": combination.levels,
        "run": run.id,
        "verdict": summary["verdict"],
        "reasons": summary["reasons"],
        "complete": bool(score["n"]) and not completeness_gaps(summary, summary["stopped"]),
        "score": {key: score[key] for key in ("mean", "low", "high", "n")},
        "scores": {name: each["mean"] for name, each in summary["scores"].items()},
        "against_best": None,
        "cost": summary["cost"] / replies if replies and summary["cost"] is not None else None,
        "tokens": tokens / replies if replies and tokens else None,
        "latency": summary["latency"] and summary["latency"]["p50"],
    }


def _contrast(before: Floats, after: Floats, units: Codes, tests: int) -> Entry | None:
    """Return a paired difference, with Bonferroni's correction for this many tests."""
    pairs = pair(before[:, None], after[:, None], units)
    if not len(pairs.samples):
        return None
    confidence = 1 - FALSE_ALARMS / tests
    estimate = difference_interval(pairs.differences, pairs.units, confidence=confidence)
    p = min(1.0, paired_test(pairs.unit_outcomes)[1] * tests)
    figures = {"diff": estimate.mean, "low": estimate.low, "high": estimate.high, "n": estimate.n}
    return figures | {"p": p, "significant": p <= FALSE_ALARMS}


def _effects(planned: Sequence[Combination], results: list[_Result], units: Codes) -> list[Entry]:
    """Compare each level with its factor's first, between runs that differ in nothing else."""
    contrasts = []
    for factor, first in planned[0].levels.items():
        levels = dict.fromkeys(combination.levels[factor] for combination in planned)
        contrasts += [(factor, first, level) for level in levels if level != first]
    effects = []
    for factor, first, level in contrasts:
        if matched := list(_matched(results, factor, first, level)):
            before, after = np.mean(matched, axis=0)
            if contrast := _contrast(before, after, units, len(contrasts)):
                effects.append({"factor": factor, "level": level, "against": first} | contrast)
    return effects


def _matched(
    results: list[_Result], factor: str, first: str, level: str
) -> Iterator[tuple[Floats, Floats]]:
    scores = {tuple(result.entry["levels"].items()): result.scores for result in results}
    for result in results:
        levels = result.entry["levels"]
        twin = tuple((levels | {factor: first}).items())
        if levels[factor] == level and twin in scores:
            yield scores[twin], result.scores


def _choose(ranked: list[Entry]) -> dict[str, str]:
    """Name the best run that passed, and the notable ones of those not shown worse than the top."""
    passed = [entry for entry in ranked if entry["verdict"] == "passed"]
    close = [entry for entry in passed if not (entry["against_best"] or {}).get("significant")]
    chosen = {"best": passed[0]["label"]} if passed else {}
    for title, figure in (("cheapest", "cost"), ("fastest", "latency")):
        if len(close) > 1 and all(entry[figure] is not None for entry in close):
            chosen[title] = min(close, key=lambda entry: entry[figure])["label"]
    return chosen
