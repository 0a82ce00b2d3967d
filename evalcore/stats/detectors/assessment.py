"""Every detector's view of a series, with the one that suits each window's number of events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalcore.stats.detectors.baseline import fit_baseline
from evalcore.stats.detectors.count_aware import detect_by_counts
from evalcore.stats.detectors.envelope import detect_by_envelope
from evalcore.stats.detectors.series import Integers, Series, Signal
from evalcore.stats.detectors.thresholds import breaches
from evalcore.stats.detectors.trend import Trend, detect_trend

MANY_EVENTS = 4


@dataclass(frozen=True)
class Assessment:
    signal: Signal
    trend: Trend
    breaches: list[Integers]
    """For each threshold, the fewest windows that prove each window's breach, or 0."""


def assess(
    series: Series, side: int, thresholds: Sequence[float] = (), sensitivity: float = 1
) -> Assessment:
    """`side` is the bad direction: 1 for up, -1 for down, 0 for both."""
    many = np.full(len(series), series.shape == "rate")
    if series.shape in ("mean", "percentile"):
        many = series.typical_count() >= MANY_EVENTS
    signal = Signal.unknown(len(series))
    if not many.all():
        signal = detect_by_envelope(series, side, sensitivity)
    spread = np.full(len(series), np.nan)
    if many.any():
        baseline = fit_baseline(series)
        signal = detect_by_counts(series, baseline, side, sensitivity).where(many, signal)
        spread[many] = baseline.spread[many]
    return Assessment(
        signal,
        detect_trend(series, side, sensitivity),
        [breaches(series, limit, side, signal.expected, spread) for limit in thresholds],
    )
