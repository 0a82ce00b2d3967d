"""The weekly report on feedback, and an export to start by hand."""

from collections.abc import Iterable

from evalcore.deployments.plan import Plan
from evalcore.flows.feedback import export_flow, weekly_flow
from evalcore.settings.project import Project


def plans(project: Project) -> Iterable[Plan]:
    return [
        Plan(
            weekly_flow,
            "weekly",
            cron=project.settings.feedback.schedule,
            description="Reports last week's feedback, then exports the training data.",
        ),
        Plan(export_flow, "training-data", description="Writes training files from feedback."),
    ]
