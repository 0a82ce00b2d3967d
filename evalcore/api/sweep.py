"""Sweeping a suite in this process."""

from pathlib import Path
from typing import Any

from evalcore.api.evaluation import PLAIN_STEPS
from evalcore.reports.sweep import write_sweep_report
from evalcore.runs.manifest import RunOptions
from evalcore.runs.pipeline import SuiteSource, run_suite
from evalcore.runs.sweep import Watch, run_sweep, unwatched
from evalcore.settings.loading import load_settings
from evalcore.settings.project import find_project


def sweep(
    suite: SuiteSource,
    *,
    project: Path | str | None = None,
    limit: int | None = None,
    fresh: bool = False,
    watch: Watch = unwatched,
) -> dict[str, Any]:
    """Run every combination in a suite's `sweep:` block; return what `--json` would print."""
    found = find_project(project)
    summary = run_sweep(
        found,
        suite,
        lambda each, options, progress: run_suite(found, each, options, PLAIN_STEPS, progress),
        load_settings(RunOptions, {"limit": limit, "fresh": fresh}),
        watch,
    )
    write_sweep_report(summary)
    return summary
