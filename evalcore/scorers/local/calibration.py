"""Turning a few signals into a score on which 0.5 is the pass mark."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

Signals = Mapping[str, float]
_SUREST = 1e-3


def log_odds(chance: float) -> float:
    chance = min(max(chance, _SUREST), 1 - _SUREST)
    return math.log(chance / (1 - chance))


def logistic(odds: float) -> float:
    return round((1 + math.tanh(odds / 2)) / 2, 4)


@dataclass(frozen=True)
class Calibration:
    """A logistic regression. benchmarks/calibration.py fits and cross-validates each one."""

    bias: float
    weights: Mapping[str, float]

    def __call__(self, signals: Signals) -> float:
        terms = (weight * signals[name] for name, weight in self.weights.items())
        return logistic(self.bias + sum(terms))
