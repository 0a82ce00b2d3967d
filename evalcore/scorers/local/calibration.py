"""Turning a few signals into a score on which 0.5 is the pass mark."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal

Signals = Mapping[str, float]
PASS_MARK = 0.5
_WITH_WRONG_NUMBER = 0.2  # The share of its score that a statement then keeps.


@dataclass(frozen=True)
class Calibration:
    """A logistic regression. benchmarks/calibration.py fits and cross-validates each one."""

    bias: float
    weights: Mapping[str, float]

    def __call__(self, signals: Signals) -> float:
        odds = self.bias + sum(weight * signals[name] for name, weight in self.weights.items())
        return (1 + math.tanh(odds / 2)) / 2


@dataclass(frozen=True)
class Weighed:
    """A claim, a reference or a passage, with what the models and the checks made of it."""

    text: str
    signals: Signals
    conflicts: Sequence[Decimal] = ()
    """The right amounts or years, in whose place others were given."""

    def chance(self, calibration: Calibration) -> float:
        return round(calibration(self.signals) * (_WITH_WRONG_NUMBER if self.conflicts else 1), 4)
