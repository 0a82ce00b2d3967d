"""Comparing a candidate with a baseline, sample by sample."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from evalcore.runs.moved_samples import MovedSamples
from evalcore.runs.pairing import Pairing, not_declined, score_of, scored_by
from evalcore.runs.sides import Side
from evalcore.runs.slices import STANDARD_FIELDS, memberships
from evalcore.runs.verdicts import Findings, too_many_missing
from evalcore.scorers.description import ScorerDescription
from evalcore.settings.gate import GateSettings
from evalcore.stats.regression import FALSE_ALARMS, Change, RegressionTest, Slices
from evalcore.text.personal import mask

MOST_SLICES = 50
_SLICE_REASONS = 3
_SCORE = "score."


@dataclass(frozen=True)
class Compared:
    comparison: dict[str, Any]
    """Figures and ids: the `comparison` of a summary."""
    examples: dict[str, list[dict[str, Any]]]
    """The text of the samples that moved most, under `worse` and `better`."""
    findings: Findings


def compare_paired(
    pairing: Pairing,
    settings: GateSettings,
    *,
    alpha: float = FALSE_ALARMS,
) -> Compared:
    """Test every scorer that scored both sides alike, and the slices of those that gate."""
    findings = Findings()
    scorers = _comparable(pairing, findings)
    gating = [scorer.name for scorer in scorers if scorer.gates]
    labels, slices = _slices(pairing.candidate, settings.slices)
    test = RegressionTest(slices, gating=len(gating), alpha=alpha)
    moved = MovedSamples(pairing)
    for scorer in scorers:
        name, pairs = scorer.name, pairing.pairs(score_of(scorer.name))
        tolerance = settings.tolerated(name)
        test.add(_SCORE + name, pairs, gates=scorer.gates, sliced=True, tolerance=tolerance)
        moved.add(name, pairs)
    if _same_overall(pairing):
        test.add(f"{_SCORE}overall", pairing.pairs(score_of("overall")), gates=False, sliced=False)
    rates = {"declined": not_declined} | {f"unscored.{name}": scored_by(name) for name in gating}
    for name, measure in rates.items():
        pairs = pairing.pairs(measure)
        if len(pairs.changed):
            tolerance = settings.tolerated(name.partition(".")[0])
            test.add(name, pairs, gates=True, sliced=False, tolerance=tolerance)

    measures = test.measures()
    scores = {
        name.removeprefix(_SCORE): change
        for name, change in measures.items()
        if name.startswith(_SCORE)
    }
    counts, examples = moved.pick(
        gating or list(scores), first=[name for name in scores if scores[name].regressed]
    )
    # First come the slices that fell although their scorer did not: they decide the verdict.
    fallen = sorted(
        test.fallen_slices().items(),
        key=lambda item: (measures[item[0][0]].regressed, item[1].difference.high),
    )[:MOST_SLICES]
    comparison = (
        pairing.counts
        | counts
        | {
            "scores": {
                name: _as_json(change)
                | _sensitivity(change, settings.tolerated(name))
                | {"gates": name in gating}
                for name, change in scores.items()
            },
            "rates": {name: _as_rise(measures[name]) for name in rates if name in measures},
            "slices": [
                {"scorer": name.removeprefix(_SCORE)} | labels.describe(code) | _as_json(change)
                for (name, code), change in fallen
            ],
        }
    )
    comparison["worst"] = [example["id"] for example in examples["worse"]]
    _fail_regressions(comparison, findings)
    findings.gaps += _gaps(pairing, gating, scores)
    findings.notes += _tolerated(comparison) + _blind(comparison)
    return Compared(comparison, examples, findings)


def _comparable(pairing: Pairing, findings: Findings) -> list[ScorerDescription]:
    scorers = pairing.candidate.origin.scorers
    differing = {name for part in pairing.parts for name in part.origin.lacks(scorers)}
    for name in sorted(differing):
        findings.notes.append(f"{name} is not compared: it did not score both sides alike.")
    alike = [scorer for scorer in scorers if scorer.name not in differing]
    if not alike:
        findings.gaps.append("No scorer scored both sides alike, so nothing could be compared.")
    elif not any(scorer.gates for scorer in alike):
        findings.notes.append(
            "None of these scorers gates, so no drop in a score can fail the run."
        )
    return alike


def _same_overall(pairing: Pairing) -> bool:
    sides = [pairing.candidate, *pairing.parts]
    recipes = {
        frozenset((each.name, each.signature, each.weight) for each in side.origin.scorers)
        for side in sides
    }
    separate = all(each.name != "overall" for each in pairing.candidate.origin.scorers)
    return separate and len(recipes) == 1


class _Labels:
    """Names a slice code only when asked: a column can have a million values."""

    def __init__(self) -> None:
        self.fields: list[tuple[str, Any]] = []

    def __len__(self) -> int:
        return sum(len(values) for _, values in self.fields)

    def describe(self, code: int) -> dict[str, str]:
        for field, values in self.fields:
            if code < len(values):
                return {"field": field, "value": values[code].as_py()}
            code -= len(values)
        raise IndexError(code)


def _slices(candidate: Side, extra_fields: Sequence[str]) -> tuple[_Labels, Slices]:
    labels = _Labels()
    samples, codes = [np.empty(0, dtype=np.int32)], [np.empty(0, dtype=np.int32)]
    for field in dict.fromkeys([*STANDARD_FIELDS, *extra_fields]):
        members, values, names = memberships(candidate, field)
        # A slice that holds every sample would only repeat the scorer's own test.
        partial = np.bincount(values)[values] < candidate.samples
        members, values = members[partial], values[partial]
        if (np.diff(members) == 0).any():  # A sample may list one tag twice.
            members, values = np.divmod(np.unique(members * len(names) + values), len(names))
        samples.append(members.astype(np.int32))
        codes.append((values + len(labels)).astype(np.int32))
        labels.fields.append((field, names))
    return labels, Slices(np.concatenate(samples), np.concatenate(codes))


def _as_json(change: Change) -> dict[str, Any]:
    figures = asdict(change.difference)
    return {
        "diff": figures.pop("mean"),
        **figures,
        "p": change.p,
        "regressed": change.regressed,
        "tolerated": change.significant and not change.regressed,
        "before": change.before,
        "after": change.after,
        "worse": change.worse,
        "better": change.better,
    }


def _as_rise(change: Change) -> dict[str, Any]:
    """A rate is tested as its complement, for which higher is better. Turn it back."""
    estimate = change.difference
    return _as_json(change) | {
        "diff": 0.0 - estimate.mean,
        "low": -estimate.high,
        "high": -estimate.low,
        "before": 1 - change.before,
        "after": 1 - change.after,
    }


def _sensitivity(change: Change, tolerance: float) -> dict[str, Any]:
    visible = change.sensitivity
    return {
        "detectable": visible and visible.drop,
        "samples_to_halve": visible and visible.samples_to_halve,
        "tolerance": tolerance,
    }


def rate_label(name: str) -> str:
    kind, _, scorer = name.partition(".")
    return "declined answers" if kind == "declined" else f"answers unscored by {scorer}"


def _fail_regressions(comparison: Mapping[str, Any], findings: Findings) -> None:
    def figures(entry: Mapping[str, Any], style: str) -> str:
        p = "p < 0.001" if entry["p"] < 0.001 else f"p = {entry['p']:.3f}"
        counts = f"{entry['worse']:,} worse, {entry['better']:,} better"
        if format(entry["before"], style) == format(entry["after"], style):
            style = f".6{style[-1]}"
        return f"from {entry['before']:{style}} to {entry['after']:{style}} ({counts}, {p})."

    scores, rates = comparison["scores"], comparison["rates"]
    for name, entry in scores.items():
        if entry["regressed"]:
            findings.fail(f"{name} fell {figures(entry, '.3f')}", name)
    for name, entry in rates.items():
        if entry["regressed"]:
            reason = f"The share of {rate_label(name)} rose {figures(entry, '.1%')}"
            findings.fail(reason, name.partition(".")[2])
    # Where a scorer fell as a whole, its slices add nothing to the verdict.
    alone = [entry for entry in comparison["slices"] if not scores[entry["scorer"]]["regressed"]]
    for entry in alone[:_SLICE_REASONS]:
        where = f"{entry['field']} '{mask(entry['value'])[:60]}'"
        findings.fail(f"{entry['scorer']} fell in {where} {figures(entry, '.3f')}", entry["scorer"])


def _gaps(pairing: Pairing, gating: list[str], scores: Mapping[str, Change]) -> list[str]:
    counts = pairing.counts
    if pairing.too_few:
        causes = {"changed": "changed", "added": "are new", "unanswered": "lack an answer"}
        why = ", ".join(f"{counts[key]:,} {text}" for key, text in causes.items() if counts[key])
        return [
            f"Only {counts['paired']:,} of {pairing.candidate.samples:,} samples pair with the "
            f"baseline ({why}). If the dataset was replaced, pin a run of it with "
            "`evalcore baseline set`."
        ]
    gaps = []
    answers = sum(part.answers for part in pairing.parts)
    for name in gating:
        failed = sum(int(part.flag(f"failed.{name}").sum()) for part in pairing.parts)
        gaps += too_many_missing(f"In the baseline, the scorer {name} failed on", failed, answers)
    if gating and not gaps and not any(name in scores for name in gating):
        gaps.append("No sample has a score on both sides, so nothing could be compared.")
    return gaps


def _tolerated(comparison: Mapping[str, Any]) -> list[str]:
    scores, rates = comparison["scores"].items(), comparison["rates"].items()
    moves = [f"{name} fell by {-e['diff']:.3f}" for name, e in scores if e["tolerated"]]
    moves += [
        f"The share of {rate_label(name)} rose by {e['diff']:.1%}"
        for name, e in rates
        if e["tolerated"]
    ]
    return [f"{move}, which is significant but within the tolerance." for move in moves]


def _blind(comparison: Mapping[str, Any]) -> list[str]:
    names = [
        name
        for name, entry in comparison["scores"].items()
        if entry["gates"] and entry["detectable"] is None and not entry["regressed"]
    ]
    if not names:
        return []
    return [
        f"Too few independent samples pair to show a drop in {', '.join(names)}. "
        "A group counts as one. Add samples, or set a floor with gate.min."
    ]
