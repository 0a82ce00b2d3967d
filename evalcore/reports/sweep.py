"""A sweep's ranking, effects and trade-offs in HTML, Markdown and the terminal."""

import json
import math
from collections.abc import Iterator, Mapping
from typing import Any

from markupsafe import Markup

from evalcore.reports import charts, markdown, numbers, terminal
from evalcore.reports.html import render
from evalcore.store import files

Document = Mapping[str, Any]

_FIGURES = ["Score", "Gap", "Interval", "Per 1,000", "Latency"]
_EFFECTS = ["Factor", "Level", "Against", "Effect", "Interval", "p"]
_FAULTS_SHOWN = 3
_CHARTED = 6
"""As many as the charts have colours."""
_CORRECTED = "Intervals are paired, and hold together with 95% confidence."


def write_sweep_report(summary: Document) -> str:
    """Write report.html and summary.json, and return the report's location."""
    contrasts = [e["against_best"] for e in summary["ranking"] if e["against_best"]]
    page = render(
        "sweep/file.html",
        summary=summary,
        subtitle=_subtitle(summary),
        factors=_factors(summary),
        figures=_FIGURES,
        ranking=list(zip(summary["ranking"], _ranking_rows(summary), strict=True)),
        effect_headers=_EFFECTS,
        effects=list(zip(summary["effects"], _effect_rows(summary), strict=True)),
        reach=max(
            (abs(e[end]) for e in [*contrasts, *summary["effects"]] for end in ("low", "high")),
            default=1,
        ),
        corrected=_CORRECTED,
        conclusions=_conclusions(summary),
        faults=_faults(summary),
        trade_offs=list(_trade_offs(summary)),
        charted=_CHARTED,
    )
    location: str = summary["report"]
    files.write_bytes(location, page.encode())
    document = json.dumps(summary, ensure_ascii=False, allow_nan=False).encode()
    files.write_bytes(f"{location.rpartition('/')[0]}/summary.json", document)
    return location


def sweep_markdown(summary: Document) -> str:
    effects, (headers, numeric) = _effect_rows(summary), _ranking_columns(summary)
    return markdown.document(
        f"# {markdown.escape(summary['suite'])}: sweep",
        markdown.escape(f"{_subtitle(summary)}. {_CORRECTED}"),
        markdown.table(headers, _ranking_rows(summary), numeric=numeric),
        markdown.bullets(_faults(summary)),
        markdown.table(_EFFECTS, effects, numeric=range(3, 6)) if effects else "",
        markdown.bullets(_conclusions(summary)),
    )


def print_sweep_estimate(estimate: Document) -> None:
    rows = [
        [
            e["label"],
            numbers.count(e["calls"]),
            numbers.count(e["tokens"]),
            numbers.money(e["cost"]),
        ]
        for e in [*estimate["combinations"], {**estimate, "label": "In all"}]
    ]
    out = terminal.console()
    out.print(f"Estimate for {numbers.counted(estimate['samples'], 'sample')} (nothing was sent):")
    out.print(terminal.table(["Combination", "Calls", "Tokens", "Cost"], rows, numeric=(1, 2, 3)))


def print_sweep(summary: Document) -> None:
    out = terminal.console()
    terminal.heading(out, f"{summary['suite']}: sweep")
    out.print(terminal.plain(f"{_subtitle(summary)}. {_CORRECTED}", "dim"), end="\n\n")
    headers, numeric = _ranking_columns(summary)
    rows, optional = _ranking_rows(summary), ["Gap", "Interval", "Latency"]
    out.print(terminal.fitted_table(out, headers, rows, numeric=numeric, optional=optional))
    out.print(terminal.bullets(terminal.plain(line, "dim") for line in _faults(summary)))
    if effects := _effect_rows(summary):
        terminal.heading(out, "Effect of each factor")
        out.print(terminal.table(_EFFECTS, effects, numeric=range(3, 6)))
    out.print()
    out.print(terminal.bullets(_conclusions(summary)))
    out.print(f"Report: {summary['report']}", soft_wrap=True)


def _subtitle(summary: Document) -> str:
    samples = numbers.counted(summary["samples"], "sample")
    return f"{len(summary['ranking'])} combinations on {samples}, ranked by {summary['rank_by']}"


