"""Differences between the means of independent groups, and weighted sums of such differences.

Arrays hold groups, or contrasts, on their last axis; axes before it are tested side by side.
NaN stands for unknown.
"""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import stdtr

from evalcore.stats.permutation import Floats
from evalcore.stats.sequential import critical_t, log_evidence

_ROUNDING = 1e-13
"""Averaging equal values leaves noise of about this relative size, which is no difference."""


@dataclass(frozen=True)
class Moments:
    n: Floats
    mean: Floats
    variance: Floats
    lowest: Floats
    highest: Floats

    @classmethod
    def of(cls, groups: Sequence[Floats]) -> Self:
        return cls(*np.array([_moments(values) for values in groups]).T)

    @classmethod
    @np.errstate(all="ignore")
    def of_rates(cls, hits: ArrayLike, trials: ArrayLike) -> Self:
        """Of groups whose values are 1 for a hit, else 0."""
        n = np.asarray(trials, dtype=np.float64)
        rate = np.divide(hits, n)
        return cls(n, rate, rate * (1 - rate) * n / (n - 1), np.floor(rate), np.ceil(rate))

    @classmethod
    def stack(cls, parts: Sequence[Self]) -> Self:
        return cls(*(np.stack([getattr(part, f.name) for part in parts]) for f in fields(cls)))


def _moments(values: Floats) -> tuple[float, ...]:
    if not values.size:
        return 0, np.nan, np.nan, np.nan, np.nan
    mean, lowest, highest = values.mean(), values.min(), values.max()
    if values.size == 1:
        return 1, mean, np.nan, lowest, highest
    constant = highest - lowest <= _ROUNDING * abs(mean)
    variance = 0.0 if constant else np.square(values - mean).sum() / (values.size - 1)
    return values.size, lowest if constant else mean, variance, lowest, highest


@dataclass(frozen=True)
class Contrasts:
    base: Floats
    """The mean of the groups that are subtracted."""
    diff: Floats
    low: Floats
    high: Floats
    relative_low: Floats
    relative_high: Floats
    p_fixed: Floats
    """Welch's: two-sided, uncorrected, and valid for one look only."""
    p: Floats
    """Valid under repeated looks, and divided by the contrast's share of the error budget."""
    spread: Floats
    """The standard deviation of one observation, as the test takes it."""
    size: Floats
    """As in `stats.sequential`."""

    @property
    def relative(self) -> Floats:
        with np.errstate(all="ignore"):
            return self.diff / np.abs(self.base)


def against(control: int, others: Sequence[int], groups: int) -> Floats:
    """Return the weights that subtract one group from each of some others."""
    identity = np.eye(groups)
    weights: Floats = identity[list(others)] - identity[control]
    return weights


@np.errstate(all="ignore")
def compare(
    moments: Moments, weights: Floats, *, alpha: float, share: ArrayLike, planned: float
) -> Contrasts:
    """Test each row of `weights`, which gives each group's part in one contrast.

    A contrast may spend `share` of `alpha`, and its interval excludes zero exactly when p < alpha.
    It is unknown unless each of its groups has two observations.

    A small group has usually not yet met the rare, large values that a big one has, so Welch's
    variance is then too low; the pooled one is too low when the small group varies more. A
    difference has to stand under both.
    """
    used, subtracted, squares = (weights != 0).T, (weights < 0).T, np.square(weights).T
    n = np.maximum(moments.n, 2)
    mean, variance = np.nan_to_num(moments.mean), np.nan_to_num(moments.variance)
    diff = mean @ weights.T
    diff[np.abs(diff) <= _ROUNDING * (np.abs(mean) @ np.abs(weights.T))] = 0
    base = mean @ (subtracted * -weights.T) / (subtracted * -weights.T).sum(axis=0)
    diff[(moments.n < 1) @ used] = np.nan
    base[(moments.n < 1) @ subtracted] = np.nan
    tested = np.where((moments.n < 2) @ used, np.nan, diff)

    def welch(variance: Floats) -> tuple[Floats, Floats]:
        total = (variance / n) @ squares
        parts = (variance / n)[..., np.newaxis] * squares / total[..., np.newaxis, :]
        return total, 1 / (parts**2 / (n - 1)[..., np.newaxis]).sum(axis=-2)

    total, freedom = welch(variance)
    t = np.abs(tested) / np.sqrt(total)
    p_fixed = np.where(t == np.inf, 0, np.where(tested == 0, 1, 2 * stdtr(freedom, -t)))

    variance = np.where(variance > 0, variance, _unseen_variance(moments, n))
    size = 1 / ((1 / n) @ squares)
    pooled_freedom = (n - 1) @ used
    pooled = (variance * (n - 1)) @ used / pooled_freedom
    totals, freedoms = np.stack([welch(variance), (pooled / size, pooled_freedom)], axis=1)
    evidence = log_evidence(tested / np.sqrt(totals), freedoms, size, planned).min(axis=0)
    p = np.maximum(np.minimum(np.exp(-evidence) / share, 1), p_fixed)
    margins = critical_t(np.multiply(alpha, share), freedoms, size, planned) * np.sqrt(totals)
    margin = margins.max(axis=0)

    own = squares * subtracted
    base_parts = np.stack([(variance / n) @ own, pooled * ((1 / n) @ own)]) / totals
    lows, highs = _fieller(base, tested, margins**2 * base_parts, margins**2)
    return Contrasts(
        base,
        diff,
        tested - margin,
        tested + margin,
        lows.min(axis=0),
        highs.max(axis=0),
        p_fixed,
        p,
        np.sqrt(totals.max(axis=0) * size),
        size,
    )


def _unseen_variance(moments: Moments, n: Floats) -> Floats:
    """A group of equal values is not known to be constant: one in n may differ, as others do."""
    highest = np.fmax.reduce(moments.highest, axis=-1, keepdims=True)
    step = highest - np.fmin.reduce(moments.lowest, axis=-1, keepdims=True)
    step = np.where(step > _ROUNDING * np.abs(highest), step, np.abs(highest))
    variance: Floats = np.where(step > 0, step, 1.0) ** 2 / n
    return variance


def _fieller(
    base: Floats, diff: Floats, base_square: Floats, diff_square: Floats
) -> tuple[Floats, Floats]:
    """Return the interval of diff / |base| from both squared margins; unknown if base may be 0."""
    a = np.where(base**2 > base_square, base**2 - base_square, np.nan)
    centre = (base * diff + base_square) / a
    half = np.sqrt(centre**2 - (diff**2 - diff_square) / a)
    return np.sign(base) * centre - half, np.sign(base) * centre + half
