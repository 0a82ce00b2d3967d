"""Turning what an application sent or logged into requests with the standard columns."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError
from evalcore.events.clock import EARLIEST_TIME
from evalcore.events.columns import is_set
from evalcore.events.journal import MAX_ID_LENGTH, append
from evalcore.events.kinds import REQUEST, REQUEST_FIELDS
from evalcore.store.store import Store
from evalcore.tables.batch import Batch, ReadOptions, rows_where
from evalcore.tables.reader import read_table
from evalcore.tables.times import TIME

MAX_BATCH_EVENTS = 10_000


@dataclass(frozen=True)
class Rejection:
    index: int
    cause: str


@dataclass(frozen=True)
class Receipt:
    accepted: int
    duplicates: int
    rejected: list[Rejection]


def standardize(batch: Batch) -> Batch:
    """Finish a batch that was read with some of `REQUEST_FIELDS`."""
    placeholders = pc.less(batch.columns["timestamp"], pa.scalar(EARLIEST_TIME, TIME))
    batch.reject(rows_where(placeholders), f"the time lies before {EARLIEST_TIME.year}")
    batch = batch.without_broken()
    columns = dict(batch.columns)
    if "error" in columns:
        columns["error"] = pc.if_else(is_set(columns["error"]), columns["error"], None)
    if "tokens" in columns and columns["tokens"].null_count:
        used, made = columns["input_tokens"], columns["output_tokens"]
        columns["tokens"] = pc.coalesce(columns["tokens"], pc.add(used, made), used, made)
    return replace(batch, columns=columns)


def without_bad_ids(batch: Batch) -> Batch:
    ids = batch.columns["id"]
    bad = pc.or_(pc.greater(pc.utf8_length(ids), MAX_ID_LENGTH), pc.match_substring(ids, "\0"))
    batch.reject(rows_where(bad), f"the id is over {MAX_ID_LENGTH} characters long or holds a NUL")
    return batch.without_broken()


def receive(store: Store, records: Sequence[Any], zone: ZoneInfo) -> Receipt:
    """Store the sound ones of some requests. One without a time or an id is given them."""
    if len(records) > MAX_BATCH_EVENTS:
        raise InputError(f"A batch may hold {MAX_BATCH_EVENTS:,} events at most.")
    now = pa.scalar(datetime.now(UTC), TIME)
    accepted, rejected = 0, []
    lenient = ReadOptions(lenient=True)
    for read in read_table(list(records), REQUEST_FIELDS, others=True, zone=zone, options=lenient):
        batch = standardize(without_bad_ids(read))
        columns = batch.columns
        columns["timestamp"] = columns["timestamp"].fill_null(now)
        if columns["id"].null_count:
            made = pa.array([os.urandom(16).hex() for _ in range(len(batch))])
            columns["id"] = pc.coalesce(columns["id"], made)
        accepted += append(store, REQUEST, batch.table)
        rejected += [Rejection(row.line - 1, row.cause) for row in batch.broken]
    return Receipt(accepted, len(records) - accepted - len(rejected), rejected)
