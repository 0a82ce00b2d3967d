"""Deciding what a rescore runs: a past run's answers under today's scorers."""

from pathlib import Path

from evalcore.errors import InputError
from evalcore.runs.manifest import RunOptions
from evalcore.runs.records import Run
from evalcore.settings.loading import load_settings
from evalcore.settings.suite import Suite, load_suite


def plan_rescore(run: Run, suite: Suite | None, options: RunOptions) -> tuple[Suite, RunOptions]:
    """Return the suite and options of the rescore.

    The scorers, judge and gate come from `suite`, else from the run's suite file as it is now,
    else from the run itself. The samples and the target stay as they were.
    """
    if run.verdict is None:
        raise InputError(f"Run {run.id} has not finished. Run its suite again to resume it.")
    manifest = run.manifest
    recorded = {
        key: manifest.suite[key]
        for key in ("name", "dataset", "target", "repeats", "scorers", "judge", "gate", "report")
    }
    original = load_settings(Suite, recorded)
    if suite is None and manifest.suite_file and Path(manifest.suite_file).is_file():
        suite = load_suite(manifest.suite_file)
    kept = {key: getattr(original, key) for key in ("dataset", "target", "repeats")}
    changes = {"trigger": "rescore", "answers_from": run.id, "limit": manifest.options.limit}
    return (suite or original).model_copy(update=kept), options.model_copy(update=changes)
