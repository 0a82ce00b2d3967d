"""One metric of one slice: its stored past, what the detectors make of it, and its incident."""

from dataclasses import asdict, dataclass
from typing import Any, Literal, Self
from zoneinfo import ZoneInfo

import numpy as np
from pydantic import TypeAdapter
from sqlalchemy import Connection, select, update

from evalcore.monitoring.episodes import Episode
from evalcore.monitoring.grid import Grid
from evalcore.monitoring.measuring import Key
from evalcore.monitoring.points import Points, latest_points, no_points, write_points
from evalcore.settings.monitor import MetricSettings
from evalcore.stats.detectors.series import Series, lookback_of
from evalcore.store.schema.monitors import monitor_series

_column = monitor_series.c
_EPISODE = TypeAdapter(Episode)
_SHAPES: dict[str, Literal["mean", "rate", "total"]] = {
    "mean": "mean",
    "rate": "rate",
    "sum": "total",
    "count": "total",
}


def definition_of(metric: MetricSettings) -> str:
    """What a series' stored figures mean. If that changes, they are of no use."""
    return f"{metric.aggregate} of {metric.column or 'events'}"


@dataclass
class StoredSeries:
    key: Key
    definition: str
    id: int | None = None
    points: int = 0
    last_window: int = 0
    episode: Episode | None = None

    @classmethod
    def all_of(cls, connection: Connection, monitor: str) -> dict[Key, Self]:
        found = {}
        for row in connection.execute(select(monitor_series).where(_column.monitor == monitor)):
            key, saved = Key(row.metric, row.slice), row.episode
            episode = saved and _EPISODE.validate_python(saved)
            found[key] = cls(key, row.definition, row.id, row.points, row.last_window, episode)
        return found

    def past(self, connection: Connection, metric: MetricSettings, grid: Grid) -> Points:
        """Return as many of the latest points as the detectors look back."""
        if self.id is None:
            return no_points(metric)
        return latest_points(connection, self.id, metric, lookback_of(grid.per_day))

    def extend(self, past: Points, new: Points) -> tuple[Points, int]:
        """Return both as one, and the row at which `new` begins. It may replace the last."""
        kept = past[past["window"] < new["window"][0]]
        self.points += len(kept) - len(past) + len(new)
        self.last_window = int(new["window"][-1])
        return np.concatenate([kept, new]), len(kept)

    def for_detectors(
        self, points: Points, metric: MetricSettings, grid: Grid, zone: ZoneInfo
    ) -> Series:
        window, count, value, spread = (
            np.ascontiguousarray(points[name]) for name in ("window", "count", "value", "spread")
        )
        is_percentile = metric.quantile is not None
        return Series(
            "percentile" if is_percentile else _SHAPES.get(metric.aggregate, "gauge"),
            grid.per_day,
            window,
            count,
            value,
            spread,
            sketch=np.ascontiguousarray(points["sketch"]) if is_percentile else None,
            quantile=metric.quantile or 0.5,
            ordinal=self.points - len(points),
            clock=grid.on_the_clock(window, zone),
        )

    def save(self, connection: Connection, monitor: str, points: Points, first_row: int) -> None:
        values: dict[str, Any] = {"points": self.points, "last_window": self.last_window}
        values["episode"] = self.episode and asdict(self.episode)
        if self.id is None:
            values |= self.key._asdict() | {"monitor": monitor, "definition": self.definition}
            insert = monitor_series.insert().values(values).returning(_column.id)
            self.id = connection.execute(insert).scalar_one()
        else:
            connection.execute(update(monitor_series).where(_column.id == self.id).values(values))
        if first_row < len(points):
            write_points(connection, self.id, points, first_row)
