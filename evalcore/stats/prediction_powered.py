"""The mean that people would give a whole run, from their labels on a random part of it."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalcore.stats.intervals import Estimate, normal_quantile
from evalcore.stats.paired import t_quantile

MIN_LABELS = 10


def corrected_mean(
    scores: ArrayLike,
    labelled: ArrayLike,
    labels: ArrayLike,
    *,
    label_variance: float = 0.0,
    confidence: float = 0.95,
) -> Estimate | None:
    """Return the mean label of all rows, or None with fewer than MIN_LABELS labels.

    `scores` has a value from 0 to 1, or NaN, for every row. `labels`, from 0 to 1, belong to the
    rows at the positions `labelled`, which must be a simple random sample. `label_variance` is
    how much a label would vary if other raters gave it.

    This is prediction-powered inference with a tuned weight, known in surveys as the regression
    estimator. A bad scorer gets no weight, so it widens the interval but does not mislead.
    """
    given = np.asarray(labels, dtype=np.float64)
    if len(given) < MIN_LABELS:
        return None
    offsets = _centred(np.asarray(scores, dtype=np.float64))
    drawn = offsets[np.asarray(labelled)]
    n, unseen = len(given), 1 - len(given) / len(offsets)
    terms = np.stack([drawn, given, drawn * drawn, drawn * given])
    reach = float(np.ptp(offsets))
    mean, slope = map(float, _fit(terms.mean(axis=1), reach))
    without_one, _ = _fit((terms.sum(axis=1, keepdims=True) - terms) / (n - 1), reach)
    variance = unseen * (n - 1) * without_one.var() + (1 - unseen) * label_variance / n
    margin = t_quantile(confidence, n - 2) * math.sqrt(variance)
    # However well the scorer did on these rows, it may be quite wrong on a share of the others
    # that n rows can miss. That share is Wilson's bound for none in n.
    missed = unseen / (1 + n / normal_quantile(confidence) ** 2)
    mean = min(max(mean, 0.0), 1.0)
    low = mean - max(margin, missed * min(mean + slope * float(offsets.max()), 1))
    high = mean + max(margin, missed * min(1 - mean - slope * float(offsets.min()), 1))
    return Estimate(mean, max(low, 0.0), min(high, 1.0), n)


def _centred(scores: NDArray[np.float64]) -> NDArray[np.float64]:
    """Return each score's distance from the mean. An unknown score counts as the mean."""
    known = ~np.isnan(scores)
    return np.where(known, scores - (scores[known].mean() if known.any() else 0), 0.0)


def _fit(
    means: NDArray[np.float64], reach: float
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """Return the fitted label at the mean score, and the slope, from means of x, y, xx and xy."""
    x, y, xx, xy = means
    spread = np.asarray(xx - x * x)
    slope = np.divide(xy - x * y, spread, out=np.zeros_like(spread), where=spread > 1e-12)
    # The best and the worst answer cannot lie further apart than the whole scale.
    slope = np.clip(slope, 0, 1 / reach if reach else 0)
    return y - slope * x, slope
