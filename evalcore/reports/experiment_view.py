"""An experiment's summary arranged for showing, alike in the terminal, HTML and Markdown."""

from dataclasses import dataclass
from datetime import datetime, tzinfo
from math import floor, log10
from typing import Any

from evalcore.reports import numbers

Summary = dict[str, Any]

DECISIONS = {
    "ship": ("ship", "good"),
    "keep_control": ("keep the control", "info"),
    "guardrail_harmed": ("guardrail harmed", "bad"),
    "keep_running": ("undecided", "muted"),
    "no_difference": ("no difference", "muted"),
    "not_enough_data": ("not enough data", "muted"),
    "invalid": ("no valid result", "warn"),
}
"""The label and tone of each decision."""
METHOD = (
    "Intervals and p stay valid however often you look, and are corrected for all comparisons. "
    "The fixed p is Welch's: uncorrected, and valid for a single look."
)
MOST_HISTORIES = 4


@dataclass(frozen=True)
class Line:
    """One difference with its interval."""

    label: str
    figures: dict[str, Any]
    diff: str
    interval: str
    relative: str
    relative_interval: str
    outcome: str
    tone: str


@dataclass(frozen=True)
class History:
    variant: str
    times: list[datetime]
    diff: list[float | None]
    low: list[float | None]
    high: list[float | None]

    @property
    def value_range(self) -> tuple[float, float]:
        """The first intervals are so wide that they would flatten the rest, so they are cut off."""
        start = len(self.times) // 4
        ends = [*self.low[start:], *self.high[start:], *self.diff]
        shown = [0, *filter(None, ends)]
        low, high = min(shown), max(shown)
        margin = (high - low or 1) * 0.08
        return low - margin, high + margin


