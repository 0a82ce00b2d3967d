"""Counts that describe a dataset."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.schema import given

SLICES = ("category", "difficulty", "language", "tags", "annotator")


def count_values(samples: pa.Table, field: str) -> dict[str, int]:
    """Return how many samples have each value of a field, the commonest first."""
    column = samples[field]
    values = pc.list_flatten(column) if pa.types.is_list(column.type) else column
    counts = [(row["values"], row["counts"]) for row in values.drop_null().value_counts().tolist()]
    return dict(sorted(counts, key=lambda pair: (-pair[1], pair[0])))


def summarize_samples(samples: pa.Table) -> dict[str, Any]:
    """Return counts by slice, the spread of quality, and how many samples fill each field."""
    quality = samples["quality"].drop_null().to_numpy()
    spread = None
    if len(quality):
        points = np.quantile(quality, [0, 0.25, 0.5, 0.75, 1]).tolist()
        spread = {"n": len(quality), "mean": float(quality.mean())}
        spread |= dict(zip(["min", "p25", "median", "p75", "max"], points, strict=True))
    return {
        "samples": len(samples),
        **{field: count_values(samples, field) for field in SLICES},
        "quality": spread,
        "coverage": {name: given(samples, name) for name in samples.column_names},
    }
