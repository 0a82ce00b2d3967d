"""A run's report in the terminal, which ends with the verdict."""

from rich.console import Console
from rich.table import Table
from rich.text import Text

from evalcore.reports import numbers, terminal
from evalcore.reports.comparison import moved_examples, print_comparison
from evalcore.reports.run_report import PROXY_NOTE, RunReport, load_report, masked
from evalcore.runs.records import Run

_FAILURES = 3
# Enough rows to find that many different samples, unless they are repeated very often.
_ROWS_READ = 30
_ADVICE = 3
_WIDE = 100


def print_run(run: Run) -> None:
    report = load_report(run, worst=_ROWS_READ)
    summary = report.summary
    out = terminal.console()
    terminal.heading(out, run.manifest.suite_name)
    out.print(terminal.plain(report.subtitle, "dim"), end="\n\n")
    out.print(_scores(report, wide=out.width >= _WIDE))
    if report.has_proxies:
        out.print(terminal.plain(PROXY_NOTE, "dim"))
    out.print()
    out.print(_figures(report))
    _print_failures(out, report)
    advice = [f"{masked(a['finding'], 400)} {a['action']}" for a in summary["advice"][:_ADVICE]]
    if lines := [*report.weak_spots(), *advice]:
        terminal.heading(out, "What to fix")
        out.print(terminal.bullets(lines))
    print_comparison(out, summary, moved_examples(run))
    out.print()
    out.print(terminal.verdict(summary["verdict"]), terminal.plain(f"run {run.id}", "dim"))
    notes = [terminal.plain(note, "dim") for note in summary["notes"]]
    out.print(terminal.bullets([*summary["reasons"], *notes]))
    for question in report.questions:
        out.print(Text(f"   {question}"), no_wrap=True, overflow="ellipsis")
    out.print(f"Report: {run.report}", soft_wrap=True)


def _scores(report: RunReport, *, wide: bool) -> Table:
    rows = []
    for name, score in report.scores.items():
        colour = "red" if name in report.summary["failed_scores"] else "cyan"
        rows.append(
            [
                terminal.plain(report.labels[name], "bold" if name == "overall" else ""),
                terminal.score_bar(score["mean"], colour, width=16 if wide else 8),
                terminal.plain(numbers.score(score["mean"]), "bold"),
                numbers.interval(score["low"], score["high"]),
                *([numbers.score(score["min"]), numbers.score(score["max"])] if wide else []),
                numbers.percent(score["pass_rate"]),
                numbers.count(score["n"]),
                numbers.count(score["unscored"]),
            ]
        )
    extremes = ["Min", "Max"] if wide else []
    headers = ["Scorer", "", "Mean", "95% interval", *extremes, "Pass", "n", "Unscored"]
    return terminal.table(headers, rows, numeric=range(2, len(headers)))


def _figures(report: RunReport) -> Table:
    grid = Table.grid(padding=(0, 2))
    for figure in report.figures():
        if figure.label != "Overall":
            style = {"bad": "bold red", "warn": "bold yellow"}.get(figure.tone, "bold")
            grid.add_row(figure.label, Text(figure.value, style), terminal.plain(figure.detail))
    return grid


def _print_failures(out: Console, report: RunReport) -> None:
    failures = report.failures(_FAILURES)
    if failures:
        terminal.heading(out, "Worst failures")
    for answer in failures:
        fields = answer.fields
        title = Text.assemble((masked(fields["id"], 40), "red"), " ", masked(fields["input"], 300))
        out.print(Text(" - ") + title, no_wrap=True, overflow="ellipsis")
        lines = {
            "answer": fields["output"] or f"({fields['status']})",
            "reference": " / ".join(fields["reference"] or ()),
            "why": answer.why(),
        }
        for label, text in lines.items():
            if text:
                line = Text.assemble((f"   {label:<10}", "dim"), masked(text, 300))
                out.print(line, no_wrap=True, overflow="ellipsis")
