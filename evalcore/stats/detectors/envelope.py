"""The detector for windows that hold about one event: is this beyond all that the past held?

Single measurements are bursty and heavy-tailed, so no distribution is assumed. The mean of the
last 1, 4, 16 and 64 windows is compared with the range that such means had, both as measured and
with the daily or weekly rhythm taken out. So is the median of the last 16, whose range no earlier
outlier can have widened.
"""

import numpy as np
import pandas as pd

from evalcore.stats.detectors.series import (
    LEAST_HISTORY,
    Floats,
    Series,
    Signal,
    middle_pair,
    trailing_sum,
)

SCALES = (("mean", 1, 1), ("mean", 4, 1), ("mean", 16, 1), ("median", 16, 1.5), ("mean", 64, 1))
"""A statistic, its number of windows and a factor on its margin: a median moves in jumps."""
MARGIN = 0.1
"""How far beyond the range an alarm begins, as a share of that range."""
YOUTH = 10
"""A range of n values is still likely to grow, so the margin is wider by YOUTH / n."""
LEAST_CHANGE = 0.05
_MEMORY = 2
"""In histories. The fewer extremes a range has forgotten, the rarer a harmless new one is."""
_LEAST_SPANS = 8
_GROSS_MARGIN = 1.25
_EPISODES = 2
_RHYTHM_LEAVES = 0.7
"""A rhythm counts once forecasting by it leaves at most this share of the plain error."""


def detect_by_envelope(series: Series, side: int, sensitivity: float) -> Signal:
    signal = Signal.unknown(len(series))
    value = pd.Series(series.value)
    level = value.rolling(series.history // 4, 1).median().shift(1)
    signal.expected[:] = level
    views = [(value * 0, np.ones(len(series), bool))]
    for usual, holds in _rhythms(series, value, level):
        signal.expected[holds] = usual[holds]
        views += [(usual, holds)] if holds.any() else []
    least = _least_change(series, signal.expected) / sensitivity
    departure = value - signal.expected
    # Until three days have passed, much of what a day brings may not have been seen yet.
    days = (series.window - series.window[0] + series.ordinal) / series.per_day
    unseen = np.clip(1 - days / 3, 0, 1)
    for statistic, span, factor in SCALES:
        moved = departure.rolling(span).mean().to_numpy()
        for offset, holds in views:
            means = getattr((value - offset).rolling(span), statistic)()
            low, high, share = _range(means, span, _MEMORY * series.history)
            share = factor * (share + unseen) / sensitivity
            margin = np.where(holds, share * (high - low), np.nan)
            strength = _beyond(means.to_numpy(), low, high, margin)
            matters = np.sign(strength) * moved * np.sqrt(span) > least
            signal.raise_alarms(np.where(matters, strength, 0), span, moved, side)
            if span == 1:
                signal.low[:] = np.fmax(signal.low, offset + low - margin)
                signal.high[:] = np.fmin(signal.high, offset + high + margin)
    _raise_hidden_outliers(series, signal, least, side, sensitivity)
    signal.low[:] = np.minimum(signal.low, signal.expected - least)
    signal.high[:] = np.maximum(signal.high, signal.expected + least)
    signal.expected[:LEAST_HISTORY] = np.nan
    return signal


def _raise_hidden_outliers(
    series: Series, signal: Signal, least: Floats, side: int, sensitivity: float
) -> None:
    """An outlier widens the plain range, and would hide a smaller one for weeks.

    So a value far beyond the range of all but the extreme stretches is an alarm too, until such
    values have come so often that they are this metric's habit.
    """
    low, high = _range_without_episodes(series)
    age = series.ordinal + np.arange(1, len(series) + 1)
    margin = (_GROSS_MARGIN + 2 * YOUTH / age) * (high - low) / sensitivity
    departure = series.value - signal.expected
    strength = np.where(np.abs(departure) > least, _beyond(series.value, low, high, margin), 0)
    gross = (np.abs(strength) >= 1).astype(float)
    begins = gross * (trailing_sum(gross, 4) == 1)
    is_rare = trailing_sum(begins, series.history) <= _EPISODES + 1
    signal.raise_alarms(strength * is_rare, 1, departure, side)
    signal.low[is_rare] = np.fmax(signal.low, low - margin)[is_rare]
    signal.high[is_rare] = np.fmin(signal.high, high + margin)[is_rare]


def _least_change(series: Series, expected: Floats) -> Floats:
    least = LEAST_CHANGE * np.abs(expected)
    if series.shape != "total":
        return least
    # A total varies by chance with the number of its events: five Poisson errors.
    each = np.hypot(series.value / series.count, series.spread)
    return np.asarray(np.maximum(least, 5 * np.sqrt(np.maximum(np.abs(expected), each) * each)))


def _rhythms(
    series: Series, value: pd.Series, level: pd.Series
) -> list[tuple[pd.Series, np.ndarray]]:
    """Return the daily and the weekly forecast, each with the windows where it is the best."""

    def forecast(days: int, times: int) -> pd.Series:
        lower, upper, known = middle_pair(series.earlier(series.value, days=days, times=times))
        return pd.Series(np.where(known >= 2, (lower + upper) / 2, np.nan))

    def error(usual: pd.Series) -> pd.Series:
        errors = (value - usual).abs().rolling(7 * series.day, max(series.day // 2, 3))
        return errors.mean().shift(1)

    daily, weekly = forecast(1, 7), forecast(7, 4)
    enough, by_day, by_week = _RHYTHM_LEAVES * error(level), error(daily), error(weekly)
    is_weekly = (by_week < enough) & ~(by_week >= 0.8 * by_day) & weekly.notna()
    is_daily = (by_day < enough) & ~is_weekly & daily.notna()
    return [(daily, is_daily.to_numpy()), (weekly, is_weekly.to_numpy())]


def _range(means: pd.Series, span: int, history: int) -> tuple[Floats, Floats, Floats]:
    """Return the range of the means that ended before each one began, and the margin's share."""
    past = means.shift(span).rolling(history, 1)
    low, high, seen = past.min().to_numpy(), past.max().to_numpy(), past.count().to_numpy()
    enough = seen >= max(LEAST_HISTORY, _LEAST_SPANS * span)
    return low, high, MARGIN + YOUTH * span / np.where(enough, seen, np.nan)


def _range_without_episodes(series: Series) -> tuple[Floats, Floats]:
    """Return the past's range without its two most extreme stretches on each side."""
    low, high = np.full((2, len(series)), np.nan)
    for past, stretch in series.refits():
        values = series.value[max(0, past.stop - series.history) : past.stop]
        length = min(max(series.day, 4), len(values) // LEAST_HISTORY)
        stretches = values[len(values) % length :].reshape(-1, length)
        low[stretch] = np.sort(stretches.min(axis=1))[_EPISODES]
        high[stretch] = np.sort(stretches.max(axis=1))[-1 - _EPISODES]
    return low, high


def _beyond(values: Floats, low: Floats, high: Floats, margin: Floats) -> Floats:
    """Return how far each value is outside its range, signed, in margins."""
    outside = values - np.clip(values, low, high)
    # A past without any variation leaves no margin, so allow for rounding only.
    rounding = 1e-9 * (np.abs(low) + np.abs(high)) + 1e-12
    return np.asarray(np.nan_to_num(outside / (margin + rounding)))
