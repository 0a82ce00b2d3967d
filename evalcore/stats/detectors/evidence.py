"""How unlikely the events of the last few windows are by chance alone, as signed normal scores."""

import numpy as np
from scipy.special import betainc, ndtri, stdtr

from evalcore.stats.detectors.series import Floats, Series, sketch_ranks, trailing_sum

_SMALLEST_P = 1e-300
_PRIOR_FREEDOM = 2


def excess_score(series: Series, hits: Floats, share: Floats, span: int) -> Floats:
    """Return the exact binomial score of so many hits or more, 0 where they are no excess."""
    known = ~np.isnan(share)
    events = trailing_sum(series.count * known, span)
    hits = np.minimum(trailing_sum(hits * known, span), events)
    pooled = trailing_sum(series.count * share, span) / np.maximum(events, 1)
    tail = betainc(np.maximum(hits, 1e-9), events - hits + 1, np.clip(pooled, 0, 1))
    return _score(np.where(known & (hits > 0.5), tail, 0.5))


def events_beyond(series: Series, limit: Floats, side: int) -> Floats:
    """Return how many of each window's events are above (side 1) or below (side -1) its limit."""
    assert series.sketch is not None
    sketch, ranks = series.sketch, sketch_ranks(series.count)
    if side < 0:
        sketch, ranks, limit = -sketch[:, ::-1], ranks[:, -1:] - ranks[:, ::-1], -limit
    within = np.count_nonzero(sketch <= limit[:, None], axis=1)
    each, last = np.arange(len(series)), sketch.shape[1] - 1
    before, after = np.maximum(within - 1, 0), np.minimum(within, last)
    gap = sketch[each, after] - sketch[each, before]
    part = (sketch[each, after] - limit) / np.where(gap > 0, gap, np.inf)
    unseen = np.maximum(ranks[each, after] - ranks[each, before] - 1, 0)
    return np.where(within > last, 0, series.count - ranks[each, after] + part * unseen)


def mean_score(series: Series, reference: Floats, usual_spread: Floats, span: int) -> Floats:
    """Return the score of Student's test of the pooled mean against its reference.

    The spread is the larger of the events' own and the usual one, so that one wild event among a
    few proves nothing.
    """
    count = series.count * ~np.isnan(reference)
    departure = series.value - reference
    events = trailing_sum(count, span)
    mean = trailing_sum(count * departure, span) / np.maximum(events, 1)
    squares = trailing_sum((count - 1) * series.spread**2 + count * departure**2, span)
    variance = (squares - events * mean**2) / np.maximum(events - 1, 1)
    variance = np.maximum(np.fmax(variance, usual_spread**2), (1e-6 * mean) ** 2 + 1e-24)
    t = np.where((events >= 2) & (count > 0), mean * np.sqrt(events / variance), 0)
    tail = stdtr(np.maximum(events - 1, 1) + _PRIOR_FREEDOM, -np.abs(t))
    return np.asarray(np.sign(t) * _score(tail))


def _score(tail: Floats) -> Floats:
    return np.asarray(-ndtri(np.clip(tail, _SMALLEST_P, 0.5)))
