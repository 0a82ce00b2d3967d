"""Fingerprints of the questions that were exported for training, to warn a later run of them.

They are hashes, so they hold no customer's text and outlive an erasure.
"""

from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from pathlib import PurePosixPath

import numpy as np
import pyarrow as pa

from evalcore.events.hashing import Hashes, hash_texts
from evalcore.store import files
from evalcore.store.store import Store
from evalcore.text.normalize import normalize
from evalcore.text.personal import mask

_FOLDER = "trained"
_IDS_NAMED = 5


def fingerprints(questions: Sequence[str]) -> Hashes:
    """The questions are masked, and then normalised."""
    return hash_texts(pa.array(questions, pa.string()))


def _recorded(store: Store) -> dict[str, Hashes]:
    """Return the fingerprints by the day on which they were first exported."""
    return {
        PurePosixPath(location).stem: files.read_parquet(location)["question"].to_numpy()
        for location in files.list_files(store.location(_FOLDER))
    }


def record_trained(store: Store, questions: Hashes) -> None:
    """Keep those that no earlier export had. One caller at a time."""
    recorded, today = _recorded(store), str(datetime.now(UTC).date())
    new = np.unique(questions)
    for earlier in recorded.values():
        new = new[~np.isin(new, earlier)]
    if len(new):
        all_of_today = np.concatenate([recorded.get(today, new[:0]), new])
        location = store.location(_FOLDER, f"{today}.parquet")
        files.write_parquet(location, pa.table({"question": all_of_today}))


def trained_warning(store: Store, samples: Iterable[pa.Table]) -> str | None:
    if not (recorded := _recorded(store)):
        return None
    ids: list[str] = []
    parts = []
    for table in samples:
        ids += table["id"].to_pylist()
        inputs = table["input"].fill_null("").to_pylist()
        parts.append(fingerprints([normalize(mask(text)) for text in inputs]))
    asked = np.concatenate(parts)
    hits = {day: np.isin(asked, known) for day, known in recorded.items()}
    found = [ids[row] for row in np.flatnonzero(np.any(list(hits.values()), axis=0))]
    if not found:
        return None
    since = min(day for day, hit in hits.items() if hit.any())
    more = f" and {len(found) - _IDS_NAMED:,} more" if len(found) > _IDS_NAMED else ""
    return (
        f"{len(found):,} of the samples went into a training export, from {since} on: "
        f"{', '.join(found[:_IDS_NAMED])}{more}. A model that was trained on it has seen them, "
        "so its scores flatter it."
    )
