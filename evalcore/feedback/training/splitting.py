"""The third step: deal the questions out to train and validation."""

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evalcore.events.hashing import Hashes, hash_texts
from evalcore.feedback.training.job import Export, Stage
from evalcore.store import files
from evalcore.text.duplicates import QuestionIndex

MOST_COMPARED = 200_000
"""Among more distinct questions, near copies are not looked for: it would double the time."""


def split(export: Export, cleaned: Stage) -> str:
    """Write, for each cleaned row, whether it is for validation. Return the file's location.

    A hash of the question decides, so it keeps its side in both formats and as feedback grows.
    """
    with files.open_parquet(cleaned.location) as file:
        parts = [hash_texts(batch["bare"]) for batch in file.iter_batches(columns=["bare"])]
    hashes, first, of_row = np.unique(np.concatenate([np.empty(0, np.uint64), *parts]), True, True)
    keys = hashes
    if 1 < len(hashes) <= MOST_COMPARED:
        texts = files.read_parquet(cleaned.location, ["bare"])["bare"].take(first).to_pylist()
        keys = _shared_by_near_copies(texts, hashes)
    validation = _held_out(keys, export.validation_share)[of_row]
    location = f"{export.work}/split.parquet"
    files.write_parquet(location, pa.table({"validation": validation}), scratch=True)
    return location


def _shared_by_near_copies(texts: list[str], hashes: Hashes) -> Hashes:
    """Return for each question the hash of one member of its family of near copies."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    earlier = QuestionIndex(texts).earlier_copies()
    copies = np.flatnonzero(earlier >= 0)
    links = coo_array((np.ones(len(copies)), (copies, earlier[copies])), (len(texts),) * 2)
    families, family = connected_components(links, directed=False)
    # Not the member with the least hash, which would tilt large families towards validation.
    order = np.argsort(hashes.byteswap())
    _, heads = np.unique(family[order], return_index=True)
    shared: Hashes = hashes[order[heads]][family]
    # If all are alike they come from one template, and what is filled in tells them apart.
    return shared if families > 1 else hashes


def _held_out(keys: Hashes, share: float) -> NDArray[np.bool_]:
    """`keys` has an entry for each distinct question."""
    families, family, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    wanted = len(keys) * share
    held: NDArray[np.bool_] = (families < share * 2.0**64) & (sizes <= max(wanted, 1))
    # Chance must leave neither file empty, where there are questions enough for both.
    if held.all():
        held[:] = False
    if not held.any() and wanted >= 1:
        held[sizes.argmin()] = True
    return held[family]
