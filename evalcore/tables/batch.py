"""A stretch of a file's rows, and where each came from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.errors import InputError
from evalcore.tables.cells import JSON, column_of, is_too_deep, values_of
from evalcore.tables.decoding import without_surrogates
from evalcore.tables.limits import (
    CELL_TOO_LONG,
    MAX_BATCH_CELLS,
    MAX_CELL_BYTES,
    MAX_COLUMNS,
    MAX_DEPTH,
    TOO_DEEP,
    TOO_WIDE,
)

BATCH_ROWS = 20_000


class Position(NamedTuple):
    """How much of a file has been read. Formats that are not read by line count rows only."""

    offset: int = 0
    line: int = 0


class BrokenRow(NamedTuple):
    line: int
    cause: str


@dataclass(frozen=True)
class ReadOptions:
    sheet: str | None = None
    encoding: str | None = None
    lenient: bool = False
    """Set broken rows aside instead of raising, and leave a half-written last line unread."""
    start: Position = field(default_factory=Position)
    """The `position` of the last batch that was handled."""
    finished: bool = False
    """Nobody writes to the file any more, so even a lenient reader takes its last line."""
    chats: bool = False
    """A column of plain chats may come as `TURNS`, which spares parsing each in Python."""

    @property
    def growing(self) -> bool:
        return self.lenient and not self.finished


@dataclass(frozen=True)
class Origin:
    """A file, and what was found out about the way it is written."""

    name: str
    format: str
    lenient: bool = False
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header: tuple[str, ...] = ()
    """For CSV and Excel, the name of each column from the left."""
    header_line: int = 0

    @property
    def holds_lists(self) -> bool:
        """Whether the format has lists of its own, so that text is never one in disguise."""
        return self.format in ("json", "jsonl", "yaml")

    def place(self, line: int) -> str:
        unit = {"csv": "line", "jsonl": "line", "yaml": "line", "json": "item"}.get(self.format)
        sheet = f", sheet '{self.sheet}'" if self.sheet else ""
        return f"{self.name}{sheet}, {unit or 'row'} {line}"

    def error(self, line: int, cause: str) -> InputError:
        end = "" if cause.endswith((".", "?")) else "."
        return InputError(f"{self.place(line)}: {cause}{end}")

    def set_aside(self, line: int, cause: str) -> BrokenRow:
        """Return the record of a broken row, or raise unless reading is lenient."""
        if not self.lenient:
            raise self.error(line, cause)
        return BrokenRow(line, cause)


@dataclass
class Batch:
    origin: Origin
    columns: dict[str, pa.Array]
    lines: NDArray[np.int64]
    """For each row the line, spreadsheet row or item on which it starts, from 1."""
    position: Position = field(default_factory=Position)
    broken: list[BrokenRow] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.lines)

    @property
    def table(self) -> pa.Table:
        return pa.table(self.columns)

    def error(self, row: int, cause: str) -> InputError:
        """Return an error that names the file and the line of a row."""
        return self.origin.error(int(self.lines[row]), cause)

    def reject(self, rows: Iterable[int], cause: str) -> None:
        """Raise for the first of `rows`, or, if lenient, mark them for `without_broken`."""
        self.broken += [self.origin.set_aside(int(self.lines[row]), cause) for row in rows]

    def without_broken(self) -> "Batch":
        if not self.broken:
            return self
        first_causes = {row.line: row for row in reversed(self.broken)}
        kept = self.filter(~np.isin(self.lines, list(first_causes)))
        return replace(kept, broken=sorted(first_causes.values()))

    def filter(self, keep: NDArray[np.bool_]) -> "Batch":
        if keep.all():
            return self
        columns = {name: column.filter(keep) for name, column in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[keep])


def mask_of(condition: pa.Array) -> NDArray[np.bool_]:
    """Return an Arrow condition as a NumPy one, with unknown as false."""
    return np.asarray(condition.fill_null(False).to_numpy(zero_copy_only=False))


def rows_where(condition: pa.Array) -> list[int]:
    rows: list[int] = pc.indices_nonzero(condition).to_pylist()
    return rows


def batch_of_records(origin: Origin, records: Sequence[Any], lines: Sequence[int]) -> Batch:
    """Return dictionaries as a batch that has a column for each of their keys."""
    batch = Batch(origin, {}, np.asarray(lines, np.int64))
    if set(map(type, records)) - {dict}:
        strays = [row for row, record in enumerate(records) if not isinstance(record, dict)]
        batch.reject(strays, 'expected named values, such as {"input": "…"}')
        records = [record if isinstance(record, dict) else {} for record in records]
    keys = dict.fromkeys(chain.from_iterable(records))
    if len(keys) > MAX_COLUMNS:
        raise InputError(f"{origin.name}: {TOO_WIDE}.")
    if len(keys) * len(records) > MAX_BATCH_CELLS:
        raise InputError(
            f"{origin.name}: its rows name {len(keys):,} different columns, and fill hardly any. "
            "Move the rare ones into one nested value."
        )
    for key in keys:
        name = without_surrogates(str(key))
        batch.columns[name] = column_of([record.get(key) for record in records])
    return batch


def batches_of_records(
    origin: Origin, records: Sequence[Any], lines: Sequence[int] | None = None
) -> Iterator[Batch]:
    lines = lines or range(1, len(records) + 1)
    for start in range(0, len(records), BATCH_ROWS):
        part = slice(start, start + BATCH_ROWS)
        yield batch_of_records(origin, records[part], lines[part])


def check_cells(batch: Batch) -> None:
    """Reject the rows that have a cell past the limits of size or nesting."""
    for column in batch.columns.values():
        if column.type == JSON:
            _check_depth(batch, column)
        if column.nbytes > MAX_CELL_BYTES:
            _check_size(column, lambda rows: batch.reject(rows, CELL_TOO_LONG))


def _check_depth(batch: Batch, column: pa.Array) -> None:
    brackets = pc.add(*(pc.count_substring(column.storage, bracket) for bracket in "[{"))
    suspects = rows_where(pc.greater(brackets, MAX_DEPTH))
    for row in suspects:
        try:
            deep = is_too_deep(values_of(column.slice(row, 1))[0])
        except ValueError:
            deep = True
        if deep:
            batch.reject([row], TOO_DEEP)


def _check_size(column: pa.Array, reject: Callable[[list[int]], None]) -> None:
    if pa.types.is_list(column.type):
        owners = pc.list_parent_indices(column)
        _check_size(column.flatten(), lambda items: reject([owners[i].as_py() for i in items]))
    elif pa.types.is_struct(column.type):
        for part in column.flatten():
            _check_size(part, reject)
    elif column.type in (JSON, pa.string()):
        sizes = pc.binary_length(column.storage if column.type == JSON else column)
        reject(rows_where(pc.greater(sizes, MAX_CELL_BYTES)))
