"""Comparing two sets of answers to the same samples."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from evalcore.stats.intervals import Estimate, normal_quantile
from evalcore.stats.permutation import Floats, log_chance_of_lowest, tail_probabilities

Codes = NDArray[np.intp]

POWER = 0.8
_EQUAL = 1e-6
"""Wider than the rounding of a 32-bit score, which can move every sample the same way."""


@dataclass(frozen=True)
class Sensitivity:
    drop: float
    """The smallest true drop that the test would find four times in five."""
    samples_to_halve: int


@dataclass(frozen=True)
class Pairs:
    """The samples that have a value on both sides."""

    samples: Codes
    """Their positions among all samples."""
    units: Codes
    """Samples that share a unit are not independent, and count as one observation."""
    before: Floats
    after: Floats
    changed: Codes
    """The positions, among these pairs, of those that some relabelling would move."""
    outcomes: Floats
    """A row for each of `changed`: its difference under each relabelling, the observed first."""

    @cached_property
    def differences(self) -> Floats:
        differences = self.after - self.before
        return np.where(np.abs(differences) < _EQUAL, 0.0, differences)

    @cached_property
    def unit_outcomes(self) -> Floats:
        return sum_rows(self.outcomes, self.units[self.changed])[1]


def paired_test(outcomes: Floats) -> tuple[float, float]:
    """Return the one-sided p-value for a drop and the two-sided one, from a row for each unit."""
    low, high = np.max([tail_probabilities(each) for each in _relabellings(outcomes)], axis=0)
    return float(low), min(1.0, 2 * float(min(low, high)))


def lowest_p(outcomes: Floats, tests: Codes) -> Floats:
    """Return a lower bound of each test's p-value, where unit i belongs to test `tests[i]`."""
    logs = [np.bincount(tests, log_chance_of_lowest(each), 1) for each in _relabellings(outcomes)]
    bounds: Floats = np.exp(np.min(logs, axis=0))
    return bounds


def _relabellings(outcomes: Floats) -> list[Floats]:
    # Rotating is exact when nothing changed. But pooled runs can be more like each other than like
    # an equally good candidate (a reworded prompt at temperature 0), and then flipping signs is.
    # A drop has to stand under both.
    if outcomes.shape[1] == 2:
        return [outcomes]
    return [outcomes, np.stack([outcomes[:, 0], -outcomes[:, 0]], axis=1)]


def pair(before: Floats, after: Floats, units: Codes) -> Pairs:
    """Pair two matrices with a row for each sample, a column for each draw and NaN for none.

    A draw is one run's answer. One draw a side gives the sign-flip test. A pooled baseline's mean
    is steadier than one run, so differences from it are skewed and flipping signs is not enough:
    the draws are rotated, and each in turn stands in for the candidate's.
    """
    counts = [np.count_nonzero(~np.isnan(side), axis=1) for side in (before, after)]
    samples = np.flatnonzero(np.minimum(*counts))
    before, after, units = before[samples], after[samples], units[samples]
    counts = [count[samples] for count in counts]
    means = [np.nansum(before, axis=1) / counts[0], np.nansum(after, axis=1) / counts[1]]
    draws = [*before.T, *after.T]
    changed = np.flatnonzero(np.fmax.reduce(draws) - np.fmin.reduce(draws) >= _EQUAL)
    # A unit's samples are relabelled together, so each takes as many draws as all of them have.
    old, new = (_unit_minimum(count, units)[changed] for count in counts)
    outcomes = _rotations(_packed(before[changed]), _packed(after[changed]), old, new)
    return Pairs(samples, units, means[0], means[1], changed, outcomes)


def sum_rows(rows: Floats, labels: Codes) -> tuple[Codes, Floats]:
    """Return the distinct labels in order, and the sum of each one's rows."""
    distinct, codes = np.unique(labels, return_inverse=True)
    sums = np.stack([np.bincount(codes, column, len(distinct)) for column in rows.T], axis=1)
    return distinct, np.where(np.abs(sums) < _EQUAL, 0.0, sums)


def _unit_minimum(counts: Codes, units: Codes) -> Codes:
    lowest = np.full(units.max(initial=0) + 1, counts.max(initial=0))
    np.minimum.at(lowest, units, counts)
    return lowest[units]


def _packed(draws: Floats) -> Floats:
    """Move each row's missing draws to its end."""
    missing = np.isnan(draws)
    if not missing.any():
        return draws
    return np.take_along_axis(draws, np.argsort(missing, axis=1, kind="stable"), axis=1)


