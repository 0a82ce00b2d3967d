"""What changed between two datasets, sample by sample."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.datasets.schema import sample_dicts
from evalcore.tables.batch import mask_of
from evalcore.tables.convert import as_text


def diff_samples(old: pa.Table, new: pa.Table) -> dict[str, Any]:
    """Return the samples that were added, removed and changed. They are matched by id."""
    places = pc.index_in(new["id"], old["id"])
    before, after = old.take(places.drop_null()), new.filter(places.is_valid())
    names = list(dict.fromkeys([*old.column_names, *new.column_names]))
    differs = {name: _differs(_texts(before, name), _texts(after, name)) for name in names}
    differs["input"] |= differs.pop("messages")
    rows = np.flatnonzero(np.any(list(differs.values()), axis=0))
    pairs = zip(rows, sample_dicts(before.take(rows)), sample_dicts(after.take(rows)), strict=True)
    return {
        "added": sample_dicts(new.filter(places.is_null())),
        "removed": sample_dicts(old.filter(pc.invert(pc.is_in(old["id"], new["id"])))),
        "changed": [
            {
                "id": one["id"],
                "fields": {
                    name: {"old": one.get(name), "new": other.get(name)}
                    for name, changed in differs.items()
                    if changed[row]
                },
            }
            for row, one, other in pairs
        ],
        "unchanged": len(after) - len(rows),
    }


def _texts(samples: pa.Table, name: str) -> pa.Array:
    """As text, so that the 3 of a CSV file equals the 3 of its JSON copy."""
    if name not in samples.column_names:
        return pa.nulls(len(samples), pa.string())
    column = samples[name].combine_chunks()
    return pc.binary_join(column, "\x1e") if pa.types.is_list(column.type) else as_text(column)


def _differs(old: pa.Array, new: pa.Array) -> np.ndarray:
    return mask_of(pc.coalesce(pc.not_equal(old, new), pc.xor(old.is_null(), new.is_null())))
