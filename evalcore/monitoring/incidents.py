"""Incidents as they are stored, listed and counted."""

from collections import Counter
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from sqlalchemy import ColumnElement, Connection, func, select, update

from evalcore.errors import InputError
from evalcore.monitoring.episodes import Ending
from evalcore.monitoring.state import State
from evalcore.settings.monitor import LEVELS, Level
from evalcore.store.schema.monitors import incidents
from evalcore.store.store import Store

RECENT = timedelta(hours=24)
_column = incidents.c
_LARGEST_ID = 2**31 - 1


@dataclass(frozen=True)
class Incident:
    id: int
    monitor: str
    metric: str
    slice: str
    occasion: str
    """Tells it from the metric's other incidents, and is the same when the windows are replayed."""
    kind: str
    level: Level
    opened: datetime
    resolved: datetime | None
    ending: Ending | None
    seen: datetime
    """The start of the window that `value` is from: the one that last raised the level."""
    value: float
    expected: float | None
    threshold: float | None
    suffix: str
    concentration: dict[str, Any] | None
    examples: list[dict[str, Any]]
    call: int
    announced: Level | None
    is_news: bool

    @property
    def escalated(self) -> datetime | None:
        return self.seen if self.seen > self.opened else None


@dataclass(frozen=True)
class Selection:
    monitor: str | None = None
    metric: str | None = None
    level: Level | None = None
    """This one or a graver one."""
    only_open: bool = False
    since: datetime | None = None
    until: datetime | None = None

    @property
    def conditions(self) -> list[ColumnElement[bool]]:
        conditions = []
        if self.monitor is not None:
            conditions.append(_column.monitor == self.monitor)
        if self.metric is not None:
            conditions.append(_column.metric == self.metric)
        if self.level:
            conditions.append(_column.level.in_(LEVELS[LEVELS.index(self.level) :]))
        if self.only_open:
            conditions.append(_column.resolved.is_(None))
        if self.since:
            conditions.append(_column.resolved.is_(None) | (_column.resolved > self.since))
        if self.until:
            conditions.append(_column.opened < self.until)
        return conditions


@dataclass(frozen=True)
class Counts:
    total: int
    by_level: dict[str, int]
    by_metric: dict[str, int]


def list_incidents(
    store: Store, selection: Selection, limit: int | None = None, offset: int = 0
) -> list[Incident]:
    """Return the open ones first, and the newest first."""
    order = (_column.resolved.is_not(None), _column.opened.desc(), _column.id.desc())
    query = select(incidents).where(*selection.conditions).order_by(*order)
    with store.read() as connection:
        return [Incident(*row) for row in connection.execute(query.limit(limit).offset(offset))]


def _incidents_where(store: Store, *conditions: ColumnElement[bool]) -> list[Incident]:
    query = select(incidents).where(*conditions).order_by(_column.opened, _column.id)
    with store.read() as connection:
        return [Incident(*row) for row in connection.execute(query)]


def find_incident(store: Store, number: int) -> Incident:
    if 0 < number <= _LARGEST_ID and (found := _incidents_where(store, _column.id == number)):
        return found[0]
    raise InputError(f"There is no incident {number}.")


def changed_in_call(store: Store, state: State) -> list[Incident]:
    return _incidents_where(store, _column.monitor == state.name, _column.call == state.calls)


def untold(store: Store, monitor: str) -> list[Incident]:
    return _incidents_where(store, _column.monitor == monitor, _column.is_news)


def count_recent(store: Store, now: datetime, monitor: str | None = None) -> Counts:
    """Count the incidents that were open at some time in the last 24 hours."""
    recent = Selection(monitor, since=now - RECENT).conditions
    groups = (_column.level, _column.metric)
    levels: dict[str, int] = dict.fromkeys(LEVELS[::-1], 0)
    metrics: Counter[str] = Counter()
    with store.read() as connection:
        query = select(*groups, func.count()).where(*recent).group_by(*groups).order_by(*groups)
        for level, metric, count in connection.execute(query):
            levels[level] += count
            metrics[metric] += count
    return Counts(metrics.total(), levels, dict(metrics.most_common()))


def record(connection: Connection, state: State, values: dict[str, Any]) -> None:
    """Open an incident, or change that of the same metric and occasion. Hold the monitor's lock."""
    values = values | {"monitor": state.name, "call": state.calls, "is_news": True}
    same = [_column[name] == values[name] for name in ("monitor", "metric", "occasion")]
    if not connection.execute(update(incidents).where(*same).values(values)).rowcount:
        connection.execute(incidents.insert().values({"examples": []} | values))


def close(
    connection: Connection, state: State, incident: Incident, at: datetime, why: Ending
) -> None:
    values = {"resolved": max(at, incident.opened), "ending": why, "call": state.calls}
    connection.execute(
        update(incidents).where(_column.id == incident.id).values(**values, is_news=True)
    )


def mark_told(store: Store, told: dict[int, Level | None]) -> None:
    """Note that these incidents are no news any more, and which level the channels heard of."""
    with store.write() as connection:
        for number, level in told.items():
            this = update(incidents).where(_column.id == number)
            connection.execute(this.values(is_news=False, announced=level))
