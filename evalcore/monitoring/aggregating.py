"""One figure for each window, from the values of its events."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalcore.monitoring.points import Points, no_points
from evalcore.settings.monitor import MetricSettings
from evalcore.stats.detectors.series import Floats, Integers, sketch_ranks

LARGEST = 1e100
"""A value beyond this is no measurement, and its square would overflow."""


def aggregate(
    metric: MetricSettings, windows: NDArray[Any], values: NDArray[Any], times: Integers | None
) -> Points:
    """`windows` rise. `values` are truth values for a count or rate, else numbers or NaN."""
    if metric.aggregate not in ("count", "rate"):
        values = values.astype(np.float64, copy=False)
        if not (known := (values < LARGEST) & (values > -LARGEST)).all():
            windows, values = windows[known], values[known]
            times = None if times is None else times[known]
    if not len(values):
        return no_points(metric)
    starts = np.concatenate([[0], np.flatnonzero(windows[1:] != windows[:-1]) + 1])
    counts = np.diff(starts, append=len(values))
    totals = np.add.reduceat(values, starts, dtype=np.float64)
    points = no_points(metric, len(starts))
    points["window"], points["count"] = windows[starts], counts
    if metric.aggregate == "count":
        points["count"], points["value"] = np.maximum(totals, 1), totals
    elif metric.aggregate == "rate":
        points["value"] = 100 * totals / counts
    else:
        points["spread"] = _spread(values, starts, counts, totals / counts)
        if metric.quantile is None:
            points["value"] = _figure(metric.aggregate, points, values, starts, totals, times)
        else:
            _add_percentile(points, metric.quantile, values, starts, counts)
    return points[counts > 1] if metric.aggregate in ("spread", "range") else points


def _spread(values: Floats, starts: Integers, counts: Integers, means: Floats) -> Floats:
    squares = np.repeat(means, counts)
    squares -= values
    squares *= squares
    return np.asarray(np.sqrt(np.add.reduceat(squares, starts) / np.maximum(counts - 1, 1)))


def _figure(
    name: str,
    points: Points,
    values: Floats,
    starts: Integers,
    totals: Floats,
    times: Integers | None,
) -> NDArray[Any]:
    match name:
        case "sum":
            return totals
        case "mean":
            return np.asarray(totals / points["count"])
        case "spread":
            return points["spread"]
        case "min":
            return np.minimum.reduceat(values, starts)
        case "max":
            return np.maximum.reduceat(values, starts)
        case "range":
            return np.asarray(
                np.maximum.reduceat(values, starts) - np.minimum.reduceat(values, starts)
            )
    assert times is not None
    newest = np.repeat(np.maximum.reduceat(times, starts), points["count"].astype(np.int64))
    rows = np.flatnonzero(times == newest)
    return values[rows[np.searchsorted(rows, np.append(starts[1:], len(values))) - 1]]


def _add_percentile(
    points: Points, quantile: float, values: Floats, starts: Integers, counts: Integers
) -> None:
    """Interpolate between neighbours, as NumPy and pandas do."""
    ordered = values.copy()
    for start, count in zip(starts[counts > 1].tolist(), counts[counts > 1].tolist(), strict=True):
        ordered[start : start + count].sort()
    place = quantile * (counts - 1)
    below, above = (ordered[starts + step(place).astype(np.int64)] for step in (np.floor, np.ceil))
    points["value"] = below + (above - below) * (place % 1)
    points["sketch"] = ordered[starts[:, None] + sketch_ranks(counts)]
