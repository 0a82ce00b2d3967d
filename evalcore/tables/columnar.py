"""Reading Parquet files and tables that are already in memory."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from evalcore.errors import InputError
from evalcore.tables.batch import Batch, Origin
from evalcore.tables.cells import JSON, TEXTS, column_of, json_column
from evalcore.tables.header import column_names, name_key
from evalcore.tables.limits import MAX_UNPACKED_BYTES, MB

JSON_MARK = {b"json": b"1"}
"""Field metadata of a text column whose cells are JSON."""
_MOST_ROWS = 65_536
_BATCH_BYTES = 8 * MB
_PROBE_ROWS, _DECODED_AT_ONCE = 16, 256


def is_json(field: pa.Field) -> bool:
    return bool((field.metadata or {}).get(b"json") == b"1")


def read_parquet(path: Path, origin: Origin, only: Collection[str] | None) -> Iterator[Batch]:
    """Yield the file's rows; with `only`, just the columns that have one of those keys."""
    try:
        with pq.ParquetFile(path, buffer_size=MB, pre_buffer=False) as file:
            groups = [file.metadata.row_group(i) for i in range(file.num_row_groups)]
            if any(group.total_byte_size > MAX_UNPACKED_BYTES for group in groups):
                raise InputError(
                    f"{path} has a row group that unpacks to more than "
                    f"{MAX_UNPACKED_BYTES // MB:,} MB. Write it with a smaller row_group_size."
                )
            names = _wanted(file.schema_arrow.names, only)
            # Repeated text is stored once, so only decoded rows tell how many fit in a batch.
            probe = next(file.iter_batches(_PROBE_ROWS, columns=names), None)
            if probe is not None:
                rows = min(_DECODED_AT_ONCE, _rows_that_fit(probe))
                pieces = file.iter_batches(rows, columns=names, use_threads=False)
                yield from _batches(origin, _gathered(pieces))
    except (pa.ArrowException, OSError) as error:
        raise InputError(f"{path} cannot be read as Parquet: {error}") from None


def read_frame(frame: Any, origin: Origin, only: Collection[str] | None) -> Iterator[Batch]:
    """Yield the rows of an Arrow table or a pandas DataFrame."""
    if not isinstance(frame, pa.Table):
        frame = frame.reset_index() if any(frame.index.names) else frame
        frame = frame.set_axis(column_names(origin, list(map(str, frame.columns)), 0), axis=1)
        frame = pa.table({name: _from_series(frame[name]) for name in _wanted(list(frame), only)})
    table = frame.select(_wanted(frame.column_names, only))
    return _batches(origin, iter(table.to_batches(_rows_that_fit(table))))


def _wanted(names: list[str], only: Collection[str] | None) -> list[str]:
    names = [name for name in names if not name.startswith("__index_level_")]
    return [name for name in names if only is None or name_key(name) in only] or names


def _rows_that_fit(rows: pa.Table | pa.RecordBatch) -> int:
    return int(min(_MOST_ROWS, 1 + _BATCH_BYTES * len(rows) // (1 + rows.nbytes)))


def _gathered(pieces: Iterator[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
    """Join pieces up to the size of a batch: later rows may be far longer than the first."""
    held, rows, size = [], 0, 0
    for piece in pieces:
        held.append(piece)
        rows, size = rows + len(piece), size + piece.get_total_buffer_size()
        if rows >= _MOST_ROWS or size >= _BATCH_BYTES:
            yield pa.concat_batches(held)
            held, rows, size = [], 0, 0
    if held:
        yield pa.concat_batches(held)


def _from_series(series: Any) -> pa.Array:
    try:
        return pa.array(series)
    except (pa.ArrowException, UnicodeEncodeError, OverflowError):
        return column_of(series.astype(object).where(series.notna(), None).tolist())


def _batches(origin: Origin, parts: Iterator[pa.RecordBatch]) -> Iterator[Batch]:
    line = 1
    for part in parts:
        columns = {f.name: _plain(f, column) for f, column in zip(part.schema, part, strict=True)}
        yield Batch(origin, columns, np.arange(line, line + len(part)))
        line += len(part)


def _plain(field: pa.Field, column: pa.Array) -> pa.Array:
    """Narrow Arrow's many types to the few that the other formats give, and times."""
    if pa.types.is_dictionary(column.type):
        column = column.dictionary_decode()
    kind = column.type
    if kind in (pa.string(), pa.large_string(), pa.string_view(), pa.binary()):
        column = column.cast(pa.string())
        return pa.ExtensionArray.from_storage(JSON, column) if is_json(field) else column
    if kind == TEXTS or not pa.types.is_nested(kind):
        return column
    if pa.types.is_large_list(kind) and kind.value_type in (pa.string(), pa.large_string()):
        return column.cast(TEXTS)
    return json_column(column.to_pylist(maps_as_pydicts="lossy"))
