"""A stretch in which one series is not as usual, and the evidence that it is over."""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

from evalcore.stats.detectors.series import Series, Signal

Kind = Literal["threshold", "outlier", "shift", "trend", "silence"]
Ending = Literal["recovered", "settled", "lapsed"]
"""It came back; it stayed where it went, which is now usual; or it has no values any more."""

RECOVERY_ODDS = 5.0
"""The log-likelihood ratio of "back to usual" over "still bad" at which an episode ends."""
_SINGLE_VALUES_TO_RECOVER = 3


class Alarm(NamedTuple):
    kind: Kind
    level: int
    side: int
    span: int
    value: float
    expected: float | None

    @property
    def gravity(self) -> tuple[int, bool]:
        return self.level, self.kind == "threshold"


@dataclass
class Episode:
    """In window numbers, with what it takes to go on tracking it."""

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
    lately: float = 0.0
    """The mean value since the last alarm, in which each window weighs as much as its events."""
    lately_events: float = 0.0
    resolved: int | None = None
    closed: int | None = None
    """The window by which it was certain that it had resolved."""
    ending: Ending | None = None
    incident: tuple[int, str] | None = None
    """The first window and the slice of the episode that began the incident it is part of."""
    last_incident: tuple[int, str] | None = None
    """That of the series' episode before this one."""

    def note_value(self, value: float, events: float) -> None:
        self.lately_events += events
        self.lately += (value - self.lately) * events / self.lately_events

    def end(self, ending: Ending, resolved: int, closed: int) -> None:
        self.ending, self.resolved, self.closed = ending, resolved, closed


def band_reach(signal: Signal, row: int, side: float) -> float:
    """Return how far a window's expected band reaches to one side of what was expected."""
    edge = signal.high[row] if side > 0 else signal.low[row]
    return abs(float(edge - signal.expected[row]))


def recovery_evidence(episode: Episode, series: Series, signal: Signal, row: int) -> float:
    """Return a window's evidence that the value is back to usual rather than still bad."""
    usual, bad, expected = episode.usual, episode.bad, float(signal.expected[row])
    as_then = _evidence(series, signal, row, usual, bad, episode.margin)
    alarm = episode.alarm
    if episode.kind not in ("outlier", "shift") or alarm.expected is None:
        return as_then
    departure = alarm.value - alarm.expected
    if not abs(expected - usual) > abs(departure) / 2:
        return as_then
    # The rhythm has moved on. What was usual at seven in the morning is no recovery at noon.
    if min(alarm.expected, expected) > 0 and (
        series.shape == "total" or -alarm.expected <= departure < 0
    ):
        pace = expected / alarm.expected
        as_now = _evidence(series, signal, row, expected, alarm.value * pace, 0) * min(pace, 1)
    else:
        as_now = _evidence(series, signal, row, expected, expected + departure, 0)
    # But in time the bad values become what is expected.
    unspoilt = min((series.ordinal + row) // 4, series.day)
    return as_now if series.window[row] - episode.opened < unspoilt else min(as_now, as_then)


def _evidence(
    series: Series, signal: Signal, row: int, usual: float, bad: float, margin: float
) -> float:
    value, count, noise = (float(each[row]) for each in (series.value, series.count, signal.noise))
    if noise > 0:
        # Halfway down from a peak is no recovery: what counts is the least that would be bad.
        reach = max(band_reach(signal, row, bad - usual), noise)
        reach = min(reach, margin or reach)
        bad = min(max(bad, usual - reach), usual + reach)
    nearer = (abs(value - bad) - abs(value - usual)) or 1e-12
    if series.shape == "rate":
        middle = min(max((usual + bad) / 2, 0.1), 99.9)
        noise = max(math.sqrt(middle * (100 - middle) / count), noise if noise > 0 else 0)
    if not noise > 0:
        return math.copysign(RECOVERY_ODDS / _SINGLE_VALUES_TO_RECOVER + 1e-9, nearer)
    odds = ((value - bad) ** 2 - (value - usual) ** 2) / (2 * noise**2)
    # The normal curve overrates what a few events can show.
    return max(-count, min(odds, count / 2))
