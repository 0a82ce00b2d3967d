"""CUPED: removing the part of a metric that was predictable (Deng and others, 2013)."""

import numpy as np

from evalcore.stats.permutation import Floats

FEWEST_PAIRS = 30
"""With fewer, the fitted slope would explain noise and the test would be too sure."""


def adjust(values: Floats, covariate: Floats) -> Floats:
    """Return `values` less their regression on `covariate`, with the same overall mean.

    NaN marks a missing value, which stays missing. Where the covariate is missing, the value stays
    as it is.
    """
    known = ~(np.isnan(values) | np.isnan(covariate))
    before, after = covariate[known], values[known]
    if before.size < FEWEST_PAIRS or before.min() == before.max():
        return values
    before = before - before.mean()
    adjusted = values.copy()
    adjusted[known] -= before * (before * (after - after.mean())).sum() / np.square(before).sum()
    return adjusted
