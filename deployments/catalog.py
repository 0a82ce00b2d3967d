"""Every deployment of a project. `evalcore up` and `evalcore deploy` register the same ones."""

from collections.abc import Callable, Iterable

from evalcore.deployments import evaluation, experiments, feedback, monitoring
from evalcore.deployments.plan import Plan
from evalcore.flows.housekeeping import housekeeping_flow
from evalcore.settings.project import Project

SOURCES: list[Callable[[Project], Iterable[Plan]]] = [
    evaluation.plans,
    monitoring.plans,
    feedback.plans,
    experiments.plans,
]

HOUSEKEEPING = Plan(
    housekeeping_flow,
    "project",
    cron="*/5 * * * *",
    description="Runs changed suites, ends dead runs and sends waiting notifications.",
)


def project_plans(project: Project, *, on_pool: bool) -> list[Plan]:
    plans = [plan for source in SOURCES for plan in source(project)]
    return [*plans, HOUSEKEEPING] if on_pool else plans
