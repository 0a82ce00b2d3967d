"""Choosing samples by category, difficulty, language, tags and quality."""

from collections.abc import Iterable, Iterator

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.labels import label_key
from evalcore.errors import InputError
from evalcore.settings.dataset import Selection
from evalcore.tables.batch import mask_of

_LISTED = 20


def select(tables: Iterable[pa.Table], where: Selection | None, origin: str) -> Iterator[pa.Table]:
    """Yield the samples that `where` selects. Selecting none is an error."""
    if where is None:
        yield from tables
        return
    conditions = where.conditions()
    seen: dict[str, set[str]] = {name: set() for name in conditions if name != "min_quality"}
    selected = 0
    for table in tables:
        keep = np.ones(len(table), bool)
        if where.min_quality is not None:
            keep &= mask_of(pc.greater_equal(table["quality"].fill_null(0), where.min_quality))
        for name, values in seen.items():
            keep &= _has_any(table[name].combine_chunks(), conditions[name], values)
        if keep.any():
            selected += int(keep.sum())
            yield table.filter(keep)
    if not selected:
        offered = "".join(
            f" Its {name}: {', '.join(sorted(values)[:_LISTED]) or 'none'}."
            for name, values in seen.items()
        )
        raise InputError(f"{origin}: no sample has {where.describe()}.{offered}")


def _has_any(column: pa.Array, wanted: list[str], seen: set[str]) -> np.ndarray:
    listed = pa.types.is_list(column.type)
    values = column.flatten() if listed else column
    distinct = values.drop_null().unique().to_pylist()
    seen.update(distinct[:_LISTED])
    keys = set(map(label_key, wanted))
    spellings = pa.array([value for value in distinct if label_key(value) in keys], pa.string())
    hits = mask_of(pc.is_in(values, spellings))
    if not listed:
        return hits
    return np.bincount(pc.list_parent_indices(column).to_numpy()[hits], minlength=len(column)) > 0
