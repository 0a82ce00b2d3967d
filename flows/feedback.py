"""Exporting training data, and the weekly report on feedback."""

from datetime import date
from typing import Any

from evalcore.feedback.periods import Period
from evalcore.feedback.training.job import FORMATS, Format, Layout
from evalcore.feedback.training.pipeline import export_training_data
from evalcore.flows.base import Outcome, current_flow_run, project_flow, run_flow
from evalcore.reports.feedback_files import export_sentence, weekly_message
from evalcore.reports.feedback_view import satisfaction_sentence
from evalcore.settings.project import find_project
from evalcore.tasks.feedback import TASK_STEPS, report
from evalcore.tasks.notifications import notify


@project_flow("export", run_name="export {format}")
def export_flow(
    project: str,
    format: Format = "sft",
    out: str | None = None,
    layout: Layout = "chat",
    validation_share: float | None = None,
) -> Outcome[dict[str, Any]]:
    """Write training files from feedback: select, clean, split, write.

    Args:
        project: The project folder.
        format: sft for chat lines, dpo for preference pairs.
        out: The folder to write to. By default, one in the store.
        layout: How a dpo line is laid out.
        validation_share: The share of questions to hold out.
    """
    found = find_project(project)
    written = export_training_data(found, format, out, layout, validation_share, TASK_STEPS)
    return Outcome(written, export_sentence(written))


@project_flow("feedback", run_name="weekly feedback")
def weekly_flow(project: str, week: date | None = None) -> Outcome[dict[str, Any]]:
    """Report a week's feedback against the week before, then export the training data.

    Args:
        project: The project folder.
        week: Any day of the week to report. By default, the last week that is over.
    """
    found = find_project(project)
    period = Period.week_of(week, found.zone)
    summary = report(found, period, current_flow_run().auto_scheduled)
    notify(found, [weekly_message(found, period, summary)])
    exports = [run_flow(export_flow, project, name) for name in FORMATS]
    return Outcome(summary | {"exports": exports}, satisfaction_sentence(summary))
