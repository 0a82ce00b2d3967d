"""One call of a monitor. Its steps are ordered here, for plain calls and for flows alike."""

import logging
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from evalcore.errors import EvalcoreError
from evalcore.events.upkeep import maintain
from evalcore.monitoring.checking import Checker
from evalcore.monitoring.collecting import collect
from evalcore.monitoring.incidents import Incident, changed_in_call, mark_told, untold
from evalcore.monitoring.log_files import broken_lines
from evalcore.monitoring.state import (
    State,
    begin_call,
    change,
    forget_monitor,
    forget_windows,
    read_state,
)
from evalcore.notify.outbox import deliver, enqueue
from evalcore.reports.incident_text import incident_document, incident_message
from evalcore.reports.numbers import counted
from evalcore.settings.monitor import Monitor, load_monitor
from evalcore.settings.project import Project
from evalcore.store.store import Store

log = logging.getLogger(__name__)

ARCHIVE_AGE = timedelta(days=7)
"""A log that had ended this long before the monitor's first call is an archive, not an outage."""


@dataclass(frozen=True)
class MonitorOptions:
    until: datetime | None = None
    replay: bool = False
    reset: bool = False
    score_old: bool = False


@dataclass(frozen=True)
class Call:
    project: Project
    name: str
    end: int
    """The first window that has not closed."""
    now: datetime
    score_old: bool


@dataclass(frozen=True)
class MonitorResult:
    project: Project
    monitor: str
    windows: int
    events: int
    broken: int
    late: int
    scored: int
    incidents: list[Incident]
    """Those that this call opened or changed."""
    stopped: EvalcoreError | None = None
    """Why the scoring stopped early. All else was done."""

    @property
    def summary(self) -> dict[str, Any]:
        counts = ("monitor", "windows", "events", "broken", "late", "scored")
        return {name: getattr(self, name) for name in counts} | {
            "scoring_stopped": self.stopped and str(self.stopped),
            "incidents": [incident_document(each, self.project) for each in self.incidents],
        }

    @property
    def sentence(self) -> str:
        if not self.windows and not self.events and not self.incidents:
            return "No window with events has closed since the last call."
        scored = f", scored {counted(self.scored, 'answer')}" if self.scored else ""
        changed = f"{counted(len(self.incidents), 'incident')} opened or changed"
        handled = f"{counted(self.windows, 'window')} with {counted(self.events, 'event')}"
        return f"Handled {handled}{scored}: {changed if self.incidents else 'no new incident'}."


def read_logs(call: Call) -> None:
    with Store.open(call.project) as store:
        collect(store, read_state(store, call.name), call.project.zone)


def score_sample(call: Call) -> tuple[int, EvalcoreError | None]:
    from evalcore.monitoring.scoring import score_windows

    scored = 0
    with Store.open(call.project) as store:
        state = read_state(store, call.name)
        try:
            for count in score_windows(
                store, call.project, state, call.end, call.now, call.score_old
            ):
                scored += count
        except EvalcoreError as error:  # Latency and errors must be watched all the same.
            return scored, error
    return scored, None


def check_windows(call: Call) -> None:
    with Store.open(call.project) as store:
        Checker(store, call.name, call.project.zone).check(call.end)


def announce(call: Call) -> None:
    with Store.open(call.project) as store:
        state, told = read_state(store, call.name), {}
        for incident in untold(store, call.name):
            told[incident.id] = incident.announced
            if _is_worth_telling(incident, state):
                enqueue(store, call.project, incident_message(incident, call.project))
                told[incident.id] = incident.level
        mark_told(store, told)
        with store.write() as connection:
            change(connection, call.name, checked=call.now)
        deliver(store, call.project)


def _ends_an_archive(incident: Incident, state: State) -> bool:
    is_silent = incident.kind == "silence" and incident.resolved is None
    return is_silent and incident.opened < state.started - ARCHIVE_AGE


def _is_worth_telling(incident: Incident, state: State) -> bool:
    if incident.resolved is None:
        return incident.announced != incident.level and not _ends_an_archive(incident, state)
    if incident.announced:
        return True
    # One that came and went between two calls of a live monitor is news. A backtest's is not.
    delay = state.monitor.window + state.monitor.wait
    return state.checked is not None and incident.resolved > state.checked - delay


def tidy_events(call: Call) -> None:
    with Store.open(call.project) as store:
        maintain(store, call.project)


@dataclass(frozen=True)
class Steps:
    read_logs: Callable[[Call], None] = read_logs
    score_sample: Callable[[Call], tuple[int, EvalcoreError | None]] = score_sample
    check_windows: Callable[[Call], None] = check_windows
    announce: Callable[[Call], None] = announce
    tidy_events: Callable[[Call], None] = tidy_events


def run_monitor(
    project: Project, file: Path, options: MonitorOptions, steps: Steps
) -> MonitorResult:
    """Handle every window that has closed since the last call. A second caller waits its turn."""
    monitor = load_monitor(file)
    with Store.open(project) as store, store.lock(f"monitor:{monitor.name}"):
        now = datetime.now(UTC)
        before = _begin(store, project, monitor, file.resolve(), options, now)
        closed = min(now - monitor.wait, options.until or now)
        call = Call(project, monitor.name, before.grid.number(closed), now, options.score_old)
        if monitor.source:
            steps.read_logs(call)
        scored, stopped = steps.score_sample(call) if monitor.scoring else (0, None)
        steps.check_windows(call)
        steps.announce(call)
        steps.tidy_events(call)
        after = read_state(store, monitor.name)
        gained = (
            getattr(after, n) - getattr(before, n) for n in ("windows", "events", "broken", "late")
        )
        windows, events, broken, late = (max(0, count) for count in gained)
        _warn_of_losses(store, monitor, broken, late)
        incidents = changed_in_call(store, after)
        if options.until is None and any(_ends_an_archive(each, after) for each in incidents):
            log.info("The events ended long ago, which counts as silence. `--until` avoids that.")
    return MonitorResult(
        project, monitor.name, windows, events, broken, late, scored, incidents, stopped
    )


def _begin(
    store: Store,
    project: Project,
    monitor: Monitor,
    file: Path,
    options: MonitorOptions,
    now: datetime,
) -> State:
    state = begin_call(store, project, monitor, file, now)
    if options.reset:
        forget_monitor(store, monitor.name)
        return begin_call(store, project, monitor, file, now)
    if options.replay:
        with store.write() as connection:
            forget_windows(connection, monitor.name)
        return read_state(store, monitor.name)
    return state


def _warn_of_losses(store: Store, monitor: Monitor, broken: int, late: int) -> None:
    if broken:
        shown = broken_lines(store, monitor.name)[-min(broken, 3) :]
        places = "".join(f"\n  {path}, line {line}: {cause}" for path, line, cause in shown)
        log.warning("Set aside %s.%s", counted(broken, "broken line"), places)
    if late:
        log.warning(
            "%s came too late to be counted. Raise `grace`, or count them with `--replay`.",
            counted(late, "event"),
        )