class MetricView:
    def __init__(self, summary: Summary, metric: dict[str, Any]) -> None:
        self._summary = summary
        self._metric = metric
        self._levels = {each["name"]: each["levels"] for each in summary["variants"]}
        self.name: str = metric["name"]
        self.primary: bool = metric["primary"]
        self._is_rate = metric["kind"] == "rate"
        self._decimals = _decimals([each["se"] for each in metric["variants"]])
        self.lines = [self._line(self._label(r), r) for r in self._own(summary["results"])]
        self.label_title = ", ".join(summary["variants"][0]["levels"]) or "Variant"
        factorial = summary["factorial"] or {"main_effects": [], "interactions": []}
        self.main_effects, self.interactions = (
            [self._line(self._term_label(term), term) for term in self._own(factorial[key])]
            for key in ("main_effects", "interactions")
        )

    @property
    def about(self) -> str:
        metric, removed = self._metric, self._metric["variance_removed"]
        parts = [
            "primary" if self.primary else None,
            "guardrail" if metric["guardrail"] else None,
            f"{metric['better']} is better",
            metric["unit"] and f"in {metric['unit']}",
        ]
        if removed is not None:
            parts.append(
                f"adjusting for {metric['covariate']} removed {removed:z.0%} of the variance"
            )
        return ", ".join(filter(None, parts))

    def value(self, value: float | None) -> str:
        if self._is_rate and value is not None:
            return f"{value:.2%}"
        if value is None or self._decimals is None:
            return numbers.number(value)
        return f"{value:z,.{self._decimals}f}"

    def difference(self, value: float | None) -> str:
        if value is None:
            return numbers.UNKNOWN
        if self._is_rate:
            return f"{100 * value:+z.2f} pp"
        return "+" * (value > 0) + self.value(value)

    def tick(self, value: float | None) -> str:
        """Write a difference on an axis, without trailing zeros."""
        scale, unit = (100, " pp") if self._is_rate else (1, "")
        if not value:
            return "0"
        return "+" * (value > 0) + numbers.number(round(scale * value, 12)) + unit

    def spread_table(self) -> tuple[list[str], list[list[str]]]:
        """Return headers and a row for each variant. Only the first column is not a number."""
        variants = self._metric["variants"]
        columns = [("Users", "n", numbers.count)]
        if any(each["response_rate"] not in (1, None) for each in variants):
            columns.append(("Response rate", "response_rate", numbers.percent))
        columns.append(("Rate" if self._is_rate else "Mean", "mean", self.value))
        columns += [("SD", "sd", self.value), ("SE", "se", self.value)]
        if not self._is_rate:
            columns += [(key.title(), key, numbers.number) for key in ("median", "min", "max")]
        rows = [
            [
                self._label(each) + " (control)" * (each["variant"] == self._summary["control"]),
                *(write(each[key]) for _, key, write in columns),
            ]
            for each in variants
        ]
        return [self.label_title, *(title for title, _, _ in columns)], rows

    def histories(self) -> list[History]:
        """Return those of the variants that differ most surely, in the file's order."""
        shown = {line.figures["variant"] for line in by_sureness(self.lines)[:MOST_HISTORIES]}
        return [
            History(
                self._label(each),
                list(map(datetime.fromisoformat, each["times"])),
                *(each[key] for key in ("diff", "low", "high")),
            )
            for each in self._own(self._summary["history"])
            if each["variant"] in shown and any(value is not None for value in each["diff"])
        ]

    def _own(self, items: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [item for item in items if item["metric"] == self.name]

    def _label(self, item: dict[str, Any]) -> str:
        """A combination goes by its levels alone, in the order of `label_title`."""
        return ", ".join(self._levels[item["variant"]].values()) or str(item["variant"])

    def _term_label(self, term: dict[str, Any]) -> str:
        levels = term["levels"]
        if len(levels) > 1:
            return " with ".join(f"{factor}={level}" for factor, level in levels.items())
        [(factor, level)] = levels.items()
        return f"{factor}: {self._summary['factorial']['base'][factor]} → {level}"

    def _line(self, label: str, figures: dict[str, Any]) -> Line:
        outcome = "harmed" if figures.get("harmed") else figures["outcome"]
        tone = {"better": "good", "worse": "bad", "harmed": "bad"}.get(outcome, "muted")
        if figures["significant"] and (
            figures.get("response_differs") or not self._summary["split"]["ok"]
        ):
            outcome, tone = f"{outcome}, in doubt", "warn"
        return Line(
            label,
            figures,
            self.difference(figures["diff"]),
            numbers.interval(figures["low"], figures["high"], self.difference).replace(
                " pp to", " to"
            ),
            _relative(figures.get("relative")),
            numbers.interval(figures.get("relative_low"), figures.get("relative_high"), _relative),
            "not significant" if outcome == "no difference" else outcome,
            tone,
        )


def _decimals(errors: list[float | None]) -> int | None:
    """Return the decimals that give the smallest standard error two digits, if those are few."""
    smallest = min(filter(None, errors), default=0)
    return max(0, 1 - floor(log10(smallest))) if 1e-6 < smallest < 1e9 else None


def by_sureness(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: 2 if (p := line.figures["p_fixed"]) is None else p)


def _relative(share: float | None) -> str:
    return numbers.UNKNOWN if share is None else f"{share:+z,.1%}"


def reach(lines: list[Line]) -> float:
    """Return the half width of an axis round zero that holds all the intervals."""
    ends = [abs(line.figures[key] or 0) for line in lines for key in ("low", "diff", "high")]
    return float(1.05 * max(ends, default=0) or 1)


def metric_views(summary: Summary) -> list[MetricView]:
    return [MetricView(summary, metric) for metric in summary["metrics"]]


def short_date(time: str, zone: tzinfo) -> str:
    return f"{datetime.fromisoformat(time).astimezone(zone):%b %d}"


def split_sentence(summary: Summary) -> str:
    split = summary["split"]
    if not split["users"]:
        return "No user has been assigned yet."
    state = "as designed" if split["ok"] else "broken"
    users = numbers.counted(split["users"], "user")
    return f"{users}; the split is {state} (p-value {numbers.p_value(split['p'])})."


def best_sentence(summary: Summary) -> str | None:
    best = summary["factorial"] and summary["factorial"]["best"]
    if not best:
        return None
    tied = len(best["tied_with"])
    rivals = (
        f"The data cannot tell it from {tied} of the other {len(summary['variants']) - 1}."
        if tied
        else "It is ahead of every other that harms no guardrail."
    )
    return f"Best combination so far: {best['variant']}. {rivals}"
