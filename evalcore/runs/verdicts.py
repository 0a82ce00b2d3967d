"""How findings add up to a verdict, and the rules that need only a run's own statistics."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evalcore.runs.manifest import Manifest
from evalcore.runs.records import Verdict
from evalcore.runs.scored import Example
from evalcore.settings.gate import GateSettings

MAX_MISSING = 0.02
"""The share of answers that may be errors, or that one scorer may fail on."""
ROUNDING = 1e-9


@dataclass
class Findings:
    """Sentences with figures, names and ids. Notifications carry them, so never an answer."""

    failures: list[str] = field(default_factory=list)
    gaps: list[str] = field(default_factory=list)
    """Why the run cannot be called passed, although nothing was proven against it."""
    notes: list[str] = field(default_factory=list)
    by_scorer: dict[str, list[str]] = field(default_factory=dict)
    """The failures that concern one scorer."""
    named: list[Example] = field(default_factory=list)
    """The samples that the sentences name by id, so that a report can add their questions."""

    def fail(self, reason: str, scorer: str | None = None) -> None:
        self.failures.append(reason)
        if scorer:
            self.by_scorer.setdefault(scorer, []).append(reason)

    @property
    def verdict(self) -> Verdict:
        return "failed" if self.failures else "incomplete" if self.gaps else "passed"

    def extend(self, other: "Findings") -> None:
        self.failures += other.failures
        self.gaps += other.gaps
        self.notes += other.notes
        self.named += other.named
        for scorer, reasons in other.by_scorer.items():
            self.by_scorer.setdefault(scorer, []).extend(reasons)

    def as_json(self) -> dict[str, Any]:
        return {
            "verdict": self.verdict,
            "reasons": self.failures + self.gaps,
            "notes": self.notes,
            "failed_scores": self.by_scorer,
            "named_samples": list({each["id"]: each for each in self.named}.values()),
        }


def gate_of(manifest: Manifest) -> GateSettings:
    return GateSettings.model_validate(manifest.suite["gate"])


def too_many_missing(what: str, missing: int, answers: int) -> list[str]:
    """Return the gap that `missing` of `answers` makes, if it makes one."""
    if missing <= MAX_MISSING * answers:
        return []
    return [
        f"{what} {missing:,} of {answers:,} answers ({missing / answers:.1%}); "
        f"at most {MAX_MISSING:.0%} may be missing."
    ]


def completeness_gaps(statistics: Mapping[str, Any], stopped: str | None) -> list[str]:
    if stopped:
        return [stopped]
    answers, scores = statistics["answers"], statistics["scores"]
    gaps = too_many_missing("The target gave no reply for", statistics["errors"], answers)
    for name, score in scores.items():
        if name != "overall":
            gaps += too_many_missing(f"The scorer {name} failed on", score["failed"], answers)
    if not gaps and not any(score["n"] for score in scores.values()):
        gaps.append("Nothing was scored: no scorer applies to these samples.")
    return gaps


def check_floors(
    statistics: Mapping[str, Any], floors: Mapping[str, float], *, complete: bool, unasked: int
) -> Findings:
    """An unfinished run is under a floor only if perfect missing answers could not lift it."""
    findings = Findings()
    for name, floor in floors.items():
        score = statistics["scores"].get(name)
        if not score or not score["n"]:
            if complete:
                findings.gaps.append(f"{name} has a floor, but it scored no sample.")
            continue
        missing = 0 if complete else unasked + statistics["errors"] + score["failed"]
        best = (score["mean"] * score["n"] + missing) / (score["n"] + missing)
        if best < floor - ROUNDING:
            digits = 3 if round(score["mean"], 3) < floor else 6
            mean = f"{score['mean']:.{digits}f}"
            findings.fail(f"{name} is {mean}, under its floor of {floor:g}.", name)
    return findings
