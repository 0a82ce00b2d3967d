"""An experiment's rows from the store: exposures, recorded values and logged events."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import datetime, timedelta

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.client.assignment import LARGEST_VALUE
from evalcore.events import kinds
from evalcore.events.columns import Columns
from evalcore.events.reading import read_events
from evalcore.experiments.intake import exposure_kind, value_kind
from evalcore.experiments.rows import RowCollector, Rows, floats_of
from evalcore.experiments.states import Record
from evalcore.store.store import Store

COVARIATE_WINDOW = timedelta(days=14)
_WHO_AND_WHEN: Columns = {"user": "text", "timestamp": "time"}


def stored_rows(store: Store, record: Record) -> Rows:
    design, collector = record.design, RowCollector(record.design)
    seen = read_events(store, exposure_kind(design.name), {**_WHO_AND_WHEN, "variant": "text"})
    names = pa.array([cell.name for cell in design.cells])
    for part in seen.to_batches():
        variants = pc.index_in(part["variant"], names).to_numpy().astype(np.int16)
        collector.add(part["user"], variants, {"timestamp": floats_of(part["timestamp"])})
    wanted: Columns = {**_WHO_AND_WHEN, "metric": "text", "value": "number"}
    for part in read_events(store, value_kind(design.name), wanted).to_batches():
        columns = {
            name: floats_of(pc.if_else(pc.equal(part["metric"], name), part["value"], None))
            for name in design.metrics
        }
        collector.add(part["user"], None, columns | {"timestamp": floats_of(part["timestamp"])})
    for events in _logged(store, record):
        # Most requests may come from users outside the experiment, which is nothing to report.
        for part in events.filter(pc.is_in(events["user"], seen["user"])).to_batches():
            columns = {name: floats_of(part[name]) for name in part.column_names[1:]}
            usable = {n: np.where(np.abs(v) > LARGEST_VALUE, np.nan, v) for n, v in columns.items()}
            collector.add(part["user"], None, usable)
    return collector.finish()


def _logged(store: Store, record: Record) -> Iterator[pa.Table]:
    """Yield events of the times it ran, and for covariates those of the time before."""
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
    if column == "feedback.rating":
        return kinds.RATING, "rating"
    if column.startswith("score."):
        return kinds.SCORE, column
    return (kinds.LOG_PREFIX + monitor if monitor else kinds.REQUEST), column


def _read(
    store: Store, sources: dict[str, tuple[str, str]], start: datetime, end: datetime | None
) -> Iterator[pa.Table]:
    by_kind: defaultdict[str, dict[str, str]] = defaultdict(dict)
    for name, (kind, column) in sources.items():
        by_kind[kind][name] = column
    for kind, columns in by_kind.items():
        types: Columns = {c: "flag" if c == "error" else "number" for c in columns.values()}
        events = read_events(store, kind, {**types, **_WHO_AND_WHEN}, start=start, end=end)
        names = {name: name for name in _WHO_AND_WHEN} | columns
        yield pa.table({name: events[column] for name, column in names.items()})
