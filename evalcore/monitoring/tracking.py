"""Turning a series' alarms into incidents that open, escalate and resolve."""

import math
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np

from evalcore.settings.monitor import LEVELS, MetricSettings
from evalcore.stats.detectors.series import Integers, Series, Signal

if TYPE_CHECKING:  # It loads SciPy, which those who only show incidents can do without.
    from evalcore.stats.detectors.assessment import Assessment

Kind = Literal["threshold", "outlier", "shift", "trend", "silence"]
Ending = Literal["recovered", "settled", "lapsed"]
"""It came back; it stayed where it went, which is now usual; or it has no values any more."""

_INFO, _WARNING, _ERROR = range(3)
_SHIFT_WINDOWS = 3
_SEVERE_STRENGTH = 3
_RECOVERY_ODDS = 5.0
"""The log-likelihood ratio of "back to usual" over "still bad" at which an incident resolves."""
_SINGLE_VALUES_TO_RECOVER = 3
_NEAR, _MARGIN = 0.02, 0.1
_LAPSE_DAYS, _LAPSE_WINDOWS = 3, 6


class Alarm(NamedTuple):
    kind: Kind
    level: int
    side: int
    span: int
    value: float
    expected: float | None


@dataclass
class Episode:
    """An incident of one series, in window numbers, with what it takes to go on tracking it."""

    opened: int
    alarm: Alarm
    """What opened it or last raised its level."""
    alarmed: int
    """The window of `alarm`."""
    usual: float
    margin: float
    """If `usual` had to be put on the good side of a threshold: by how much."""
    bad: float
    last_bad: int
    last_alarm: int
    kind: Kind
    bad_windows: int = 1
    recovery: float = 0.0
    calm_since: int | None = None
    resolved: int | None = None
    ending: Ending | None = None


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
            if not (self.ongoing or raised[row]):
                continue
            window = int(series.window[row])
            self.lapse(int(series.window[max(row - 1, 0)]), window)
            episode = self.ongoing
            alarms = self._alarms(series, seen, row) if raised[row] else []
            if episode:
                self._continue(episode, alarms, series, seen.signal, row)
            else:
                fresh = (alarm for alarm in alarms if self._is_fresh(series, row, alarm.span))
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
            episode.resolved, episode.ending = due, "lapsed"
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

    def _is_fresh(self, series: Series, row: int, span: int) -> bool:
        """An alarm that rests on windows of the last incident is only its echo."""
        return not self.latest or series.window[max(0, row - span + 1)] > self.latest.last_bad

    def _open(self, window: int, alarm: Alarm) -> None:
        usual, margin = self._goal(alarm)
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
        )

    def _goal(self, alarm: Alarm) -> tuple[float, float]:
        """Return the value to which the metric must come back, and the episode's margin."""
        if alarm.kind == "threshold":
            limit, expected = next(iter(self.metric.thresholds.values())), alarm.expected
            # A value that hovers round its threshold must not open an incident at every crossing.
            if expected is None or alarm.side * (limit - expected) < _NEAR * abs(limit):
                margin = _MARGIN * abs(limit)
                return limit - alarm.side * margin, margin
        assert alarm.expected is not None
        return alarm.expected, 0.0

    def _continue(
        self, episode: Episode, alarms: list[Alarm], series: Series, signal: Signal, row: int
    ) -> None:
        window = int(series.window[row])
        before = (episode.alarm, episode.kind)
        recovery = _recovery(episode, series, signal, row)
        # After a recovery, alarms over several windows still hold the bad ones for a while.
        alarms = [a for a in alarms if a.span == 1 or a.kind == "trend" or recovery <= 0]
        if alarms:
            self._escalate(episode, alarms, window)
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
        if episode.calm_since is not None and episode.recovery >= _RECOVERY_ODDS and not alarms:
            if window + 1 - episode.calm_since >= self.cooldown:
                episode.resolved, episode.ending = episode.calm_since, "recovered"
        elif window - episode.last_alarm >= max(series.day, 6, self.cooldown):
            episode.resolved = window
            episode.ending = "settled" if episode.calm_since is None else "recovered"
        if episode.resolved is not None or before != (episode.alarm, episode.kind):
            self.changed[episode.opened] = episode

    def _escalate(self, episode: Episode, alarms: list[Alarm], window: int) -> None:
        alarm = alarms[0]
        episode.last_alarm = window
        if alarm.side == episode.alarm.side and alarm.kind != "trend":
            episode.bad += (alarm.value - episode.bad) / 3
        is_first_breach = alarm.kind == "threshold" and episode.kind != "threshold"
        if alarm.level > episode.alarm.level or is_first_breach:
            episode.alarm, episode.alarmed = alarm, window
        if alarm.kind == "threshold":
            episode.kind = "threshold"
        elif episode.kind != "threshold" and alarms[-1].kind == "trend":
            episode.kind = "trend"


def _adds_to(level: int, alarm: Alarm) -> bool:
    """A slice that merely moves more clearly than the whole is no news. A graver breach is."""
    return (alarm.level if alarm.kind == "threshold" else min(alarm.level, _WARNING)) > level


def _recovery(episode: Episode, series: Series, signal: Signal, row: int) -> float:
    """Return a window's evidence that the value is back to usual rather than still bad."""
    value, count, noise = (float(each[row]) for each in (series.value, series.count, signal.noise))
    usual, bad = episode.usual, episode.bad
    if noise > 0:
        # Halfway down from a peak is no recovery: what counts is the least that would be bad.
        edge = signal.high[row] if bad > usual else signal.low[row]
        reach = max(abs(float(edge - signal.expected[row])), noise)
        reach = min(reach, episode.margin or reach)
        bad = min(max(bad, usual - reach), usual + reach)
    nearer = (abs(value - bad) - abs(value - usual)) or 1e-12
    if series.shape == "rate":
        middle = min(max((usual + bad) / 2, 0.1), 99.9)
        noise = max(math.sqrt(middle * (100 - middle) / count), noise if noise > 0 else 0)
    if not noise > 0:
        return math.copysign(_RECOVERY_ODDS / _SINGLE_VALUES_TO_RECOVER + 1e-9, nearer)
    odds = ((value - bad) ** 2 - (value - usual) ** 2) / (2 * noise**2)
    # The normal curve overrates what a few events can show.
    return max(-count, min(odds, count / 2))
