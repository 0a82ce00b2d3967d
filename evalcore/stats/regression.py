"""Which measures and slices fell, with one error budget for all of them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import NDArray

from evalcore.stats.discrete_corrections import step_down, tarone_level
from evalcore.stats.intervals import Estimate
from evalcore.stats.paired import (
    Codes,
    Pairs,
    Sensitivity,
    difference_interval,
    lowest_p,
    paired_test,
    sensitivity,
    sum_rows,
)
from evalcore.stats.permutation import Floats, count_ways

FALSE_ALARMS = 0.05
EARLY_FALSE_ALARMS = 0.01
"""The part of FALSE_ALARMS that stopping early takes from the final test."""
SLICES_SHARE = 0.1
_SUSPICIOUS_Z = -2.0
_MOST_SUSPECTS = 20
"""How many of a measure's slices get an exact test: those that fell most surely."""
_ROUNDING = 1e-9


@dataclass(frozen=True)
class Slices:
    """Sample `samples[i]` belongs to slice `codes[i]`. A sample may be in any number of them."""

    samples: NDArray[np.int32]
    codes: NDArray[np.int32]


@dataclass(frozen=True)
class Change:
    before: float
    after: float
    difference: Estimate
    p: float
    """Two-sided and uncorrected."""
    worse: int
    better: int
    significant: bool = False
    """A drop, one-sided and corrected."""
    regressed: bool = False
    """Significant, and larger than the tolerance."""
    sensitivity: Sensitivity | None = None


@dataclass(frozen=True)
class _Test:
    change: Change
    p_drop: float
    tolerance: float

    def judged(self, significant: bool) -> Change:
        beyond = self.change.difference.mean < -self.tolerance - _ROUNDING
        return replace(self.change, significant=significant, regressed=significant and beyond)


class RegressionTest:
    """Takes one measure at a time, so that memory does not grow with their number."""

    def __init__(self, slices: Slices, *, gating: int, alpha: float = FALSE_ALARMS) -> None:
        """`gating` is how many scorers share the budget, which sets the sensitivity's level."""
        self._slices = slices
        self._slice_alpha = alpha * SLICES_SHARE
        self._alpha = alpha - self._slice_alpha
        self._level = self._alpha / max(gating, 1)
        self._tests: dict[str, _Test] = {}
        self._floors: dict[str, float] = {}
        self._slice_tests: dict[tuple[str, int], _Test] = {}
        self._slice_floors: list[Floats] = [np.empty(0)]

    def add(
        self, name: str, pairs: Pairs, *, gates: bool, sliced: bool, tolerance: float = 0.0
    ) -> None:
        """Test a measure for which higher is better. One without pairs is left out."""
        if not len(pairs.samples):
            return
        p_drop, p = paired_test(pairs.unit_outcomes)
        change = _describe(pairs, slice(None), p)
        if gates:
            one_test = np.zeros(len(pairs.unit_outcomes), dtype=np.intp)
            self._floors[name] = lowest_p(pairs.unit_outcomes, one_test)[0]
        if gates and sliced:
            visible = sensitivity(pairs.differences, pairs.units, level=self._level)
            change = replace(change, sensitivity=visible)
            self._add_slices(name, pairs, tolerance)
        self._tests[name] = _Test(change, p_drop, tolerance)

    def measures(self) -> Mapping[str, Change]:
        p_values = [self._tests[name].p_drop for name in self._floors]
        rejected = step_down(p_values, list(self._floors.values()), self._alpha)
        significant = dict(zip(self._floors, rejected.tolist(), strict=True))
        return {
            name: test.judged(significant.get(name, False)) for name, test in self._tests.items()
        }

    def fallen_slices(self) -> Mapping[tuple[str, int], Change]:
        """Return the slices that regressed, by measure and slice code."""
        level = tarone_level(np.concatenate(self._slice_floors), self._slice_alpha)
        judged = {key: test.judged(test.p_drop <= level) for key, test in self._slice_tests.items()}
        return {key: change for key, change in judged.items() if change.regressed}

    def _add_slices(self, name: str, pairs: Pairs, tolerance: float) -> None:
        codes, members = self._members(pairs.samples[pairs.changed])
        if not len(codes):
            return
        unit_count = int(pairs.units.max()) + 1
        cells = codes * unit_count + pairs.units[pairs.changed[members]]
        cells, outcomes = sum_rows(pairs.outcomes[members], cells)
        codes = cells // unit_count
        floors = lowest_p(outcomes, codes)
        self._slice_floors.append(floors[floors <= self._slice_alpha])
        # Passing over a slice never raises a false alarm, and spares nearly all the exact tests.
        variances = np.bincount(codes, np.nansum(outcomes**2, axis=1) / count_ways(outcomes))
        z = np.bincount(codes, outcomes[:, 0]) / np.sqrt(np.where(variances, variances, 1))
        able = floors <= tarone_level(floors, self._slice_alpha)
        suspects = np.flatnonzero(able & (z < _SUSPICIOUS_Z))
        if len(suspects) > _MOST_SUSPECTS:
            suspects = suspects[self._mean_differences(pairs, suspects) < -tolerance]
        for code in suspects[np.argsort(z[suspects], kind="stable")[:_MOST_SUSPECTS]].tolist():
            start, end = np.searchsorted(codes, [code, code + 1])
            p_drop, p = paired_test(outcomes[start:end])
            if p_drop <= self._slice_alpha:
                rows = self._rows_of(code, pairs)
                change = _describe(pairs, rows, p)
                self._slice_tests[name, code] = _Test(change, max(p_drop, floors[code]), tolerance)

    def _mean_differences(self, pairs: Pairs, slices: Codes) -> Floats:
        codes, members = self._members(pairs.samples)
        return np.bincount(codes, pairs.differences[members])[slices] / np.bincount(codes)[slices]

    def _members(self, samples: Codes) -> tuple[Codes, Codes]:
        """Return a slice code and a position in `samples` for each of their memberships."""
        size = max(self._slices.samples.max(initial=0), samples.max(initial=0)) + 1
        positions = np.full(size, -1)
        positions[samples] = np.arange(len(samples))
        members = positions[self._slices.samples]
        return self._slices.codes[members >= 0].astype(np.intp), members[members >= 0]

    def _rows_of(self, code: int, pairs: Pairs) -> Codes:
        samples = self._slices.samples[self._slices.codes == code]
        rows = np.searchsorted(pairs.samples, samples).clip(max=len(pairs.samples) - 1)
        found: Codes = rows[pairs.samples[rows] == samples]
        return found


def _describe(pairs: Pairs, rows: Codes | slice, p: float) -> Change:
    differences = pairs.differences[rows]
    return Change(
        before=float(pairs.before[rows].mean()),
        after=float(pairs.after[rows].mean()),
        difference=difference_interval(differences, pairs.units[rows]),
        p=p,
        worse=int(np.count_nonzero(differences < 0)),
        better=int(np.count_nonzero(differences > 0)),
    )
