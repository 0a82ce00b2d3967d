"""A comparison with a baseline in HTML, Markdown and the terminal."""

import json
from collections.abc import Iterator, Mapping
from difflib import unified_diff
from typing import Any, NamedTuple

import numpy as np
from markupsafe import Markup
from rich.console import Console

from evalcore.reports import charts, markdown, numbers, terminal
from evalcore.reports.excerpts import printable
from evalcore.reports.html import render
from evalcore.reports.run_report import masked
from evalcore.runs.comparison import rate_label
from evalcore.runs.gate import examples_file
from evalcore.runs.history import trend
from evalcore.runs.records import Run
from evalcore.runs.sides import Side
from evalcore.store import files
from evalcore.store.store import Store
from evalcore.text.personal import mask

Document = Mapping[str, Any]

HEADERS = ["", "Baseline", "Now", "Change", "95% interval", "p", "Worse", "Better", ""]
_FIGURES = range(1, len(HEADERS) - 1)
_SLICES_SHOWN = 10
_WORST_NAMED = 3
_CHANGES_SHOWN = 12
_DIFF_LINES_PRINTED = 10
_DIFF_CHARACTERS = 4000
_TERMINAL_STYLES = {"bad": "bold red", "good": "green", "warn": "yellow", "muted": "dim"}


class Row(NamedTuple):
    label: str
    entry: Document
    outcome: str
    tone: str

    @property
    def cells(self) -> list[str]:
        entry = self.entry
        return [
            self.label,
            numbers.score(entry["before"]),
            numbers.score(entry["after"]),
            numbers.signed(entry["diff"]),
            numbers.interval(entry["low"], entry["high"], numbers.signed),
            numbers.p_value(entry["p"]),
            numbers.count(entry["worse"]),
            numbers.count(entry["better"]),
            self.outcome,
        ]


def comparison_rows(comparison: Document) -> list[Row]:
    """Return a row for each scorer, each rate that moved and each slice that stands out."""
    scores = comparison["scores"]
    entries = [(name, e) for name, e in scores.items() if name != "overall" or len(scores) != 2]
    entries += [(f"share of {rate_label(name)}", e) for name, e in comparison["rates"].items()]
    # Where a scorer fell as a whole, only a slice that clearly fell further says anything new.
    slices = [
        entry
        for entry in comparison["slices"]
        if not (whole := scores[entry["scorer"]])["regressed"] or entry["high"] < whole["diff"]
    ]
    entries += [
        (f"{e['scorer']} in {e['field']}={masked(e['value'], 40)}", e)
        for e in slices[:_SLICES_SHOWN]
    ]
    return [Row(label, entry, *_outcome(label, entry)) for label, entry in entries]


def _outcome(label: str, entry: Document) -> tuple[str, str]:
    if entry["regressed"]:
        return "regressed", "bad"
    if entry["tolerated"]:
        return "tolerated", "warn"
    if not entry.get("gates", True):
        return "" if label == "overall" else "not gating", "muted"
    if "gates" in entry and entry["low"] > 0 and entry["p"] < 0.05:
        return "higher", "good"
    return "", "muted"


def pairing_sentence(summary: Document) -> str:
    comparison = summary["comparison"]
    runs = comparison["baseline_runs"]
    baseline = runs[0] if len(runs) == 1 else f"{len(runs)} pooled runs ({', '.join(runs)})"
    causes = {"changed": "changed", "added": "new", "removed": "removed"}
    causes["unanswered"] = "without an answer on one side"
    left_out = [f"{comparison[key]:,} {text}" for key, text in causes.items() if comparison[key]]
    sentence = f"{numbers.counted(comparison['paired'], 'sample')} paired with {baseline}."
    if left_out:
        sentence += f" Left out: {', '.join(left_out)}."
    if summary.get("adopted"):
        sentence += f" This run is now the baseline of {summary['adopted']:,} of them."
    if comparison["rescored"]:
        sentence += f" The baseline was scored again for {', '.join(comparison['rescored'])}."
    return sentence


def sensitivity_sentence(comparison: Document) -> str:
    known = {name: e for name, e in comparison["scores"].items() if e["detectable"]}
    if not known:
        return ""
    drops = ", ".join(f"{name} {entry['detectable']:#.2g}" for name, entry in known.items())
    samples = max(entry["samples_to_halve"] for entry in known.values())
    samples = round(samples, 2 - len(str(samples)))
    return (
        f"Smallest drop that these samples would show four times in five: {drops}. "
        f"About {samples:,} samples would halve {'it' if len(known) == 1 else 'each'}."
    )


def flaky_sentence(flaky: Document) -> str:
    runs = flaky["runs"]
    where = "when repeated" if runs == 1 else f"over {runs} runs with the same settings"
    return f"{numbers.counted(flaky['count'], 'sample')} both passed and failed {where}."


def moved_examples(run: Run) -> Document:
    """Return the samples that moved most against the run's baseline, if it had one."""
    location = examples_file(run)
    return json.loads(files.read_bytes(location)) if files.exists(location) else {}


def comparison_html(store: Store, run: Run, summary: Document) -> Markup:
    """Return the sections of a run's report that look beyond the run itself."""
    rows = np.array([each["row"] for each in summary["flaky"]["samples"]], dtype=np.intp)
    inputs = Side.of(run).rows(rows, ["input"]) if len(rows) else {}
    history = render(
        "comparison/history.html",
        inputs={row: fields["input"] for row, fields in inputs.items()},
        trends=list(_trend_charts(store, run, summary)),
        flaky=summary["flaky"],
        flaky_sentence=flaky_sentence,
    )
    return compared_html(summary, moved_examples(run)) + history


