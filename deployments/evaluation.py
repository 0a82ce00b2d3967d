"""A deployment for every suite."""

from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from evalcore.deployments.plan import Plan, plans_by_file
from evalcore.flows.evaluation import evaluation_flow
from evalcore.settings.project import Project
from evalcore.settings.suite import load_suite


def _complete(plan: Plan, path: Path) -> Plan:
    suite = load_suite(path)
    return replace(
        plan,
        cron=suite.schedule,
        description=suite.description or f"Evaluates {path.name} and gates it.",
        scheduled_parameters={"options": {"trigger": "schedule"}},
        on_change=suite.on_change,
    )


def plans(project: Project) -> Iterable[Plan]:
    return plans_by_file(project, "suites", evaluation_flow, "suite", _complete)
