"""A run as JUnit XML, for the test view of a CI system.

The cases are the gate's checks, so the view is red exactly when the exit status is not 0. A case
for each sample would be red on every run, since no dataset worth having is passed in full.
"""

from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from evalcore.reports import numbers
from evalcore.reports.comparison import comparison_rows
from evalcore.reports.excerpts import printable
from evalcore.reports.run_report import load_report, masked
from evalcore.runs.records import Run
from evalcore.store import files

_FAILURES_LISTED = 20
_NOT_XML = dict.fromkeys([0xFFFE, 0xFFFF], "\ufffd")


def write_junit(run: Run, path: Path) -> None:
    report = load_report(run, worst=_FAILURES_LISTED)
    summary = report.summary
    seconds = (run.finished - run.started).total_seconds() if run.finished else 0
    suite = Element("testsuite", name=run.suite, time=f"{seconds:.3f}")
    suite.set("timestamp", f"{run.started:%Y-%m-%dT%H:%M:%S}")

    gate = SubElement(suite, "testcase", classname=run.suite, name="gate")
    if summary["verdict"] != "passed":
        kind = "failure" if summary["verdict"] == "failed" else "error"
        _mark(gate, kind, [*summary["reasons"], *report.questions])
    worst = [
        " | ".join(masked(text, 200) for text in (a.fields["id"], a.fields["output"], a.why()))
        for a in report.failures(_FAILURES_LISTED)
    ]
    heading = ["Worst answers (sample | answer | why):"] if worst else []
    _output(gate, [f"Run {run.id}", *summary["notes"], *heading, *worst])

    comparison = summary["comparison"]
    rows = {row.label: row for row in comparison_rows(comparison)} if comparison else {}
    for name, score in summary["scores"].items():
        case = SubElement(suite, "testcase", classname=f"{run.suite}.scores", name=name)
        spread = numbers.interval(score["low"], score["high"])
        lines = [f"{numbers.score(score['mean'])} ({spread}), n = {score['n']:,}"]
        if name in rows:
            _, before, _, change, spread, p, *_ = rows[name].cells
            lines.append(f"Baseline {before}, change {change} ({spread}), p {p}")
        if reasons := summary["failed_scores"].get(name):
            _mark(case, "failure", reasons)
        elif not score["n"]:
            _mark(case, "skipped", ["No sample was scored."])
        _output(case, lines)
    _write(suite, path)


def write_junit_error(suite_name: str, cause: str, path: Path) -> None:
    """Write the one case of a run that ended before it had a verdict."""
    name = _text([suite_name])
    suite = Element("testsuite", name=name, time="0")
    _mark(SubElement(suite, "testcase", classname=name, name="gate"), "error", cause.splitlines())
    _write(suite, path)


def _write(suite: Element, path: Path) -> None:
    counts = {"tests": "testcase", "failures": "*/failure", "errors": "*/error"}
    for attribute, pattern in (counts | {"skipped": "*/skipped"}).items():
        suite.set(attribute, str(len(suite.findall(pattern))))
    root = Element("testsuites", {key: suite.attrib[key] for key in (*counts, "time")})
    root.append(suite)
    indent(root)
    files.write_bytes(str(path), tostring(root, "utf-8", xml_declaration=True))


def _mark(case: Element, kind: str, reasons: list[str]) -> None:
    SubElement(case, kind, message=_text(reasons[:1])).text = _text(reasons)


def _output(case: Element, lines: list[str]) -> None:
    SubElement(case, "system-out").text = _text(lines)


def _text(lines: list[str]) -> str:
    return printable("\n".join(lines)).translate(_NOT_XML)
