"""From rows to one value for each user, who is the unit of every test."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from evalcore.experiments.rows import NO_VARIANT, Rows
from evalcore.settings.experiment import MetricSettings
from evalcore.stats.permutation import Floats

Selection = NDArray[np.intp] | slice
_MEAN = MetricSettings(better="higher")


class Users:
    """The users who saw exactly one variant, ordered by variant."""

    def __init__(self, rows: Rows, variants: int) -> None:
        self._rows = rows
        everyone = int(rows.user.max(initial=-1)) + 1
        seen = rows.variant != NO_VARIANT
        exposures: Selection = slice(None) if seen.all() else np.flatnonzero(seen)
        who, what = rows.user[exposures], rows.variant[exposures]
        variant = np.full(everyone, NO_VARIANT, np.int16)
        variant[who] = what
        self.unexposed = int(np.count_nonzero(variant == NO_VARIANT))
        """Users who have values but saw no variant."""
        variant[who[variant[who] != what]] = NO_VARIANT
        left_out = int(np.count_nonzero(variant == NO_VARIANT))
        self.mixed = left_out - self.unexposed
        """Users who saw several variants."""
        self._order = np.argsort(variant, kind="stable")[left_out:]
        self._everyone = everyone
        self.counts = np.bincount(variant[self._order], minlength=variants)
        self.exposed: Floats | None = None
        """When each user first saw their variant."""
        self._early = np.empty(0, np.intp)
        if rows.time is not None:
            first = np.full(everyone, np.nan)
            np.fmin.at(first, who, rows.time[exposures])
            self.exposed = first[self._order]
            if not seen.all():
                self._early = np.flatnonzero(rows.time < first[rows.user])

    def split(self, values: Floats) -> list[Floats]:
        """Return each variant's known values."""
        groups = (values[start:end] for start, end in pairwise([0, *np.cumsum(self.counts)]))
        return [group[~np.isnan(group)] for group in groups]

    def early_values(self, name: str) -> int:
        """Return how many values came before their user's exposure. They do not count."""
        return int(np.count_nonzero(~np.isnan(self._rows.values[name][self._early])))

    def covariate(self, name: str) -> Floats:
        return next(self._totals(self._rows.values[name], _MEAN, [slice(None)]))

    def metric(
        self, name: str, metric: MetricSettings, stages: list[Selection]
    ) -> Iterator[Floats]:
        """Yield the users' values after each further stage of the rows, NaN for none."""
        values = self._rows.values[name]
        if self._early.size:
            values = values.copy()
            values[self._early] = np.nan
        return self._totals(values, metric, stages)

    def _totals(
        self, values: Floats, metric: MetricSettings, stages: list[Selection]
    ) -> Iterator[Floats]:
        combine, start = {"max": (np.maximum, -np.inf), "min": (np.minimum, np.inf)}.get(
            metric.per_user, (np.add, 0.0)
        )
        totals, counts = np.full(self._everyone, start), np.zeros(self._everyone, np.intp)
        default = np.nan if metric.when_missing is None else metric.when_missing
        for stage in stages:
            who, given = self._rows.user[stage], values[stage]
            if (missing := np.isnan(given)).any():
                who, given = who[~missing], given[~missing]
            combine.at(totals, who, given)
            counts += np.bincount(who, minlength=self._everyone)
            mine, number = totals[self._order], counts[self._order]
            if metric.per_user == "mean":
                mine /= np.maximum(number, 1)
            yield np.where(number > 0, mine, default)