def compared_html(summary: Document, examples: Document) -> Markup:
    """Return the sections that show `summary["comparison"]`."""
    if not (comparison := summary["comparison"]):
        return Markup()
    rows = comparison_rows(comparison)
    return render(
        "comparison/sections.html",
        comparison=comparison,
        headers=HEADERS,
        rows=rows,
        reach=max((abs(row.entry[end]) for row in rows for end in ("low", "high")), default=1),
        pairing=pairing_sentence(summary),
        sensitivity=sensitivity_sentence(comparison),
        examples=examples,
    )


def _trend_charts(store: Store, run: Run, summary: Document) -> Iterator[Markup]:
    earlier = [] if run.manifest.options.limit else trend(store, run)
    times = [each.started for each in [*earlier, run]]
    history = [*((each.headline or {})["scores"] for each in earlier), summary["scores"]]
    for scorer in run.manifest.scorers:
        means, lows, highs = (
            [scores.get(scorer.name, {}).get(key) for scores in history]
            for key in ("mean", "low", "high")
        )
        floor = run.manifest.suite["gate"]["min"].get(scorer.name)
        # Two runs are no trend, and the table above already shows them.
        if sum(mean is not None for mean in means) > 2:
            yield charts.time_series(
                times,
                {scorer.name: means},
                title=scorer.name,
                band=(lows, highs),
                thresholds=None if floor is None else {"floor": floor},
                zone=run.manifest.timezone,
            )


def comparison_markdown(summary: Document, examples: Document) -> str:
    """Return the comparison for a pull request: figures, questions and the prompt's diff."""
    if not (comparison := summary["comparison"]):
        return ""
    rows = [row.cells for row in comparison_rows(comparison)]
    changes = comparison["changes"]
    flaky = summary.get("flaky")
    return markdown.document(
        "## Against the baseline",
        markdown.escape(pairing_sentence(summary)),
        markdown.table(HEADERS, rows, numeric=_FIGURES) if rows else "",
        markdown.escape(sensitivity_sentence(comparison)),
        markdown.escape(_worst_sentence(comparison, examples)),
        flaky_sentence(flaky) if flaky and flaky["count"] else "",
        "### What changed" if changes else "",
        markdown.bullets(_change_lines(changes)),
        *(_prompt_diff(change) for change in changes if change["kind"] == "prompt"),
    )


def print_comparison(out: Console, summary: Document, examples: Document) -> None:
    if not (comparison := summary["comparison"]):
        return
    terminal.heading(out, "Against the baseline")
    out.print(terminal.plain(pairing_sentence(summary), "dim"), end="\n\n")
    rows = comparison_rows(comparison)
    cells = [
        [*row.cells[:-1], terminal.plain(row.outcome, _TERMINAL_STYLES[row.tone])] for row in rows
    ]
    if rows:
        optional = ["Better", "Worse", "Baseline", "Now"]
        out.print(terminal.fitted_table(out, HEADERS, cells, numeric=_FIGURES, optional=optional))
    regressed = any(row.tone == "bad" for row in rows)
    worst = _worst_sentence(comparison, examples) if regressed else ""
    lines = [sensitivity_sentence(comparison), worst]
    if changes := "; ".join(_change_lines(comparison["changes"])):
        lines.append(f"What changed: {changes}.")
    if (flaky := summary.get("flaky")) and flaky["count"]:
        lines.append(flaky_sentence(flaky))
    out.print()
    out.print(terminal.bullets(filter(None, lines)))
    for change in comparison["changes"][:_CHANGES_SHOWN] if regressed else ():
        if change["kind"] == "prompt":
            _print_diff(out, change)


def _print_diff(out: Console, change: Document) -> None:
    edited = [line for line in _diff_lines(change)[2:] if line.startswith(("+", "-"))]
    terminal.heading(out, f"Edited: {masked(change['name'], 80)}")
    for line in edited[:_DIFF_LINES_PRINTED]:
        style = "green" if line[0] == "+" else "red"
        out.print(terminal.plain(f" {line[0]} {masked(line[1:], 300)}", style))
    if (more := len(edited) - _DIFF_LINES_PRINTED) > 0:
        out.print(terminal.plain(f"   and {more:,} more, in the report", "dim"))


def _worst_sentence(comparison: Document, examples: Document) -> str:
    named = ", ".join(
        masked(each["id"], 40) + (f" ({masked(each['input'], 60)})" if each["input"] else "")
        for each in examples.get("worse", [])[:_WORST_NAMED]
    )
    worse = numbers.counted(comparison["worse"], "sample")
    return f"{worse} got worse, most of all {named}." if named else ""


def _change_lines(changes: list[Document]) -> Iterator[str]:
    for change in changes[:_CHANGES_SHOWN]:
        before, after = (masked(change[side] or "none", 80) for side in ("before", "after"))
        whole = change["kind"] in ("prompt", "file")
        yield change["name"] if whole else f"{change['name']} ({before} → {after})"
    if len(changes) > _CHANGES_SHOWN:
        yield f"and {len(changes) - _CHANGES_SHOWN:,} more"


def _diff_lines(change: Document) -> list[str]:
    before, after = (mask(change[side] or "").splitlines() for side in ("before", "after"))
    return list(unified_diff(before, after, f"{change['name']}, baseline", "now", n=1, lineterm=""))


def _prompt_diff(change: Document) -> str:
    return markdown.code_block(printable("\n".join(_diff_lines(change)), _DIFF_CHARACTERS), "diff")
