"""How figures are written in every report. An unknown figure is a dash, never a zero."""

from collections.abc import Callable
from datetime import UTC, datetime, tzinfo
from functools import wraps
from math import floor, isnan, log10

UNKNOWN = "–"
Format = Callable[[float | None], str]


def _or_dash(write: Callable[[float], str]) -> Format:
    @wraps(write)
    def written(value: float | None) -> str:
        return UNKNOWN if value is None or isnan(value) else write(value)

    return written


@_or_dash
def score(value: float) -> str:
    return f"{value:z.3f}"


@_or_dash
def signed(value: float) -> str:
    return f"{value:+z.3f}"


@_or_dash
def count(value: float) -> str:
    return f"{value:,.0f}"


@_or_dash
def percent(share: float) -> str:
    """Write a share of 1. Only none is 0%, and only all is 100%."""
    if 0 < share < 0.001:
        return "<0.1%"
    if 0.999 < share < 1:
        return ">99.9%"
    return f"{share * 100:z.1f}".removesuffix(".0") + "%"


@_or_dash
def number(value: float) -> str:
    """Write a quantity of any size with at least three significant digits."""
    if not 1e-6 <= abs(value) < 1e15:
        return f"{value:z.3g}"
    decimals = max(0, 2 - floor(log10(abs(value))))
    text = f"{value:,.{decimals}f}"
    return text.rstrip("0").removesuffix(".") if decimals else text


@_or_dash
def p_value(value: float) -> str:
    return "<0.001" if value < 0.001 else f"{value:.3f}"


@_or_dash
def seconds(value: float) -> str:
    for size, unit in ((86_400, "d"), (3600, "h"), (60, "min")):
        if value >= 2 * size:
            return f"{number(value / size)} {unit}"
    return f"{number(value)} s" if value >= 1 else f"{number(round(value * 1000, 2))} ms"


@_or_dash
def money(dollars: float) -> str:
    return f"${number(dollars)}" if 0 < dollars < 0.1 else f"${dollars:,.2f}"


def interval(low: float | None, high: float | None, write: Format = score) -> str:
    return UNKNOWN if low is None and high is None else f"{write(low)} to {write(high)}"


def counted(amount: int, noun: str, plural: str | None = None) -> str:
    """Write "1 sample" or "1,200 samples"."""
    return f"{amount:,} {noun if amount == 1 else plural or noun + 's'}"


def moment(when: datetime | str | None, zone: tzinfo = UTC) -> str:
    """Write a time, given as such or in ISO 8601, to the minute and with its zone."""
    if when is None:
        return UNKNOWN
    parsed = datetime.fromisoformat(when) if isinstance(when, str) else when
    return parsed.astimezone(zone).strftime("%Y-%m-%d %H:%M %Z")
