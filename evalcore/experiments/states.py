"""An experiment's life: draft, running, paused, completed. Starting it freezes its design."""

import json
import logging
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from itertools import zip_longest
from typing import Any, Literal

from sqlalchemy import Connection, select

from evalcore.errors import InputError
from evalcore.settings.experiment import Experiment
from evalcore.store.schema.experiments import experiment_changes, experiments
from evalcore.store.store import Store

log = logging.getLogger(__name__)

FROZEN = "The file was changed after the start (%s). The design as it was started holds."
State = Literal["draft", "running", "paused", "completed"]
_FREE_TO_CHANGE = {"hypothesis", "columns"}


@dataclass(frozen=True)
class Change:
    at: datetime
    state: State
    reason: str | None


@dataclass(frozen=True)
class Record:
    design: Experiment
    changes: tuple[Change, ...] = ()
    decision: str | None = None
    """As of the latest analysis, like `users`."""
    users: int | None = None
    analysed: datetime | None = None

    @property
    def name(self) -> str:
        return self.design.name

    @property
    def state(self) -> State:
        return self.changes[-1].state if self.changes else "draft"

    @property
    def started(self) -> datetime | None:
        return self.changes[0].at if self.changes else None

    @property
    def ended(self) -> datetime | None:
        return self.changes[-1].at if self.state == "completed" else None

    @property
    def periods(self) -> list[tuple[datetime, datetime | None]]:
        """When it ran. The last period has no end while it is running."""
        pairs = zip_longest(self.changes, (change.at for change in self.changes[1:]))
        return [(change.at, end) for change, end in pairs if change.state == "running"]

    def overview(self) -> dict[str, Any]:
        keys = ("state", "started", "ended", "users", "decision", "analysed")
        return {"experiment": self.name} | {key: getattr(self, key) for key in keys}


def _freeze(design: Experiment) -> str:
    return json.dumps(design.model_dump(mode="json"))


@lru_cache(maxsize=1024)
def _thaw(design: str) -> Experiment:
    return Experiment.model_validate(json.loads(design))


def read_records(
    connection: Connection, name: str | None = None, *, lock: bool = False
) -> dict[str, Record]:
    """Return the started experiments, or the one named. `lock` holds their state until commit."""
    column = experiments.c
    query = select(column.name, column.design, column.decision, column.users, column.analysed)
    history = select(experiment_changes).order_by(experiment_changes.c.id)
    if name is not None:
        query = query.where(column.name == name)
        history = history.where(experiment_changes.c.experiment == name)
    rows = connection.execute(query.with_for_update() if lock else query).all()
    changes = defaultdict(list)
    for change in connection.execute(history):
        changes[change.experiment].append(Change(change.at, change.state, change.reason))
    return {row.name: Record(_thaw(row.design), tuple(changes[row.name]), *row[2:]) for row in rows}


def edits_since_start(record: Record, current: Experiment) -> list[str]:
    """Return the keys in which a file now differs from the frozen design."""
    # Both pass through JSON, so that a weight of 1 and one of 1.0 are the same.
    before, after = (_thaw(_freeze(each)).model_dump() for each in (record.design, current))
    keys = (key for key in before if key not in _FREE_TO_CHANGE)
    return [key for key in keys if json.dumps(before[key]) != json.dumps(after[key])]


def record_of(store: Store, design: Experiment) -> Record:
    """Return the experiment that a file stands for, with its frozen design if it was started."""
    with store.read() as connection:
        record = read_records(connection, design.name).get(design.name, Record(design))
    if edits := edits_since_start(record, design):
        log.warning(FROZEN, ", ".join(edits))
    return record


def start(store: Store, design: Experiment, at: datetime | None = None) -> Record:
    """Start a draft or resume a paused experiment, by default now. One that is running stays so."""
    row = {"name": design.name, "design": _freeze(design), "harmed": []}
    with store.write() as connection:
        connection.execute(store.insert(experiments).values(row).on_conflict_do_nothing())
        record = read_records(connection, design.name, lock=True)[design.name]
        if record.state != "completed" and (edits := edits_since_start(record, design)):
            raise InputError(
                f"The design of {design.name} was frozen at its start, and the file now differs "
                f"in {', '.join(edits)}. Undo that, or give the new design a new name."
            )
        return move(connection, design.name, "running", at=at)


def pause(store: Store, name: str) -> Record:
    with store.write() as connection:
        return move(connection, name, "paused")


def stop(store: Store, name: str) -> Record:
    with store.write() as connection:
        return move(connection, name, "completed")


def move(
    connection: Connection,
    name: str,
    state: State,
    reason: str | None = None,
    at: datetime | None = None,
) -> Record:
    record = read_records(connection, name, lock=True).get(name)
    if record is None:
        raise InputError(f"The experiment {name} has not been started.")
    if record.state == state:
        return record
    if record.state == "completed":
        raise InputError(
            f"The experiment {name} is completed, and its data stays as it is. To run it again, "
            "give it a new name."
        )
    change = {"experiment": name, "at": at or datetime.now(UTC), "state": state, "reason": reason}
    connection.execute(experiment_changes.insert().values(change))
    return read_records(connection, name)[name]
