"""Turning a series' alarms into episodes that open, escalate and resolve."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from evalcore.monitoring.episodes import (
    RECOVERY_ODDS,
    Alarm,
    Episode,
    Kind,
    band_reach,
    recovery_evidence,
)
from evalcore.settings.monitor import LEVELS, MetricSettings
from evalcore.stats.detectors.series import Integers, Series, Signal

if TYPE_CHECKING:  # It loads SciPy, which those who only show incidents can do without.
    from evalcore.stats.detectors.assessment import Assessment

_INFO, _WARNING, _ERROR = range(3)
_SHIFT_WINDOWS = 3
_SEVERE_STRENGTH = 3
_NEAR, _MARGIN = 0.02, 0.1
_LAPSE_DAYS, _LAPSE_WINDOWS = 3, 6
_HOVER_DAYS = 7


@dataclass
class Tracker:
    metric: MetricSettings
    cooldown: float
    """In windows."""
    per_day: float
    latest: Episode | None = None
    changed: dict[int, Episode] = field(default_factory=dict)
    """The episodes that opened, escalated, changed kind or resolved, by their first window."""

    def follow(self, series: Series, seen: "Assessment", first: int, covered: Integers) -> Integers:
        """Take in the rows from `first` on, and return the open incident's level at each, or -1.

        No incident opens at or below the level that `covered` gives for the rows it rests on.
        """
        raised = (seen.signal.span > 0) | (seen.trend.change != 0) | np.any(seen.breaches, axis=0)
        levels = np.full(len(series), -1)
        if before := self.latest:
            during = (series.window >= before.opened) & (series.window <= before.last_bad)
            levels[during] = before.alarm.level
        for row in range(first, len(series)):
            window = int(series.window[row])
            if settled := self._just_settled(series, window):
                evidence = recovery_evidence(settled, series, seen.signal, row)
                settled.recovery = max(0.0, settled.recovery + evidence)
            if not (self.ongoing or raised[row]):
                continue
            self.lapse(int(series.window[max(row - 1, 0)]), window)
            episode = self.ongoing
            alarms = self._alarms(series, seen, row) if raised[row] else []
            if episode:
                self._continue(episode, alarms, series, seen.signal, row)
            else:
                fresh = (alarm for alarm in alarms if not self._is_echo(alarm, series, seen, row))
                news = (a for a in fresh if _adds_to(covered[: row + 1][-a.span :].max(), a))
                if alarm := next(news, None):
                    self._open(window, alarm)
            if episode := self.ongoing:
                levels[row] = episode.alarm.level
        return levels

    def lapse(self, last_value: int, now: int) -> None:
        """End the incident of a series without a value for days, such as a retired model's."""
        due = last_value + max(round(_LAPSE_DAYS * self.per_day), _LAPSE_WINDOWS)
        if (episode := self.ongoing) and now > due:
            episode.end("lapsed", due, due)
            self.changed[episode.opened] = episode

    @property
    def ongoing(self) -> Episode | None:
        return self.latest if self.latest and self.latest.resolved is None else None

    def _alarms(self, series: Series, seen: "Assessment", row: int) -> list[Alarm]:
        """Return a window's alarms, the gravest first."""
        signal, value = seen.signal, float(series.value[row])
        expected = None if math.isnan(signal.expected[row]) else float(signal.expected[row])
        breached = zip(self.metric.thresholds, seen.breaches, strict=True)
        alarms = [
            Alarm(
                "threshold", LEVELS.index(level), self.metric.side, int(spans[row]), value, expected
            )
            for level, spans in breached
            if spans[row]
        ][::-1]
        if (span := int(signal.span[row])) and expected is not None:
            strength = float(signal.strength[row])
            # Where the user set thresholds, those alone say what is an error.
            severe = abs(strength) >= _SEVERE_STRENGTH and not self.metric.thresholds
            kind: Kind = "outlier" if span == 1 else "shift"
            moved = expected + float(signal.departure[row])
            side = 1 if strength > 0 else -1
            alarms.append(Alarm(kind, _ERROR if severe else _WARNING, side, span, moved, expected))
        if change := float(seen.trend.change[row]):
            start, span = float(seen.trend.start[row]), int(seen.trend.windows[row])
            alarms.append(
                Alarm("trend", _INFO, 1 if change > 0 else -1, span, start + change, start)
            )
        return alarms

    def _just_settled(self, series: Series, window: int) -> Episode | None:
        """Return the episode whose new level still holds, while the past has the old one in it."""
        episode = self.latest
        if episode and episode.ending == "settled" and episode.recovery < RECOVERY_ODDS:
            return episode if window - episode.last_alarm < series.history // 2 else None
        return None

    def _is_echo(self, alarm: Alarm, series: Series, seen: "Assessment", row: int) -> bool:
        """Whether an alarm is only what is left of the last episode."""
        if not self.latest:
            return False
        window, last_bad = int(series.window[row]), self.latest.last_bad
        if series.window[max(0, row - alarm.span + 1)] <= last_bad:
            return True
        # Single values stay restless for a while, and their means stray a little further.
        is_restless = window - last_bad < self.per_day and not seen.signal.noise[row] >= 0
        if (
            is_restless
            and alarm.kind == "shift"
            and abs(seen.signal.strength[row]) < _SEVERE_STRENGTH
        ):
            return True
        settled = self._just_settled(series, window)
        if not settled or alarm.kind == "threshold" or alarm.side != settled.alarm.side:
            return False
        step = min(abs(settled.bad - settled.usual), band_reach(seen.signal, row, alarm.side))
        return alarm.side * (alarm.value - settled.bad) < step

    def _open(self, window: int, alarm: Alarm) -> None:
        usual, margin = self._goal(window, alarm)
        self.latest = self.changed[window] = Episode(
            opened=window,
            alarm=alarm,
            alarmed=window,
            usual=usual,
            margin=margin,
            bad=alarm.value,
            last_bad=window,
            last_alarm=window,
            kind=alarm.kind,
            last_incident=self.latest.incident if self.latest else None,
        )

    def _goal(self, window: int, alarm: Alarm) -> tuple[float, float]:
        """Return the value to which the metric must come back, and the episode's margin."""
        if alarm.kind == "threshold":
            limit, expected = self._first_limit, alarm.expected
            # A value that hovers round its threshold must not open an incident at every crossing.
            before = self.latest
            is_relapse = before and window - before.last_bad < _HOVER_DAYS * self.per_day
            near = _MARGIN if is_relapse else _NEAR
            if expected is None or alarm.side * (limit - expected) < near * abs(limit):
                margin = _MARGIN * abs(limit)
                return limit - alarm.side * margin, margin
        assert alarm.expected is not None
        return alarm.expected, 0.0

    def _continue(
        self, episode: Episode, alarms: list[Alarm], series: Series, signal: Signal, row: int
    ) -> None:
        window = int(series.window[row])
        before = (episode.alarm, episode.kind)
        recovery = recovery_evidence(episode, series, signal, row)
        # After a recovery, alarms over several windows still hold the bad ones for a while.
        alarms = [a for a in alarms if a.span == 1 or a.kind == "trend" or recovery <= 0]
        if alarms:
            self._escalate(episode, alarms, window)
        else:
            episode.note_value(float(series.value[row]), float(series.count[row]))
        if any(alarm.span == 1 or recovery <= 0 for alarm in alarms):
            episode.recovery = 0
        else:
            episode.recovery = max(0.0, episode.recovery + recovery)
        if not episode.recovery:
            episode.last_bad, episode.calm_since = window, None
            episode.bad_windows += 1
        elif episode.calm_since is None:
            episode.calm_since = window
        if episode.kind == "outlier" and episode.bad_windows >= _SHIFT_WINDOWS:
            episode.kind = "shift"
        # A value that hovers at its threshold has weeks in which to look recovered by chance.
        hovers = abs(signal.expected[row] - episode.usual) < 2.5 * episode.margin
        enough = RECOVERY_ODDS * (2 if hovers and signal.noise[row] > 0 else 1)
        if episode.calm_since is not None and episode.recovery >= enough and not alarms:
            if window + 1 - episode.calm_since >= self.cooldown:
                episode.end("recovered", episode.calm_since, window)
        elif window - episode.last_alarm >= max(series.day, 6, self.cooldown):
            self._end_quietly(episode, window)
        if episode.resolved is not None or before != (episode.alarm, episode.kind):
            self.changed[episode.opened] = episode

    def _end_quietly(self, episode: Episode, window: int) -> None:
        """A day without alarms ends an episode, unless the value still hovers at a threshold."""
        lately = episode.lately
        if episode.kind == "threshold":
            clear = self.metric.side * (self._first_limit - lately)
            is_lasting = window - episode.last_alarm >= _HOVER_DAYS * self.per_day
            is_clear = not episode.margin and clear > _MARGIN * abs(self._first_limit)
            if not (is_clear or (is_lasting and clear > 0)):
                return
        least_bad = min(abs(value - episode.usual) for value in (episode.bad, episode.alarm.value))
        if episode.alarm.side * (lately - episode.usual) < least_bad / 2:
            episode.end("recovered", window, window)
        else:
            episode.bad, episode.recovery = lately, 0
            episode.end("settled", window, window)

    @property
    def _first_limit(self) -> float:
        return next(iter(self.metric.thresholds.values()))

    def _escalate(self, episode: Episode, alarms: list[Alarm], window: int) -> None:
        alarm = alarms[0]
        episode.last_alarm, episode.lately_events = window, 0
        if alarm.side == episode.alarm.side and alarm.kind != "trend":
            episode.bad += (alarm.value - episode.bad) / 3
        if alarm.gravity > episode.alarm.gravity:
            episode.alarm, episode.alarmed = alarm, window
        if alarm.kind == "threshold":
            episode.kind = "threshold"
        elif episode.kind != "threshold" and alarms[-1].kind == "trend":
            episode.kind = "trend"


def _adds_to(level: int, alarm: Alarm) -> bool:
    """A slice that merely moves more clearly than the whole is no news. A graver breach is."""
    return (alarm.level if alarm.kind == "threshold" else min(alarm.level, _WARNING)) > level
