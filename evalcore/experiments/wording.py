"""Pieces of the sentences in which experiments are concluded and planned."""

from math import ceil

from evalcore.experiments.measuring import Result

_MOST_NAMES = 4


def change(result: Result, unit: str | None, *, is_rate: bool) -> str:
    """Write both means, and the difference: relative, unless the control's mean may be zero."""
    if result.mean is None or result.control_mean is None:
        return "there is no value"
    means = f"{rounded(result.mean, 4)} against {rounded(result.control_mean, 4)}"
    means = " ".join(filter(None, [means, unit]))
    if is_rate:
        means = f"{result.mean:.2%} against {result.control_mean:.2%}"
    if result.relative is not None and result.relative_low is not None:
        span = f"{result.relative_low:+z.1%} to {result.relative_high:+z.1%}"
        return f"{means}, a change of {result.relative:+z.1%} ({span})"
    if result.low is None or result.high is None:
        return means
    scale, points = (100, " points") if is_rate else (1, "")
    span = f"{scale * result.low:+.3g} to {scale * result.high:+.3g}{points}"
    return f"{means}, a difference of {span}"


def rounded(value: float, digits: int) -> str:
    return f"{float(f'{value:.{digits}g}'):z,.12g}"


def duration(days: float) -> str:
    amount, unit = (ceil(days * 24), "hour") if days < 1 else (ceil(days), "day")
    return f"{amount:,} {unit}{'s' * (amount != 1)}"


def listed(names: list[str]) -> str:
    """Join names, which may hold commas, and count those that would make the list too long."""
    if len(names) > _MOST_NAMES:
        names = [*names[: _MOST_NAMES - 1], f"{len(names) - _MOST_NAMES + 1} more"]
    separator = "; " if any("," in name for name in names) else ", "
    return " and ".join(filter(None, [separator.join(names[:-1]), names[-1]]))
