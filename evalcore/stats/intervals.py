"""Confidence intervals for rates and for means of scores between 0 and 1."""

import math
from dataclasses import dataclass
from statistics import NormalDist

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Estimate:
    mean: float
    low: float
    high: float
    n: int


def normal_quantile(confidence: float) -> float:
    """Return the z of a two-sided interval: 1.96 for 0.95."""
    return NormalDist().inv_cdf((1 + confidence) / 2)


def rate_interval(successes: int, trials: int, *, confidence: float = 0.95) -> Estimate | None:
    """Return a rate with Wilson's score interval, or None without trials."""
    if trials == 0:
        return None
    rate = successes / trials
    return Estimate(rate, *_bounds(rate, rate * (1 - rate), trials, confidence), trials)


def mean_interval(
    scores: ArrayLike, *, units: ArrayLike | None = None, confidence: float = 0.95
) -> Estimate | None:
    """Return the mean of scores in [0, 1] with its interval, or None if all are NaN.

    Pass/fail scores get exactly Wilson's interval. Other scores get its generalisation, which
    tends to the normal interval and keeps a width when all scores are equal. `units` holds a
    non-negative integer for each score; scores that share one count as one observation.
    """
    values = np.asarray(scores, dtype=np.float64)
    known = ~np.isnan(values)
    values = values[known]
    if not values.size:
        return None
    mean = float(values.mean())
    if units is None:
        variance, observations = float(values.var()), float(values.size)
    else:
        labels = np.asarray(units)[known]
        squared_sizes = float(np.square(np.bincount(labels)).sum())
        # The cluster-robust variance, spread over Kish's effective number of units.
        variance = float(np.square(np.bincount(labels, values - mean)).sum()) / squared_sizes
        observations = values.size**2 / squared_sizes
    return Estimate(mean, *_bounds(mean, variance, observations, confidence), values.size)


def _bounds(mean: float, variance: float, n: float, confidence: float) -> tuple[float, float]:
    slack = normal_quantile(confidence) ** 2 / n
    low = _lower_bound(mean, variance, slack)
    high = 1 - _lower_bound(1 - mean, variance, slack)
    return min(low, mean), max(high, mean)


def _lower_bound(mean: float, variance: float, slack: float) -> float:
    # A score test takes the variance under the hypothesis. The true mean t is taken to be lower
    # through zeros that the sample missed, which gives the variance t * (reach - t). This is the
    # smaller root of (mean - t)^2 = slack * t * (reach - t); reach is 1 for pass/fail scores.
    if mean <= 0:
        return 0.0
    reach = mean + variance / mean
    root = math.sqrt(slack * variance + (slack * reach / 2) ** 2)
    return mean**2 / (mean + slack * reach / 2 + root)
