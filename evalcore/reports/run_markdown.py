"""A run's report in Markdown, short enough for a pull request and free of personal data."""

from evalcore.reports import markdown, numbers
from evalcore.reports.comparison import comparison_markdown, moved_examples
from evalcore.reports.excerpts import printable
from evalcore.reports.run_report import PROXY_NOTE, RunReport, masked

_FAILURES = 10
_SLICES = 8
_EXCERPT = 200


def run_markdown(report: RunReport) -> str:
    summary = report.summary
    figures = list(report.figures())
    return markdown.document(
        f"# {markdown.escape(report.run.manifest.suite_name)}: {summary['verdict']}",
        markdown.escape(f"{report.subtitle} · run {report.run.id}"),
        "\n".join(f"- **{markdown.escape(reason)}**" for reason in summary["reasons"]),
        "\n".join(f"> - {markdown.escape(question)}" for question in report.questions),
        markdown.table(
            [figure.label for figure in figures],
            [[f"{f.value} ({f.detail})" if f.detail else f.value for f in figures]],
        ),
        markdown.bullets(summary["notes"]),
        _section("Scores", _scores(report), PROXY_NOTE if report.has_proxies else ""),
        comparison_markdown(summary, moved_examples(report.run)),
        _section("What to fix", markdown.bullets(report.weak_spots()), _advice(report)),
        _section("Worst failures", _failures(report)),
        _section("Slices", _slices(report)),
    )


def error_markdown(suite_name: str, cause: str) -> str:
    """Return the summary of a run that ended before it had a verdict."""
    title = f"# {markdown.escape(suite_name)}: not evaluated"
    return markdown.document(title, markdown.code_block(printable(cause)))


def _section(title: str, *blocks: str) -> str:
    return markdown.document(f"## {title}", *blocks) if any(blocks) else ""


def _scores(report: RunReport) -> str:
    headers = ["Scorer", "Mean", "95% interval", "Min", "Max", "Pass rate", "Scored", "Unscored"]
    rows = [
        [
            report.labels[name],
            numbers.score(score["mean"]),
            numbers.interval(score["low"], score["high"]),
            numbers.score(score["min"]),
            numbers.score(score["max"]),
            numbers.percent(score["pass_rate"]),
            numbers.count(score["n"]),
            numbers.count(score["unscored"]),
        ]
        for name, score in report.scores.items()
    ]
    return markdown.table(headers, rows, numeric=range(1, len(headers)))


def _advice(report: RunReport) -> str:
    paragraphs = []
    for advice in report.summary["advice"]:
        ids = ", ".join(masked(example["id"], 60) for example in advice["examples"])
        finding = markdown.escape(masked(advice["finding"], 400))
        paragraphs.append(f"**{finding}** {advice['action']} See {markdown.escape(ids)}.")
    return "\n\n".join(paragraphs)


def _failures(report: RunReport) -> str:
    rows = []
    for answer in report.failures(_FAILURES):
        fields = answer.fields
        reference = " / ".join(fields["reference"] or ())
        texts = [fields["id"], fields["input"], fields["output"], reference, answer.why()]
        rows.append([masked(text, _EXCERPT) for text in texts])
    return markdown.table(["Sample", "Input", "Answer", "Reference", "Why"], rows) if rows else ""


def _slices(report: RunReport) -> str:
    rows = []
    for field, entries in report.slices.items():
        for entry in entries[:_SLICES]:
            overall = entry["scores"]["overall"]
            rows.append(
                [
                    f"{field}: {masked(entry['value'], 60)}",
                    numbers.count(entry["samples"]),
                    numbers.score(overall["mean"]),
                    numbers.interval(overall["low"], overall["high"]),
                    numbers.percent(entry["pass_rate"]),
                ]
            )
    if not rows:
        return ""
    headers = ["Slice", "Samples", "Overall", "95% interval", "Pass rate"]
    cut = any(len(entries) > _SLICES for entries in report.slices.values())
    return markdown.document(
        markdown.table(headers, rows, numeric=range(1, len(headers))),
        f"These are the weakest {_SLICES} of each field. The HTML report has more." if cut else "",
    )
