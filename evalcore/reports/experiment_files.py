"""An experiment's analysis as an HTML report, as the body of a web page, and as Markdown."""

from datetime import tzinfo

from markupsafe import Markup

from evalcore.reports import experiment_view as view
from evalcore.reports import markdown, numbers
from evalcore.reports.html import render
from evalcore.store import files


def experiment_sections(summary: view.Summary, zone: tzinfo) -> Markup:
    """Return everything under the heading."""
    return render("experiment/sections.html", summary=summary, view=view, zone=zone)


def write_experiment_report(summary: view.Summary, zone: tzinfo, location: str) -> None:
    sections = experiment_sections(summary, zone)
    page = render("experiment/file.html", summary=summary, sections=sections)
    files.write_bytes(location, page.encode("utf-8", "replace"))


def experiment_markdown(summary: view.Summary) -> str:
    rows = [
        [
            metric.name,
            line.label,
            line.diff,
            line.interval,
            line.relative,
            numbers.p_value(line.figures["p"]),
            line.outcome,
        ]
        for metric in view.metric_views(summary)
        for line in metric.lines
    ]
    headers = ["Metric", "Variant", "Difference", "Interval", "Relative", "p", "Outcome"]
    remarks = [*summary["reasons"], view.best_sentence(summary), view.split_sentence(summary)]
    return markdown.document(
        f"## {markdown.escape(summary['experiment'])}: {markdown.escape(summary['conclusion'])}",
        markdown.bullets(filter(None, [*remarks, *summary["notes"]])),
        markdown.table(headers, rows, numeric=range(2, 6)),
    )
