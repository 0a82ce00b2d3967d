"""Taking in exposures and metric values. Both are stored as events, of kinds of their own."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import partial
from typing import Any

import pyarrow as pa
from sqlalchemy import Connection, select, update

from evalcore.client.assignment import Definition, user_id
from evalcore.errors import InputError
from evalcore.events.clock import to_micros
from evalcore.events.intake import MAX_BATCH_EVENTS, Receipt, Rejection
from evalcore.events.journal import MAX_ID_LENGTH, append
from evalcore.experiments.catalog import describe
from evalcore.experiments.states import Record, read_records
from evalcore.store.schema.events import event_ids
from evalcore.store.schema.experiments import experiments
from evalcore.store.store import Store
from evalcore.tables.times import TIME

_IDS_PER_QUERY = 5000
_TEXTS = [("timestamp", TIME), ("id", pa.string()), ("user", pa.string())]
_EXPOSURES = pa.schema([*_TEXTS, ("variant", pa.string())])
_VALUES = pa.schema([*_TEXTS, ("metric", pa.string()), ("value", pa.float64())])


class _TimingError(InputError):
    """Need be no fault of the application's, so it is not tallied.

    It learns of a pause or a stop some seconds late, and each of its workers sends in its own time.
    """


def exposure_kind(experiment: str) -> str:
    """An exposure's id is its user, so that each user has one: the first to arrive."""
    return f"exposure.{experiment}"


def value_kind(experiment: str) -> str:
    return f"value.{experiment}"


def receive(store: Store, items: Sequence[Any]) -> Receipt:
    """Store the sound ones of some exposures (with `variant`) and values (with `metric`)."""
    if len(items) > MAX_BATCH_EVENTS:
        raise InputError(f"A batch may hold {MAX_BATCH_EVENTS:,} items at most.")
    rejected: list[Rejection] = []
    groups: defaultdict[str, dict[int, Any]] = defaultdict(dict)
    with store.read() as connection:
        started = read_records(connection)
    for index, item in enumerate(items):
        name = item.get("experiment") if isinstance(item, dict) else None
        if isinstance(name, str) and name in started:
            groups[name][index] = item
        else:
            rejected.append(Rejection(index, "`experiment` names none that was started"))
    accepted = 0
    for name, group in groups.items():
        with store.write() as connection:
            # The lock keeps anything from being added once a stop has been committed.
            taker = _Taker(read_records(connection, name, lock=True)[name])
            rejected += taker.take(connection, group)
            add = partial(_append, store, connection)
            accepted += add(exposure_kind(name), _EXPOSURES, taker.exposures)
            accepted += add(value_kind(name), _VALUES, taker.values)
            add(value_kind(name), _VALUES, taker.set_aside)
    rejected.sort(key=lambda rejection: rejection.index)
    return Receipt(accepted, len(items) - accepted - len(rejected), rejected)


def _append(
    store: Store, connection: Connection, kind: str, schema: pa.Schema, rows: list[tuple[Any, ...]]
) -> int:
    if not rows:
        return 0
    table = pa.table(list(map(list, zip(*rows, strict=True))), schema=schema)
    return append(store, kind, table, connection)


class _Taker:
    def __init__(self, record: Record) -> None:
        self._record = record
        self._definition = Definition(describe(record))
        self._now = to_micros(datetime.now(UTC))
        self._periods = [
            (to_micros(start), to_micros(end) if end else self._now + 1)
            for start, end in record.periods
        ]
        self._exposed: set[str] = set()
        self._faults: list[str] = []
        self.exposures: list[tuple[Any, ...]] = []
        self.values: list[tuple[Any, ...]] = []
        self.set_aside: list[tuple[Any, ...]] = []
        """Values of users without an exposure. The analysis counts them only if one turns up."""

    def take(self, connection: Connection, items: Mapping[int, Any]) -> list[Rejection]:
        users, rejected = {}, []
        for index, item in items.items():
            try:
                users[index] = user_id(item.get("user"))
            except InputError as error:
                rejected.append(self._refuse(index, error))
        self._look_up(connection, list({users[i] for i in users if "metric" in items[i]}))
        for index, user in users.items():
            try:
                item = items[index]
                (self._add_value if "metric" in item else self._add_exposure)(item, user)
            except InputError as error:
                rejected.append(self._refuse(index, error))
        if self._faults and self._record.state != "completed":
            column = experiments.c
            tally = {"refused": column.refused + len(self._faults), "refusal": self._faults[-1]}
            this = update(experiments).where(column.name == self._record.name)
            connection.execute(this.values(tally))
        return rejected

    def _refuse(self, index: int, error: InputError) -> Rejection:
        if not isinstance(error, _TimingError):
            self._faults.append(str(error))
        return Rejection(index, str(error))

    def _look_up(self, connection: Connection, users: list[str]) -> None:
        column = event_ids.c
        query = select(column.id).where(column.kind == exposure_kind(self._record.name))
        for start in range(0, len(users), _IDS_PER_QUERY):
            some = column.id.in_(users[start : start + _IDS_PER_QUERY])
            self._exposed.update(connection.scalars(query.where(some)))

    def _add_exposure(self, item: Mapping[str, Any], user: str) -> None:
        time, variant = self._time(item), self._definition.variant_of(user)
        if item.get("variant") != variant:
            raise InputError(f"`variant` should be '{variant}', which the hash gives this user")
        self._exposed.add(user)
        self.exposures.append((time, user, user, variant))

    def _add_value(self, item: Mapping[str, Any], user: str) -> None:
        value = self._definition.checked_value(item["metric"], item.get("value"))
        time, given_id = self._time(item), item.get("id")
        name = None if given_id is None else str(given_id)
        if name is not None and not (len(name) <= MAX_ID_LENGTH and name.isprintable()):
            raise InputError(f"`id` must be up to {MAX_ID_LENGTH} characters on one line")
        row = (time, name, user, item["metric"], value)
        if user in self._exposed:
            self.values.append(row)
            return
        cause = f"the user was never assigned a variant of {self._record.name}"
        if name is None:  # Kept, it would count twice once its sender has tried again.
            raise InputError(cause)
        self.set_aside.append(row)
        raise _TimingError(f"{cause}; it counts only if an earlier exposure still arrives")

    def _time(self, item: Mapping[str, Any]) -> int:
        """Return when it happened, which must be while the experiment ran."""
        seconds, state = item.get("timestamp"), self._record.state
        if state == "completed":
            raise _TimingError(f"{self._record.name} is completed")
        if seconds is None:
            seconds = self._now / 1e6
        if type(seconds) not in (int, float) or not 0 < seconds < 1e11:
            raise InputError("`timestamp` must be in seconds since 1970")
        time = min(round(seconds * 1e6), self._now)
        if not any(start <= time < end for start, end in self._periods):
            raise _TimingError(f"{self._record.name} was not running at that time")
        return time
