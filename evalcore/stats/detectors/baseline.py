"""What a window of many events is expected to show, from its level and its rhythms."""

from dataclasses import dataclass

import numpy as np

from evalcore.stats.detectors.series import Floats, Series, middle_pair, weighted_quantile

QUARTILE_Z = 1.15
"""Three quarters of a standard normal variable's absolute values are below this."""
_OUTLIER_Z = 4
_RHYTHM_Z = 2
_MEDIAN_ERROR = 1.25  # Of a median, relative to that of a mean.


@dataclass(frozen=True)
class Baseline:
    expected: Floats
    above: Floats
    """For a percentile, the share of events that are expected above `expected`."""
    spread: Floats
    """The usual standard deviation of single events."""
    noise: Floats
    """The usual error of a window's value, times the root of its count."""
    events: Floats
    """How many events the estimates rest on."""


def fit_baseline(series: Series) -> Baseline:
    level, above, spread, noise, events = np.full((5, len(series)), np.nan)
    own_above = _share_above(series)
    pairs = 1 / series.count[1:] + 1 / series.count[:-1]
    # Differences between neighbours hardly feel a rhythm or a shift.
    steps = np.abs(np.diff(series.value)) / np.sqrt(pairs) / QUARTILE_Z
    for past, stretch in series.refits():
        count, between = series.count[past], slice(past.start, past.stop - 1)
        spread[stretch] = usual = weighted_quantile(series.spread[past], count, 0.5)
        level[stretch] = _level(series, past, usual)
        noise[stretch] = weighted_quantile(steps[between], 1 / pairs[between], 0.75)
        above[stretch] = np.average(own_above[past], weights=count)
        events[stretch] = count.sum()
    if series.shape == "rate":
        noise = np.maximum(noise, np.sqrt(level * (100 - level)))
    expected = level
    for days, times in ((1, 14), (7, 4)):
        rhythm, weight = _rhythm(series, expected, noise, days, times)
        expected = expected + weight * (rhythm - expected)
        its_above = middle_pair(series.earlier(own_above, days=days, times=times))[1]
        above = above + weight * np.nan_to_num(its_above - above)
    return Baseline(expected, above, spread, noise, events)


def _share_above(series: Series) -> Floats:
    """The 95th percentile of ten events has, at the median, 11% of all events above it."""
    return ((series.count - 1) * (1 - series.quantile) + 2 / 3) / (series.count + 1 / 3)


def _level(series: Series, past: slice, usual_spread: float) -> float:
    """Return the value of all the past's events together, without windows that stood out."""
    count, value = series.count[past], series.value[past]
    centre = weighted_quantile(value, count, 0.5)
    if series.shape == "percentile":
        return centre
    distance = np.abs(value - centre)
    reach = _OUTLIER_Z * weighted_quantile(distance, count, 0.5)
    if series.shape == "mean":
        errors = np.maximum(series.spread[past], usual_spread) / np.sqrt(count)
        return float(np.average(value, weights=count * (distance <= reach + _OUTLIER_Z * errors)))
    rate = np.average(value, weights=count)
    for _ in range(2):
        chance = _OUTLIER_Z * np.sqrt(rate * (100 - rate) / count) + 100 / count
        kept = count * (distance <= reach + chance)
        # One event of each outcome is added: a past without errors does not rule them out.
        rate = (kept @ value + 100) / (kept.sum() + 2)
    return float(rate)


def _rhythm(
    series: Series, expected: Floats, noise: Floats, days: int, times: int
) -> tuple[Floats, Floats]:
    """Return the value at the same point of earlier periods, and how far to believe it."""
    # A rate of few events is mostly 0, whatever the truth.
    telling = (series.count * np.nan_to_num(expected) >= 200) | (series.shape != "rate")
    value, count = (
        series.earlier(
            np.where(telling | np.isnan(expected), column, np.nan), days=days, times=times
        )
        for column in (series.value, series.count)
    )
    lower, upper, known = middle_pair(value)
    rhythm = np.clip(expected, lower, upper)
    # One earlier period may have been an incident: it can excuse a value, but not demand one.
    excused = np.clip(series.value, np.minimum(expected, rhythm), np.maximum(expected, rhythm))
    error = _MEDIAN_ERROR * noise / np.sqrt(np.maximum(np.nansum(count, axis=1), 1))
    with np.errstate(all="ignore"):
        weight = np.nan_to_num(1 - (_RHYTHM_Z * error / (rhythm - expected)) ** 2, neginf=0)
    rhythm = np.where(known == 1, excused, rhythm)
    return np.where(known > 0, rhythm, expected), np.clip(weight, 0, 1)
