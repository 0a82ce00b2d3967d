"""Writes a run's HTML and Markdown reports, and gives the HTML's sections to web pages."""

from markupsafe import Markup

from evalcore.reports.comparison import comparison_html
from evalcore.reports.html import render
from evalcore.reports.run_markdown import run_markdown
from evalcore.reports.run_report import PROXY_NOTE, RunReport, load_report
from evalcore.runs.records import Run
from evalcore.store import files
from evalcore.store.store import Store


def run_sections(store: Store, report: RunReport) -> Markup:
    """Return the report up to its samples. It needs the shared stylesheet, and nothing inline."""
    return render(
        "run/sections.html",
        report=report,
        summary=report.summary,
        manifest=report.run.manifest,
        comparison=comparison_html(store, report.run, report.summary),
        proxy_note=PROXY_NOTE,
    )


def write_run_reports(store: Store, run: Run) -> None:
    report = load_report(run)
    page = render("run/file.html", report=report, sections=run_sections(store, report))
    files.write_bytes(run.report, page.encode("utf-8", "replace"))
    files.write_bytes(run.markdown, run_markdown(report).encode("utf-8", "replace"))
