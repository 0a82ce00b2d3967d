"""How far raters agree with each other, and a scorer with them."""

import math

import numpy as np
from numpy.typing import ArrayLike, NDArray

from evalcore.stats.intervals import Estimate
from evalcore.stats.paired import t_quantile

Floats = NDArray[np.float64]


def ordinal_alpha(counts: ArrayLike, *, confidence: float = 0.95) -> Estimate | None:
    """Return Krippendorff's ordinal alpha; `n` counts the items that were rated at least twice.

    `counts[i, v]` is how many raters gave item i the v-th point of the scale. Alpha is undefined
    when no item has two ratings, and when all ratings are the same.
    """
    table = np.asarray(counts, dtype=np.int64)
    table = np.ascontiguousarray(table[table.sum(axis=1) >= 2])
    if np.count_nonzero(table.sum(axis=0)) < 2:
        return None
    # Items with the same ratings are interchangeable, and there are few kinds of them.
    as_bytes = table.view(f"V{table.strides[0]}").ravel()
    _, first, repeats = np.unique(as_bytes, return_index=True, return_counts=True)
    pairs = _coincidences(table[first].astype(np.float64))
    alpha = float(_alpha(np.tensordot(repeats, pairs, 1)))
    low, centre, high = _jackknife(pairs, repeats.astype(np.float64), confidence)
    pull = alpha - centre  # The imagined items may widen the interval, but not move it away.
    return Estimate(alpha, max(low + min(pull, 0), -1.0), min(high + max(pull, 0), 1.0), len(table))


def _coincidences(counts: Floats) -> Floats:
    """Return for each item how often two of its raters gave each pair of points."""
    pairs = counts[:, :, None] * (counts[:, None, :] - np.eye(counts.shape[1]))
    return np.asarray(pairs / (counts.sum(axis=1) - 1)[:, None, None])


def _alpha(coincidences: Floats) -> Floats:
    totals = coincidences.sum(axis=-1)
    ranks = totals.cumsum(axis=-1) - totals / 2  # The ordinal distance is that of mid-ranks.
    distances = np.square(ranks[..., :, None] - ranks[..., None, :])
    observed = (coincidences * distances).sum(axis=(-2, -1))
    expected = (totals[..., :, None] * totals[..., None, :] * distances).sum(axis=(-2, -1))
    return np.asarray(1 - (totals.sum(axis=-1) - 1) * observed / expected)


def _jackknife(pairs: Floats, repeats: Floats, confidence: float) -> tuple[float, float, float]:
    """Return low, centre and high from leaving out one item at a time, on Fisher's z scale.

    Two imagined items join in, one rated at random and one unanimously. They stand for what a
    small sample may have missed, so that agreement on a few items is never taken as certain.
    """
    items = int(repeats.sum())
    total = np.tensordot(repeats, pairs, 1)
    used = (total.sum(axis=0) > 0).astype(np.float64)
    raters = total.sum() / items
    imagined = np.stack([np.outer(used, used) / used.sum(), np.diag(used)]) * raters / used.sum()
    pairs, repeats = np.concatenate([pairs, imagined]), np.append(repeats, [1, 1])
    total = total + imagined.sum(axis=0)
    centre = math.atanh(_alpha(total))
    # Each takes out half an item: without the whole of the random one, alpha could be exactly 1.
    shifts = 2 * (np.arctanh(_alpha(total - pairs / 2)) - centre)
    shifts -= np.average(shifts, weights=repeats)
    margin = t_quantile(confidence, max(items - 1, 1)) * math.sqrt(repeats @ np.square(shifts))
    return math.tanh(centre - margin), math.tanh(centre), math.tanh(centre + margin)


def kappa(agreement: float, first_rate: float, second_rate: float) -> float | None:
    """Return Cohen's kappa of two yes/no judges, or None if chance alone makes them agree."""
    chance = first_rate * second_rate + (1 - first_rate) * (1 - second_rate)
    return None if chance >= 1 else (agreement - chance) / (1 - chance)


def rank_correlation(first: Floats, second: Floats) -> float | None:
    """Return Spearman's rho, or None if either side does not vary."""
    if len(first) < 3 or np.ptp(first) == 0 or np.ptp(second) == 0:
        return None
    return float(np.corrcoef(_mid_ranks(first), _mid_ranks(second))[0, 1])


def _mid_ranks(values: Floats) -> Floats:
    # scipy.stats has this, but importing it would hold up a page for a second.
    _, positions, ties = np.unique(values, return_inverse=True, return_counts=True)
    return np.asarray((ties.cumsum() - ties / 2)[positions])
