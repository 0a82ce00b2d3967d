"""Reading a DataFrame of scores as one side of a comparison."""

from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError
from evalcore.runs.sides import CONTENT, Origin, Side
from evalcore.runs.slices import STANDARD_FIELDS
from evalcore.scorers.description import ScorerDescription

if TYPE_CHECKING:
    import pandas as pd

_SCORE = "score."
_TEXTS = (*CONTENT, *STANDARD_FIELDS, "group", "output", "status", "violations")
_LISTS = ("reference", "violations")
_FLAGS = ("declined", "answerable")


def table_side(frame: "pd.DataFrame", label: str) -> Side:
    """Rows that share an id are repeats. Every scorer gates, and `overall` only when alone."""
    frame = frame.reset_index() if frame.index.name == "id" and "id" not in frame else frame
    names = [str(name) for name in frame.columns]
    scorers = [name.removeprefix(_SCORE) for name in names if name.startswith(_SCORE)]
    if "id" not in names or not scorers:
        raise InputError(
            f"The {label} needs a column `id` and columns named score.NAME. "
            f"It has: {', '.join(names) or 'none'}."
        )
    if len(set(names)) < len(names):
        raise InputError(f"The {label} has two columns of one name.")
    if frame.empty or frame["id"].isna().any():
        raise InputError(f"The {label} has {'no rows' if frame.empty else 'a row without an id'}.")
    columns = {"id": _texts(frame["id"])}
    repeats = columns["id"].to_pandas().to_frame("id").groupby("id", sort=False).cumcount()
    columns["repeat"] = pa.array(repeats.to_numpy())
    for name in names:
        if name.startswith((_SCORE, "failed.")) or name in _FLAGS:
            columns[name] = _numbers(frame[name], label)
        elif name in _TEXTS or name.startswith("reason."):
            columns[name] = _texts(frame[name])
    if "group" in columns:  # Blank cells would make one group, in which no drop can show.
        groups = _texts(frame["group"].astype("string").str.strip())
        columns["group"] = pc.if_else(pc.equal(groups, ""), None, groups)
    for name in _LISTS:
        if name in columns and not pa.types.is_list(columns[name].type):
            offsets = pa.array(np.arange(len(frame) + 1, dtype=np.int32))
            columns[name] = pa.ListArray.from_arrays(offsets, columns[name].fill_null(""))
    descriptions = [
        ScorerDescription(name=name, kind=name, threshold=0.5, weight=1, signature="")
        for name in scorers
        if name != "overall" or len(scorers) == 1
    ]
    origin = Origin(run=label, scorers=descriptions, repeats=int(repeats.max()) + 1)
    return Side(origin, pa.table(columns))


def _numbers(column: "pd.Series[Any]", label: str) -> pa.Array:
    try:
        values = column.astype("Float64").to_numpy(np.float64, na_value=np.nan)
    except (TypeError, ValueError):
        raise InputError(f"The {label}'s column {column.name} should hold numbers.") from None
    if np.isinf(values).any():
        raise InputError(f"The {label}'s column {column.name} holds an infinite value.")
    return pa.array(values, from_pandas=True)


def _texts(column: "pd.Series[Any]") -> pa.Array:
    """Return text, or lists of text. The id 7 is the id "7"."""
    try:
        values = pa.table({"values": column})[0].combine_chunks()
        listed = pa.types.is_list(values.type) or pa.types.is_large_list(values.type)
        return values.cast(pa.list_(pa.string()) if listed else pa.string())
    except pa.ArrowException:  # Values of mixed types.
        return pa.array(list(map(str, column)), pa.string(), mask=column.isna().to_numpy())
