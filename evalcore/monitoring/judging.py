"""Running the detectors over a span's new points, and finding the incidents among them."""

from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np

from evalcore.monitoring.episodes import Episode
from evalcore.monitoring.explaining import Concentration, Example, Explainer
from evalcore.monitoring.incidents import Incident, Selection, list_incidents
from evalcore.monitoring.joining import Fault, Part, join
from evalcore.monitoring.measuring import Key
from evalcore.monitoring.points import Points, no_points
from evalcore.monitoring.series import StoredSeries
from evalcore.monitoring.state import State
from evalcore.monitoring.streams import Streams
from evalcore.monitoring.tracking import Tracker
from evalcore.settings.monitor import LEVELS, TRAFFIC, MetricSettings
from evalcore.stats.detectors.assessment import assess
from evalcore.stats.detectors.series import Series, look_up
from evalcore.stats.detectors.silence import Silence
from evalcore.store.store import Store

EXPLAINED_PER_METRIC = 50
"""In one span. A backtest's older incidents go without slices and examples."""


@dataclass
class Judged:
    """What is to be stored of one series."""

    series: StoredSeries
    points: Points
    first_row: int
    episodes: list[Episode]
    """Those that are open, or were in this span."""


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
        episodes = {tracker.ongoing.opened: tracker.ongoing} if tracker.ongoing else {}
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
        return Judged(stored, points, first_row, list((episodes | tracker.changed).values()))

    def incidents(self, judged: list[Judged], end: int) -> list[dict[str, Any]]:
        """Return the rows of the incidents that have opened or changed."""
        still_open = list_incidents(self.store, Selection(self.state.name, only_open=True))
        stored = {(incident.metric, incident.occasion): incident for incident in still_open}
        rows = []
        for name, own in groupby(judged, lambda each: each.series.key.metric):
            parts = [Part(each.series.key.slice, e) for each in own for e in each.episodes]
            faults = join(parts, partial(self._blamed_slice, name))
            for age, fault in enumerate(reversed(faults)):
                occasion = self.state.grid.start(fault.opened).isoformat() + fault.first_slice
                before = stored.pop((name, occasion), None)
                if row := self._changes(name, fault, before, age < EXPLAINED_PER_METRIC):
                    rows.append(row | {"metric": name, "occasion": occasion})
        for (name, occasion), incident in stored.items():
            if incident.kind != "silence":  # The series that kept it open is watched no more.
                ended = {"resolved": self.state.grid.start(end), "ending": "lapsed"}
                rows.append(ended | {"metric": name, "occasion": occasion})
        return rows

    def _covered(self, key: Key, series: Series) -> Any:
        if key.slice and key.metric in self._levels:
            return look_up(*self._levels[key.metric], series.window, -1)
        return np.full(len(series), -1)

    def _explain(self, name: str, part: Part) -> tuple[Concentration | None, list[Example]]:
        metric = self.state.monitor.watched[name]
        explainer = Explainer(self.streams[metric.reads], self.state.grid, metric, part.slice)
        return explainer.explain(part.episode)

    def _blamed_slice(self, name: str, part: Part) -> str | None:
        concentration, _ = self._explain(name, part)
        return concentration["slice"] if concentration else None

    def _changes(
        self, name: str, fault: Fault, before: Incident | None, explain: bool
    ) -> dict[str, Any]:
        start, part = self.state.grid.start, fault.gravest
        row = self._figures(self.state.monitor.watched[name], part)
        told = before and (LEVELS.index(before.level), before.threshold is not None)
        if not told or told < part.episode.alarm.gravity:
            row |= {"opened": start(fault.opened), "resolved": None, "ending": None}
            if explain:
                row["concentration"], row["examples"] = self._explain(name, part)
        elif before and (before.slice, before.seen) == (part.slice, row["seen"]):
            row = {"kind": row["kind"]} if before.kind != row["kind"] else {}
        else:  # The part that the incident tells of has resolved before the others.
            row = {}
        if (last := fault.last_to_resolve) and last.resolved is not None:
            row |= {"resolved": start(last.resolved), "ending": last.ending}
        return row

    def _figures(self, metric: MetricSettings, part: Part) -> dict[str, Any]:
        alarm, level = part.episode.alarm, LEVELS[part.episode.alarm.level]
        return {
            "slice": part.slice,
            "kind": part.episode.kind,
            "level": level,
            "seen": self.state.grid.start(part.episode.alarmed),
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
