"""Summarises a run's results into the figures of summary.json."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pyarrow.compute as pc

from evalcore.errors import InputError, suggest
from evalcore.runs import diagnosis
from evalcore.runs.advice import advice_level, advise
from evalcore.runs.robustness import summarize_robustness
from evalcore.runs.scored import Floats, Scored
from evalcore.runs.slices import summarize_slices, weakest_slices
from evalcore.scorers.description import ScorerDescription
from evalcore.settings.report import ReportSettings

_WEAKEST = 3


def check_report_settings(settings: ReportSettings, scorers: Sequence[ScorerDescription]) -> None:
    """Refuse advice on a scorer that the run will not have."""
    names = [scorer.name for scorer in scorers]
    for name in settings.advice:
        if name not in names:
            hint = suggest(name, names)
            raise InputError(f"report.advice: the suite has no scorer '{name}'. {hint}")


def summarize(
    results: str,
    scorers: Sequence[ScorerDescription],
    settings: ReportSettings | None = None,
    *,
    columns: Sequence[str] = (),
    floors: Mapping[str, float] | None = None,
) -> dict[str, Any]:
    """Return the statistics of the results.parquet at this location, ready for JSON.

    `columns` are dataset columns to slice by, beside the standard ones. A scorer under its floor
    gets advice, whatever its level.
    """
    settings = settings or ReportSettings()
    scored = Scored(results)
    scores = {scorer.name: _scorer(scored, scorer) for scorer in scorers}
    scores["overall"] = _spread(scored, scored.score("overall"), scored.passed) | {"failed": 0}
    slices, omitted = summarize_slices(scored, list(scores), columns)
    weak_slices = weakest_slices(slices, "overall", scores["overall"]["mean"])[:_WEAKEST]
    statuses = _counts(scored, "status")
    statistics = {
        "samples": scored.samples,
        "answers": scored.answers,
        "errors": statuses.get("error", 0),
        "statuses": statuses,
        "declined": int(np.nansum(scored.numbers("declined"))),
        "scores": scores,
        "violations": diagnosis.count_violations(scored),
        "slices": slices,
        "slices_omitted": omitted,
        "weakest": {
            "scorers": _weakest_scorers(scorers, scores),
            "slices": sorted(weak_slices, key=lambda entry: entry["mean"]),
        },
        "retrieval": diagnosis.summarize_retrieval(scored, scorers),
        "robustness": summarize_robustness(scored),
        "latency": _percentiles(scored.numbers("latency")),
        "first_token": _percentiles(scored.numbers("first_token")),
        "tokens": {
            side: pc.sum(scored.column(f"{side}_tokens")).as_py() for side in ("input", "output")
        },
        "cost": pc.sum(scored.column("cost")).as_py(),
        "models": _counts(scored, "model"),
    }
    levels = {
        each.name: max(advice_level(each, settings), (floors or {}).get(each.name, 0))
        for each in scorers
    }
    return statistics | {"advice": advise(scored, scorers, statistics, levels)}


def _scorer(scored: Scored, scorer: ScorerDescription) -> dict[str, Any]:
    scores = scored.score(scorer.name)
    passed = np.where(np.isnan(scores), np.nan, scores >= scorer.threshold)
    return _spread(scored, scores, passed) | {
        "failed": int(np.nansum(scored.numbers(f"failed.{scorer.name}"))),
        "threshold": scorer.threshold,
        "proxy": scorer.proxy,
        "gates": scorer.gates,
    }


def _spread(scored: Scored, scores: Floats, passed: Floats) -> dict[str, Any]:
    known = scores[~np.isnan(scores)]
    passing = scored.estimate(passed)
    tenths = np.clip((known * 10 + 1e-9).astype(np.intp), 0, 9)
    return scored.estimate(scores) | {
        "min": float(known.min()) if known.size else None,
        "max": float(known.max()) if known.size else None,
        "pass_rate": passing["mean"],
        "pass_low": passing["low"],
        "pass_high": passing["high"],
        "unscored": scores.size - known.size,
        "histogram": np.bincount(tenths, minlength=10).tolist(),
    }


def _weakest_scorers(scorers: Sequence[ScorerDescription], scores: dict[str, Any]) -> list[str]:
    names = [each.name for each in scorers if scores[each.name]["mean"] not in (None, 1)]
    return sorted(names, key=lambda name: scores[name]["mean"])[:_WEAKEST]


def _counts(scored: Scored, column: str) -> dict[str, int]:
    counts = pc.value_counts(scored.column(column).drop_null()).to_pylist()
    commonest = sorted(counts, key=lambda entry: -entry["counts"])[:20]
    return {entry["values"]: entry["counts"] for entry in commonest}


def _percentiles(seconds: Floats) -> dict[str, float] | None:
    known = seconds[~np.isnan(seconds)]
    if not known.size:
        return None
    values = np.percentile(known, [50, 90, 95, 99, 100]).tolist()
    named = dict(zip(("p50", "p90", "p95", "p99", "max"), values, strict=True))
    return {"n": known.size, "mean": float(known.mean())} | named
