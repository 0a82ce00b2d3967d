"""Taking events in. Once `append` returns they are committed, and a repeated id counts once."""

import json

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import JSON, BigInteger, Connection, Text, cast, func, literal, select, true

from evalcore.events.clock import DAY, times_of
from evalcore.events.parts import describe, pack
from evalcore.store.schema.events import event_ids, event_parts
from evalcore.store.store import Store
from evalcore.tables.times import TIME

MAX_ID_LENGTH = 500


def append(store: Store, kind: str, events: pa.Table, connection: Connection | None = None) -> int:
    """Commit the events, or add them to the transaction `connection`. Return how many were new.

    They need a `timestamp`. One without an `id` is always new, and cannot be looked up.
    """
    if connection is None:
        with store.write() as connection:
            return append(store, kind, events, connection)
    stamp = events.column_names.index("timestamp")
    events = events.set_column(stamp, "timestamp", events["timestamp"].cast(TIME))
    return write_journal(connection, kind, claim_ids(store, connection, kind, events))


def claim_ids(store: Store, connection: Connection, kind: str, events: pa.Table) -> pa.Table:
    """Record the events' ids, and return the events whose id was not recorded before."""
    if "id" not in events.column_names or events["id"].null_count == len(events):
        return events
    ids, times = events["id"].to_pylist(), times_of(events).tolist()
    first_times = dict(zip(reversed(ids), reversed(times), strict=True))
    first_times.pop(None, None)
    # One JSON parameter is several times quicker than a parameter for each id.
    listed = literal(json.dumps(first_times, ensure_ascii=False), Text)
    each = func.json_each_text(cast(listed, JSON)) if store.is_postgres else func.json_each(listed)
    pairs = each.table_valued("key", "value")
    rows = select(pairs.c.key, literal(kind), cast(pairs.c.value, BigInteger)).where(true())
    # In one order, so that two writers with ids in common cannot deadlock.
    insert = store.insert(event_ids).from_select(["id", "kind", "time"], rows.order_by(pairs.c.key))
    new = set(connection.scalars(insert.on_conflict_do_nothing().returning(event_ids.c.id)).all())
    if len(new) + events["id"].null_count == len(events):
        return events
    keep = []
    for name in ids:
        keep.append(name is None or name in new)
        new.discard(name)
    return events.filter(pa.array(keep))


def write_journal(connection: Connection, kind: str, events: pa.Table) -> int:
    if not len(events):
        return 0
    filled = [name for name in events.column_names if events[name].null_count < len(events)]
    events = events.select(filled)
    days = times_of(events) // DAY
    if (np.diff(days) < 0).any():
        events, days = events.take(pc.sort_indices(pa.array(days))), np.sort(days)
    starts, lengths = np.unique(days, return_index=True, return_counts=True)[1:]
    parts = (events.slice(start, length) for start, length in zip(starts, lengths, strict=True))
    rows = [describe(kind, part) | {"data": pack(part)} for part in parts]
    connection.execute(event_parts.insert(), rows)
    return len(events)
