"""Running the detectors over a span's new points, and storing those with their incidents."""

from dataclasses import dataclass, field
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from evalcore.monitoring.explaining import Explainer
from evalcore.monitoring.measuring import Key
from evalcore.monitoring.points import Points, no_points
from evalcore.monitoring.series import StoredSeries
from evalcore.monitoring.state import State
from evalcore.monitoring.streams import Streams
from evalcore.monitoring.tracking import Episode, Tracker
from evalcore.settings.monitor import LEVELS, TRAFFIC, MetricSettings
from evalcore.stats.detectors.assessment import assess
from evalcore.stats.detectors.series import Series, look_up
from evalcore.stats.detectors.silence import Silence
from evalcore.store.store import Store

EXPLAINED_PER_SERIES = 30
"""In one span. A backtest's older incidents go without slices and examples."""


@dataclass
class Judged:
    """What is to be stored of one series."""

    series: StoredSeries
    points: Points
    first_row: int
    incidents: list[dict[str, Any]]


@dataclass
class Judge:
    store: Store
    state: State
    streams: Streams
    zone: ZoneInfo
    _levels: dict[str, tuple[Any, Any]] = field(default_factory=dict)

    def judge(self, stored: StoredSeries, new: Points | None, first: int, end: int) -> Judged:
        """Take in a series' new points, of which those from window `first` on can alarm.

        A metric's whole comes before its slices: they raise nothing that it has raised already.
        """
        monitor, grid, key = self.state.monitor, self.state.grid, stored.key
        metric = monitor.watched[key.metric]
        tracker = Tracker(metric, monitor.cooldown / monitor.window, grid.per_day, stored.episode)
        explained = stored.episode and (stored.episode.opened, stored.episode.alarmed)
        points, first_row = no_points(metric), 0
        if new is not None:
            with self.store.read() as connection:
                points, first_row = stored.extend(stored.past(connection, metric, grid), new)
            series = stored.for_detectors(points, metric, grid, self.zone)
            sensitivity = metric.sensitivity or monitor.sensitivity
            seen = assess(series, metric.side, list(metric.thresholds.values()), sensitivity)
            for name in ("expected", "low", "high"):
                points[name][first_row:] = getattr(seen.signal, name)[first_row:]
            if key.metric != TRAFFIC or TRAFFIC in monitor.metrics:
                # A window that has grown since it was handled may open an incident after all.
                again = tracker.ongoing is None and stored.id is not None
                start = max(first_row, int(np.searchsorted(series.window, first - again)))
                levels = tracker.follow(series, seen, start, self._covered(key, series))
                if not key.slice:
                    self._levels[key.metric] = (series.window, levels)
        tracker.lapse(stored.last_window, end)
        stored.episode = tracker.latest
        episodes = list(tracker.changed.values())
        rows = [self._incident(key, metric, episode) for episode in episodes]
        explainer = Explainer(self.streams[metric.reads], grid, metric, key.slice)
        for episode, row in list(zip(episodes, rows, strict=True))[-EXPLAINED_PER_SERIES:]:
            if (episode.opened, episode.alarmed) != explained:
                row["concentration"], row["examples"] = explainer.explain(episode)
        return Judged(stored, points, first_row, rows)

    def _covered(self, key: Key, series: Series) -> Any:
        if key.slice and key.metric in self._levels:
            return look_up(*self._levels[key.metric], series.window, -1)
        return np.full(len(series), -1)

    def _incident(self, key: Key, metric: MetricSettings, episode: Episode) -> dict[str, Any]:
        grid, alarm = self.state.grid, episode.alarm
        level, opened = LEVELS[alarm.level], grid.start(episode.opened)
        return key._asdict() | {
            "occasion": opened.isoformat(),
            "kind": episode.kind,
            "level": level,
            "opened": opened,
            "resolved": None if episode.resolved is None else grid.start(episode.resolved),
            "ending": episode.ending,
            "seen": grid.start(episode.alarmed),
            "value": alarm.value,
            "expected": alarm.expected,
            "threshold": metric.thresholds.get(level) if alarm.kind == "threshold" else None,
            "suffix": metric.suffix,
        }


def silence_incident(state: State, silence: Silence) -> dict[str, Any]:
    start = state.grid.start
    return Key(TRAFFIC)._asdict() | {
        "occasion": f"silence {start(silence.began).isoformat()}",
        "kind": "silence",
        "level": "error",
        "opened": start(silence.noticed),
        "resolved": None if silence.ended is None else start(silence.ended),
        "ending": None if silence.ended is None else "recovered",
        "seen": start(silence.began),
        "value": 0.0,
        "expected": silence.missing,
        "suffix": "",
    }
