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

    Among equally good marks, the nearest to the present one wins.
    None if the scores do not vary, or people passed or failed fewer rows than there are folds.
    """
    _, units = np.unique(units, return_inverse=True)
    if min(passes.sum(), (~passes).sum(), units.max(initial=0) + 1) < FOLDS or not np.ptp(scores):
        return None
    marks = _candidates(scores, present)
    reached = np.searchsorted(marks, scores, side="right")
    nearest_first = np.argsort(np.abs(marks - present), kind="stable")
    generator = np.random.default_rng(seed)
    hits = np.zeros(len(scores))
    for _ in range(_ROUNDS):
        folds = generator.permutation(units.max() + 1)[units] % FOLDS
        worth = _worth(folds, reached, passes, len(marks))[:, nearest_first]
        fitted_without = marks[nearest_first[(worth.sum(axis=0) - worth).argmax(axis=1)]]
        hits += (scores >= fitted_without[folds]) == passes
    hits /= _ROUNDS
    present_hits = (scores >= present) == passes
    gains = hits - present_hits
    clearly_better = bool(gains.mean() > gains.std(ddof=1) / np.sqrt(len(gains)))
    mark = float(marks[nearest_first[worth.sum(axis=0).argmax()]])
    return PassMark(mark, float(hits.mean()), float(present_hits.mean()), clearly_better)


def _candidates(scores: NDArray[np.float64], present: float) -> NDArray[np.float64]:
    """Return the present mark and one in each gap between scores, ascending."""
    distinct = np.unique(scores)
    # Rounded before they are tried, so that the mark which users copy is the one that was judged.
    return np.unique(np.append(((distinct[1:] + distinct[:-1]) / 2).round(3), present))


def _worth(
    folds: NDArray[np.intp], reached: NDArray[np.intp], passes: NDArray[np.bool_], marks: int
) -> NDArray[np.float64]:
    """Return, by fold and mark, the rows that it rightly fails less those it wrongly fails."""
    steps = np.bincount(folds * (marks + 1) + reached, 1 - 2.0 * passes, FOLDS * (marks + 1))
    return steps.reshape(FOLDS, marks + 1).cumsum(axis=1)[:, :marks]
