"""Pieces of the sentences in which experiments are concluded and planned."""

from math import ceil

from evalcore.experiments.measuring import Result

_MOST_NAMES = 4


def change(result: Result, unit: str | None) -> str:
    """Write a difference with its interval: in percent, unless the control's mean may be zero."""
    if result.relative is not None and result.relative_low is not None:
        span = f"{result.relative_low:+z.1%} to {result.relative_high:+z.1%}"
        return f"{result.relative:+z.1%} ({span})"
    if result.diff is None:
        return "there is no value"
    amount = " ".join(filter(None, [f"{result.diff:+z.4g}", unit]))
    return amount if result.low is None else f"{amount} ({result.low:+.4g} to {result.high:+.4g})"


def duration(days: float) -> str:
    amount, unit = (ceil(days * 24), "hour") if days < 1 else (ceil(days), "day")
    return f"{amount:,} {unit}{'s' * (amount != 1)}"


def listed(names: list[str]) -> str:
    """Join names, which may hold commas, and count those that would make the list too long."""
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more"]
    separator = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [separator.join(names[:-1]), names[-1]]))
