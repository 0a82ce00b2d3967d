"""Simulated nights for the gate: five scorers, ten categories, pass chances from Beta(0.4, 0.1)."""

from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from evalcore.stats.paired import pair
from evalcore.stats.paired_sequential import DropWatch
from evalcore.stats.permutation import Floats
from evalcore.stats.regression import EARLY_FALSE_ALARMS, FALSE_ALARMS, RegressionTest, Slices

SCORERS = 5
CATEGORIES = 10
MEAN_CHANCE = 0.8
CHUNK = 50


@dataclass(frozen=True)
class Scenario:
    drop: float = 0.0
    """By how much the first scorer's true mean falls."""
    samples: int = 200
    continuous: bool = False
    group: int = 1
    """Samples of a group share their pass chance, and four times in five their outcome."""
    pooled: int = 1
    identical_pool: bool = False
    """The pooled runs gave the same answers, as at temperature 0."""

    @property
    def units(self) -> np.ndarray:
        return np.arange(self.samples) // self.group

    def night(self, rng: Generator) -> tuple[Floats, Floats]:
        """Return the baseline's and the candidate's scores, by scorer, sample and run."""
        chances = rng.beta(0.4, 0.1, (SCORERS, self.samples // self.group, 1))
        fallen = chances.copy()
        fallen[0] *= 1 - self.drop / MEAN_CHANCE
        if self.identical_pool:
            before = self._scores(rng, chances, 1).repeat(self.pooled, axis=2)
        else:
            before = self._scores(rng, chances, self.pooled)
        return before, self._scores(rng, fallen, 1)

    def _scores(self, rng: Generator, chances: Floats, runs: int) -> Floats:
        def draw(means: Floats) -> Floats:
            means = means.repeat(runs, axis=2)
            if self.continuous:
                return rng.beta(2 * means + 0.01, 2 * (1 - means) + 0.01)
            return (rng.random(means.shape) < means).astype(np.float64)

        own = draw(chances[:, self.units])
        if self.group == 1:
            return own
        return np.where(rng.random(own.shape) < 0.8, draw(chances)[:, self.units], own)


def gate_fails(
    before: Floats, after: Floats, units: np.ndarray, alpha: float = FALSE_ALARMS
) -> bool:
    samples = np.arange(len(units), dtype=np.int32)
    categories = (units % CATEGORIES).astype(np.int32)
    test = RegressionTest(Slices(samples, categories), gating=SCORERS, alpha=alpha)
    for scorer in range(SCORERS):
        test.add(str(scorer), pair(before[scorer], after[scorer], units), gates=True, sliced=True)
    return any(each.regressed for each in test.measures().values()) or bool(test.fallen_slices())


def gate_rate(scenario: Scenario, nights: int, seed: int = 0) -> float:
    """Return the share of nights on which the gate fails."""
    rng = np.random.default_rng(seed)
    return float(np.mean([gate_fails(*scenario.night(rng), scenario.units) for _ in range(nights)]))


def stopped_after(before: Floats, after: Floats, units: np.ndarray) -> float:
    """Return after how many samples a run stops early, or infinity."""
    watches = [DropWatch(alpha=EARLY_FALSE_ALARMS / SCORERS) for _ in range(SCORERS)]
    differences = after.mean(axis=2) - before.mean(axis=2)
    for start in range(0, len(units), CHUNK):
        for watch, values in zip(watches, differences, strict=True):
            watch.add(values[start : start + CHUNK], units[start : start + CHUNK] - units[start])
        if any(watch.certain for watch in watches):
            return start + CHUNK
    return np.inf


def early_stop_rates(scenario: Scenario, nights: int, seed: int = 0) -> tuple[float, float]:
    """Return the share of nights stopped within 300 samples, and that fail early or at the end."""
    rng = np.random.default_rng(seed)
    soon = failed = 0
    for _ in range(nights):
        night = (*scenario.night(rng), scenario.units)
        samples = stopped_after(*night)
        soon += samples <= 300
        failed += samples < np.inf or gate_fails(*night, FALSE_ALARMS - EARLY_FALSE_ALARMS)
    return soon / nights, failed / nights
