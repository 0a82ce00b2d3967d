"""Checking running experiments from a flow."""

from typing import Any

from evalcore.experiments import live
from evalcore.reports.experiment_files import experiment_markdown
from evalcore.settings.project import Project
from evalcore.store.store import Store
from evalcore.tasks.artifacts import artifact_key, publish_markdown
from evalcore.tasks.base import step


def _list_running(project: Project) -> list[str]:
    with Store.open(project) as store:
        return live.running_names(store)


def _check(project: Project, name: str) -> dict[str, Any]:
    with Store.open(project) as store:
        summary = live.check(store, project, name)
    key = artifact_key("experiment", name)
    publish_markdown(key, experiment_markdown(summary), "The experiment's latest analysis.")
    return summary


list_running = step(_list_running, name="list experiments")
check = step(_check, name="check experiment", run_name="check {name}")
