"""The detector for windows that hold many events.

An alarm needs three things of the last 1 to 27 windows: their events are too unlikely by chance,
they departed further than windows usually wander, and the change is large enough to matter.
"""

import numpy as np
from scipy.special import ndtr, stdtrit

from evalcore.stats.detectors.baseline import QUARTILE_Z, Baseline
from evalcore.stats.detectors.evidence import events_beyond, excess_score, mean_score
from evalcore.stats.detectors.series import (
    LEAST_HISTORY,
    Floats,
    Series,
    Signal,
    trailing_sum,
    weighted_quantile,
)

SPANS = (1, 2, 4, 9, 27)
LIMIT_Z = 4.0
"""Three chances in 100,000 for each side and span."""
LEAST_CHANGE = 0.1
LEAST_RATE_POINTS = 0.5
_LEAST_SPANS = 4
_UNKNOWN_WANDER = 0.1


def detect_by_counts(series: Series, baseline: Baseline, side: int, sensitivity: float) -> Signal:
    signal = Signal.unknown(len(series))
    expected, known = baseline.expected, ~np.isnan(baseline.expected)
    least = _least_change(series, expected) / sensitivity
    limit_z = LIMIT_Z / sensitivity**0.35
    beyond = _events_beyond(series, baseline)
    wander_of_one = np.zeros(len(series))
    for span in SPANS:
        events = np.maximum(trailing_sum(series.count * known, span), 1)
        usual = trailing_sum(series.count * expected, span) / events
        departure = trailing_sum(series.count * (series.value - expected), span) / events
        change = _relative_change(series, usual, departure, events)
        score = _chance_score(series, baseline, beyond, span)
        score *= (score * departure > 0) / np.sqrt(1 + events / baseline.events)
        score = np.nan_to_num(score)
        wander, seen = _wander(series, change, score, events * known)
        wander_of_one = wander if span == 1 else wander_of_one
        wander = np.maximum(wander, wander_of_one / np.sqrt(span))
        # The wander is itself an estimate, from few spans at first, so it counts for more then.
        freedom = np.maximum(seen / span, _LEAST_SPANS)
        wander = wander * -stdtrit(freedom, ndtr(-limit_z)) / limit_z
        overall = score / np.hypot(1, score * wander / np.where(change, change, 1))
        matters = (np.abs(departure) > least) & ((seen >= _LEAST_SPANS * span) | (span == 1))
        signal.raise_alarms(np.where(matters, overall / limit_z, 0), span, departure, side)
    signal.expected[:] = expected
    signal.noise[:] = np.fmax(
        baseline.noise / np.sqrt(series.count), wander_of_one * np.abs(expected)
    )
    reach = np.maximum(limit_z * signal.noise, least)
    signal.low[:], signal.high[:] = expected - reach, expected + reach
    if series.shape == "rate":
        signal.low[:], signal.high[:] = signal.low.clip(0), signal.high.clip(max=100)
    return signal


def _least_change(series: Series, expected: Floats) -> Floats:
    if series.shape == "rate":
        return np.maximum(LEAST_CHANGE * np.minimum(expected, 100 - expected), LEAST_RATE_POINTS)
    return LEAST_CHANGE * np.abs(expected)


def _events_beyond(series: Series, baseline: Baseline) -> list[tuple[Floats, Floats]]:
    """Return the events that count upwards and downwards, each with their expected share."""
    if series.shape == "rate":
        hits, share = np.rint(series.value * series.count / 100), baseline.expected / 100
        return [(hits, share), (series.count - hits, 1 - share)]
    if series.shape == "percentile":
        above, below = (events_beyond(series, baseline.expected, side) for side in (1, -1))
        return [(above, baseline.above), (below, 1 - baseline.above)]
    return []


def _chance_score(
    series: Series, baseline: Baseline, beyond: list[tuple[Floats, Floats]], span: int
) -> Floats:
    if not beyond:
        return mean_score(series, baseline.expected, baseline.spread, span)
    up, down = (excess_score(series, hits, share, span) for hits, share in beyond)
    return np.where(up >= down, up, -down)


def _relative_change(series: Series, usual: Floats, departure: Floats, events: Floats) -> Floats:
    """Return about the logarithm of value over expected: latencies and rates wander in ratios."""
    if series.shape == "rate":
        floor = 50 / events
    else:
        # Near zero a ratio means nothing, and this turns it into a plain difference.
        signed = trailing_sum((series.value <= 0).astype(float), series.history // 2) > 0
        size = trailing_sum(np.abs(series.value), series.history // 2)
        floor = signed * size / trailing_sum(np.ones(len(series)), series.history // 2) + 1e-12
    return np.asarray(np.arcsinh((usual + departure) / floor) - np.arcsinh(usual / floor))


def _wander(series: Series, change: Floats, score: Floats, events: Floats) -> tuple[Floats, Floats]:
    """Return how much past forecasts erred beyond chance, and how many there were.

    It is the least extra standard deviation under which three quarters of the past look normal.
    """
    excess = 1 / QUARTILE_Z**2 - 1 / np.maximum(score**2, QUARTILE_Z**2)
    needed = np.abs(change) * np.sqrt(excess)
    wander, seen = np.zeros((2, len(series)))
    for past, stretch in series.refits():
        seen[stretch] = forecasts = np.count_nonzero(events[past])
        if forecasts >= LEAST_HISTORY // 2:
            wander[stretch] = weighted_quantile(needed[past], events[past], 0.75)
        else:
            wander[stretch] = _UNKNOWN_WANDER
    return wander, seen
