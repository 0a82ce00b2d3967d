"""Committing validated feedback, in bulk and once."""

import json
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import JSON, Connection, Select, Text, cast, func, literal, select

from evalcore.events.clock import to_micros
from evalcore.feedback.identity import erasure_key
from evalcore.feedback.linking import log_ratings, with_events
from evalcore.feedback.records import LONG_COMMENT, column
from evalcore.store.schema.feedback import feedback_erased
from evalcore.store.store import Store

INTAKE_LOCK = "feedback intake"
REUSED_ID = "its id already stands for feedback with other content"
_CACHE_KILOBYTES = 100_000


@dataclass
class Stored:
    added: int = 0
    duplicates: int = 0
    erased: int = 0
    """Left out because their user was erased."""
    corrections: int = 0
    unlinked: int = 0
    """Added, but the event that they name is not there yet."""
    reused_ids: list[int] = field(default_factory=list)
    """The lines whose id belongs to other feedback."""


def store_rows(store: Store, rows: pa.Table, tally: Stored) -> None:
    """Add those of the rows that are new, and count what became of each in `tally`."""
    # One writer at a time, so that numbers rise in the order of commits on PostgreSQL too.
    with store.lock(INTAKE_LOCK):
        with store.read() as connection:
            rows = _new_rows(store, connection, rows, tally)
        if not len(rows):
            return
        rows = _with_states(with_events(store, rows))
        with store.write() as connection:
            _insert(store, connection, rows.drop_columns(["line", "timestamp"]))
            log_ratings(store, connection, rows)
    tally.added += len(rows)
    tally.corrections += pc.sum(pc.equal(rows["state"], "pending")).as_py()
    tally.unlinked += pc.sum(rows["unlinked"]).as_py()


def listed(store: Store, values: list[str]) -> Select[Any]:
    """One JSON parameter is several times quicker than a parameter for each value."""
    text = literal(json.dumps(values, ensure_ascii=False), Text)
    if store.is_postgres:
        return select(func.json_array_elements_text(cast(text, JSON)))
    return select(func.json_each(text).table_valued("value").c.value)


def _new_rows(store: Store, connection: Connection, rows: pa.Table, tally: Stored) -> pa.Table:
    ids = rows["id"].to_pylist()
    stored = select(column.id, column.digest).where(column.id.in_(listed(store, ids)))
    known: dict[str, int] = dict(connection.execute(stored).all())
    erased: set[str] = set()
    if connection.scalar(select(feedback_erased).limit(1)):
        keys = {erasure_key(name): name for name in ids}
        gone = select(feedback_erased).where(feedback_erased.c.key.in_(listed(store, [*keys])))
        erased = {keys[key] for key in connection.scalars(gone)}
    if not known and not erased and len(set(ids)) == len(ids):
        return rows
    keep = []
    for name, digest, line in zip(
        ids, rows["digest"].to_pylist(), rows["line"].to_pylist(), strict=True
    ):
        keep.append(name not in known and name not in erased)
        if name in erased:
            tally.erased += 1
        elif known.setdefault(name, digest) != digest:
            tally.reused_ids.append(line)
        elif not keep[-1]:
            tally.duplicates += 1
    return rows.filter(pa.array(keep, pa.bool_()))


def _with_states(rows: pa.Table) -> pa.Table:
    corrects = pc.or_(pc.equal(rows["type"], "correction"), rows["corrected_answer"].is_valid())
    added = {
        "time": rows["timestamp"].cast(pa.int64()).fill_null(to_micros(datetime.now(UTC))),
        "state": pc.if_else(corrects, "pending", "received"),
        "queued": pc.greater(pc.utf8_length(rows["comment"]), LONG_COMMENT).fill_null(False),
    }
    for name, values in added.items():
        rows = rows.append_column(name, values)
    return rows


def _insert(store: Store, connection: Connection, rows: pa.Table) -> None:
    """Hand the rows to the driver as they are: SQLAlchemy's work on each would triple the time."""
    filled = [name for name in rows.column_names if rows[name].null_count < len(rows)]
    names = ", ".join("user_id" if name == "user" else name for name in filled)
    values = zip(*(rows[name].to_pylist() for name in filled), strict=True)
    cursor: Any = connection.connection.cursor()
    if store.is_postgres:
        with cursor.copy(f"COPY feedback ({names}) FROM STDIN") as copy:
            for row in values:
                copy.write_row(row)
        return
    # Ids land all over their index, which the default cache of 2 MB would keep writing out.
    cursor.execute(f"PRAGMA cache_size = -{_CACHE_KILOBYTES}")
    cursor.executemany(
        f"INSERT INTO feedback ({names}) VALUES ({', '.join('?' * len(filled))})", values
    )
    cursor.execute("PRAGMA cache_size = -2000")
