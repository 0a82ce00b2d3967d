"""Handling the windows that have closed since the last call: once each, and oldest first."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from sqlalchemy import Connection, delete

from evalcore.events.reading import EARLIEST
from evalcore.monitoring.incidents import Selection, close, list_incidents, record
from evalcore.monitoring.judging import Judge, Judged, silence_incident
from evalcore.monitoring.measuring import Key, measure, spans
from evalcore.monitoring.points import Points
from evalcore.monitoring.series import StoredSeries, definition_of
from evalcore.monitoring.state import change, read_state
from evalcore.monitoring.streams import open_streams
from evalcore.settings.monitor import TRAFFIC, MetricSettings, Reads
from evalcore.stats.detectors.series import history_of
from evalcore.stats.detectors.silence import Silence, detect_silences
from evalcore.store.schema.monitors import monitor_series
from evalcore.store.store import Store

log = logging.getLogger(__name__)

_TRAFFIC = Key(TRAFFIC)
Row = dict[str, Any]


class Checker:
    """Each span is stored together with the watermark, so a call can be cut off at any point."""

    def __init__(self, store: Store, name: str, zone: ZoneInfo) -> None:
        self._store, self._zone = store, zone
        self._state = read_state(store, name)
        self._grid, self._metrics = self._state.grid, self._state.monitor.watched
        self._streams = open_streams(store, self._state.monitor, zone)
        with store.read() as connection:
            self._series = StoredSeries.all_of(connection, name)

    def check(self, end: int) -> None:
        """Handle the windows before `end`.

        The watermark stops after the last of them that holds events, so a log that is shipped
        late loses nothing. Only the search for silence goes on to `end`.
        """
        first = self._grid.number(EARLIEST)
        if (watermark := self._state.watermark) is not None:
            self._drop_outdated_series(watermark)
            self._backfill(watermark)
            self._count_late(watermark)
            first = watermark - self._has_grown(watermark - 1)
        handled = self._state.events
        for low, high in spans(self._streams.requests, self._grid, first, end):
            found = self._measure("requests", self._metrics, (low, high))
            if _TRAFFIC in found:
                start = first if self._state.watermark is not None else low
                first = int(found[_TRAFFIC]["window"][-1]) + 1
                for reads in ("scores", "ratings"):
                    found |= self._measure_far(reads, self._metrics, start, first)
                self._handle(found, first)
        self._look_for_silence(end)
        if self._state.watermark is not None and self._state.passed is None:
            self._count_late(self._state.watermark)
        if self._state.events > handled:
            self._warn_of_idle_metrics()

    def _measure(
        self, reads: Reads, metrics: Mapping[str, MetricSettings], span: tuple[int, int]
    ) -> dict[Key, Points]:
        lately = span[0] - history_of(self._grid.per_day) // 4
        followed = {key.slice for key, each in self._series.items() if each.last_window >= lately}
        own = {name: metric for name, metric in metrics.items() if metric.reads == reads}
        return measure(self._streams[reads], own, self._grid, span, followed) if own else {}

    def _measure_far(
        self, reads: Reads, metrics: Mapping[str, MetricSettings], first: int, end: int
    ) -> dict[Key, Points]:
        found: dict[Key, Points] = {}
        for span in spans(self._streams[reads], self._grid, first, end):
            for key, points in self._measure(reads, metrics, span).items():
                found[key] = np.concatenate([found[key], points]) if key in found else points
        return found

    def _traffic(self) -> Points:
        with self._store.read() as connection:
            return self._series[_TRAFFIC].past(connection, self._metrics[TRAFFIC], self._grid)

    def _has_grown(self, window: int) -> bool:
        """The newest window is measured again if it has gained events since it was handled."""
        tables = self._streams.requests.scan(
            [], self._grid.edge(window), self._grid.edge(window + 1)
        )
        return bool(sum(map(len, tables)) > self._traffic()["value"][-1])

    def _count_late(self, watermark: int) -> None:
        """Whatever the older windows have gained since the last call came too late."""
        state = self._state
        passed = self._streams.requests.count_before(self._grid.edge(watermark - 1))
        late = state.late + (0 if state.passed is None else max(0, passed - state.passed))
        with self._store.write() as connection:
            change(connection, state.name, passed=passed, late=late)
        self._state = replace(state, passed=passed, late=late)

    def _judge(
        self, found: dict[Key, Points], first: int, end: int
    ) -> tuple[list[Judged], list[Row]]:
        judge = Judge(self._store, self._state, self._streams, self._zone)
        for key in found.keys() - self._series.keys():
            self._series[key] = StoredSeries(key, definition_of(self._metrics[key.metric]))
        judged = [
            judge.judge(series, found.get(key), first, end)
            for key, series in sorted(self._series.items())
            if key in found or (series.episode and series.episode.resolved is None)
        ]
        return judged, judge.incidents(judged, end)

    def _save(self, connection: Connection, judged: list[Judged], incidents: list[Row]) -> None:
        for each in judged:
            each.series.save(connection, self._state.name, each.points, each.first_row)
        # New incidents are numbered in the order in which they opened.
        for row in sorted(incidents, key=lambda row: row.get("opened", self._state.started)):
            record(connection, self._state, row)

    def _handle(self, found: dict[Key, Points], end: int) -> None:
        state, new = self._state, found[_TRAFFIC]
        start = int(new["window"][0]) if state.watermark is None else state.watermark
        counted = self._traffic()["value"][-1] if new["window"][0] < start else 0
        judged, incidents = self._judge(found, start, end)
        traffic = next(each for each in judged if each.series.key == _TRAFFIC)
        silences = self._silences(traffic.points, traffic.first_row, end)
        incidents += [silence_incident(state, silence) for silence in silences]
        recorded = {row["occasion"] for row in incidents}
        progress: dict[str, Any] = {"watermark": end, "windows": state.windows + end - start}
        progress["passed"] = None
        progress["events"] = state.events + int(new["value"].sum() - counted)
        still_open = list_incidents(self._store, Selection(state.name, TRAFFIC, only_open=True))
        with self._store.write() as connection:
            for incident in still_open:
                # Events that were shipped late show that there was no such silence.
                if incident.kind == "silence" and incident.occasion not in recorded and end > start:
                    close(connection, state, incident, self._grid.start(start), "recovered")
            self._save(connection, judged, incidents)
            change(connection, state.name, measured=self._definitions, **progress)
        self._state = replace(state, **progress)

    def _silences(self, points: Points, first_row: int, end: int) -> list[Silence]:
        metric = self._metrics[TRAFFIC]
        series = self._series[_TRAFFIC].for_detectors(points, metric, self._grid, self._zone)
        sensitivity = metric.sensitivity or self._state.monitor.sensitivity
        return detect_silences(series, first_row, end, sensitivity)

    def _look_for_silence(self, end: int) -> None:
        state = self._state
        if state.watermark is None or end <= state.watermark:
            return
        still_open = list_incidents(self._store, Selection(state.name, TRAFFIC, only_open=True))
        if all(incident.kind != "silence" for incident in still_open):
            points = self._traffic()
            for silence in self._silences(points, len(points), end):
                with self._store.write() as connection:
                    record(connection, state, silence_incident(state, silence))

    def _drop_outdated_series(self, watermark: int) -> None:
        outdated = {key for key, series in self._series.items() if not self._is_current(series)}
        if not outdated:
            return
        still_open = list_incidents(self._store, Selection(self._state.name, only_open=True))
        with self._store.write() as connection:
            for key in outdated:
                this = monitor_series.c.id == self._series.pop(key).id
                connection.execute(delete(monitor_series).where(this))
            for incident in still_open:
                if (incident.metric, incident.slice) in outdated:
                    close(connection, self._state, incident, self._grid.start(watermark), "lapsed")

    def _is_current(self, series: StoredSeries) -> bool:
        metric = self._metrics.get(series.key.metric)
        if metric is None or series.definition != definition_of(metric):
            return False
        return not series.key.slice or series.key.slice.startswith(f"{metric.by}=")

    def _backfill(self, watermark: int) -> None:
        """Give a metric that was added or changed its recent past, without raising incidents."""
        known = self._state.measured
        added = {n: m for n, m in self._metrics.items() if known.get(n) != self._definitions[n]}
        first = watermark - history_of(self._grid.per_day)
        found: dict[Key, Points] = {}
        for reads in {metric.reads for metric in added.values()}:
            found |= self._measure_far(reads, added, first, watermark)
        if added:
            fresh = {key: points for key, points in found.items() if key not in self._series}
            judged, incidents = self._judge(fresh, watermark, watermark)
            with self._store.write() as connection:
                self._save(connection, judged, incidents)
                change(connection, self._state.name, measured=self._definitions)

    @property
    def _definitions(self) -> dict[str, str]:
        return {name: f"{definition_of(m)} by {m.by}" for name, m in self._metrics.items()}

    def _warn_of_idle_metrics(self) -> None:
        for name, metric in self._metrics.items():
            if metric.reads == "requests" and Key(name) not in self._series:
                log.warning(
                    "'%s' has no values: no event has a number in '%s'.", name, metric.column
                )
