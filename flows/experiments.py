"""The hourly look at every running experiment."""

from typing import Any

from evalcore.flows.base import Outcome, project_flow
from evalcore.settings.project import find_project
from evalcore.tasks.experiments import check, list_running
from evalcore.tasks.notifications import notify


@project_flow("experiments")
def experiments_flow(project: str) -> Outcome[list[dict[str, Any]]]:
    """Analyse the running experiments, announce decisions, and pause on harm where that is set."""
    found = find_project(project)
    # One that fails must not keep the others from being checked, or their news from being sent.
    states = [check(found, name, return_state=True) for name in list_running(found)]
    notify(found)
    summaries: list[Any] = [state.result() for state in states]
    lines = [f"{summary['experiment']}: {summary['conclusion']}" for summary in summaries]
    return Outcome(summaries, " ".join(lines) or "No experiment is running.")
