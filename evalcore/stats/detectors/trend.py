"""Slow trends, which a baseline would follow without ever being surprised."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from evalcore.stats.detectors.series import Floats, Integers, Series, middle_pair

STEPS = 14
LIMIT_Z = 3.7
LEAST_CHANGE = 0.25
LEAST_RATE_POINTS = 1.0


@dataclass(frozen=True)
class Trend:
    change: Floats
    """For each window, how far a significant trend has moved the value; 0 without one."""
    start: Floats
    """The value from which it set out."""
    windows: Floats
    """How many windows that took."""


def detect_trend(series: Series, side: int, sensitivity: float) -> Trend:
    """Apply the Mann-Kendall test to the last 14 days, with Sen's slope as the size."""
    length = series.day
    # Steps are counted in windows that held events, so that a quiet night or weekend is no gap.
    step = (series.ordinal + np.arange(len(series))) // length
    step -= step[0]
    weight = np.ones(len(series)) if series.shape in ("total", "gauge") else series.count
    means = np.bincount(step, weight * series.value) / np.bincount(step, weight)
    recent = sliding_window_view(np.concatenate([np.full(STEPS, np.nan), means[:-1]]), STEPS)
    score, change, centre, known = mann_kendall(recent)
    least = np.maximum(LEAST_CHANGE * np.abs(centre), LEAST_RATE_POINTS * (series.shape == "rate"))
    found = (np.abs(score) >= LIMIT_Z / sensitivity**0.2) & (side * score >= 0)
    found &= np.abs(change) > least / sensitivity
    moved = np.where(found, change, 0)
    return Trend(moved[step], (centre - change / 2)[step], (known * length)[step].astype(float))


def mann_kendall(rows: Floats) -> tuple[Floats, Floats, Floats, Integers]:
    """Return each row's normal score, its change by Sen's slope, its median and its length."""
    first, second = np.triu_indices(rows.shape[1], 1)
    rises = rows[:, second] - rows[:, first]
    rises[np.abs(rises) < 1e-9 * np.abs(rows[:, first])] = 0
    centre, _, known = middle_pair(rows)
    variance = np.maximum(known * (known - 1) * (2 * known + 5) / 18, 1)
    score = np.nansum(np.sign(rises), axis=1) / np.sqrt(variance)
    return score, middle_pair(rises / (second - first))[0] * (known - 1), centre, known
