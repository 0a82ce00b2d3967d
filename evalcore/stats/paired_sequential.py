"""A paired test that stays valid however often one looks."""

import math

import numpy as np

from evalcore.stats.paired import Codes
from evalcore.stats.permutation import Floats

_STAKES = np.array([0.05, 0.15, 0.3, 0.5, 0.7, 0.9])


class DropWatch:
    """Bets that differences in [-1, 1] average less than -tolerance.

    If they do not, the bettor's wealth is a non-negative supermartingale, and by Ville's
    inequality it ever reaches 1 / alpha with a chance of at most alpha. The money is spread over
    several sizes of stake, because the best one depends on the unknown drop.
    """

    def __init__(self, *, alpha: float, tolerance: float = 0.0) -> None:
        self._goal = math.log(len(_STAKES) / alpha)
        self._tolerance = tolerance
        self._log_wealth = np.zeros(len(_STAKES))
        self._won = False
        self._total, self._count = 0.0, 0

    @property
    def mean(self) -> float:
        return self._total / self._count

    @property
    def certain(self) -> bool:
        # The bet weighs units alike and the gate weighs samples alike: both must have fallen.
        return self._won and self.mean < -self._tolerance

    def add(self, differences: Floats, units: Codes | None = None) -> None:
        """Take the next samples in random order, in whole units. NaN stands for no pair."""
        known = ~np.isnan(differences)
        if not known.any():
            return
        values = differences[known]
        self._total += float(values.sum())
        self._count += len(values)
        if units is not None:
            sizes = np.bincount(units[known])
            values = np.bincount(units[known], values)[sizes > 0] / sizes[sizes > 0]
        losses = (values + self._tolerance) / (1 + self._tolerance)
        path = self._log_wealth + np.log1p(-np.outer(losses, _STAKES)).cumsum(axis=0)
        self._log_wealth = path[-1]
        self._won |= bool(np.logaddexp.reduce(path, axis=1).max() >= self._goal)
