"""Showing datasets in the terminal."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import tzinfo
from typing import Any

from evalcore.datasets.summary import SLICES
from evalcore.datasets.versions import Version
from evalcore.reports import numbers, terminal
from evalcore.reports.terminal import plain
from evalcore.tables.cells import text_of

_SHOWN = 20
_COLOURS = {"error": "red", "warning": "yellow"}


def _brief(value: Any, width: int = 70) -> Any:
    if isinstance(value, list):
        parts = (part.get("content") if isinstance(part, dict) else part for part in value)
        value = " | ".join(text_of(part) or "" for part in parts)
    return plain(text_of(value) or "", width=width)


def print_samples(samples: Sequence[Mapping[str, Any]], total: int) -> None:
    out = terminal.console()
    fields = ["id", "input", "reference", "output", "category", "difficulty", "quality"]
    used = [field for field in fields if any(sample[field] is not None for sample in samples)]
    out.print(terminal.table(used, ([_brief(s[field]) for field in used] for s in samples)))
    more = f", of which {len(samples):,} are shown (--limit)" if len(samples) < total else ""
    out.print(plain(f"{numbers.counted(total, 'sample')}{more}."))


def print_stats(stats: Mapping[str, Any]) -> None:
    out, total = terminal.console(), stats["samples"]
    out.print(plain(numbers.counted(total, "sample"), "bold"))
    coverage = {name: count for name, count in stats["coverage"].items() if count}
    for title, counts in [*((field, stats[field]) for field in SLICES), ("filled in", coverage)]:
        shown = list(counts.items())[: None if counts is coverage else _SHOWN]
        rows = [
            [_brief(name, 40), f"{n:,}", numbers.percent(n / total), terminal.score_bar(n / total)]
            for name, n in shown
        ]
        if len(counts) > len(shown):
            rows.append([f"{len(counts) - len(shown):,} more"])
        if rows:
            out.print()
            out.print(terminal.table([title, "samples", "share", ""], rows, numeric=(1, 2)))
    if quality := stats["quality"]:
        points = [name for name in quality if name != "n"]
        row = [f"{quality['n']:,} rated", *(numbers.score(quality[name]) for name in points)]
        out.print()
        out.print(terminal.table(["quality", *points], [row], numeric=range(1, len(row))))


def print_history(versions: Sequence[Version], zone: tzinfo) -> None:
    out = terminal.console()
    if not versions:
        out.print("No version is stored yet. A run, an edit or `evalcore dataset save` stores one.")
        return
    rows = (
        [
            *(v.name, v.version, ", ".join(v.labels), f"{v.samples:,}"),
            *(numbers.moment(v.created, zone), v.selection or ""),
        ]
        for v in versions
    )
    headers = ["dataset", "version", "labels", "samples", "first stored", "selected by"]
    out.print(terminal.table(headers, rows, numeric=(3,)))


def print_diff(diff: Mapping[str, Any], limit: int) -> None:
    out = terminal.console()
    kinds = ("added", "removed", "changed")
    for kind, colour in zip(kinds[:2], ("green", "red"), strict=True):
        if rows := [[plain(s["id"], colour), _brief(s["input"])] for s in diff[kind][:limit]]:
            out.print(terminal.table([kind, "input"], rows), "")
    if changes := [
        [plain(sample["id"], "yellow"), field, _brief(both["old"], 200), _brief(both["new"], 200)]
        for sample in diff["changed"][:limit]
        for field, both in sample["fields"].items()
    ]:
        out.print(terminal.table(["changed", "field", "old", "new"], changes), "")
    counts = ", ".join(f"{len(diff[kind]):,} {kind}" for kind in kinds)
    cut = f" At most {limit} of each are shown." * any(len(diff[kind]) > limit for kind in kinds)
    since = f"Since {diff['since']}: " if diff["since"] else ""
    out.print(plain(f"{since}{counts}, {diff['unchanged']:,} unchanged.{cut}"))


def print_check(report: Mapping[str, Any]) -> None:
    out, rows = terminal.console(), []
    seen: Counter[str] = Counter()
    for problem in report["problems"]:
        seen[problem["kind"]] += 1
        if seen[problem["kind"]] <= _SHOWN:
            kind = plain(problem["kind"].replace("_", " "), _COLOURS[problem["level"]])
            rows.append([kind, problem["id"] or "", problem["message"]])
    if rows:
        out.print(terminal.table(["problem", "sample", "detail"], rows), "")
    for name, count in seen.items():
        if count > _SHOWN:
            out.print(plain(f"{count - _SHOWN:,} more of the kind {name}: --json lists them all."))
    if skipped := report["skipped"]:
        names = " and ".join(skipped).replace("_", " ")
        out.print(plain(f"Skipped: {names}. {next(iter(skipped.values()))}", "dim"))
    counts = [numbers.counted(report[f"{noun}s"], noun) for noun in ("sample", "error", "warning")]
    out.print(plain(f"{counts[0]}: {counts[1]}, {counts[2]}.", "bold"))
    if fixed := report["fixed"]:
        dropped = fixed["dropped"]
        listed = f": {', '.join(dropped[:200])}{' …' * (len(dropped) > 200)}" if dropped else "."
        without = numbers.counted(len(dropped), "sample")
        out.print(plain(f"Wrote {fixed['path']} without {without}{listed}"))
