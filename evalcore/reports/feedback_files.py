"""A feedback report as HTML, as Markdown for a Prefect artifact, and as a notification."""

from datetime import datetime
from typing import Any

from markupsafe import Markup

from evalcore.feedback.archive import save_report
from evalcore.feedback.periods import DAY, Period
from evalcore.feedback.summary import summarize
from evalcore.notify.outbox import Message
from evalcore.reports import feedback_view as view
from evalcore.reports import markdown
from evalcore.reports.html import render
from evalcore.reports.numbers import count, counted
from evalcore.settings.project import Project
from evalcore.store.services import web_link
from evalcore.store.simulated import NOTICE, is_simulated
from evalcore.store.store import Store


def feedback_sections(summary: view.Summary, *, linked: bool = False) -> Markup:
    """Return everything under the heading. `linked` examples lead to the site's pages."""
    return render("feedback/sections.html", summary=summary, view=view, linked=linked)


def write_report(project: Project, period: Period, unattended: bool = False) -> view.Summary:
    """Summarise the period and keep its report in the store, at the summary's `report`."""
    with Store.open(project) as store:
        summary = summarize(store, project, period, unattended=unattended)
        sections = feedback_sections(summary)
        page = render(
            "feedback/file.html",
            summary=summary,
            view=view,
            sections=sections,
            notice=is_simulated(store) and NOTICE,
        )
        location = save_report(store, period.name, summary, page.encode("utf-8", "replace"))
    return summary | {"report": location}


def feedback_markdown(summary: view.Summary) -> str:
    """It quotes nobody: an erasure could not reach an artifact."""
    figures = range(1, 5)
    themes = [[", ".join(theme["classes"]), count(theme["count"])] for theme in summary["themes"]]
    return markdown.document(
        f"## {view.title(summary)}",
        markdown.escape(f"{view.satisfaction_sentence(summary)} {view.change_sentence(summary)}"),
        markdown.escape(summary["satisfaction"]["denominator"]),
        *(
            markdown.table(view.count_headers(summary, subject), rows, numeric=figures)
            for subject, rows in (
                ("Type", view.count_rows(summary, "types")),
                ("Rating", view.count_rows(summary, "ratings")),
                ("Complaint", view.complaint_rows(summary)),
            )
        ),
        markdown.escape(view.complaints_note(summary)),
        markdown.table(["Theme about", "Complaints"], themes, numeric=[1]) if themes else "",
        markdown.table(view.TRAINING_HEADERS, view.training_rows(summary), numeric=figures),
        markdown.escape(
            f"The report has the themes' words and the suggestions: {summary['report']}"
        ),
    )


def weekly_message(project: Project, period: Period, summary: view.Summary) -> Message:
    classes = summary["complaints"]["classes"].items()
    found = sorted(((each["count"], name) for name, each in classes if each["count"]), reverse=True)
    training = {name: figures["all"] for name, figures in summary["training"].items()}
    lines = [
        view.satisfaction_sentence(summary),
        view.change_sentence(summary),
        f"Feedback: {summary['total']:,}, after {summary['previous']['total']:,} the week before.",
        f"Complaints: {', '.join(f'{name} {n:,}' for n, name in found)}." if found else "",
        f"For training: {counted(training['approved'], 'approved correction')} and "
        f"{counted(training['praised'], 'praised answer')}. In the inbox: {training['pending']:,}.",
    ]
    link = web_link(project, f"/feedback/reports/{period.name}") or summary["report"]
    body = "\n".join(filter(None, lines))
    # A look at a week that is not over must not stand in for its final message.
    as_of = min(datetime.now(project.zone).date(), period.last + DAY)
    return Message(f"feedback-week:{period.name}:{as_of}", view.title(summary), body, link)


def export_sentence(export: dict[str, Any]) -> str:
    return (
        f"{export['format']}: {counted(export['train'], 'line')} for training and "
        f"{export['validation']:,} for validation in {export['out']}."
    )


def export_markdown(export: dict[str, Any]) -> str:
    dropped = [[reason, count(amount)] for reason, amount in export["dropped"].items()]
    table = markdown.table(["Dropped as", "Feedback"], dropped, numeric=[1])
    return markdown.document(markdown.escape(export_sentence(export)), table)
