"""Which comparisons an experiment makes, and how they share its one error budget."""

from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, product

import numpy as np
from numpy.typing import ArrayLike

from evalcore.settings.experiment import Experiment
from evalcore.stats.contrasts import Contrasts, Moments, against, compare
from evalcore.stats.permutation import Floats

PRIMARY_SHARE = 2 / 3
"""It alone names a winner, so further metrics should cost it little."""
FACTORS_SHARE = 0.5


@dataclass(frozen=True)
class Term:
    """A main effect (one level, against the control's) or an interaction (two)."""

    levels: dict[str, str]
    weights: Floats
    share: float
    """Of its metric's budget."""


class Design:
    """Weighted Bonferroni: unlike a stepwise rule, it gives intervals that agree with the tests."""

    def __init__(self, experiment: Experiment) -> None:
        self.experiment = experiment
        cells = experiment.cells
        self.control = cells.index(experiment.control_variant)
        self.live = [position for position, cell in enumerate(cells) if cell.share]
        self.treatments = [position for position in self.live if position != self.control]
        self._crossed = len(experiment.factors) > 1

    def metric_share(self, metric: str) -> float:
        others = len(self.experiment.metrics) - 1
        if metric == self.experiment.primary:
            return PRIMARY_SHARE if others else 1.0
        return (1 - PRIMARY_SHARE) / others

    def variant_share(self, metric: str) -> float:
        """Return the share of one variant's comparison with the control."""
        for_variants = 1 - FACTORS_SHARE if self._crossed else 1.0
        return self.metric_share(metric) * for_variants / len(self.treatments)

    @property
    def planned_size(self) -> float:
        return self.experiment.planned_sample_size / 2

    def test_variants(self, metric: str, moments: Moments) -> Contrasts:
        weights = against(self.control, self.treatments, len(self.experiment.cells))
        return self._compare(moments, weights, self.variant_share(metric))

    def test_terms(self, metric: str, moments: Moments) -> Contrasts:
        weights = np.array([term.weights for term in self.terms])
        shares = [self.metric_share(metric) * term.share for term in self.terms]
        return self._compare(moments, weights, shares)

    def not_shown_apart(self, leader: int, rivals: list[int], moments: Moments) -> list[int]:
        """Return the rivals that the primary metric cannot yet tell from the leader."""
        if not rivals:
            return []
        # The leader was picked after the fact, so every pair counts as a comparison.
        pairs = len(rivals) * (len(rivals) + 1) / 2
        p = self._compare(moments, against(leader, rivals, moments.n.size), 1 / pairs).p
        apart = p < self.experiment.significance
        return [rival for rival, shown in zip(rivals, apart, strict=True) if not shown]

    @cached_property
    def terms(self) -> list[Term]:
        """Each is averaged, with equal weight, over the levels of the factors it leaves out."""
        if not self._crossed:
            return []
        factors, base = self.experiment.factors, self.experiment.control_variant.levels
        others = {f: [level for level in factors[f] if level != base[f]] for f in factors}
        terms = []
        for order in (1, 2):
            chosen = [
                dict(zip(names, levels, strict=True))
                for names in combinations(factors, order)
                for levels in product(*(others[name] for name in names))
            ]
            share = FACTORS_SHARE / 2 / len(chosen)
            terms += [Term(levels, self._weights(levels), share) for levels in chosen]
        return terms

    def _weights(self, levels: dict[str, str]) -> Floats:
        base = self.experiment.control_variant.levels
        weights = np.ones(len(self.experiment.cells))
        for factor, level in levels.items():
            own = np.array([cell.levels[factor] for cell in self.experiment.cells])
            weights *= (own == level).astype(float) - (own == base[factor])
        scaled: Floats = weights * 2 ** len(levels) / np.count_nonzero(weights)
        return scaled

    def _compare(self, moments: Moments, weights: Floats, share: ArrayLike) -> Contrasts:
        alpha = self.experiment.significance
        return compare(moments, weights, alpha=alpha, share=share, planned=self.planned_size)
