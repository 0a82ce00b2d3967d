"""Whether a window is past a fixed threshold, and by more than a few unlucky events."""

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtri

from evalcore.stats.detectors.evidence import events_beyond, excess_score, mean_score
from evalcore.stats.detectors.series import Floats, Series, trailing_sum

SPANS = (1, 2, 4, 8)
CHANCE = 0.001
"""That a healthy service shows as much in one window."""
_ABOUT_ONE = 1.5
_PLENTY = 30


def breaches(
    series: Series, threshold: float, side: int, expected: Floats, spread: Floats
) -> NDArray[np.int64]:
    """Return for each window the fewest windows that prove its breach, or 0 if there is none.

    The value must be past the threshold. One error in two requests is, so the events must also
    be more than a healthy service would show by chance. Single numbers are taken as they stand.
    """
    past = side * (series.value - threshold) >= 0
    as_it_stands = past & (series.typical_count() < _ABOUT_ONE) & (series.shape != "rate")
    if series.shape in ("total", "gauge"):
        return past.astype(np.int64)
    spans = as_it_stands.astype(np.int64)
    # Short windows give a rate many more tries at a few unlucky errors.
    tries = max(1, series.per_day / 24) if series.shape == "rate" else 1
    limit_z = -ndtri(CHANCE / tries)
    if past.any():
        for span in SPANS:
            proven = _score(series, threshold, side, expected, spread, span) >= limit_z
            spans[past & proven & (spans == 0)] = span
    return spans


def _score(
    series: Series, threshold: float, side: int, expected: Floats, spread: Floats, span: int
) -> Floats:
    limit = np.full(len(series), threshold)
    if series.shape == "mean":
        healthy = side * np.fmin(side * expected, side * threshold)
        score = side * mean_score(series, healthy, spread, span)
        # With no healthy past to compare with, a mean of plenty of events speaks for itself.
        return np.where((healthy == threshold) & (series.count >= _PLENTY), np.inf, score)
    if series.shape == "rate":
        hits, allowed = np.rint(series.value * series.count / 100), threshold / 100
    else:
        hits = events_beyond(series, np.nextafter(limit, -side * np.inf), side)
        allowed = 1 - series.quantile
    if side < 0:
        hits, allowed = series.count - hits if series.shape == "rate" else hits, 1 - allowed
    # Healthy is what the past showed, but at least a fifth of what is allowed. If the past was
    # itself beyond that, it is four fifths.
    shown = trailing_sum(hits, series.history // 4) - hits
    events = trailing_sum(series.count, series.history // 4) - series.count
    usual = np.maximum(shown / np.maximum(events, 1), 0.2 * allowed)
    share = np.where(usual < allowed, usual, 0.8 * allowed)
    return excess_score(series, hits, share, span)
