"""Putting samples and their replies together as the rows of results.parquet."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.targets.replies import REPLY_SCHEMA

REQUEST = "request"
"""A digest of what the target was asked: equal digests mean that an answer can be reused."""
PLACE = "evalcore.place"
"""A row's place in the dataset, carried only while samples are taken in another order."""

_TAKEN = {*REPLY_SCHEMA.names, "repeat", REQUEST, "reference_context"} - {"output", "context"}
_TAKEN_BY_SCORERS = ("passed", "declined", "violations")
_SCORER_PREFIXES = ("score.", "reason.", "failed.")
_ASKED = "evalcore."


def with_repeats(samples: pa.Table, digests: list[str] | None, repeats: int) -> pa.Table:
    """Return a row for each sample and repeat, adding columns named apart from the dataset's."""
    count = samples.num_rows
    table = samples.append_column(
        _ASKED + REQUEST,
        pa.array(digests, pa.string()) if digests else pa.nulls(count, pa.string()),
    )
    if repeats > 1:
        table = table.take(np.repeat(np.arange(count), repeats))
    return table.append_column(_ASKED + "repeat", pa.array(np.tile(np.arange(repeats), count)))


def answer_keys(table: pa.Table, *, by_request: bool, asked: bool) -> list[tuple[object, ...]]:
    """Return what identifies each row's answer, in a table to be `asked` or in results."""
    prefix = _ASKED if asked else ""
    names = ["id", prefix + "repeat", *([prefix + REQUEST] if by_request else [])]
    return list(zip(*(table[name].to_pylist() for name in names), strict=True))


def join_replies(asked: pa.Table, replies: pa.Table) -> pa.Table:
    """Return the rows for the scorers."""
    columns = {}
    for field, column in zip(asked.schema, asked.columns, strict=True):
        collides = field.name in _TAKEN or _is_scorer_column(field.name)
        name = f"sample.{field.name}" if collides else field.name.removeprefix(_ASKED)
        name = PLACE if field.name == PLACE else name
        columns[name] = (field.with_name(name), column)
    columns["reference_context"] = (
        REPLY_SCHEMA.field("context").with_name("reference_context"),
        asked["context"],
    )
    for field, column in zip(REPLY_SCHEMA, replies.select(REPLY_SCHEMA.names).columns, strict=True):
        if field.name == "context":  # What an application retrieved, else what the dataset gave.
            column = pc.coalesce(column, asked["context"].cast(field.type))
        columns[field.name] = (field, column)
    fields, arrays = zip(*columns.values(), strict=True)
    return pa.table(list(arrays), schema=pa.schema(fields))


def _is_scorer_column(name: str) -> bool:
    return name in _TAKEN_BY_SCORERS or name.startswith(_SCORER_PREFIXES)


def dataset_columns(asked: pa.Table) -> list[str]:
    return [name for name in asked.column_names if not name.startswith(_ASKED)]


def with_columns(table: pa.Table, **columns: pa.Array | pa.ChunkedArray) -> pa.Table:
    """Return the table with these columns replaced."""
    for name, column in columns.items():
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table
