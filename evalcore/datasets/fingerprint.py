"""A hash of samples that does not depend on their file's format, column order or batches."""

from hashlib import sha256
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

VERSION_LENGTH = 12


class Fingerprint:
    def __init__(self) -> None:
        self._parts: dict[tuple[str, str], Any] = {}

    def add(self, table: pa.Table) -> None:
        for name in table.column_names:
            column = table[name].combine_chunks()
            if pa.types.is_list(column.type):
                self._update(name, "items", _lengths(pc.list_value_length(column)))
                column = column.flatten()
            texts = column.cast(pa.string())
            self._update(name, "lengths", _lengths(pc.binary_length(texts)))
            if texts.null_count < len(texts):
                whole = pa.ListArray.from_arrays([0, len(texts)], texts.fill_null(""))
                self._update(name, "text", pc.binary_join(whole, "")[0].as_buffer())

    def version(self) -> str:
        digests = [(*key, part.hexdigest()) for key, part in sorted(self._parts.items())]
        return sha256(ascii(digests).encode()).hexdigest()[:VERSION_LENGTH]

    def _update(self, name: str, aspect: str, data: Any) -> None:
        self._parts.setdefault((name, aspect), sha256()).update(data)


def version_of(samples: pa.Table) -> str:
    fingerprint = Fingerprint()
    fingerprint.add(samples)
    return fingerprint.version()


def _lengths(lengths: pa.Array) -> np.ndarray:
    return np.asarray(lengths.fill_null(-1).to_numpy(), "<i4")
