"""The steps of the weekly feedback report and of an export, as tasks."""

from typing import Any

from evalcore.feedback.periods import Period
from evalcore.feedback.training.job import Export, Stage
from evalcore.feedback.training.pipeline import PLAIN_STEPS, Steps
from evalcore.reports.feedback_files import export_markdown, feedback_markdown, write_report
from evalcore.settings.project import Project
from evalcore.tasks.artifacts import artifact_key, publish_markdown
from evalcore.tasks.base import step


def _report(project: Project, period: Period, unattended: bool) -> dict[str, Any]:
    summary = write_report(project, period, unattended)
    publish_markdown("feedback-week", feedback_markdown(summary), "The week's feedback.")
    return summary


def _write(export: Export, cleaned: Stage, split: str) -> dict[str, Any]:
    written = PLAIN_STEPS.write(export, cleaned, split)
    key = artifact_key("training", export.format)
    publish_markdown(key, export_markdown(written), "What the export wrote and dropped.")
    return written


report = step(_report, name="report feedback")
TASK_STEPS = Steps(
    select=step(PLAIN_STEPS.select, name="select"),
    clean=step(PLAIN_STEPS.clean, name="clean"),
    split=step(PLAIN_STEPS.split, name="split"),
    write=step(_write, name="write"),
)
