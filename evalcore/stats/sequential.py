"""A t-test that stays valid however often one looks.

The evidence is the likelihood ratio of the t statistic, mixed over a normal prior on the effect in
standard deviations (Lai, 1976; Lindon and others, 2022). With no true effect it is a martingale,
so by Ville's inequality it ever reaches 1 / alpha with a chance of at most alpha.

`size` is the number of observations whose mean would be as precise as the estimate: for two groups,
1 / (1 / n1 + 1 / n2). `planned` is the size at which the test should be most sensitive.
"""

import math

import numpy as np
from numpy.typing import ArrayLike

from evalcore.stats.permutation import Floats

_BEST_RATIO = 8.2
"""The prior's variance over the estimate's at which a 5% boundary is lowest."""
_LARGE_EFFECTS_SHARE = 0.05
"""The part of alpha kept for effects near one standard deviation, so that those show early."""


def _priors(size: ArrayLike, planned: ArrayLike) -> list[tuple[float, Floats]]:
    """Return each prior's log share of alpha, and its variance over the estimate's."""
    sizes = np.asarray(size, dtype=np.float64)
    return [
        (math.log1p(-_LARGE_EFFECTS_SHARE), _BEST_RATIO * np.divide(sizes, planned)),
        (math.log(_LARGE_EFFECTS_SHARE), sizes),
    ]


def log_evidence(t: Floats, freedom: Floats, size: ArrayLike, planned: float) -> Floats:
    """Return the logarithm of the evidence, whose inverse is the always-valid p-value."""
    excess = t**2 / freedom
    logs = [
        log_share
        - np.log1p(ratio) / 2
        + (freedom + 1) / 2 * (np.log1p(excess) - np.log1p(excess / (1 + ratio)))
        for log_share, ratio in _priors(size, planned)
    ]
    largest: Floats = np.maximum(*logs)
    return largest


def critical_t(alpha: ArrayLike, freedom: Floats, size: ArrayLike, planned: ArrayLike) -> Floats:
    """Return the t at which the evidence reaches 1 / alpha: infinite if no t would do."""
    bounds = []
    for log_share, ratio in _priors(size, planned):
        needed = np.expm1((np.log1p(ratio) - 2 * (np.log(alpha) + log_share)) / (freedom + 1))
        with np.errstate(divide="ignore"):
            bounds.append(freedom * needed * (1 + ratio) / np.maximum(ratio - needed, 0))
    lowest: Floats = np.sqrt(np.minimum(*bounds))
    return lowest


def size_needed(effect: float, alpha: float, power: float, planned: float | None) -> float | None:
    """Return the size at which an effect, in standard deviations, is significant with `power`.

    Earlier looks only add to that chance. Without `planned`, the test is tuned to the result.
    None stands for more than ten thousand million.
    """
    from scipy.special import ndtri

    sizes = np.geomspace(1, 1e10, 20_000)
    tuning = sizes if planned is None else planned
    boundary = critical_t(alpha, 4 * sizes - 2, sizes, tuning)
    enough = sizes[abs(effect) * np.sqrt(sizes) >= boundary + ndtri(power)]
    return float(enough[0]) if enough.size else None


def fixed_size_needed(effect: float, alpha: float, power: float) -> float:
    """Return the size for a textbook test that is read only once."""
    from scipy.special import ndtri

    return float(((ndtri(1 - alpha / 2) + ndtri(power)) / effect) ** 2)
