"""Where an incident is concentrated, and which events show it."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, TypedDict

import numpy as np
import pandas as pd
import pyarrow as pa

from evalcore.events.clock import times_of
from evalcore.events.columns import select
from evalcore.monitoring.aggregating import LARGEST
from evalcore.monitoring.episodes import Episode
from evalcore.monitoring.grid import Grid
from evalcore.monitoring.measuring import labels_in, slice_name, values_in
from evalcore.monitoring.streams import Ratings, Scores, Stream
from evalcore.settings.monitor import MetricSettings

EXAMPLES = 3
_WINDOWS = 4
_SAMPLE = 100_000
_MOST_COLUMNS, _MOST_LABELS, _LEAST_EVENTS = 20, 50, 5
_LEAST_SHARE, _LEAST_EXCESS, _LEAST_Z = 0.7, 0.15, 3


class Concentration(TypedDict):
    slice: str
    share: float
    """Of the change."""
    traffic: float
    """The slice's share of the events."""


class Example(TypedDict):
    id: str | None
    time: int | None
    """In microseconds. Unknown for a rated request, which is found by its id."""
    value: float


@dataclass(frozen=True)
class Explainer:
    stream: Stream
    grid: Grid
    metric: MetricSettings
    slice: str

    def explain(self, episode: Episode) -> tuple[Concentration | None, list[Example]]:
        """Compare the events that raised the alarm with those just before it all began."""
        side, length = episode.alarm.side, min(episode.alarm.span, _WINDOWS)
        bad = self._edges(episode.alarmed + 1 - length, length)
        columns = self._candidates(*bad)
        now = self._sample(*bad, columns)
        if now.empty:
            return None, []
        columns = [name for name in columns if 2 <= now[f"by {name}"].nunique() <= _MOST_LABELS]
        concentration = None
        if columns and len(now) >= 2 * _LEAST_EVENTS:
            began = episode.opened + 1 - episode.alarm.span
            # A trend may reach back to the very first window, so its own beginning is compared.
            start = began if episode.alarm.kind == "trend" else began - length
            before = self._sample(*self._edges(start, length), columns)
            found = [self._concentration(name, now, before, side) for name in columns]
            if ranked := sorted(filter(None, found), key=lambda f: f[0]["traffic"] - f[0]["share"]):
                concentration, now = ranked[0]
        return concentration, self._examples(now, side)

    def _edges(self, first: int, length: int) -> tuple[int, int]:
        return self.grid.edge(first), self.grid.edge(first + length)

    def _candidates(self, low: int, high: int) -> list[str]:
        own = self.metric.column and self.stream.name_of(self.metric.column)
        names = self.stream.slice_columns(low, high)
        return [name for name in names if name != own][:_MOST_COLUMNS]

    def _sample(self, low: int, high: int, columns: list[str]) -> pd.DataFrame:
        """Return the metric's values in a range: all, or evenly spread ones, with their weight."""
        stream, metric = self.stream, self.metric
        column = metric.column and stream.name_of(metric.column)
        by = stream.name_of(metric.by) if self.slice and metric.by else None
        identity = "event" if isinstance(stream, Scores | Ratings) else "id"
        held = stream.stretches(low, high)
        likely = sum(min(1, (high - low) / (s.last - s.first + 1)) * s.events for s in held)
        step = 1 + int(likely) // _SAMPLE
        parts: defaultdict[str, list[Any]] = defaultdict(list)
        for table in stream.scan([identity, *filter(None, [column, by]), *columns], low, high):
            # Drawn by lot: a fixed stride could fall in step with servers that take turns.
            table = table.filter(np.random.default_rng(0).random(len(table)) * step < 1)
            if by:
                labels = labels_in(table, by).to_pylist()
                own = [slice_name(metric.by or "", label or "") == self.slice for label in labels]
                table = table.filter(pa.array(own, pa.bool_()))
            parts["value"].append(pa.array(values_in(table, metric, column).astype(np.float64)))
            parts["time"].append(pa.array(times_of(table)))
            parts["id"] += select(table, {identity: "text"})[identity].chunks
            for name in columns:
                parts[f"by {name}"].append(labels_in(table, name).dictionary_decode())
        if not parts:
            return pd.DataFrame()
        frame = pa.table({name: pa.chunked_array(part) for name, part in parts.items()}).to_pandas()
        return pd.DataFrame(frame[frame["value"].abs() < LARGEST].assign(weight=step))

    def _concentration(
        self, column: str, now: pd.DataFrame, before: pd.DataFrame, side: int
    ) -> tuple[Concentration, pd.DataFrame] | None:
        """Split the change among a column's values, and return one that has most of it."""
        label = f"by {column}"
        is_total = self.metric.aggregate in ("count", "sum")
        if before.empty and is_total:
            return None
        if is_total:
            parts = _totals(now, label).sub(_totals(before, label), fill_value=0)
        elif before.empty:
            means = now.groupby(label)["value"].mean()
            parts = _excess(now, label, side * (side * means).min())
        else:
            usual = before["value"].mean()
            parts = _excess(now, label, usual).sub(_excess(before, label, usual), fill_value=0)
        parts = side * parts
        if not parts.sum() > 0 or pd.isna(top := parts.idxmax()):
            return None
        inside = (now[label] == top).to_numpy()
        share, traffic = min(1.0, float(parts.max() / parts.sum())), float(inside.mean())
        if share < _LEAST_SHARE or share - traffic < _LEAST_EXCESS:
            return None
        if not is_total and not _stands_out(side * now["value"].to_numpy(), inside):
            return None
        name = slice_name(column, str(top))
        return Concentration(slice=name, share=share, traffic=traffic), now[inside]

    def _examples(self, events: pd.DataFrame, side: int) -> list[Example]:
        if self.metric.aggregate in ("count", "rate"):
            events = events[(events["value"] > 0) == (side > 0 or self.metric.aggregate == "count")]
        is_rating = isinstance(self.stream, Ratings)
        events = events.dropna(subset="id") if is_rating else events
        worst = events.sort_values("value", ascending=side < 0, kind="stable").head(EXAMPLES)
        return [
            Example(id=None if pd.isna(name) else name, time=None if is_rating else at, value=value)
            for name, at, value in zip(worst["id"], worst["time"], worst["value"], strict=True)
        ]


def _totals(events: pd.DataFrame, label: str) -> "pd.Series[float]":
    return (events["value"] * events["weight"]).groupby(events[label], dropna=False).sum()


def _excess(events: pd.DataFrame, label: str, usual: float) -> "pd.Series[float]":
    """Return what each slice adds to the distance of the mean from `usual`."""
    return (events["value"] - usual).groupby(events[label], dropna=False).sum() / len(events)


def _stands_out(values: np.ndarray, inside: np.ndarray) -> bool:
    """With many columns and values, some slice always looks worst by chance."""
    count, others = int(inside.sum()), int((~inside).sum())
    if min(count, others) < _LEAST_EVENTS:
        return False
    error = values.std() * np.sqrt(1 / count + 1 / others)
    return bool(values[inside].mean() - values[~inside].mean() > _LEAST_Z * error)
