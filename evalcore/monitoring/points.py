"""A metric's figures for each window, stored in blocks so that a long past is quick to read."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import Connection, delete, select

from evalcore.settings.monitor import MetricSettings
from evalcore.stats.detectors.series import SKETCH_SHARES
from evalcore.store.schema.monitors import monitor_points

Points = NDArray[Any]
"""Records as `no_points` makes them, in the order of their windows. Empty windows have none."""

BLOCK_WINDOWS = 256
_FIGURES = ("count", "value", "spread", "expected", "low", "high")
_PLAIN = np.dtype([("window", "<i8"), *((name, "<f8") for name in _FIGURES)])
_SKETCHED = np.dtype([*_PLAIN.descr, ("sketch", "<f8", (len(SKETCH_SHARES),))])
_column = monitor_points.c


def no_points(metric: MetricSettings, length: int = 0) -> Points:
    return np.zeros(length, _PLAIN if metric.quantile is None else _SKETCHED)


def _joined(metric: MetricSettings, blocks: list[bytes]) -> Points:
    return np.frombuffer(b"".join(blocks), no_points(metric).dtype)


def points_between(
    connection: Connection, series: int, metric: MetricSettings, first: int, end: int
) -> Points:
    inside = _column.block.between(first // BLOCK_WINDOWS, end // BLOCK_WINDOWS)
    query = select(_column.data).where(_column.series == series, inside).order_by(_column.block)
    points = _joined(metric, list(connection.scalars(query)))
    return points[(points["window"] >= first) & (points["window"] < end)]


def latest_points(
    connection: Connection, series: int, metric: MetricSettings, count: int
) -> Points:
    newest_first = select(_column.block, _column.data).order_by(_column.block.desc())
    query = newest_first.where(_column.series == series).limit(count // BLOCK_WINDOWS + 2)
    wanted = count * no_points(metric).itemsize
    blocks: list[bytes] = []
    rows = connection.execute(query).all()
    while rows:
        blocks += [row.data for row in rows]
        if sum(map(len, blocks)) >= wanted:
            break
        rows = connection.execute(query.where(_column.block < rows[-1].block)).all()
    return _joined(metric, blocks[::-1])[-count:]


def write_points(connection: Connection, series: int, points: Points, first_row: int) -> None:
    """Store the rows from `first_row` on. `points` must reach back a whole block before that."""
    blocks = points["window"] // BLOCK_WINDOWS
    start = int(np.searchsorted(blocks, blocks[first_row]))
    numbers, starts = np.unique(blocks[start:], return_index=True)
    replaced = _column.block >= int(numbers[0])
    connection.execute(delete(monitor_points).where(_column.series == series, replaced))
    rows = [
        {"series": series, "block": int(number), "data": part.tobytes()}
        for number, part in zip(numbers, np.split(points[start:], starts[1:]), strict=True)
    ]
    connection.execute(monitor_points.insert(), rows)
