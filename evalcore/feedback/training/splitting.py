"""The third step: deal the questions out to train and validation."""

from collections.abc import Iterator

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from evalcore.events.hashing import Hashes, hash_texts
from evalcore.feedback.training.job import Export, Stage
from evalcore.store import files
from evalcore.text.duplicates import QuestionIndex

MOST_QUESTIONS, MOST_CHARACTERS = 200_000, 20_000_000
"""Beyond either, near copies are not looked for: it would double an export's time and memory."""


def split(export: Export, cleaned: Stage) -> str:
    """Write, for each cleaned row, whether it is for validation. Return the file's location.

    A hash of the question decides, so it keeps its side in both formats and as feedback grows.
    """
    parts = [np.empty(0, np.uint64), *map(hash_texts, _questions(cleaned))]
    keys, first, of_row = np.unique(np.concatenate(parts), True, True)
    if 1 < len(keys) <= MOST_QUESTIONS and (texts := _texts_at(cleaned, first)):
        keys = _shared_by_near_copies(texts, keys)
    validation = _held_out(keys, export.validation_share)[of_row]
    location = f"{export.work}/split.parquet"
    files.write_parquet(location, pa.table({"validation": validation}), scratch=True)
    return location


def _questions(cleaned: Stage) -> Iterator[pa.Array]:
    with files.open_parquet(cleaned.location) as file:
        for group in range(file.num_row_groups):
            yield file.read_row_group(group, ["bare"], use_threads=False)["bare"].combine_chunks()


def _texts_at(cleaned: Stage, rows: NDArray[np.intp]) -> list[str] | None:
    """Return the questions of these rows, or None if they are too long in all."""
    texts = np.empty(len(rows), object)
    start = characters = 0
    for questions in _questions(cleaned):
        here = (rows >= start) & (rows < start + len(questions))
        texts[here] = questions.take(rows[here] - start).to_pylist()
        start, characters = start + len(questions), characters + sum(map(len, texts[here]))
        if characters > MOST_CHARACTERS:
            return None
    return list(texts)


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
