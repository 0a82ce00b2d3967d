"""An experiment's rows from the store: exposures, recorded values and logged events."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial
from itertools import chain

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.client.assignment import LARGEST_VALUE, LONGEST_USER
from evalcore.events import kinds
from evalcore.events.columns import Columns
from evalcore.events.reading import read_events, scan_events
from evalcore.experiments.intake import exposure_kind, value_kind
from evalcore.experiments.rows import RowCollector, Rows, floats_of, hashed, read_ahead
from evalcore.experiments.states import Record
from evalcore.settings.monitor import RATING_COLUMN
from evalcore.stats.permutation import Floats
from evalcore.store.store import Store

COVARIATE_WINDOW = timedelta(days=14)
_WHO_AND_WHEN: Columns = {"user": "text", "timestamp": "time"}
_EVENTS_PER_USER = 10
"""Each look-up hashes all the users anew, so that many events are looked up together."""


def stored_rows(store: Store, record: Record) -> Rows:
    design, collector = record.design, RowCollector(record.design, numbered=True)
    seen = read_events(store, exposure_kind(design.name), {**_WHO_AND_WHEN, "variant": "text"})
    users = hashed(seen["user"].combine_chunks()).dictionary_encode()
    variants = pc.index_in(seen["variant"], pa.array([cell.name for cell in design.cells]))
    times = {"timestamp": floats_of(seen["timestamp"].combine_chunks())}
    collector.add(users.indices, variants.to_numpy().astype(np.int16), times)
    wanted: Columns = {**_WHO_AND_WHEN, "metric": "text", "value": "number"}
    stored = 0

    def counted(values: pa.Table) -> pa.Table:
        nonlocal stored
        stored += len(values)
        return values

    recorded, assigned = map(counted, scan_events(store, value_kind(design.name), wanted)), 0
    for part in _of_users(recorded, users.dictionary):
        assigned += len(part)
        columns = {
            name: floats_of(pc.if_else(pc.equal(part["metric"], name), part["value"], None))
            for name, metric in design.metrics.items()
            if not metric.event
        }
        collector.add(part["user"], None, columns | {"timestamp": floats_of(part["timestamp"])})
    for source in _logged(store, record):
        for part in _of_users(source, users.dictionary):
            columns = {name: floats_of(part[name]) for name in part.column_names[1:]}
            collector.add(part["user"], None, {n: _usable(each) for n, each in columns.items()})
    return replace(collector.finish(), unassigned=stored - assigned)


def _usable(values: Floats) -> Floats:
    absurd = np.abs(values) > LARGEST_VALUE
    return np.where(absurd, np.nan, values) if absurd.any() else values


def _of_users(tables: Iterator[pa.Table], users: pa.Array) -> Iterator[pa.RecordBatch]:
    """Yield the events of the hashed `users`, with positions as `user`. Most may be of others."""
    held: list[pa.Table] = []
    count = 0
    for table in chain(read_ahead(tables), [None]):
        if table is not None:
            ids = table["user"].combine_chunks()
            ids = pc.if_else(pc.greater(pc.utf8_length(ids), LONGEST_USER), None, ids)
            held.append(table.set_column(0, "user", hashed(ids)))
            count += len(table)
        if held and (table is None or count > _EVENTS_PER_USER * len(users)):
            events, held, count = pa.concat_tables(held), [], 0
            events = events.set_column(0, "user", pc.index_in(events["user"], users))
            known = events["user"].is_valid()
            yield from (events.filter(known) if events["user"].null_count else events).to_batches()


def _logged(store: Store, record: Record) -> Iterator[Iterator[pa.Table]]:
    """Yield scans of the times it ran, and for covariates of the time before."""
    metrics = record.design.metrics
    during = {name: _source(m.event, m.monitor) for name, m in metrics.items() if m.event}
    for start, end in record.periods:
        yield from _read(store, during, start, end)
    if record.started:
        before = {
            m.covariate: _source(m.covariate, m.monitor) for m in metrics.values() if m.covariate
        }
        yield from _read(store, before, record.started - COVARIATE_WINDOW, record.started)


def _source(column: str, monitor: str | None) -> tuple[str, str]:
    """Return the kind of event that holds a column, and its name there."""
    if column == RATING_COLUMN:
        return kinds.RATING, "rating"
    if column.startswith("score."):
        return kinds.SCORE, column
    kind = kinds.LOG_PREFIX + monitor if monitor else kinds.REQUEST
    return kind, kinds.standard_name(column, {})


def _read(
    store: Store, sources: dict[str, tuple[str, str]], start: datetime, end: datetime | None
) -> Iterator[Iterator[pa.Table]]:
    by_kind: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, (kind, column) in sources.items():
        by_kind[kind][name] = column
    for kind, columns in by_kind.items():
        types: Columns = {c: "flag" if c == "error" else "number" for c in columns.values()}
        scan = scan_events(store, kind, {**types, **_WHO_AND_WHEN}, start=start, end=end)
        yield map(partial(_renamed, {name: name for name in _WHO_AND_WHEN} | columns), scan)


def _renamed(columns: dict[str, str], events: pa.Table) -> pa.Table:
    return pa.table({name: events[column] for name, column in columns.items()})
