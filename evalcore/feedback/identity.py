"""Telling one piece of feedback from another, so that sending it twice adds nothing."""

import os
from collections import Counter
from dataclasses import dataclass, field
from hashlib import blake2b

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tables.batch import mask_of

_CONTENT = (
    *("type", "rating", "user", "conversation", "event"),
    *("question", "answer", "corrected_answer", "comment"),
)
_ID_BYTES = 10


def erasure_key(feedback_id: str) -> str:
    return blake2b(feedback_id.encode(), digest_size=12).hexdigest()


@dataclass
class Identities:
    """Gives ids to the rows of one file, or of one request.

    A missing id is a hash of the content and the time. Rows that are equal in those are one, if
    they say whose they are. Anonymous ones may well be two people's: in a file they are numbered,
    and in a request, which has no order to number them by, each is new.
    """

    in_file: bool
    _repeats: Counter[bytes] = field(default_factory=Counter)

    def complete(self, columns: dict[str, pa.Array]) -> dict[str, pa.Array]:
        """Return `id`, and `digest`, by which an id that is reused for other content shows."""
        parts = [columns[name].cast(pa.string()).fill_null("") for name in _CONTENT]
        contents = pc.binary_join_element_wise(*parts, "\x1e").cast(pa.binary()).to_pylist()
        hashes = [blake2b(content, digest_size=8).digest() for content in contents]
        ids = columns["id"]
        if ids.null_count:
            ids = pc.replace_with_mask(ids, ids.is_null(), self._derive(columns, hashes))
        return {"id": ids, "digest": pa.array(np.frombuffer(b"".join(hashes), "<i8"))}

    def _derive(self, columns: dict[str, pa.Array], hashes: list[bytes]) -> pa.Array:
        times = columns["timestamp"].cast(pa.int64()).fill_null(0).to_pylist()
        owner = pc.coalesce(columns["user"], columns["conversation"], columns["event"])
        anonymous = mask_of(owner.is_null()).tolist()
        derived = []
        for row in np.flatnonzero(mask_of(columns["id"].is_null())).tolist():
            key = hashes[row] + times[row].to_bytes(8, signed=True)
            if anonymous[row] and not (self.in_file or times[row]):
                key = os.urandom(16)
            elif anonymous[row]:
                self._repeats[key] += 1
                key += self._repeats[key].to_bytes(4)
            derived.append(blake2b(key, digest_size=_ID_BYTES).hexdigest())
        return pa.array(derived, pa.string())
