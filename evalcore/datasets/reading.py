"""Reading a dataset file as tables of samples, in bounded memory."""

import pickle
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import IO, Any

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.columns import (
    Columns,
    describe_columns,
    known_keys,
    map_columns,
    other_columns,
)
from evalcore.datasets.fields import read_field, read_fields
from evalcore.datasets.ids import Ids
from evalcore.datasets.labels import LABELS, Spellings, respell
from evalcore.datasets.schema import SCHEMA
from evalcore.errors import InputError
from evalcore.settings.dataset import DatasetSource
from evalcore.tables.batch import Batch, Origin, ReadOptions, rows_where
from evalcore.tables.cells import JSON, json_column, values_of
from evalcore.tables.columnar import JSON_MARK
from evalcore.tables.convert import to_text
from evalcore.tables.formats import origin_of, read_cells
from evalcore.tables.limits import MAX_COLUMNS, MB, TOO_WIDE
from evalcore.tables.reader import reach_into_json

_IN_MEMORY = 32 * MB


class DatasetFile:
    """A file that has been read through once, because a column may first show in its last row."""

    origin: Origin
    columns: Columns
    schema: pa.Schema

    def __init__(self, source: DatasetSource, spool: IO[bytes], *, may_be_empty: bool) -> None:
        options = ReadOptions(source.sheet, source.encoding, chats=True)
        self._spool, self._batches, self.samples = spool, 0, 0
        kinds: dict[str, set[pa.DataType]] = {}
        chosen = [name for names in source.columns.values() for name in names]
        self.nested: set[str] = set()
        """The chosen columns that are paths into JSON, such as `metadata.topic`."""
        for batch in read_cells(source.path, known_keys(source.columns), options):
            self.origin = batch.origin
            self.nested |= reach_into_json(batch, chosen)
            for name, column in batch.columns.items():
                seen = kinds.setdefault(name, set())
                seen.update([column.type] if column.null_count < len(column) else [])
            if len(kinds) > MAX_COLUMNS:
                raise InputError(f"{source.path}: {TOO_WIDE}.")
            if len(batch):
                pickle.dump(batch, spool, pickle.HIGHEST_PROTOCOL)
                self._batches, self.samples = self._batches + 1, self.samples + len(batch)
        if not self.samples and not may_be_empty:
            raise InputError(f"{source.path} holds no samples.")
        if not kinds:
            self.origin, self.columns = origin_of(source.path, options), {}
        else:
            filled = [name for name, seen in kinds.items() if seen]
            present = [name for name in kinds if name in filled or name not in self.nested]
            self.columns = map_columns(str(source.path), present, filled, source.columns)
        self.others = other_columns([n for n in kinds if n not in self.nested], self.columns)
        extra = (_field(new, kinds[name]) for name, new in self.others.items())
        self.schema = pa.schema([*SCHEMA, *extra])

    def describe(self) -> str:
        """Return what was decided about the file: its sheet or encoding, and its columns."""
        detail = self.origin.sheet or self.origin.encoding
        how = "" if detail in (None, "utf-8") else f" ({detail})"
        return f"{Path(self.origin.name).name}{how}: {describe_columns(self.columns)}"

    def cells(self) -> Iterator[Batch]:
        self._spool.seek(0)
        return (pickle.load(self._spool) for _ in range(self._batches))

    def tables(self, *, complete: bool = True) -> Iterator[pa.Table]:
        """Yield the samples. If they must be `complete`, a row with nothing to ask is an error."""
        ids, usual = self._survey()
        asks = self.columns.get("input") or self.columns.get("messages")
        for batch in self.cells():
            fields = read_fields(batch, self.columns)
            if complete and asks:
                content = pc.coalesce(fields["input"], fields["messages"], fields["output"])
                batch.reject(rows_where(content.is_null()), f"'{asks[0]}' is empty")
            fields["id"] = ids.complete(fields)
            fields |= {field: respell(fields[field], usual[field]) for field in usual}
            for name, new in self.others.items():
                column = batch.columns.get(name, pa.nulls(len(batch)))
                fields[new] = _conform(column, self.schema.field(new))
            yield pa.table(fields, schema=self.schema)

    def _survey(self) -> tuple[Ids, dict[str, dict[str, str]]]:
        """Return what depends on every row: the ids that are taken, and how labels are spelled."""
        ids = Ids()
        spellings = {field: Spellings() for field in LABELS if field in self.columns}
        for batch in self.cells():
            if names := self.columns.get("id"):
                given = read_field(batch, "id", names).to_pylist()
                ids.reserve(batch.origin, given, batch.lines.tolist())
            for field, seen in spellings.items():
                seen.count(read_field(batch, field, self.columns[field]))
        return ids, {field: seen.rarer() for field, seen in spellings.items()}

    def table(self, *, complete: bool = True) -> pa.Table:
        return pa.concat_tables([self.schema.empty_table(), *self.tables(complete=complete)])


@contextmanager
def open_dataset(source: DatasetSource, *, may_be_empty: bool = False) -> Iterator[DatasetFile]:
    """Yield the file as it is now. `where` and `version` are for the caller to apply."""
    with SpooledTemporaryFile(_IN_MEMORY) as spool:
        yield DatasetFile(source, spool, may_be_empty=may_be_empty)


def _field(name: str, kinds: set[Any]) -> pa.Field:
    """Return the one type that holds a column's values from every batch."""
    if kinds == {pa.bool_()}:
        return pa.field(name, pa.bool_())
    if kinds and all(pa.types.is_integer(kind) and kind != pa.uint64() for kind in kinds):
        return pa.field(name, pa.int64())
    if kinds and all(pa.types.is_signed_integer(k) or pa.types.is_floating(k) for k in kinds):
        return pa.field(name, pa.float64())
    if len(kinds) > 1 or any(kind == JSON or pa.types.is_nested(kind) for kind in kinds):
        return pa.field(name, pa.string(), metadata=JSON_MARK)
    return pa.field(name, pa.string())


def _conform(column: pa.Array, field: pa.Field) -> pa.Array:
    if column.null_count == len(column):
        return pa.nulls(len(column), field.type)
    if field.metadata:
        return (column if column.type == JSON else json_column(values_of(column))).storage
    if field.type == pa.string():
        return to_text(column)
    column = column.cast(field.type, safe=False)
    return pc.if_else(pc.is_finite(column), column, None) if field.type == pa.float64() else column