def _factors(summary: Document) -> list[str]:
    return [name.removeprefix("params.") for name in summary["ranking"][0]["levels"]]


def _ranking_columns(summary: Document) -> tuple[list[str], range]:
    """Return the headers, and the positions of those over figures."""
    named = ["#", *_factors(summary)]
    return [*named, *_FIGURES, ""], range(len(named), len(named) + len(_FIGURES))


def _ranking_rows(summary: Document) -> list[list[str]]:
    rows = []
    for entry in summary["ranking"]:
        gap = entry["against_best"] or {}
        spent = numbers.money(entry["cost"] and entry["cost"] * 1000)
        if entry["cost"] is None and entry["tokens"]:
            spent = f"{entry['tokens'] * 1000:,.0f} tokens"
        standing = "worse" if gap.get("significant") else "not shown worse" if gap else "top"
        remarks = [standing if entry["rank"] else "incomplete"]
        remarks += ["failed"] if entry["verdict"] == "failed" else []
        rows.append(
            [
                numbers.count(entry["rank"]),
                *entry["levels"].values(),
                numbers.score(entry["score"]["mean"]),
                numbers.signed(gap.get("diff")),
                numbers.interval(gap.get("low"), gap.get("high"), numbers.signed),
                spent,
                numbers.seconds(entry["latency"]),
                ", ".join(remarks),
            ]
        )
    return rows


def _effect_rows(summary: Document) -> list[list[str]]:
    return [
        [
            effect["factor"].removeprefix("params."),
            effect["level"],
            effect["against"],
            numbers.signed(effect["diff"]),
            numbers.interval(effect["low"], effect["high"], numbers.signed),
            numbers.p_value(effect["p"]),
        ]
        for effect in summary["effects"]
    ]


def _conclusions(summary: Document) -> list[str]:
    titles = {
        "best": "the highest score that passes its gate",
        "cheapest": "the cheapest of those not shown worse",
        "fastest": "the fastest of those not shown worse",
    }
    merits: dict[str, list[str]] = {}
    for kind, label in summary["choose"].items():
        merits.setdefault(label, []).append(titles[kind])
    lines = [f"{label}: {'; '.join(its)}." for label, its in merits.items()]
    if not summary["complete"]:
        lines.append("Run the sweep again to finish it. What is complete is not asked again.")
    return lines or ["No combination passes its gate."]


def _faults(summary: Document) -> list[str]:
    faulty = [entry for entry in summary["ranking"] if entry["reasons"]]
    faulty.sort(key=lambda entry: entry["complete"])
    lines = [f"{entry['label']}: {entry['reasons'][0]}" for entry in faulty[:_FAULTS_SHOWN]]
    more = len(faulty) - len(lines)
    return [*lines, f"{more:,} more did not pass."] if more else lines


def _unbeaten(ranked: list[Document], figure: str) -> Iterator[str]:
    """Yield the combinations whose figure is lower than that of every one that scores higher."""
    lowest = math.inf
    for entry in ranked:
        if entry[figure] is not None and entry[figure] < lowest:
            lowest = entry[figure]
            yield entry["label"]


def _trade_offs(summary: Document) -> Iterator[Markup]:
    ranked = [entry for entry in summary["ranking"] if entry["rank"]]
    axes = {
        "cost": ("cost", "US dollars per 1,000 answers", 1000, numbers.money),
        "tokens": ("tokens", "tokens per answer", 1, numbers.number),
        "latency": ("latency", "median latency", 1, numbers.seconds),
    }
    if all(entry["cost"] is not None for entry in ranked):
        del axes["tokens"]
    unbeaten = {label for figure in axes for label in _unbeaten(ranked, figure)}
    charted = sorted(ranked, key=lambda entry: entry["label"] not in unbeaten)[:_CHARTED]
    charted.sort(key=lambda entry: entry["rank"])
    for figure, (title, axis, scale, write) in axes.items():
        points = {
            entry["label"]: (entry[figure] * scale, entry["score"]["mean"])
            for entry in charted
            if entry[figure] is not None
        }
        if len(points) > 1:
            title = f"{summary['rank_by']} against {title}"
            yield charts.scatter(points, title=title, x_title=axis, write_x=write)
