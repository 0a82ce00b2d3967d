"""The pass mark at which a scorer best repeats people's verdicts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

FOLDS = 5
_ROUNDS = 4


@dataclass(frozen=True)
class PassMark:
    mark: float
    agreement: float
    """On rows that the mark was not fitted to."""
    present_agreement: float
    clearly_better: bool
    """Whether it gains more than a standard error over the present mark."""


def fit_pass_mark(
    scores: NDArray[np.float64],
    passes: NDArray[np.bool_],
    *,
    present: float,
    units: NDArray[np.intp],
    seed: int = 0,
) -> PassMark | None:
    """Return the best mark, cross-validated with rows of one unit kept in one fold.

    None if the scores do not vary, or people passed or failed fewer rows than there are folds.
    """
    _, units = np.unique(units, return_inverse=True)
    if min(passes.sum(), (~passes).sum(), units.max(initial=0) + 1) < FOLDS or not np.ptp(scores):
        return None
    order = np.argsort(scores, kind="stable")
    scores, passes, units = scores[order], passes[order], units[order]
    generator = np.random.default_rng(seed)
    hits = np.zeros(len(scores))
    for _ in range(_ROUNDS):
        folds = generator.permutation(units.max() + 1)[units] % FOLDS
        for held in (folds == fold for fold in range(FOLDS)):
            mark = _best_mark(scores[~held], passes[~held], present)
            hits[held] += (scores[held] >= mark) == passes[held]
    hits /= _ROUNDS
    present_hits = (scores >= present) == passes
    gains = hits - present_hits
    clearly_better = bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))
    mark = _best_mark(scores, passes, present)
    return PassMark(mark, float(hits.mean()), float(present_hits.mean()), clearly_better)


def _best_mark(scores: NDArray[np.float64], passes: NDArray[np.bool_], present: float) -> float:
    """Try the present mark and one in each gap of the sorted scores. Ties go to the nearest."""
    # Rounded before they are tried, so that the mark which users copy is the one that was judged.
    marks = np.append(
        np.unique(((scores[1:] + scores[:-1]) / 2)[np.diff(scores) > 0].round(3)), present
    )
    failed = np.searchsorted(scores, marks)
    wrongly_failed = np.append(0, passes.cumsum())[failed]
    gains = failed - 2 * wrongly_failed
    best = marks[gains == gains.max()]
    return float(best[np.abs(best - present).argmin()])
