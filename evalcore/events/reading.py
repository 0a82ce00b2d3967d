"""Reading stored events, by time or by id, whether they are compacted yet or not."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc
from sqlalchemy import ColumnElement, select

from evalcore.events import columns as typed
from evalcore.events.clock import DAY, times_of, to_micros
from evalcore.events.columns import Columns, records_of, stack
from evalcore.events.kinds import REQUEST, holds_requests
from evalcore.events.parts import load, open_part
from evalcore.store.schema.events import event_ids, event_parts
from evalcore.store.store import Store

EARLIEST, LATEST = -(10**18), 10**18
_IDS_PER_QUERY = 5000
_STACKED_EVENTS = 50_000


class Stretch(NamedTuple):
    """Some events that are stored together: their first and last time, and their number."""

    first: int
    last: int
    events: int


def scan_events(
    store: Store,
    kind: str = REQUEST,
    columns: Columns | None = None,
    *,
    start: datetime | None = None,
    end: datetime | None = None,
) -> Iterator[pa.Table]:
    """Yield the events from `start` up to but not including `end`, in tables of bounded size.

    Days come in order; within one, events come as they arrived. With `columns`, each table has
    just those. Without, each has the columns that its events brought.
    """
    low, high = to_micros(start) if start else EARLIEST, to_micros(end) if end else LATEST
    for events in scan_between(store, kind, columns, low, high):
        yield typed.select(events, columns) if columns else events


def read_events(
    store: Store,
    kind: str,
    columns: Columns,
    *,
    start: datetime | None = None,
    end: datetime | None = None,
) -> pa.Table:
    """Return what `scan_events` yields as one table, which may be empty."""
    empty = typed.select(pa.table({}), columns)
    return pa.concat_tables([empty, *scan_events(store, kind, columns, start=start, end=end)])


def stored_kinds(store: Store) -> list[str]:
    with store.read() as connection:
        return sorted(connection.scalars(select(event_parts.c.kind).distinct()))


def stretches(store: Store, kind: str, low: int = EARLIEST, high: int = LATEST) -> list[Stretch]:
    """Return the parts that overlap a time range, without reading them."""
    query = select(event_parts.c.first, event_parts.c.last, event_parts.c.events)
    with store.read() as connection:
        return [Stretch(*row) for row in connection.execute(query.where(_in(kind, low, high)))]


def scan_between(
    store: Store, kind: str, names: Iterable[str] | None, low: int, high: int
) -> Iterator[pa.Table]:
    """Yield events as they are stored, with at least the columns that `names` are made from."""
    wanted = None if names is None else ["timestamp", *names]
    held: list[pa.Table] = []
    count = 0
    for day in sorted({stretch.first // DAY for stretch in stretches(store, kind, low, high)}):
        for part in _open(store, _in(kind, max(low, day * DAY), min(high, (day + 1) * DAY))):
            held.append(within(load(part, wanted), low, high))
            count += len(held[-1])
            if count >= _STACKED_EVENTS or (count and wanted is None and len(held[-1]) > 1000):
                yield stack(held)
                held, count = [], 0
    if count:
        yield stack(held)


def within(events: pa.Table, low: int, high: int) -> pa.Table:
    times = times_of(events)
    inside = (times >= low) & (times < high)
    return events if inside.all() else events.filter(inside)


def find_events(store: Store, ids: Sequence[str], kind: str = REQUEST) -> dict[str, dict[str, Any]]:
    """Return the stored events among `ids`, by id. Requests copied from logs are found too."""
    places: defaultdict[tuple[str, int], dict[str, int]] = defaultdict(dict)
    usable = [name for name in ids if "\0" not in name]
    with store.read() as connection:
        for start in range(0, len(usable), _IDS_PER_QUERY):
            some = event_ids.c.id.in_(usable[start : start + _IDS_PER_QUERY])
            for name, its_kind, time in connection.execute(select(event_ids).where(some)):
                if its_kind == kind or (kind == REQUEST and holds_requests(its_kind)):
                    places[its_kind, time // DAY][name] = time
    found: dict[str, dict[str, Any]] = {}
    for (its_kind, _), times in sorted(places.items()):
        wanted = pa.array(list(times))
        low, high = min(times.values()), max(times.values()) + 1
        scanned = scan_between(store, its_kind, None, low, high)
        hits = (t.filter(pc.is_in(t["id"], wanted)) for t in scanned if "id" in t.column_names)
        found |= {str(event["id"]): event for event in chain.from_iterable(map(records_of, hits))}
    return found


def _in(kind: str, low: int, high: int) -> ColumnElement[bool]:
    part = event_parts.c
    on_days = part.day.between(low // DAY, (high - 1) // DAY)
    return (part.kind == kind) & on_days & (part.last >= low) & (part.first < high)


def _open(store: Store, where: ColumnElement[bool]) -> list[Any]:
    """Open the parts as they stand at one moment: compaction may replace them at the next."""
    query = select(event_parts).where(where).order_by(event_parts.c.id)
    listed = None
    while True:
        with store.read() as connection:
            before, listed = listed, connection.execute(query).all()
        try:
            return [open_part(store, part) for part in listed]
        except FileNotFoundError:
            if listed == before:
                raise
