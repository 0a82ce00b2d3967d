"""A part: some events of one kind and day, in the journal or in a Parquet file."""

import uuid
from collections.abc import Iterable
from typing import Any
from urllib.parse import quote

import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Row

from evalcore.events.clock import DAY, from_micros, times_of
from evalcore.events.columns import sources_of
from evalcore.store import files
from evalcore.store.store import Store

Part = Row[*tuple[Any, ...]]
"""A row of `event_parts`."""


def pack(table: pa.Table) -> bytes:
    sink = pa.BufferOutputStream()
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with pa.ipc.new_stream(sink, table.schema, options=options) as writer:
        writer.write_table(table.combine_chunks())
    return bytes(sink.getvalue())


def unpack(data: bytes) -> pa.Table:
    return pa.ipc.open_stream(data, options=pa.ipc.IpcReadOptions(use_threads=False)).read_all()


def describe(kind: str, events: pa.Table) -> dict[str, Any]:
    times = times_of(events)
    first, last = int(times.min()), int(times.max())
    sizes = {"events": len(events), "size": events.nbytes}
    return {"kind": kind, "day": first // DAY, "first": first, "last": last, **sizes}


def folder_of(kind: str, day: int) -> str:
    safe = "".join(c if c.isalnum() else quote(c, safe="") for c in kind)
    return f"events/{safe}/date={from_micros(day * DAY).date()}"


def write_file(store: Store, kind: str, events: pa.Table) -> dict[str, Any]:
    """Write events of one day to a new file, and return the row that lists it."""
    row = describe(kind, events)
    name = f"{from_micros(row['first']):%H%M%S}-{uuid.uuid4().hex[:12]}.parquet"
    path = f"{folder_of(kind, row['day'])}/{name}"
    files.write_parquet(store.location(path), events)
    return row | {"path": path}


def open_part(store: Store, part: Part) -> pq.ParquetFile | bytes:
    return files.open_parquet(store.location(part.path)) if part.path else part.data


def load(opened: pq.ParquetFile | bytes, columns: Iterable[str] | None = None) -> pa.Table:
    """Return a part's events, with just the columns that `columns` are made from."""
    if isinstance(opened, bytes):
        events = unpack(opened)
        return events.select(sources_of(events.column_names, columns)) if columns else events
    with opened:
        return opened.read(sources_of(opened.schema_arrow.names, columns) if columns else None)
