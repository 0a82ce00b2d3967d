"""Simulated nights for the gate: five scorers, ten categories, pass chances from Beta(0.4, 0.1)."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

import numpy as np
import pandas as pd
from numpy.random import Generator
from scipy import stats

from evalcore.stats.paired import pair
from evalcore.stats.paired_sequential import DropWatch
from evalcore.stats.permutation import Floats
from evalcore.stats.regression import EARLY_FALSE_ALARMS, FALSE_ALARMS, RegressionTest, Slices

SCORERS = 5
CATEGORIES = 10
MEAN_CHANCE = 0.8
CHUNK = 50
_UNPAIRED_Z = stats.norm.ppf(FALSE_ALARMS / SCORERS)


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
        return next(self.nights(rng))

    def nights(self, rng: Generator) -> Iterator[tuple[Floats, Floats]]:
        """Yield night after night on one dataset, against one baseline."""
        chances = rng.beta(0.4, 0.1, (SCORERS, self.samples // self.group, 1))
        fallen = chances.copy()
        fallen[0] *= 1 - self.drop / MEAN_CHANCE
        if self.identical_pool:
            before = self._scores(rng, chances, 1).repeat(self.pooled, axis=2)
        else:
            before = self._scores(rng, chances, self.pooled)
        while True:
            yield before, self._scores(rng, fallen, 1)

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


def false_alarms_by_baseline(scenario: Scenario, baselines: int, nights: int) -> Floats:
    """Return, for each pinned baseline, the share of its nights on which the gate fails."""
    rng = np.random.default_rng(0)
    failed = [
        [gate_fails(*night, scenario.units) for night in islice(scenario.nights(rng), nights)]
        for _ in range(baselines)
    ]
    return np.mean(failed, axis=1)


def simple_gate_rates(scenario: Scenario, nights: int) -> tuple[float, float]:
    """Return how often a 2-point threshold fails, and a one-sided unpaired test (Bonferroni)."""
    rng = np.random.default_rng(0)
    failed = []
    for _ in range(nights):
        before, after = (side[..., 0] for side in scenario.night(rng))
        difference = after.mean(axis=1) - before.mean(axis=1)
        error = np.sqrt((before.var(axis=1, ddof=1) + after.var(axis=1, ddof=1)) / scenario.samples)
        failed.append([difference.min() < -0.02 - 1e-9, (difference / error).min() <= _UNPAIRED_Z])
    threshold, unpaired = np.mean(failed, axis=0)
    return threshold, unpaired


def as_frames(night: tuple[Floats, Floats], units: np.ndarray) -> list[pd.DataFrame]:
    """Return a night as `evalcore.compare` takes it. Pooled runs become repeats."""
    labels = pd.DataFrame({"id": np.arange(len(units)), "category": units % CATEGORIES}).astype(str)
    if units[-1] + 1 < len(units):
        labels["group"] = units.astype(str)
    return [
        pd.concat(
            labels.assign(**{f"score.s{scorer}": scores for scorer, scores in enumerate(run)})
            for run in side.transpose(2, 0, 1)
        )
        for side in night
    ]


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


@dataclass(frozen=True)
class EarlyStops:
    soon: float
    """The share of nights that stopped within 300 samples."""
    failed: float
    """The share that failed, early or at the end."""
    median_samples: float


def early_stop_rates(scenario: Scenario, nights: int, seed: int = 0) -> EarlyStops:
    rng = np.random.default_rng(seed)
    samples, failed = [], 0
    for _ in range(nights):
        night = (*scenario.night(rng), scenario.units)
        samples.append(stopped_after(*night))
        failed += samples[-1] < np.inf or gate_fails(*night, FALSE_ALARMS - EARLY_FALSE_ALARMS)
    soon = float(np.mean(np.less_equal(samples, 300)))
    return EarlyStops(soon, failed / nights, float(np.median(samples)))
