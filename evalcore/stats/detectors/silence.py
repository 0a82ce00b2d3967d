"""Silence where traffic was expected, as opposed to a quiet night or weekend."""

from typing import NamedTuple

import numpy as np

from evalcore.stats.detectors.series import Floats, Integers, Series, look_up, middle_pair

MISSING_EVENTS = 12
"""A Poisson stream that should bring this many brings none 6 times in a million."""
LEAST_WINDOWS = 18
_HORIZON_DAYS = 7
_NEVER = np.iinfo(np.int64).max


class Silence(NamedTuple):
    began: int
    noticed: int
    """The first window by which it could no longer be chance."""
    ended: int | None
    """The first window with events again."""
    missing: float
    """The events that were expected until it was noticed."""


def detect_silences(traffic: Series, first: int, end: int, sensitivity: float) -> list[Silence]:
    """Return the silences that a row from `first` on ends, or that last until window `end`."""
    lengths = np.append(traffic.window[1:], end) - traffic.window - 1
    gaps = np.flatnonzero(lengths > 0)
    gaps = gaps[gaps >= first - 1 - traffic.history]
    totals = np.zeros(len(traffic))
    is_thin = traffic.typical_count() < MISSING_EVENTS
    found = []
    for row, missing in zip(gaps, _missing_events(traffic, gaps, lengths[gaps]), strict=True):
        totals[row] = missing[-1]
        if row < first - 1 or traffic.ordinal + row + 1 < LEAST_WINDOWS:
            continue
        past = slice(max(0, row - traffic.history), row)
        waited = _notice_by_count(missing, totals[past], sensitivity)
        if is_thin[row]:
            waited = min(waited, _notice_by_length(lengths[past], traffic.day))
        if waited <= lengths[row]:
            began = int(traffic.window[row]) + 1
            ended = began + int(lengths[row]) if row + 1 < len(traffic) else None
            expected = float(missing[min(waited, len(missing)) - 1])
            found.append(Silence(began, began + waited - 1, ended, expected))
    return found


def _notice_by_count(missing: Floats, totals: Floats, sensitivity: float) -> int:
    # Bursty traffic has gaps that chance does not explain. Two earlier ones may be real outages.
    limit = MISSING_EVENTS / sensitivity**0.5
    if missing[-1] >= limit:
        limit = max(limit, 2 * np.partition(totals, -3)[-3])
    return int(np.searchsorted(missing, limit)) + 1 if missing[-1] >= limit else _NEVER


def _notice_by_length(lengths: Integers, day: int) -> int:
    """Traffic too thin to count on still stops when a gap is far longer than any before."""
    return 3 * int(lengths.max()) + 3 if len(lengths) + lengths.sum() >= 2 * day else _NEVER


def _missing_events(traffic: Series, gaps: Integers, lengths: Integers) -> list[Floats]:
    """Return for each gap the running total of the events that its windows should have held."""
    if not len(gaps):
        return []
    lengths = np.minimum(lengths, min(_HORIZON_DAYS * traffic.day, traffic.history))
    ends = np.cumsum(lengths)
    before = np.repeat(traffic.window[gaps], lengths)
    empty = before + 1 + np.arange(ends[-1]) - np.repeat(ends - lengths, lengths)
    daily = np.full(len(empty), np.nan)
    expected = daily.copy()
    # An hour to either side allows for clocks that change, and for people who come late.
    for shift in {0, round(traffic.per_day / 24), -round(traffic.per_day / 24)}:
        daily = np.fmin(daily, _usual(traffic, empty + shift, traffic.day, 7))
        expected = np.fmin(expected, _usual(traffic, empty + shift, 7 * traffic.day, 3))
    # On the first day there is no rhythm to go by, only the last few windows.
    # An outage cuts the last of them short. An hour or more is long enough to be the evening's ebb.
    back = np.arange(6) + (traffic.per_day > 24)
    lately = look_up(traffic.window, traffic.count, before[:, None] - back, 0).min(axis=1)
    # Traffic that had been ebbing away is more likely the first night than an outage.
    lately[lately < np.repeat(traffic.typical_count()[gaps], lengths) / 2] = 0
    expected = np.fmin(expected, np.where(np.isnan(daily), lately, daily))
    return [np.cumsum(gap) for gap in np.split(expected, ends[:-1])]


def _usual(traffic: Series, windows: Integers, period: int, times: int) -> Floats:
    earlier = windows[:, None] - period * np.arange(1, times + 1)
    counts = look_up(traffic.window, traffic.count, earlier, 0)
    return middle_pair(np.where(earlier < traffic.window[0], np.nan, counts))[0]
