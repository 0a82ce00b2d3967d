"""What a dashboard shows of a monitor: each metric's series over a range, and the incidents."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from math import ceil
from typing import NamedTuple

import numpy as np

from evalcore.errors import InputError, suggest
from evalcore.monitoring.incidents import Incident, Selection, list_incidents
from evalcore.monitoring.log_files import broken_lines
from evalcore.monitoring.measuring import Key
from evalcore.monitoring.points import Points, points_between
from evalcore.monitoring.series import StoredSeries, definition_of
from evalcore.monitoring.state import State
from evalcore.settings.monitor import TRAFFIC, MetricSettings
from evalcore.stats.detectors.series import Floats
from evalcore.stats.detectors.trend import mann_kendall
from evalcore.store.store import Store

RANGES = {
    "6h": timedelta(hours=6),
    "24h": timedelta(hours=24),
    **{f"{days}d": timedelta(days) for days in (7, 30, 90, 365)},
}
MOST_INCIDENTS = 500
_USUAL_WINDOWS = 100
_BOUNDS = {"scores": (0, 1), "ratings": (1, 5)}
_TREND_STEPS, _TREND_Z, _TREND_CHANGE = 30, 2.6, 0.02


class TrendLine(NamedTuple):
    direction: int
    """0 unless the range shows a steady rise or fall."""
    start: float
    end: float


@dataclass(frozen=True)
class Graph:
    """The arrays follow `Dashboard.times`, with NaN where nothing is known."""

    name: str
    metric: MetricSettings
    values: Floats
    low: Floats
    high: Floats
    latest: float | None
    expected: float | None
    summary: tuple[float, float, float] | None
    """The lowest, median and highest value of the range's windows."""
    trend: TrendLine | None
    incidents: list[Incident]

    @property
    def open_incidents(self) -> list[Incident]:
        return [incident for incident in self.incidents if incident.resolved is None]


@dataclass(frozen=True)
class Dashboard:
    state: State
    slice: str
    times: list[datetime]
    """Where each drawn point begins. It stands for `step`, and shows its most unusual window."""
    step: timedelta
    end: datetime
    events: int
    graphs: list[Graph]
    incidents: list[Incident]
    slices: dict[str, dict[str, float]]
    """Each slice's latest value of each metric."""
    broken: list[tuple[str, int, str]]
    """The file, line and cause of some lines that were set aside."""


def usual_range(window: timedelta) -> str:
    return next((name for name, span in RANGES.items() if span >= _USUAL_WINDOWS * window), "365d")


def load_dashboard(
    store: Store,
    state: State,
    *,
    width: int,
    length: timedelta | None = None,
    until: datetime | None = None,
    only: str = "",
) -> Dashboard | None:
    """Return up to `width` points for each metric, or None if no window was handled yet."""
    if state.watermark is None:
        return None
    grid, monitor = state.grid, state.monitor
    count = ceil((length or RANGES[usual_range(monitor.window)]) / monitor.window)
    end = _end(state, state.watermark, count, until)
    first = min(max(end - count, state.watermark - state.windows), end - 1)
    stride = ceil((end - first) / width)
    with store.read() as connection:
        stored = StoredSeries.all_of(connection, state.name)
        if only and only not in (names := {key.slice for key in stored if key.slice}):
            raise InputError(f"The monitor has no slice '{only}'. {suggest(only, names)}")
        points = {
            key: points_between(connection, series.id, metric, first, end)
            for key, series in stored.items()
            if (metric := monitor.watched.get(key.metric)) and series.id is not None
            if series.definition == definition_of(metric)
        }
    selection = Selection(state.name, since=grid.start(first), until=grid.start(end))
    incidents = list_incidents(store, selection, MOST_INCIDENTS)
    if until is None:  # A silence begins after the last window that is drawn.
        later = list_incidents(store, Selection(state.name, only_open=True))
        incidents = [each for each in later if each.opened >= grid.start(end)] + incidents
    incidents = [each for each in incidents if not only or each.slice in ("", only)]
    slices: dict[str, dict[str, float]] = {}
    for key, own in sorted(points.items()):
        if key.slice and len(own):
            slices.setdefault(key.slice, {})[key.metric] = float(own["value"][-1])
    graphs = [
        _graph(name, metric, points[key], incidents, range(first, end, stride), grid.per_day)
        for name, metric in monitor.watched.items()
        if (key := Key(name, only)) in points
    ]
    return Dashboard(
        state,
        only,
        [grid.start(window) for window in range(first, end, stride)],
        stride * monitor.window,
        grid.start(end),
        int(points[Key(TRAFFIC)]["value"].sum()),
        graphs,
        incidents,
        slices,
        broken_lines(store, state.name) if state.broken else [],
    )


def _end(state: State, watermark: int, count: int, until: datetime | None) -> int:
    """A live monitor is drawn up to its latest call, and a backtest up to its last event."""
    closed = state.grid.number(state.checked - state.monitor.wait) if state.checked else watermark
    end = max(watermark, closed) if closed - watermark < count / 2 else watermark
    return end if until is None else min(end, state.grid.number(until))


def _graph(
    name: str,
    metric: MetricSettings,
    points: Points,
    incidents: list[Incident],
    steps: range,
    per_day: float,
) -> Graph:
    values, low, high = np.full((3, len(steps)), np.nan)
    if name == TRAFFIC:
        values[:] = 0
    own = [incident for incident in incidents if incident.metric == name]
    if not len(points):
        return Graph(name, metric, values, low, high, None, None, None, None, own)
    places, value = (points["window"] - steps.start) // steps.step, points["value"]
    usual = np.where(np.isnan(points["expected"]), np.median(value), points["expected"])
    rising_surprise = np.argsort(np.abs(value - usual), kind="stable")
    values[places[rising_surprise]] = value[rising_surprise]
    least, most = _BOUNDS.get(metric.reads, (0 if value.min() >= 0 else -np.inf, np.inf))
    np.fmin.at(low, places, points["low"].clip(min(least, value.min())))
    np.fmax.at(high, places, points["high"].clip(max=max(most, value.max())))
    expected = None if np.isnan(points["low"][-1]) else float(points["expected"][-1])
    summary = (float(value.min()), float(np.median(value)), float(value.max()))
    trend = _trend(points, steps, per_day, weighted=metric.aggregate in ("mean", "rate"))
    return Graph(name, metric, values, low, high, float(value[-1]), expected, summary, trend, own)


def _trend(points: Points, steps: range, per_day: float, *, weighted: bool) -> TrendLine | None:
    """Over six days or more the steps are whole days, so that the daily rhythm cancels."""
    windows = steps.stop - steps.start
    unit = max(1, round(per_day)) if windows >= 6 * per_day else 1
    length = unit * ceil(windows / unit / _TREND_STEPS)
    places = (steps.stop - 1 - points["window"]) // length
    weight = points["count"] if weighted else np.ones(len(points))
    with np.errstate(invalid="ignore"):
        means = np.bincount(places, weight * points["value"]) / np.bincount(places, weight)
    means = means[: windows // length][::-1]
    if np.count_nonzero(~np.isnan(means)) < 3:
        return None
    score, change, centre, _ = (float(each[0]) for each in mann_kendall(means[None]))
    is_clear = abs(score) >= _TREND_Z and abs(change) > _TREND_CHANGE * abs(centre)
    return TrendLine(int(np.sign(change)) * is_clear, centre - change / 2, centre + change / 2)
