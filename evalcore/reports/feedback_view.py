"""The sentences and rows of a feedback report, the same in HTML, Markdown and the terminal."""

from datetime import date, datetime, time
from typing import Any
from zoneinfo import ZoneInfo

from markupsafe import Markup

from evalcore.reports import charts
from evalcore.reports.numbers import UNKNOWN, count, counted, interval, percent
from evalcore.stats.intervals import rate_interval

Summary = dict[str, Any]
Rows = list[list[str]]

_TRAINING = {
    "approved": "Corrections approved for training (sft and dpo)",
    "praised": "Positive answers rated 4 or more (sft)",
    "golden": "Corrections approved as golden samples",
    "pending": "Corrections waiting in the inbox",
}
TRAINING_HEADERS = ["Feedback", "This period", "In all"]
TRAINING_NOTE = "Before an export drops duplicates, unsafe answers and evaluation questions."


def title(summary: Summary) -> str:
    return f"Feedback from {summary['first']} to {summary['last']}"


def span(summary: Summary) -> str:
    return "week" if len(summary["days"]) == 7 else "period"


def points(diff: float | None) -> str:
    return UNKNOWN if diff is None else f"{diff * 100:+z.1f}"


def stars(mean: float | None) -> str:
    return UNKNOWN if mean is None else f"{mean:.2f}"


def satisfaction_sentence(summary: Summary) -> str:
    now = summary["satisfaction"]
    if not summary["total"]:
        return f"No feedback came in this {span(summary)}."
    if now["rate"] is None:
        return "No feedback gave an opinion, so satisfaction is unknown."
    bounds = interval(now["low"], now["high"], percent)
    return (
        f"Satisfaction is {percent(now['rate'])}: {now['satisfied']:,} of "
        f"{counted(now['n'], 'opinion')} (95% interval {bounds})."
    )


def change_sentence(summary: Summary) -> str:
    change, before = summary["change"], summary["previous"]["satisfaction"]["rate"]
    earlier = f"the {span(summary)} before"
    if before is None:
        return f"There are no opinions from {earlier} to compare with."
    if change is None:
        return f"In {earlier}, satisfaction was {percent(before)}."
    size = f"{points(change['diff'])} points ({interval(change['low'], change['high'], points)})"
    verdict = "No clear change"
    if change["clear"]:
        verdict = "Up" if change["diff"] > 0 else "Down"
    return f"{verdict} from {percent(before)} in {earlier}: {size}."


def change_tone(summary: Summary) -> str:
    change = summary["change"]
    return "muted" if not (change and change["clear"]) else "good" if change["diff"] > 0 else "bad"


def count_headers(summary: Summary, subject: str) -> list[str]:
    return [subject, f"This {span(summary)}", "Share", "Before", "Share"]


def count_rows(summary: Summary, key: str) -> Rows:
    """`key` is `types` or `ratings`."""

    def cells(counts: dict[str, int], name: str) -> list[str]:
        total = sum(counts.values())
        return [count(counts[name]), percent(counts[name] / total if total else None)]

    now, before = summary[key], summary["previous"][key]
    return [[name, *cells(now, name), *cells(before, name)] for name in now]


def complaint_rows(summary: Summary) -> Rows:
    before = summary["previous"]["complaints"]["classes"]
    return [
        [
            *(name, count(now["count"]), percent(now["rate"])),
            *(count(before[name]["count"]), percent(before[name]["rate"])),
        ]
        for name, now in summary["complaints"]["classes"].items()
    ]


def complaints_note(summary: Summary) -> str:
    figures = summary["complaints"]
    drawn = figures["read"] + figures["unreadable"]
    parts = [
        f"Shares of {counted(figures['n'], 'complaint')} with a comment, classed by "
        f"{summary['classed_by']}. One can have several classes."
    ]
    if drawn < figures["comments"]:
        parts.append(f"They are from a random {drawn:,} of {figures['comments']:,} comments.")
    if figures["unreadable"]:
        parts.append(f"The judge gave no verdict on {counted(figures['unreadable'], 'comment')}.")
    if figures["without_comment"]:
        parts.append(f"{figures['without_comment']:,} more had no comment.")
    return " ".join(parts)


def suggestions_note(summary: Summary) -> str:
    read, all_of_them = summary["suggestions_read"], summary["types"]["suggestion"]
    among = f" Counted in {read:,} of the {all_of_them:,}." if read < all_of_them else ""
    return f"By priority, then by how often they were made.{among}"


def training_rows(summary: Summary) -> Rows:
    figures = summary["training"]
    return [
        [label, *(count(figures[k][n]) for n in ("new", "all"))] for k, label in _TRAINING.items()
    ]


def daily_charts(summary: Summary) -> Markup:
    """Draw both periods, so that the eye can compare them."""
    days, zone = [*summary["previous"]["days"], *summary["days"]], ZoneInfo(summary["timezone"])
    times = [datetime.combine(date.fromisoformat(day["day"]), time(), zone) for day in days]
    rates = [rate_interval(day["satisfied"], day["opinions"]) for day in days]
    satisfaction = charts.time_series(
        times,
        {"Satisfaction": [rate.mean if rate else None for rate in rates]},
        title="Satisfaction by day",
        band=(
            [rate.low if rate else None for rate in rates],
            [rate.high if rate else None for rate in rates],
        ),
        value_range=(0, 1),
        write=percent,
        zone=zone,
    )
    totals = [day["total"] for day in days]
    return satisfaction + charts.time_series(
        times,
        {"Feedback": totals},
        title="Feedback by day",
        value_range=(0, max(5, *totals) * 1.1),
        write=count,
        zone=zone,
    )
