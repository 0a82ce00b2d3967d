"""Scoring a baseline's answers again, so that a changed scorer is never taken for a regression."""

import logging
from collections.abc import Callable
from itertools import chain

import numpy as np
import pyarrow as pa

from evalcore.runs.pairing import Pairing
from evalcore.runs.scored import Mask
from evalcore.runs.sides import Side
from evalcore.scorers.description import ScorerDescription
from evalcore.store import files
from evalcore.store.cache import content_key

logger = logging.getLogger(__name__)

Rescore = Callable[[pa.Table], pa.Table]

_SCORER_PREFIXES = ("score.", "reason.", "failed.")
_PANEL_COLUMNS = ("passed", "declined", "violations")


def align_scorers(pairing: Pairing, rescore: Rescore, folder: str) -> list[str]:
    """Rescore the paired rows of every part that needs it; return the scorers that had changed.

    The new scores are kept in `folder` for the next run.
    """
    scorers = pairing.candidate.origin.scorers
    changed: dict[str, None] = {}
    for position, part in enumerate(pairing.parts):
        if not (lacking := part.origin.lacks(scorers)):
            continue
        changed |= dict.fromkeys(lacking)
        matched = pairing.sample_of[position] >= 0
        origin = part.origin.model_copy(update={"scorers": scorers})
        if not matched.any():
            pairing.replace(position, Side(origin, part.schema.empty_table()))
            continue
        key = content_key(origin.model_dump(mode="json"), np.packbits(matched).tobytes().hex())
        location = f"{folder}/rescored-{key[:16]}.parquet"
        if not files.exists(location) or _has_failures(Side(origin, location), scorers):
            logger.info(
                "Scoring %s answers of baseline %s again for %s.",
                f"{matched.sum():,}", origin.run, ", ".join(lacking),
            )  # fmt: skip
            _write(location, part, matched, rescore)
        pairing.replace(position, Side(origin, location))
    return list(changed)


def _has_failures(side: Side, scorers: list[ScorerDescription]) -> bool:
    return any(side.flag(f"failed.{scorer.name}").any() for scorer in scorers)


def _write(location: str, part: Side, rows: Mask, rescore: Rescore) -> None:
    columns = [
        name
        for name in part.columns
        if not name.startswith(_SCORER_PREFIXES) and name not in _PANEL_COLUMNS
    ]
    scored = map(rescore, part.batches(columns, rows))
    first = next(scored)
    with files.parquet_writer(location, first.schema) as writer:
        for batch in chain([first], scored):
            writer.write_table(batch)
