"""The null distribution of a paired permutation test, computed rather than sampled.

Each unit has a row of `outcomes`: what it would add to the total under each relabelling of its
answers, with the observed one first and NaN as padding. With no true change all are equally likely.
"""

import math

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

EXACT_UNITS = 1000
"""Up to this many changed units the distribution is convolved; beyond, it is approximated."""
_GRID_POINTS = 2**15
_COMMON_DENOMINATOR = 720_720  # Every whole number up to 16 divides it.
_DOMINANT_SHARE = 0.01
_LARGEST_UNITS = 200


def tail_probabilities(outcomes: Floats) -> tuple[float, float]:
    """Return the chances of a total as low as the observed one, and of one as high."""
    steps = _on_grid(outcomes)
    if not len(steps):
        return 1.0, 1.0
    if len(steps) <= EXACT_UNITS:
        chances, observed = _convolve(steps)
        low, high = float(chances[: observed + 1].sum()), float(chances[observed:].sum())
        return min(low, 1.0), min(high, 1.0)
    squares = _spans(steps) ** 2
    if squares.max() > _DOMINANT_SHARE * squares.sum():
        return _few_large_many_small(steps[np.argsort(-squares, kind="stable")])
    return _saddlepoint(steps), _saddlepoint(_spans(steps)[:, None] - steps)


def log_chance_of_lowest(outcomes: Floats) -> Floats:
    """Return each unit's log chance of its lowest outcome. Their sum bounds any p from below."""
    lowest = np.fmin.reduce(outcomes, axis=1, keepdims=True)
    ties = np.isclose(outcomes, lowest, rtol=0, atol=1e-12).sum(axis=1)
    chances: Floats = np.log(ties / count_ways(outcomes))
    return chances


def count_ways(outcomes: Floats) -> NDArray[np.intp]:
    ways: NDArray[np.intp] = np.count_nonzero(~np.isnan(outcomes), axis=1)
    return ways


def _spans(steps: Floats) -> Floats:
    spans: Floats = np.fmax.reduce(steps, axis=1)
    return spans


def _on_grid(outcomes: Floats) -> Floats:
    """Round to whole steps above each unit's lowest, and drop the units that cannot move.

    Every outcome of a unit is rounded alike, so the test of the rounded total is still exact.
    """
    largest = np.fmax.reduce(np.abs(outcomes), axis=None, initial=0.0)
    if largest == 0:
        return outcomes[:0]
    steps: Floats = np.rint(outcomes * (_COMMON_DENOMINATOR / largest))
    steps -= np.fmin.reduce(steps, axis=1, keepdims=True)
    steps = steps[_spans(steps) > 0]
    # Pass/fail scores, their means and rating scales lie on a lattice, whose ties must survive.
    steps /= np.gcd.reduce(np.nan_to_num(steps).astype(np.int64), axis=None)
    return np.rint(steps * _shrinkage(steps)) if len(steps) <= EXACT_UNITS else steps


def _shrinkage(steps: Floats) -> float:
    return _GRID_POINTS / max(float(_spans(steps).sum()), _GRID_POINTS)


def _convolve(steps: Floats) -> tuple[Floats, int]:
    """Return the chance of each total from 0 up, and the observed total."""
    chances = np.ones(1)
    for row in steps[np.argsort(_spans(steps), kind="stable")].tolist():
        shifts = [int(step) for step in row if not math.isnan(step)]
        share = chances / len(shifts)
        chances = np.zeros(len(share) + max(shifts))
        for shift in set(shifts):
            ways = shifts.count(shift)
            chances[shift : shift + len(share)] += share if ways == 1 else share * ways
    return chances, int(steps[:, 0].sum())


def _few_large_many_small(largest_first: Floats) -> tuple[float, float]:
    """A few real changes amid jitter give a lumpy total, which no smooth curve fits alone."""
    large, small = largest_first[:_LARGEST_UNITS], largest_first[_LARGEST_UNITS:]
    scale = _shrinkage(large)
    chances, observed = _convolve(np.rint(large * scale))
    excess = scale * (small[:, 0] - np.nanmean(small, axis=1)).sum()
    spread = scale * math.sqrt(np.nanvar(small, axis=1).sum())
    z = (observed + excess - np.arange(len(chances))) / spread
    low, high = (float(chances @ [_normal_cdf(each) for each in side]) for side in (z, -z))
    return min(low, 1.0), min(high, 1.0)


def _normal_cdf(z: float) -> float:
    return 0.5 * math.erfc(-z / math.sqrt(2))


def _saddlepoint(steps: Floats) -> float:
    """Return the lower tail by Barndorff-Nielsen's r*, with Daniels's continuity correction."""
    present = np.ascontiguousarray(~np.isnan(steps.T))
    values = np.ascontiguousarray(np.nan_to_num(steps.T))
    total = float(values[0].sum()) + 0.5
    tops, ways = values.max(axis=0), present.sum(axis=0)
    if total > tops.sum():
        return 1.0

    def cumulants(tilt: float) -> tuple[float, float, float]:
        offsets = tops if tilt > 0 else 0.0
        weights = np.exp(tilt * (values - offsets)) * present
        norms = weights.sum(axis=0)
        means = (weights * values).sum(axis=0) / norms
        variance = ((weights * (values - means) ** 2).sum(axis=0) / norms).sum()
        return (np.log(norms / ways) + tilt * offsets).sum(), means.sum(), variance

    log_mgf, mean, variance = cumulants(0.0)
    z = (total - mean) / math.sqrt(variance)
    if 0.01 < abs(z) < 40:  # At the centre r* is 0/0, and further out the tail underflows.
        tilt = 0.0
        for _ in range(100):
            if abs(total - mean) < 1e-7 * math.sqrt(variance):
                break
            tilt += (total - mean) / variance
            log_mgf, mean, variance = cumulants(tilt)
        root = math.copysign(math.sqrt(2 * (tilt * total - log_mgf)), tilt)
        z = root + math.log(2 * math.sinh(tilt / 2) * math.sqrt(variance) / root) / root
    return _normal_cdf(z)
