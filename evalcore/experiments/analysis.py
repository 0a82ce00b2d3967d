"""Analysing an experiment's rows, wherever they came from."""

from dataclasses import asdict
from datetime import datetime
from typing import Any

from evalcore.experiments.conclusion import Judge
from evalcore.experiments.design import Design
from evalcore.experiments.measuring import WHOLE, Measured, finite, timeline_of
from evalcore.experiments.rows import Rows
from evalcore.experiments.traffic import Traffic
from evalcore.experiments.users import Users
from evalcore.settings.experiment import Experiment


def summarize(
    experiment: Experiment,
    rows: Rows,
    *,
    until: datetime | None = None,
    completed: bool = False,
    earlier_winner: str | None = None,
) -> dict[str, Any]:
    """Return the document that `experiment analyze --json` prints. Unknown figures are None.

    `until` is the last moment at which users could have come, if that is known.
    """
    design, users = Design(experiment), Users(rows, len(experiment.cells))
    traffic = Traffic.of(experiment, users, until.timestamp() if until else None)
    timeline = timeline_of(rows, users)
    measured = [
        Measured(design, users, name, timeline if position == 0 or metric.guardrail else WHOLE)
        for position, (name, metric) in enumerate(experiment.metrics.items())
    ]
    judge = Judge(design, traffic, measured, completed=completed, earlier_winner=earlier_winner)
    conclusion = judge.conclude()
    factorial = None
    if experiment.factors:
        factorial = _factorial(design, measured, valid=conclusion.decision != "invalid")
    return {
        "experiment": experiment.name,
        "hypothesis": experiment.hypothesis,
        "control": experiment.control_variant.name,
        "significance": experiment.significance,
        **asdict(conclusion),
        "notes": traffic.notes() + [note for each in measured for note in _notes(each, users)],
        "split": traffic.summary(),
        "variants": [
            {**vars(cell), "users": traffic.users[cell.name]} for cell in experiment.cells
        ],
        "metrics": [each.describe() for each in measured],
        "results": [dict(vars(result)) for each in measured for result in each.results],
        "factorial": factorial,
        "history": [line for each in measured for line in each.history()],
    }


def _notes(measured: Measured, users: Users) -> list[str]:
    notes, name = list(measured.notes), measured.name
    if early := users.early_values(name):
        notes.append(f"Values of {name} left out because they came before exposure: {early:,}.")
    if any(result.response_differs for result in measured.results):
        notes.append(f"The variants differ in how many users gave {name}, which may bias it.")
    return notes


def _factorial(design: Design, measured: list[Measured], *, valid: bool) -> dict[str, Any]:
    terms = [term for each in measured for term in each.terms()]
    return {
        "base": design.experiment.control_variant.levels,
        "main_effects": [term for term in terms if len(term["levels"]) == 1],
        "interactions": [term for term in terms if len(term["levels"]) == 2],
        "best": _best(design, measured) if valid else None,
    }


def _best(design: Design, measured: list[Measured]) -> dict[str, Any] | None:
    """Return the combination with the best primary mean so far that harms no guardrail."""
    primary, cells = measured[0], design.experiment.cells
    harmed = {result.variant for each in measured for result in each.results if result.harmed}
    means = primary.moments.mean
    ranked = sorted(
        (c for c in design.live if primary.moments.n[c] > 1 and cells[c].name not in harmed),
        key=lambda cell: -primary.metric.sign * means[cell],
    )
    if not ranked:
        return None
    best = cells[ranked[0]]
    tied = design.not_shown_apart(ranked[0], ranked[1:], primary.moments)
    return {
        "variant": best.name,
        "levels": best.levels,
        "config": best.config,
        "mean": finite(means[ranked[0]]),
        "tied_with": [cells[cell].name for cell in tied],
    }
