"""Corrections for many exact tests, which spend no error on a test that cannot be significant."""

import numpy as np
from numpy.typing import ArrayLike, NDArray


def tarone_level(lowest_possible: ArrayLike, alpha: float) -> float:
    """Return the level for each test, given the lowest p-value that each could have reached.

    Tarone (1990): Bonferroni's division, by the smallest K that leaves at most K tests able to
    reach alpha / K.
    """
    floors = np.sort(np.asarray(lowest_possible, dtype=np.float64))
    divisors = np.arange(1, max(len(floors), 1) + 1)
    able = np.searchsorted(floors, alpha / divisors, side="right")
    return alpha / int(divisors[np.argmax(able <= divisors)])


def step_down(p_values: ArrayLike, lowest_possible: ArrayLike, alpha: float) -> NDArray[np.bool_]:
    """Tell which tests are significant, by Holm's steps at Tarone's levels."""
    floors = np.asarray(lowest_possible, dtype=np.float64)
    p = np.maximum(p_values, floors)
    rejected = np.zeros(len(p), dtype=np.bool_)
    while (found := ~rejected & (p <= tarone_level(floors[~rejected], alpha))).any():
        rejected |= found
    return rejected
