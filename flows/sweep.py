"""A sweep as a flow, with a subflow for each combination."""

from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any

from evalcore.flows.base import Outcome, project_flow, run_flow
from evalcore.flows.evaluation import evaluate_as_flow
from evalcore.reports.sweep import sweep_markdown, write_sweep_report
from evalcore.runs.manifest import RunOptions
from evalcore.runs.sweep import Watch, run_sweep, unwatched
from evalcore.settings.project import Project, find_project
from evalcore.tasks.artifacts import artifact_key, publish_markdown
from evalcore.tasks.base import step

_report = step(write_sweep_report, name="report")
_watch: ContextVar[Watch] = ContextVar("watch", default=unwatched)


@project_flow("sweep", run_name=lambda given: f"sweep {Path(given['suite']).stem}")
def sweep_flow(
    project: str, suite: str, limit: int | None = None, fresh: bool = False
) -> Outcome[dict[str, Any]]:
    """Run and rank every combination in a suite's `sweep:` block.

    Args:
        project: The project folder.
        suite: The suite's file.
        limit: Use only this many samples.
        fresh: Start anew instead of finishing an unfinished sweep.
    """
    found = find_project(project)
    options = RunOptions(limit=limit, fresh=fresh)
    evaluate = partial(evaluate_as_flow, found)
    summary = run_sweep(found, found.folder / suite, evaluate, options, _watch.get())
    _report(summary)
    publish_markdown(artifact_key("sweep", summary["suite"]), sweep_markdown(summary), "Ranking")
    message = f"Ranked {len(summary['ranking'])} combinations."
    return Outcome(summary, message, None if summary["complete"] else "Incomplete")


def sweep_as_flow(
    project: Project, suite: Path, *, limit: int | None, fresh: bool, watch: Watch = unwatched
) -> dict[str, Any]:
    token = _watch.set(watch)
    try:
        return run_flow(sweep_flow, str(project.folder), str(suite.resolve()), limit, fresh)
    finally:
        _watch.reset(token)
