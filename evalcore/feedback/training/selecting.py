"""The first step: copy the feedback that may be trained on from the database to Parquet."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from sqlalchemy import ColumnElement, Connection, Select, case, func, literal, select

from evalcore.feedback.linking import link_late_events
from evalcore.feedback.records import IN_REVIEW, IS_CORRECTION, PRAISED, column, in_state
from evalcore.feedback.training.job import BYTES_AT_ONCE, ROWS_AT_ONCE, Export, Stage
from evalcore.store import files
from evalcore.store.store import Store

TEXTS = ("question", "messages", "system", "context", "chosen", "rejected")
SCHEMA = pa.schema([(name, pa.string()) for name in ("id", "source", *TEXTS)])
_DOUBTED = pa.schema([(name, pa.string()) for name in ("why", "question", "answer", "better")])
_FETCHED = 500

_BEST = func.coalesce(column.approved_answer, column.corrected_answer)
FOR_TRAINING = in_state("approved") & column.golden.is_(None)
PRAISED_AS_IT_IS = PRAISED & (column.state == "received")


def doubted_location(export: Export) -> str:
    """The answers that someone has corrected or rejected."""
    return f"{export.work}/doubted.parquet"


def select_feedback(export: Export) -> Stage:
    location = f"{export.work}/selected.parquet"
    queries = [_candidates("correction", FOR_TRAINING, _BEST, column.answer)]
    if export.format == "sft":
        queries.append(_candidates("positive", PRAISED_AS_IT_IS, column.answer, literal(None)))
    with Store.open(export.project) as store:
        link_late_events(store)
        with store.snapshot() as connection:
            _copy(connection, queries, SCHEMA, location)
            _copy(connection, _doubted(), _DOUBTED, doubted_location(export))
            return Stage(location, _held_back(connection, export))


def _candidates(
    source: str, where: ColumnElement[bool], chosen: Any, rejected: Any
) -> Select[*tuple[Any, ...]]:
    asked = (column[name] for name in TEXTS[:4])
    query = select(column.id, literal(source), *asked, chosen, rejected).where(where)
    # By content, so that the order in which feedback arrived leaves no trace in the files.
    return query.order_by(column.digest, column.id)


def _doubted() -> list[Select[*tuple[Any, ...]]]:
    standing = IN_REVIEW & column.state.in_(["pending", "approved"])
    refused = case((IS_CORRECTION, column.corrected_answer), else_=column.answer)
    # Rejecting a "correction" that changed nothing says nothing against the answer.
    original = case((IS_CORRECTION, column.answer))
    return [
        select(literal("corrected"), column.question, column.answer, _BEST).where(standing),
        select(literal("rejected"), column.question, refused, original).where(in_state("rejected")),
    ]


def _held_back(connection: Connection, export: Export) -> Counter[str]:
    candidate = IS_CORRECTION | PRAISED if export.format == "sft" else IS_CORRECTION
    reasons = {
        "unapproved": in_state("pending"),
        "rejected": in_state("rejected") & candidate,
        "golden": in_state("approved") & column.golden.is_not(None),
    }
    counts = select(*(func.count().filter(where) for where in reasons.values())).where(IN_REVIEW)
    return Counter(dict(zip(reasons, connection.execute(counts).one(), strict=True)))


def _copy(
    connection: Connection, queries: list[Select[*tuple[Any, ...]]], schema: pa.Schema, to: str
) -> None:
    with files.parquet_writer(to, schema, scratch=True) as writer:
        for query in queries:
            for table in _tables(connection, query, schema):
                writer.write_table(table)


def _tables(
    connection: Connection, query: Select[*tuple[Any, ...]], schema: pa.Schema
) -> Iterator[pa.Table]:
    held: list[pa.RecordBatch] = []
    size = 0
    for rows in connection.execute(query.execution_options(yield_per=_FETCHED)).partitions():
        held.append(pa.record_batch(list(zip(*rows, strict=True)), schema=schema))
        size += held[-1].nbytes
        if len(held) * _FETCHED >= ROWS_AT_ONCE or size >= BYTES_AT_ONCE:
            yield pa.Table.from_batches(held)
            held, size = [], 0
    if held:
        yield pa.Table.from_batches(held)
