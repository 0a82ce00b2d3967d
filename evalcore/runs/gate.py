"""The gate: gives a run its verdict, and pins the baseline."""

import json
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from evalcore.errors import IncompleteError, InputError, suggest
from evalcore.runs import baselines
from evalcore.runs.baseline_files import baseline_for
from evalcore.runs.baseline_scores import Rescore, align_scorers
from evalcore.runs.baselines import Baseline
from evalcore.runs.changes import what_changed
from evalcore.runs.comparison import Compared, compare_paired
from evalcore.runs.early_stop import early_proof
from evalcore.runs.hard_rules import AskAgain, check_critical, check_safety_rules
from evalcore.runs.history import flaky_samples
from evalcore.runs.manifest import Manifest, RunOptions
from evalcore.runs.pairing import Pairing
from evalcore.runs.records import Run
from evalcore.runs.sides import Side
from evalcore.runs.verdicts import Findings, check_floors, completeness_gaps, gate_of
from evalcore.scorers.description import ScorerDescription
from evalcore.settings.gate import EVERY_SCORER, GateSettings
from evalcore.settings.suite import Suite
from evalcore.stats.regression import EARLY_FALSE_ALARMS, FALSE_ALARMS
from evalcore.store import files
from evalcore.store.store import Store


def preflight(
    store: Store,
    suite: Suite,
    options: RunOptions,
    scorers: list[ScorerDescription],
) -> None:
    """Raise now what would otherwise come up only after the calls are paid for."""
    _check_names("gate.min", suite.gate.min, {scorer.name for scorer in scorers} | {"overall"})
    check_tolerance("gate.tolerance", suite.gate, scorers)
    if options.baseline and options.no_baseline:
        raise InputError("Give --baseline or --no-baseline, not both.")
    if options.no_baseline:
        return
    with baselines.baseline_lock(store, suite.name):
        missing = baseline_for(store, suite.name, options) is None
    if missing and baselines.in_ci():
        raise IncompleteError(
            f"The suite {suite.name} has no baseline, and nothing is pinned while CI is set. "
            "Pass a file from `evalcore baseline export` with --baseline, or give --no-baseline."
        )


def check_tolerance(key: str, settings: GateSettings, scorers: list[ScorerDescription]) -> None:
    known = {scorer.name for scorer in scorers} | {"declined", "unscored"}
    _check_names(key, [name for name in settings.tolerance if name != EVERY_SCORER], known)


def _check_names(key: str, names: Iterable[str], known: set[str]) -> None:
    for name in names:
        if name not in known:
            raise InputError(f"{key}: there is no scorer '{name}'. {suggest(name, known)}")


def check_slices(suite: Suite, columns: Sequence[str]) -> None:
    for name in suite.gate.slices:
        if name not in columns:
            hint = suggest(name, columns)
            raise InputError(f"gate.slices: the dataset has no column '{name}'. {hint}")


def decide(
    store: Store,
    run: Run,
    statistics: dict[str, Any],
    *,
    stopped: str | None,
    ask_again: AskAgain | None,
    rescore: Rescore,
) -> dict[str, Any]:
    """Return the run's verdict with its reasons. Calling it again gives the same and adds nothing.

    `stopped` is why the run ended early. `ask_again` is None where the target cannot be asked.
    """
    manifest, results = run.manifest, Side.of(run)
    findings = Findings(gaps=completeness_gaps(statistics, stopped))
    settings, unasked = gate_of(manifest), manifest.answers - results.answers
    findings.extend(
        check_floors(statistics, settings.min, complete=not findings.gaps, unasked=unasked)
    )
    findings.extend(check_critical(results, ask_again, run.folder, may_ask=not stopped))
    decision: dict[str, Any] = {"comparison": None, "pinned": False, "adopted": 0}
    with baselines.baseline_lock(store, run.suite):
        baseline = baseline_for(store, run.suite, manifest.options, run_id=run.id)
        if baseline is None:
            findings.extend(check_safety_rules(results, None))
            decision["pinned"] = _pin(store, run, findings)
        else:
            pairing = Pairing(baseline.parts, results)
            folder = baselines.baseline_folder(store, run.suite)
            compared = against_baseline(baseline, pairing, manifest, settings, rescore, folder)
            files.write_bytes(examples_file(run), json.dumps(compared.examples).encode())
            findings.extend(compared.findings)
            decision["comparison"] = compared.comparison
            decision["adopted"] = _adopt(store, run, pairing, findings)
    if stopped:
        findings.gaps = [stopped]  # Every other gap follows from it.
    if proof := early_proof(run):
        findings.failures.insert(0, proof["reason"])
        findings.gaps = []
        findings.notes.append(
            "The figures cover only the samples asked, and an early stop tends to overstate a drop."
        )
        for name in proof["scorers"]:
            findings.by_scorer.setdefault(name, [proof["reason"]])
        for name, entry in (decision["comparison"] or {"scores": {}})["scores"].items():
            entry["regressed"] |= name in proof["scorers"]
    return findings.as_json() | decision | {"flaky": flaky_samples(store, run, results)}


def against_baseline(
    baseline: Baseline,
    pairing: Pairing,
    manifest: Manifest,
    settings: GateSettings,
    rescore: Rescore | None,
    folder: str,
) -> Compared:
    """Apply every rule that needs a baseline. `manifest` is the candidate's."""
    rescored, gaps = [], []
    try:
        rescored = align_scorers(pairing, rescore, folder) if rescore else []
    except IncompleteError as error:
        gaps.append(f"The baseline could not be scored again. {error}")
    compared = compare_paired(
        pairing,
        settings,
        alpha=FALSE_ALARMS - (EARLY_FALSE_ALARMS if manifest.options.early_stop else 0),
    )
    compared.findings.gaps[:0] = gaps
    safety = [scorer for scorer in manifest.scorers if scorer.kind == "safety"]
    # Until it is rescored, the baseline's own hits are unknown.
    if not any(part.origin.lacks(safety) for part in pairing.parts):
        compared.findings.extend(check_safety_rules(pairing.candidate, pairing))
    comparison = baseline.describe() | compared.comparison
    if manifest.options.limit or pairing.candidate.answers < manifest.answers:
        comparison["removed"] = 0  # They were only not asked.
    comparison |= {"rescored": rescored, "changes": what_changed(baseline.manifest, manifest)}
    return Compared(comparison, compared.examples, compared.findings)


def examples_file(run: Run) -> str:
    """Return where the samples that moved are kept: text, which a summary does not carry."""
    return f"{run.folder}/moved.json"


def _pin(store: Store, run: Run, findings: Findings) -> bool:
    may_pin = baselines.may_pin(run.manifest.options)
    if may_pin and findings.verdict == "passed" and baselines.pin_first(store, run):
        findings.notes.append("This is the suite's first run that passed. It is now the baseline.")
        return True
    if may_pin and findings.verdict == "failed" and not findings.gaps:
        findings.notes.append(
            f"The suite has no baseline yet. `evalcore baseline set {run.id}` pins this run anyway."
        )
    elif not run.manifest.options.no_baseline:
        findings.notes.append("The suite has no baseline yet, so nothing was compared.")
    return False


def _adopt(store: Store, run: Run, pairing: Pairing, findings: Findings) -> int:
    """Give the samples that have no baseline this run's answers, and return their number."""
    if findings.gaps or not baselines.may_pin(run.manifest.options):
        return 0
    results = pairing.candidate
    rows = results.replied & ~pairing.covered[results.sample_of]
    if not rows.any():
        return 0
    baselines.adopt(store, run, results, rows)
    return len(np.unique(results.sample_of[rows]))
