"""One hourly deployment for all of a project's experiments."""

from collections.abc import Iterable

from evalcore.deployments.plan import Plan
from evalcore.flows.experiments import experiments_flow
from evalcore.settings.project import Project


def plans(project: Project) -> Iterable[Plan]:
    """It is there without any file too: a started experiment lives in the store."""
    description = "Analyses the running experiments and announces those that are decided."
    return [Plan(experiments_flow, "hourly", cron="20 * * * *", description=description)]
