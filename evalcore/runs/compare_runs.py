"""Comparing any two finished runs, or two tables of scores, outside a run's own gate."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from evalcore.errors import InputError
from evalcore.runs.baseline_scores import Rescore
from evalcore.runs.baselines import Baseline, baseline_folder, baseline_lock
from evalcore.runs.comparison import Compared, compare_paired
from evalcore.runs.gate import against_baseline, check_tolerance
from evalcore.runs.hard_rules import check_safety_rules
from evalcore.runs.pairing import Pairing
from evalcore.runs.records import Run, find_run
from evalcore.runs.sides import Side
from evalcore.runs.verdicts import gate_of, too_many_missing
from evalcore.settings.gate import GateSettings
from evalcore.settings.loading import load_settings
from evalcore.settings.project import Project
from evalcore.settings.suite import Suite
from evalcore.store.store import Store

if TYPE_CHECKING:
    from evalcore.models.gateway import Gateway

logger = logging.getLogger(__name__)

Tolerance = float | Mapping[str, float]


@dataclass(frozen=True, repr=False)
class Comparison:
    summary: dict[str, Any]
    """The document that `evalcore compare --json` prints."""
    examples: dict[str, list[dict[str, Any]]]
    """The samples that moved most, with both answers, under `worse` and `better`."""

    @property
    def verdict(self) -> str:
        return str(self.summary["verdict"])

    def __repr__(self) -> str:
        return f"<Comparison of {self.summary['paired']:,} samples: {self.verdict}>"


def compare_runs(
    store: Store,
    baseline: Baseline,
    candidate: Run,
    *,
    tolerance: Tolerance | None = None,
    may_rescore: bool = True,
) -> Comparison:
    """Compare under the candidate's gate settings. Floors and critical samples play no part.

    Without `may_rescore` nothing is called or paid, and a scorer that changed is left out.
    """
    pairing, manifest = Pairing(baseline.parts, Side.of(candidate)), candidate.manifest
    settings = _with_tolerance(gate_of(manifest), tolerance, pairing.candidate)
    stale = any(part.origin.lacks(manifest.scorers) for part in baseline.parts)
    with (
        baseline_lock(store, candidate.suite),
        _scorers_of(store, candidate, needed=stale and may_rescore) as rescore,
    ):
        folder = baseline_folder(store, candidate.suite)
        compared = against_baseline(baseline, pairing, manifest, settings, rescore, folder)
    if (asked := pairing.candidate.answers) < manifest.answers:
        compared.findings.gaps.append(
            f"The candidate stopped after {asked:,} of {manifest.answers:,} answers."
        )
    return _with_verdict(compared, baseline.parts[0], pairing.candidate)


def compare_tables(baseline: Side, candidate: Side, tolerance: Tolerance | None) -> Comparison:
    pairing = Pairing([baseline], candidate)
    compared = compare_paired(pairing, _with_tolerance(GateSettings(), tolerance, candidate))
    compared.findings.extend(check_safety_rules(candidate, pairing))
    for scorer in baseline.origin.scorers:
        if f"score.{scorer.name}" not in candidate.columns:
            note = f"{scorer.name} is not compared: the candidate lacks it."
            compared.findings.notes.append(note)
    name = baseline.origin.run
    compared.comparison.update(baseline=name, baseline_runs=[name], rescored=[], changes=[])
    return _with_verdict(compared, baseline, candidate)


def judge_in_pairs(
    project: Project, store: Store, baseline: Baseline, candidate: Run
) -> dict[str, Any]:
    """Ask the candidate's LLM judge, or else the project's, which of two answers is better."""
    from evalcore.runs.pairwise import judge_pairwise

    suite = _recorded_suite(candidate)
    judge = project.settings.judge if suite.judge in (None, "local") else suite.judge
    with _gateway(store, suite) as gateway:
        return judge_pairwise(
            store, find_run(store, baseline.manifest.run), candidate, judge, gateway
        )


def _with_tolerance(
    settings: GateSettings, tolerance: Tolerance | None, candidate: Side
) -> GateSettings:
    if tolerance is None:
        return settings
    settings = load_settings(GateSettings, settings.model_dump() | {"tolerance": tolerance})
    check_tolerance("tolerance", settings, candidate.origin.scorers)
    return settings


def _gateway(store: Store, suite: Suite) -> "Gateway":
    from evalcore.models.gateway import Gateway
    from evalcore.models.meter import Meter

    return Gateway(Meter(suite.budget, store))


def _with_verdict(compared: Compared, baseline: Side, candidate: Side) -> Comparison:
    findings, comparison = compared.findings, compared.comparison
    for label, side in [("baseline", baseline), ("candidate", candidate)]:
        errors = int((~side.replied).sum())
        findings.gaps += too_many_missing(f"The {label} has no reply for", errors, side.answers)
    for scorer in candidate.origin.scorers:
        failed = int(candidate.flag(f"failed.{scorer.name}").sum())
        findings.gaps += too_many_missing(
            f"The scorer {scorer.name} failed on", failed, candidate.answers
        )
    headline = {key: comparison[key] for key in ("baseline", "paired", "scores")}
    summary = findings.as_json() | {"candidate": candidate.origin.run} | headline
    return Comparison(summary | {"comparison": comparison}, compared.examples)


@contextmanager
def _scorers_of(store: Store, run: Run, *, needed: bool) -> Iterator[Rescore | None]:
    """Yield the run's scorers, if they can still be built exactly as they were."""
    if not needed:
        yield None
        return
    from evalcore.scorers.panel import Panel
    from evalcore.store.cache import Cache

    suite = _recorded_suite(run)
    with _gateway(store, suite) as gateway:
        try:
            panel = Panel(
                suite.scorers, suite.judge or "local", gateway=gateway, cache=Cache(store)
            )
            alike = panel.descriptions == run.manifest.scorers
            panel.check()
        except (InputError, OSError) as error:
            logger.warning("The baseline cannot be scored again: %s", error)
            alike = False
        yield panel.score if alike else None


def _recorded_suite(run: Run) -> Suite:
    keys = ("name", "dataset", "scorers", "judge", "budget")
    return load_settings(Suite, {key: run.manifest.suite[key] for key in keys}, target="recorded")
