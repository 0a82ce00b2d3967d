"""The one reader of users' tables: named, typed columns in batches, from any format."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal
from zoneinfo import ZoneInfo

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError, suggest
from evalcore.tables.batch import Batch, ReadOptions, rows_where
from evalcore.tables.cells import JSON
from evalcore.tables.convert import (
    as_text,
    nested_column,
    tidy,
    to_booleans,
    to_lists,
    to_numbers,
    to_text,
)
from evalcore.tables.formats import read_cells
from evalcore.tables.header import name_key
from evalcore.tables.times import to_times

Kind = Literal["text", "text_or_blank", "number", "boolean", "list", "time", "any"]
_UTC = ZoneInfo("UTC")


@dataclass(frozen=True)
class Field:
    """A column that the caller wants. `any` leaves its cells as the file has them."""

    kind: Kind = "text"
    aliases: Sequence[str] = ()
    """Other names for it, the likeliest first. Case, spaces and underscores never matter."""
    required: bool = False
    """Every row must have a value."""
    expected: bool = False
    """The column must be there, although cells may be empty."""


def read_table(
    source: Any,
    fields: Mapping[str, Field],
    *,
    columns: Mapping[str, str] | None = None,
    others: bool = False,
    zone: ZoneInfo = _UTC,
    options: ReadOptions | None = None,
) -> Iterator[Batch]:
    """Yield batches that have every one of `fields`, under its own name and of its kind.

    `source` is a path, a DataFrame, an Arrow table or a list of dictionaries. `columns` is the
    user's choice of the column for a field; `usage.tokens` reaches into JSON. With `others`, the
    remaining columns follow as they are, and may differ from batch to batch. An empty file yields
    nothing.
    """
    columns = columns or {}
    for name in columns.keys() - fields.keys():
        raise InputError(f"columns: there is no field '{name}'. {suggest(name, fields)}")
    names = {
        name: [columns[name]] if name in columns else [name, *field.aliases]
        for name, field in fields.items()
    }
    known = {name_key(part) for n in names.values() for a in n for part in (a, a.split(".")[0])}
    unseen = [name for name, field in fields.items() if field.expected or name in columns]
    last = None
    for batch in read_cells(source, known, options or ReadOptions(), others=others):
        present = list(batch.columns)
        fixed = not batch.origin.holds_lists  # Later JSON rows can bring new keys.
        claimed = {name_key(column) for column in columns.values()}
        typed: dict[str, pa.Array] = {}
        used: set[str] = set()
        for name, field in fields.items():
            wanted = [n for n in names[name] if name in columns or name_key(n) not in claimed]
            reach_into_json(batch, wanted)
            found = matching(batch.columns, wanted)
            if found:
                unseen = [other for other in unseen if other != name]
            elif len(batch) and (
                (fixed and name in unseen)
                or (field.required and (fixed or not batch.origin.lenient))
            ):
                raise missing_column(batch.origin.name, names[name][0], present)
            typed[name] = _gather(batch, found[:1] if fixed else found, field.kind, zone)
            used.update(found[:1] if fixed else found)
            if field.required and typed[name].null_count:
                batch.reject(
                    rows_where(typed[name].is_null()), f"'{(found or [name])[0]}' is empty"
                )
        if others:
            typed |= {n: batch.columns[n] for n in present if n not in used and n not in typed}
        last = (batch.origin, present) if len(batch) else last
        yield replace(batch, columns=typed).without_broken()
    if unseen and last and not last[0].lenient:
        raise missing_column(last[0].name, names[unseen[0]][0], last[1])


def missing_column(file: str, name: str, present: Iterable[str]) -> InputError:
    listed = ", ".join(column[:40] for column in list(present)[:30])
    return InputError(f"{file} has no column '{name}'. Its columns: {listed}.")


def matching(present: Iterable[str], names: Iterable[str]) -> list[str]:
    """Return the columns that go by one of `names`, in the order of `names`."""
    present = list(present)
    found = (
        column
        for name in names
        for column in sorted(present, key=lambda column: column != name)
        if name_key(column) == name_key(name)
    )
    return list(dict.fromkeys(found))


def reach_into_json(batch: Batch, names: Iterable[str]) -> set[str]:
    """Give the batch a column for each name such as `usage.tokens`. Return those that it got."""
    made = set()
    for name in names:
        outer, *keys = name.split(".")
        if keys and name not in batch.columns:
            for column in matching(batch.columns, [outer]):
                if batch.columns[column].type == JSON:
                    batch.columns[name] = nested_column(batch.columns[column], keys)
                    made.add(name)
    return made


def _gather(batch: Batch, found: list[str], kind: Kind, zone: ZoneInfo) -> pa.Array:
    """Return the first value among the columns: rows of JSON need not agree on a spelling."""
    if not found:
        return convert(replace(batch, columns={"": pa.nulls(len(batch))}), "", kind, zone)
    values = convert(batch, found[0], kind, zone)
    for column in found[1:]:
        # Beside a full `timestamp`, a `time` may well be a duration.
        if values.null_count and kind != "any":
            values = pc.coalesce(values, convert(batch, column, kind, zone))
    return values


def convert(batch: Batch, name: str, kind: Kind, zone: ZoneInfo = _UTC) -> pa.Array:
    """Return one of the batch's columns as `kind`, rejecting the rows that do not fit."""
    match kind:
        case "text":
            return to_text(batch.columns[name])
        case "text_or_blank":  # Only a format such as JSON can tell "" from no value.
            column = batch.columns[name]
            return tidy(as_text(column)) if batch.origin.holds_lists else to_text(column)
        case "number":
            return to_numbers(batch, name)
        case "boolean":
            return to_booleans(batch, name)
        case "list":
            return to_lists(batch, name)
        case "time":
            return to_times(batch, name, zone)
        case "any":
            return batch.columns[name]
