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

Rescore = Callable[[pa.Table, tuple[str, ...]], pa.Table]
"""Scores answers, apart from the named scorers, whose columns they bring with them."""

_SCORER_PREFIXES = ("score.", "reason.", "failed.")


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
        if not files.exists(location) or _has_failures(Side(origin, location), lacking):
            logger.info(
                "Scoring %s answers of baseline %s again for %s.",
                f"{matched.sum():,}", origin.run, ", ".join(lacking),
            )  # fmt: skip
            _write(location, part, matched, scorers, rescore)
        pairing.replace(position, Side(origin, location))
    return list(changed)


def _has_failures(side: Side, scorers: list[str]) -> bool:
    return any(side.flag(f"failed.{name}").any() for name in scorers)


def _write(
    location: str, part: Side, rows: Mask, scorers: list[ScorerDescription], rescore: Rescore
) -> None:
    """A scorer that has not changed keeps its scores: without a cache they would be paid twice."""
    stale = set(part.origin.lacks(scorers))
    old, new = (
        {each.name for each in listed if each.kind == "safety"}
        for listed in (part.origin.scorers, scorers)
    )
    dropped = set()
    if old != new or stale & new:  # Violations do not say which scorer found them.
        stale |= new
        dropped.add("violations")
    kept = tuple(each.name for each in scorers if each.name not in stale)
    columns = [
        name
        for name in part.columns
        if name not in dropped
        and (not name.startswith(_SCORER_PREFIXES) or name.partition(".")[2] in kept)
    ]
    scored = (rescore(batch, kept) for batch in part.batches(columns, rows))
    first = next(scored)
    with files.parquet_writer(location, first.schema) as writer:
        for batch in chain([first], scored):
            writer.write_table(batch)
