"""A metric's non-empty windows, and the array helpers that the detectors share."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.int64]

LEAST_HISTORY = 12
"""Windows that a detector must have seen before it judges one."""
SKETCH_SHARES = 1 / (1 + np.exp(-np.linspace(-7, 7, 43)))
"""The quantiles kept of each window for a percentile metric, closest together in the tails."""


def history_of(per_day: float) -> int:
    """Return how many windows count as the past: four weeks' worth, within limits."""
    return int(np.clip(round(28 * per_day), 180, 40_320))


def lookback_of(per_day: float) -> int:
    # Errors of forecast are judged over one history, and each forecast needs another.
    return 2 * history_of(per_day) + 256


@dataclass(frozen=True)
class Series:
    shape: Literal["mean", "rate", "percentile", "total", "gauge"]
    """A rate is in percent. A total grows with the events; a gauge is any other single number."""
    per_day: float
    window: Integers
    """The number of each window on the time line. Empty windows are left out."""
    count: Floats
    value: Floats
    spread: Floats
    """The standard deviation within each window, 0 for a single event."""
    sketch: Floats | None = None
    """For a percentile, each window's values at `sketch_ranks`."""
    quantile: float = 0.5
    ordinal: int = 0
    """How many earlier windows the metric has that are not in these arrays."""
    clock: Integers | None = None
    """The windows' numbers by the local clock, which rhythms follow when it is put forward."""

    def __len__(self) -> int:
        return len(self.window)

    @property
    def history(self) -> int:
        return history_of(self.per_day)

    @property
    def day(self) -> int:
        return max(1, round(self.per_day))

    def earlier(self, values: Floats, *, days: int, times: int) -> Floats:
        """Return, for each window, `values` 1 to `times` periods before it, NaN where empty."""
        lags = np.rint(days * self.per_day * np.arange(1, times + 1)).astype(np.int64)
        lags = lags[(lags <= self.history) & (lags >= 1)] if days * self.per_day > 1 else lags[:0]
        clock = self.window if self.clock is None else self.clock
        return look_up(clock, values, clock[:, None] - lags, np.nan)

    def typical_count(self) -> Floats:
        """Return the mean number of events in the last week's windows."""
        span = self.history // 4
        return trailing_sum(self.count, span) / trailing_sum(np.ones(len(self)), span)

    def refits(self) -> Iterator[tuple[slice, slice]]:
        """Yield stretches of windows, each after the past from which to estimate for it.

        Estimates are renewed often while the past is short, and daily later on.
        """
        start = 0
        while start < len(self):
            age = self.ordinal + start
            stride = min(max(self.day, 4), 1 << max(0, (age // 8).bit_length() - 1))
            end = start + stride - age % stride
            if start >= LEAST_HISTORY:
                yield slice(max(0, start - self.history // 2), start), slice(start, end)
            start = end


@dataclass(frozen=True)
class Signal:
    """What a detector makes of each window. NaN stands for "not known yet"."""

    expected: Floats
    low: Floats
    high: Floats
    noise: Floats
    """The standard error of the window's value."""
    strength: Floats
    """The signed departure from what was expected, in units of the limit: 1 is an alarm."""
    span: Floats
    """The fewest windows, up to this one, that together show the departure; 0 if none do."""
    departure: Floats
    """Value minus expected, on average over that span."""

    @classmethod
    def unknown(cls, length: int) -> Self:
        unknown = [np.full(length, np.nan) for _ in range(4)]
        return cls(*unknown, *(np.zeros(length) for _ in range(3)))

    def raise_alarms(self, strength: Floats, span: int, departure: Floats, side: int) -> None:
        """Record alarms on `side` (0 for both), unless a span as short has raised one already."""
        new = (np.abs(strength) >= 1) & (side * strength >= 0)
        new &= (self.span == 0) | (self.span > span)
        self.strength[new], self.span[new], self.departure[new] = (
            strength[new],
            span,
            departure[new],
        )

    def where(self, keep: NDArray[np.bool_], other: Self) -> Self:
        names = [field.name for field in fields(self)]
        return type(self)(*(np.where(keep, getattr(self, n), getattr(other, n)) for n in names))


def sketch_ranks(count: Floats | Integers) -> Integers:
    """Return the places, from 0, of the sorted values that a sketch keeps."""
    last = np.asarray(count, np.int64)[:, None] - 1
    steps = np.arange(len(SKETCH_SHARES))
    # No place is taken twice while another is free, so a small window is kept whole.
    spaced = np.clip(np.rint(SKETCH_SHARES * last), steps, last - steps[::-1])
    return np.where(last < len(steps), np.minimum(steps, last), spaced).astype(np.int64)


def look_up(keys: Integers, values: Floats, wanted: Integers, absent: float) -> Floats:
    places = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
    return np.where(keys[places] == wanted, values[places], absent)


def trailing_sum(values: Floats, span: int) -> Floats:
    """Return the sum of each value and the `span` - 1 before it, with NaN as 0."""
    import pandas as pd

    known = np.nan_to_num(values)
    return known if span == 1 else pd.Series(known).rolling(span, 1).sum().to_numpy()


def middle_pair(rows: Floats) -> tuple[Floats, Floats, Integers]:
    """Return each row's lower and upper median, ignoring NaN, and its number of values."""
    known = np.count_nonzero(~np.isnan(rows), axis=1)
    ordered = np.sort(np.column_stack([rows, np.full(len(rows), np.nan)]), axis=1)
    each = np.arange(len(rows))
    return ordered[each, np.maximum(known - 1, 0) // 2], ordered[each, known // 2], known


def weighted_quantile(values: Floats, weights: Floats, share: float) -> float:
    order = np.argsort(values)
    running = np.cumsum(weights[order])
    return float(values[order[np.searchsorted(running, share * running[-1])]])
