"""Events bring any columns, whose types may differ from one batch to the next."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tables.batch import Batch, Origin
from evalcore.tables.cells import JSON, parse_json
from evalcore.tables.convert import MISSING, as_text, nested_column, to_text
from evalcore.tables.reader import Kind, convert, matching

Columns = Mapping[str, Kind | Literal["flag"]]
"""Wanted columns and their kinds. A `flag` tells whether the value is set and not false or 0."""

_UNSET = sorted(MISSING | {"false", "f", "no", "n", "off", "0", "0.0", "否", "[]", "{}"})
_STORED = Origin("events", "jsonl", lenient=True)


def is_set(column: pa.Array) -> pa.Array:
    if pa.types.is_boolean(column.type) or pa.types.is_null(column.type):
        return column.cast(pa.bool_()).fill_null(False)
    encoded = (
        column if pa.types.is_primitive(column.type) else as_text(column)
    ).dictionary_encode()
    words = pc.utf8_lower(to_text(encoded.dictionary))
    meant = pc.and_not(words.is_valid(), pc.is_in(words, pa.array(_UNSET)))
    return meant.take(encoded.indices).fill_null(False)


def stack(tables: Sequence[pa.Table]) -> pa.Table:
    """Return the tables as one. A column whose types disagree becomes numbers, or else text."""
    types = defaultdict(set)
    for schema in {table.schema for table in tables}:
        for field in schema:
            if field.type != pa.null():
                types[field.name].add(field.type)
    mixed = {name: kinds for name, kinds in types.items() if len(kinds) > 1}

    def align(table: pa.Table) -> pa.Table:
        for name in mixed.keys() & set(table.column_names):
            column = table[name].combine_chunks()
            numeric = mixed[name] == {pa.int64(), pa.float64()}
            column = column.cast(pa.float64(), safe=False) if numeric else as_text(column)
            table = table.set_column(table.column_names.index(name), name, column)
        return table

    return pa.concat_tables(map(align, tables) if mixed else tables, promote_options="default")


def sources_of(present: Iterable[str], columns: Iterable[str]) -> list[str]:
    """Return those of the `present` columns from which `columns` are made."""
    return matching(present, [part for name in columns for part in (name, name.split(".")[0])])


def select(events: pa.Table, columns: Columns) -> pa.Table:
    """Return exactly `columns`. What is absent, or is not of the kind asked for, is null."""
    typed = {}
    for name, kind in columns.items():
        column = _find(events, name)
        batch = Batch(_STORED, {name: column}, np.arange(len(events)))
        typed[name] = is_set(column) if kind == "flag" else convert(batch, name, kind)
    return pa.table(typed)


def _find(events: pa.Table, name: str) -> pa.Array:
    if found := matching(events.column_names, [name]):
        spellings = [events[column].combine_chunks() for column in found]
        return spellings[0] if len(found) == 1 else pc.coalesce(*map(as_text, spellings))
    outer, *keys = name.split(".")
    for column in matching(events.column_names, [outer]):
        if events[column].type == JSON:
            return nested_column(events[column].combine_chunks(), keys)
    return pa.nulls(len(events))


def records_of(events: pa.Table) -> list[dict[str, object]]:
    """Return each event as a dictionary of the values that it has, with nested ones decoded."""
    nested = {field.name for field in events.schema if field.type == JSON}
    return [
        {
            name: parse_json(value) if name in nested else value
            for name, value in row.items()
            if value is not None
        }
        for row in events.to_pylist()
    ]
