"""Completing feedback from the logged event that it names, whichever of the two arrives first."""

from collections.abc import Sequence
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import ColumnElement, Connection, bindparam, select, update

from evalcore.events.journal import append
from evalcore.events.kinds import RATING
from evalcore.events.reading import find_events
from evalcore.feedback.fields import COPIED_FROM_EVENTS, FIELDS, stored_texts
from evalcore.feedback.records import UNLINKED, Feedback, column, find_feedback
from evalcore.store.schema.feedback import feedback
from evalcore.store.store import Store
from evalcore.tables.batch import ReadOptions
from evalcore.tables.reader import read_table
from evalcore.tables.times import TIME

LINKED_AT_ONCE = 10_000
"""An event can be far larger than the feedback that names it."""
_EVENT_FIELDS = {name: FIELDS[name] for name in ("id", *COPIED_FROM_EVENTS) if name in FIELDS}
_STORED_AS = {name: "user_id" if name == "user" else name for name in COPIED_FROM_EVENTS}
_KEPT_OF_AN_EVENT = ("id", "user", "conversation", "input", "output", "system", "context")


def _logged(store: Store, ids: Sequence[str]) -> pa.Table | None:
    events = [
        {name: event.get(name) for name in _KEPT_OF_AN_EVENT}
        for event in find_events(store, ids).values()
    ]
    batches = read_table(events, _EVENT_FIELDS, options=ReadOptions(lenient=True))
    tables = [pa.table(stored_texts(b, {"context": b.columns["context"]})) for b in batches]
    return pa.concat_tables(tables) if tables else None


def with_events(store: Store, rows: pa.Table) -> pa.Table:
    """Return the rows with their gaps filled from their events, and a column `unlinked`."""
    named = rows["event"].drop_null().unique().to_pylist()
    events = _logged(store, named) if named else None
    if events is None:
        return rows.append_column("unlinked", rows["event"].is_valid())
    places = pc.index_in(rows["event"], events["id"].combine_chunks())
    found = events.take(places)
    filled = {name: pc.coalesce(rows[name], found[name]) for name in COPIED_FROM_EVENTS}
    # The event's chat ends in the event's question, and would override the one that was given.
    same_question = pc.equal(filled["question"], found["question"])
    filled["messages"] = pc.coalesce(
        rows["messages"], pc.if_else(same_question, found["messages"], None)
    )
    unlinked = pc.and_(rows["event"].is_valid(), places.is_null())
    columns = {name: rows[name] for name in rows.column_names}
    return pa.table(columns | filled | {"unlinked": unlinked})


def _awaits_user(rows: pa.Table) -> pa.ChunkedArray:
    """Experiments join a rating by its user, so one whose event will name the user is held."""
    return pc.and_(rows["user"].is_null(), rows["question"].is_null())


def log_ratings(store: Store, connection: Connection, rows: pa.Table) -> None:
    """Add the rows' ratings to the events, where monitors and experiments read them."""
    held = pc.and_(rows["unlinked"], _awaits_user(rows))
    rated = rows.select(["time", "user", "event", "rating"]).filter(
        pc.and_not(rows["rating"].is_valid(), held)
    )
    events = rated.set_column(0, "timestamp", rated["time"].cast(TIME))
    append(store, RATING, events, connection)


def link_late_events(store: Store, *conditions: ColumnElement[bool]) -> None:
    """Complete the stored feedback whose event has arrived since."""
    names = ["number", "time", "rating", "event", *COPIED_FROM_EVENTS]
    schema = pa.schema([(n, pa.int64() if n in names[:3] else pa.string()) for n in names])
    waiting = select(*(column[_STORED_AS.get(name, name)].label(name) for name in names))
    with store.lock("feedback links"):
        with store.read() as connection:
            numbers = connection.scalars(select(column.number).where(UNLINKED, *conditions)).all()
        for start in range(0, len(numbers), LINKED_AT_ONCE):
            query = waiting.where(column.number.in_(numbers[start : start + LINKED_AT_ONCE]))
            with store.read() as connection:
                stored = [row._asdict() for row in connection.execute(query)]
            _link(store, pa.Table.from_pylist(stored, schema))


def linked_feedback(store: Store, feedback_id: str) -> Feedback:
    link_late_events(store, column.id == feedback_id)
    return find_feedback(store, feedback_id)


def _link(store: Store, before: pa.Table) -> None:
    after = with_events(store, before)
    linked = pc.invert(after["unlinked"])
    changes: list[dict[str, Any]] = [
        {"which": row["number"], "unlinked": False} | {s: row[n] for n, s in _STORED_AS.items()}
        for row in after.filter(linked).to_pylist()
    ]
    if changes:
        with store.write() as connection:
            connection.execute(update(feedback).where(column.number == bindparam("which")), changes)
            log_ratings(store, connection, after.filter(pc.and_(linked, _awaits_user(before))))
