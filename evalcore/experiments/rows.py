"""An experiment's observations, and reading them from an exported table."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar
from zoneinfo import ZoneInfo

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.client.assignment import LARGEST_VALUE, LONGEST_USER
from evalcore.errors import InputError, suggest
from evalcore.events.hashing import hash_texts
from evalcore.settings.experiment import Experiment, label_key
from evalcore.stats.permutation import Floats
from evalcore.tables.batch import Batch, ReadOptions, rows_where
from evalcore.tables.convert import to_text
from evalcore.tables.header import name_key
from evalcore.tables.reader import Field, read_table

T = TypeVar("T")
NO_VARIANT = -1
_ALIASES = {
    "user": ("user_id", "uid", "用户", "用户id"),
    "variant": ("group", "arm", "version", "variation", "分组", "版本"),
    "timestamp": ("datetime", "date", "时间", "日期"),
}


@dataclass(frozen=True)
class Rows:
    """A row with a variant says that its user saw it. Any row may carry values."""

    user: NDArray[np.int32]
    """Numbered from 0, without gaps."""
    variant: NDArray[np.int16]
    """A position in `Experiment.cells`, or NO_VARIANT."""
    time: Floats | None
    """Seconds since 1970; NaN where unknown, and None if it always is."""
    values: Mapping[str, Floats]
    """By metric or covariate; NaN where there is none."""
    unassigned: int = 0
    """How many recorded values are not here, because their users have no exposure."""


class RowCollector:
    """Gathers rows part by part. A part need not have every column."""

    def __init__(self, experiment: Experiment, *, numbered: bool = False) -> None:
        """`numbered` says that users come as the numbers that `Rows` has, not as their ids."""
        self._numbered = numbered
        self._count = 0
        self._users: list[pa.Array] = []
        self._variants: list[NDArray[np.int16]] = [np.empty(0, np.int16)]
        # These grow in place, where joining parts at the end would touch twice the memory.
        names = ["timestamp", *experiment.metrics, *experiment.covariates]
        self._columns = {name: bytearray() for name in names}

    def add(
        self, users: pa.Array, variants: NDArray[np.int16] | None, columns: Mapping[str, Floats]
    ) -> None:
        self._users.append(hashed(users) if users.type == pa.string() else users)
        unknown = np.full(len(users), NO_VARIANT, np.int16)
        self._variants.append(unknown if variants is None else variants)
        for name, values in columns.items():
            if not np.isnan(values).all():
                self._padded(name).extend(values.data)
        self._count += len(users)

    def finish(self) -> Rows:
        if not self._columns["timestamp"]:
            del self._columns["timestamp"]
        columns = {name: np.frombuffer(self._padded(name)) for name in self._columns}
        time = columns.pop("timestamp", None)
        return Rows(self._number_users(), np.concatenate(self._variants), time, columns)

    def _padded(self, name: str) -> bytearray:
        column = self._columns[name]
        column.extend(np.full(self._count - len(column) // 8, np.nan).data)
        return column

    def _number_users(self) -> NDArray[np.int32]:
        parts, self._users = self._users, []
        if parts and not self._numbered:
            if len({part.type for part in parts}) > 1:
                parts = [p if p.type == pa.uint64() else hashed(to_text(p)) for p in parts]
            parts = [chunk.indices for chunk in pa.chunked_array(parts).dictionary_encode().chunks]
        return np.concatenate([np.empty(0, np.int32), *(part.to_numpy() for part in parts)])


def hashed(ids: pa.Array) -> pa.Array:
    """Twice as quick to number as text. Two of a million ids collide once in 37 million tables."""
    return pa.array(hash_texts(ids))


def read_ahead(parts: Iterator[T]) -> Iterator[T]:
    """Yield the parts, reading the next on another thread while the caller works on this one."""
    with ThreadPoolExecutor(1) as reader:
        coming = reader.submit(next, parts, None)
        while (part := coming.result()) is not None:
            coming = reader.submit(next, parts, None)
            yield part


def floats_of(column: pa.Array) -> Floats:
    """Return numbers, or times as seconds, with NaN for null."""
    if column.null_count == len(column):
        return np.broadcast_to(np.nan, len(column))
    if pa.types.is_timestamp(column.type):
        return floats_of(column.cast(pa.int64()).cast(pa.float64(), safe=False)) / 1e6
    return np.ascontiguousarray(column.to_numpy(zero_copy_only=False), dtype=np.float64)


def read_rows(
    experiment: Experiment, source: Any, *, zone: ZoneInfo, options: ReadOptions | None = None
) -> Rows:
    """Read a file or a DataFrame that has `user`, `variant` and a column for each metric."""
    numbers = [*experiment.metrics, *sorted(experiment.covariates)]
    taken = {name_key(name) for name in [*numbers, *experiment.factors]}
    aliases = {
        field: [name for name in names if name_key(name) not in taken]
        for field, names in _ALIASES.items()
    }
    fields = {
        "user": Field("any", aliases["user"], required=True),
        "variant": Field("any", aliases["variant"], expected=not experiment.factors),
        "timestamp": Field("time", aliases["timestamp"]),
        **{factor: Field("any") for factor in experiment.factors},
        **{name: Field("number", expected=True) for name in numbers},
    }
    collector, name_of_file = RowCollector(experiment), ""
    batches = read_table(source, fields, columns=experiment.columns, zone=zone, options=options)
    for batch in read_ahead(batches):
        columns = {name: floats_of(batch.columns[name]) for name in ["timestamp", *numbers]}
        for name in numbers:
            too_large = np.flatnonzero(np.abs(columns[name]) > LARGEST_VALUE)
            batch.reject(too_large, f"'{name}' is beyond the limit of {LARGEST_VALUE:g}")
        collector.add(_users(batch), _variants(experiment, batch), columns)
        name_of_file = batch.origin.name
    rows = collector.finish()
    if rows.variant.size and rows.variant.max() == NO_VARIANT:
        each = f", or one for each of {', '.join(experiment.factors)}" if experiment.factors else ""
        raise InputError(f"{name_of_file}: no row names a variant. Add that column{each}.")
    return rows


def _users(batch: Batch) -> pa.Array:
    column = batch.columns["user"]
    if pa.types.is_signed_integer(column.type):
        return column.cast(pa.int64())
    users = to_text(column)
    if users.null_count:
        raise batch.error(pc.index(users.is_null(), True).as_py(), "the user is empty")
    too_long = rows_where(pc.greater(pc.utf8_length(users), LONGEST_USER))
    batch.reject(too_long, f"the user has more than {LONGEST_USER} characters")
    return users


def _variants(experiment: Experiment, batch: Batch) -> NDArray[np.int16]:
    """Take the variant from its levels where a row has them all, else from its name."""
    cell = np.zeros(len(batch), np.int16)
    placed = np.full(len(batch), bool(experiment.factors))
    for factor, levels in experiment.factors.items():
        level = _positions(batch, factor, list(levels), f"level of '{factor}'")
        cell = cell * len(levels) + level
        placed &= level != NO_VARIANT
    if placed.all():
        return cell
    named = _positions(batch, "variant", [each.name for each in experiment.cells], "variant")
    return np.where(placed, cell, named)


def _positions(batch: Batch, field: str, labels: Sequence[str], what: str) -> NDArray[np.int16]:
    column = batch.columns[field]
    encoded = (column if column.type == pa.string() else to_text(column)).dictionary_encode()
    known = {label_key(label): position for position, label in enumerate(labels)}
    texts: Iterable[str | None] = to_text(encoded.dictionary).to_pylist()
    positions = []
    for index, text in enumerate(texts):
        if text is not None and label_key(text) not in known:
            cause = f"the experiment has no {what} {text[:100]!r}. {suggest(text[:100], labels)}"
            raise batch.error(pc.index(encoded.indices, index).as_py(), cause)
        positions.append(NO_VARIANT if text is None else known[label_key(text)])
    lookup = np.array([*positions, NO_VARIANT], np.int16)
    found: NDArray[np.int16] = lookup[encoded.indices.fill_null(len(positions)).to_numpy()]
    return found