def _rotations(before: Floats, after: Floats, old: Codes, new: Codes) -> Floats:
    width = int(((old + new) // np.gcd(old, new)).max(initial=2))
    outcomes = np.full((len(before), width), np.nan)
    shapes = old * (after.shape[1] + 1) + new
    for shape in np.flatnonzero(np.bincount(shapes)).tolist():
        olds, news = divmod(shape, after.shape[1] + 1)
        rows = shapes == shape
        ring = np.hstack([after[rows, :news], before[rows, :olds]])
        total = ring.sum(axis=1)
        for way, start in enumerate(range(0, olds + news, math.gcd(olds, news))):
            chosen = ring.take(range(start, start + news), axis=1, mode="wrap").sum(axis=1)
            outcomes[rows, way] = chosen / news - (total - chosen) / olds
    return outcomes


def difference_interval(differences: Floats, units: Codes, *, confidence: float = 0.95) -> Estimate:
    """Return the mean difference with a cluster-robust t interval.

    As in Agresti and Min's interval for paired proportions, half an observation of a typical
    change is added in each direction, so that two identical runs do not claim certainty.
    """
    mean, totals, residuals = _by_unit(differences, units)
    count, limit = len(totals), max(1.0, float(np.abs(differences).max()))
    if count < 2:
        return Estimate(mean, -limit, limit, len(differences))
    squares = float(residuals @ residuals) + _typical_change(totals) ** 2
    margin = t_quantile(confidence, count - 1) * math.sqrt(squares / (count - 1) / count)
    limit = limit if limit == 1 else math.inf  # Scores on another scale have no known bounds.
    return Estimate(mean, max(mean - margin, -limit), min(mean + margin, limit), len(differences))


def sensitivity(differences: Floats, units: Codes, *, level: float) -> Sensitivity | None:
    """Return what a one-sided test at `level` could show, or None if no drop would do.

    The drop is taken to come as changes of the size seen so far (whole failures, if nothing
    changed), on top of the noise that is left once a real difference is set aside.
    """
    mean, totals, residuals = _by_unit(differences, units)
    count = len(totals)
    if 0.5**count > level:
        return None
    step = _typical_change(totals)
    real = max(0.0, abs(mean) - 2 * math.sqrt(residuals @ residuals) / count)
    noise = max(0.0, float(totals @ totals) / count - real * step)

    def units_needed(drops: Floats) -> Floats:
        # McNemar's sample size (Connor, 1987), for changes of any size.
        null = noise + drops * np.maximum(step, drops)
        spread = normal_quantile(1 - 2 * level) * np.sqrt(null)
        spread += normal_quantile(2 * POWER - 1) * np.sqrt(null - drops**2)
        needed: Floats = (spread / drops) ** 2
        return needed

    drops = np.geomspace(1e-7, 1, 3000)
    visible = drops[units_needed(drops) <= count]
    if not visible.size:
        return None
    samples = units_needed(visible[:1] / 2)[0] * len(differences) / count
    return Sensitivity(float(visible[0]), math.ceil(samples))


def _by_unit(differences: Floats, units: Codes) -> tuple[float, Floats, Floats]:
    """Return the mean, and each unit's total and residual in the scale of an average unit."""
    sizes = np.bincount(units)
    totals = np.bincount(units, differences)[sizes > 0]
    sizes = sizes[sizes > 0]
    mean = float(differences.mean())
    return mean, totals / sizes.mean(), (totals - mean * sizes) / sizes.mean()


def _typical_change(totals: Floats) -> float:
    """1 for pass/fail scores, and where nothing changed."""
    moved = float(np.abs(totals).sum())
    return float(totals @ totals) / moved if moved > _EQUAL else 1.0


def t_quantile(confidence: float, freedom: int) -> float:
    # Importing SciPy would take longer than a small run's gate, so where the series of Abramowitz
    # and Stegun 26.7.5 is good to 0.1%, it stands in.
    z = normal_quantile(confidence)
    if freedom < z**2:
        from scipy.special import stdtrit

        return float(stdtrit(freedom, (1 + confidence) / 2))
    terms = (
        (z**3 + z) / 4,
        (5 * z**5 + 16 * z**3 + 3 * z) / 96,
        (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
        (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
    )
    return z + sum(term / freedom**power for power, term in enumerate(terms, 1))
