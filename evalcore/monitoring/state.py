"""What the store remembers of a monitor from one call to the next."""

import logging
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any

from sqlalchemy import Connection, Row, delete, select, update

from evalcore.errors import InputError, suggest
from evalcore.events.clock import MICROSECOND
from evalcore.events.kinds import LOG_PREFIX
from evalcore.events.upkeep import remove_kind
from evalcore.monitoring.grid import Grid
from evalcore.settings.monitor import Monitor, load_monitor
from evalcore.settings.project import Project
from evalcore.store.schema.monitors import incidents, monitor_files, monitor_series, monitors
from evalcore.store.store import Store

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class State:
    monitor: Monitor
    """Its settings at the latest call."""
    file: str
    grid: Grid
    measured: dict[str, str]
    started: datetime
    checked: datetime | None
    calls: int
    watermark: int | None
    """The window after the last one that was handled and held events."""
    passed: int | None
    windows: int
    events: int
    broken: int
    late: int

    @property
    def name(self) -> str:
        return self.monitor.name


def _state(row: Row[Any]) -> State:
    values = row._asdict()
    del values["name"]
    monitor = Monitor.model_validate_json(values.pop("settings"))
    return State(monitor, grid=Grid(monitor.window // MICROSECOND, values.pop("origin")), **values)


def read_states(store: Store, name: str | None = None) -> list[State]:
    query = select(monitors).order_by(monitors.c.name)
    with store.read() as connection:
        rows = connection.execute(query if name is None else query.where(monitors.c.name == name))
        return [_state(row) for row in rows]


def read_state(store: Store, name: str) -> State:
    if found := read_states(store, name):
        return found[0]
    known = [state.name for state in read_states(store)]
    hint = suggest(name, known) if known else "Run `evalcore monitor FILE` first."
    raise InputError(f"No monitor named '{name}' has run yet. {hint}")


def begin_call(
    store: Store, project: Project, monitor: Monitor, file: Path, now: datetime
) -> State:
    """Record the monitor's settings and count the call. Hold the monitor's lock."""
    grid = Grid.in_zone(monitor.window, project.zone)
    shown = file.relative_to(project.folder) if file.is_relative_to(project.folder) else file
    settings = {"file": shown.as_posix(), "settings": monitor.model_dump_json(exclude_unset=True)}
    before = next(iter(read_states(store, monitor.name)), None)
    if before and before.file != settings["file"]:
        _refuse_namesake(project.folder / before.file, monitor.name)
    with store.write() as connection:
        if before is None:
            counters = dict.fromkeys(["calls", "windows", "events", "broken", "late"], 0)
            row = {"name": monitor.name, "origin": grid.origin, "started": now, "measured": {}}
            connection.execute(monitors.insert().values(row | counters | settings))
        elif before.grid.size != grid.size:
            log.info("The window has changed, so all stored events are judged anew.")
            forget_windows(connection, monitor.name)
        change(connection, monitor.name, calls=monitors.c.calls + 1, **settings)
    return read_state(store, monitor.name)


def _refuse_namesake(other: Path, name: str) -> None:
    try:
        is_taken = load_monitor(other).name == name
    except InputError:
        return
    if is_taken:
        raise InputError(f"The name '{name}' belongs to the monitor in {other}. Choose another.")


def change(connection: Connection, name: str, **values: Any) -> None:
    connection.execute(update(monitors).where(monitors.c.name == name).values(values))


def forget_windows(connection: Connection, name: str) -> None:
    """Forget the series and incidents, so that the next call starts from the oldest event."""
    for table in (monitor_series, incidents):
        connection.execute(delete(table).where(table.c.monitor == name))
    change(connection, name, watermark=None, checked=None, windows=0, events=0, late=0)


def forget_logs(store: Store, name: str) -> None:
    """Remove the copies of a monitor's log files, so that those are read from their start."""
    remove_kind(store, LOG_PREFIX + name)
    with store.write() as connection:
        connection.execute(delete(monitor_files).where(monitor_files.c.monitor == name))
        change(connection, name, broken=0)


def forget_monitor(store: Store, name: str) -> None:
    forget_logs(store, name)
    with store.write() as connection:
        connection.execute(delete(monitors).where(monitors.c.name == name))
