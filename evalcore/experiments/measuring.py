"""Measuring one metric: what each variant shows, and how it differs from the control."""

from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from itertools import pairwise
from math import isfinite, sqrt
from typing import Any

import numpy as np

from evalcore.experiments.design import Design
from evalcore.experiments.rows import Rows
from evalcore.experiments.users import Selection, Users
from evalcore.stats.contrasts import Contrasts, Moments
from evalcore.stats.counts import equal_rates_p
from evalcore.stats.cuped import adjust
from evalcore.stats.permutation import Floats

DOUBT_P = 0.01
"""Enough to withhold a winner. Doubt needs less proof than a verdict, and passes if unfounded."""
UNBALANCED_P = 0.001
LOOKS, LOOKS_IF_LARGE = 24, 8
LARGE_USERS = 200_000
_FIGURES = ("diff", "low", "high", "p_fixed", "p")


@dataclass(frozen=True)
class Timeline:
    """The rows cut into stretches of time, each with its last moment."""

    stages: list[Selection]
    ends: list[float]


WHOLE = Timeline([slice(None)], [])


def timeline_of(rows: Rows, users: Users) -> Timeline:
    if rows.time is None or users.exposed is None or np.isnan(users.exposed).all():
        return WHOLE
    looks = LOOKS if len(users.exposed) <= LARGE_USERS else LOOKS_IF_LARGE
    first, last = np.nanmin(users.exposed), np.nanmax(rows.time)
    if first == last:
        return WHOLE
    stage = np.full(len(rows.time), looks - 1, np.int8)  # Where rows without a time stay.
    for cut in np.linspace(first, last, looks + 1)[1:-1]:
        stage -= rows.time < cut
    order = None if (stage[1:] >= stage[:-1]).all() else np.argsort(stage, kind="stable")
    starts = np.searchsorted(stage, np.arange(looks + 1, dtype=np.int8), sorter=order)
    stages: list[Selection] = [
        slice(start, end) if order is None else order[start:end]
        for start, end in pairwise(np.unique(starts).tolist())
    ]
    return Timeline(stages, [float(np.nanmax(rows.time[each])) for each in stages])


def finite(value: float) -> float | None:
    return float(value) if isfinite(value) else None


@dataclass(frozen=True)
class Result:
    """A variant against the control. Under CUPED the means are the adjusted ones."""

    metric: str
    variant: str
    n: int
    control_n: int
    control_mean: float | None
    mean: float | None
    diff: float | None
    low: float | None
    high: float | None
    relative: float | None
    relative_low: float | None
    relative_high: float | None
    p_fixed: float | None
    p: float | None
    significant: bool
    outcome: str
    """better, worse, no difference, or not enough data."""
    harmed: bool
    response_differs: bool
    response_p: float | None
    """That the response rates are equal. Like `p`, it is valid under repeated looks."""


class Measured:
    def __init__(self, design: Design, users: Users, name: str, timeline: Timeline) -> None:
        self.name = name
        self.metric = design.experiment.metrics[name]
        self.notes: list[str] = []
        self._design = design
        self._users = users
        self._ends = timeline.ends
        covariate = self._covariate()
        self._looks = []
        for look, values in enumerate(users.metric(name, self.metric, timeline.stages)):
            if look < len(timeline.ends) - 1 and users.exposed is not None:
                values = np.where(users.exposed <= timeline.ends[look], values, np.nan)
            adjusted = values if covariate is None else adjust(values, covariate)
            self._looks.append(Moments.of(users.split(adjusted)))
        self.moments = self._looks[-1]
        self._groups = users.split(values)
        self.raw = self.moments if adjusted is values else Moments.of(self._groups)
        self.tests = design.test_variants(name, self.moments)
        if covariate is not None and adjusted is values:
            self.notes.append(f"{name} is not adjusted: too few users differ in its covariate.")

    def _covariate(self) -> Floats | None:
        if self.metric.covariate is None:
            return None
        covariate = self._users.covariate(self.metric.covariate)
        balance = self._design.test_variants(self.name, Moments.of(self._users.split(covariate)))
        if (balance.p < UNBALANCED_P).any():
            self.notes.append(
                f"{self.name} is not adjusted: its covariate {self.metric.covariate} differs "
                "between the variants, which a value from before the experiment cannot."
            )
            return None
        return covariate

    @cached_property
    def _responses(self) -> list[int]:
        return [len(group) for group in self._groups]

    @cached_property
    def _response_p(self) -> Floats:
        moments = Moments.of_rates(np.array(self._responses), self._users.counts)
        return self._design.test_variants(self.name, moments).p

    @cached_property
    def is_rate(self) -> bool:
        """Whether every user's value is 0 or 1."""
        return any(self._responses) and all(((g == 0) | (g == 1)).all() for g in self._groups)

    @property
    def is_constant(self) -> bool:
        known = self.raw.n > 0
        return not self.raw.variance[known].any() and not np.nan_to_num(self.tests.diff).any()

    @cached_property
    def results(self) -> list[Result]:
        return [self._result(row, cell) for row, cell in enumerate(self._design.treatments)]

    def _result(self, row: int, cell: int) -> Result:
        tests, control, counts = self.tests, self._design.control, self._users.counts
        judged = self._judge(tests, row)
        if self.is_rate and judged["p"] is not None:
            judged |= {
                "low": float(max(tests.low[row], -1)),
                "high": float(min(tests.high[row], 1)),
            }
        responses = (self._responses[control], self._responses[cell])
        return Result(
            self.name,
            self._design.experiment.cells[cell].name,
            n=self._responses[cell],
            control_n=self._responses[control],
            control_mean=finite(self.moments.mean[control]),
            mean=finite(self.moments.mean[cell]),
            relative=finite(tests.relative[row]),
            relative_low=finite(tests.relative_low[row]),
            relative_high=finite(tests.relative_high[row]),
            harmed=judged["outcome"] == "worse" and self._is_beyond_tolerance(row),
            response_differs=(
                equal_rates_p(responses, (int(counts[control]), int(counts[cell]))) < DOUBT_P
            ),
            response_p=finite(self._response_p[row]),
            **judged,
        )

    def _is_beyond_tolerance(self, row: int) -> bool:
        """The whole interval must be: an estimate alone strays past the line at some look."""
        tests, metric = self.tests, self.metric
        least_loss = -tests.high[row] if metric.sign > 0 else tests.low[row]
        return metric.guardrail and bool(least_loss >= metric.tolerance * abs(tests.base[row]))

    def _judge(self, tests: Contrasts, row: int) -> dict[str, Any]:
        figures = {key: finite(getattr(tests, key)[row]) for key in _FIGURES}
        significant = bool(tests.p[row] < self._design.experiment.significance)
        outcome = "not enough data" if figures["p"] is None else "no difference"
        if significant:
            outcome = "better" if self.metric.sign * tests.diff[row] > 0 else "worse"
        return figures | {"significant": significant, "outcome": outcome}

    def terms(self) -> Iterator[dict[str, Any]]:
        """Yield the main effects and interactions of a factorial."""
        if self._design.terms:
            tests = self._design.test_terms(self.name, self.moments)
            for row, term in enumerate(self._design.terms):
                yield {"metric": self.name, "levels": term.levels, **self._judge(tests, row)}

    def describe(self) -> dict[str, Any]:
        """Return the metric's settings, and each variant's own figures, which are not adjusted."""
        cells = self._design.experiment.cells
        kept = None
        if self.moments is not self.raw:
            kept = finite(np.nansum(self.moments.variance) / (np.nansum(self.raw.variance) or 1))
        return {
            "name": self.name,
            **self.metric.model_dump(include={"better", "unit", "guardrail", "covariate"}),
            "primary": self.name == self._design.experiment.primary,
            "kind": "rate" if self.is_rate else "mean",
            "variance_removed": None if kept is None else 1 - kept,
            "variants": [{"variant": cells[c].name, **self._spread(c)} for c in self._design.live],
        }

    def _spread(self, cell: int) -> dict[str, Any]:
        raw, n, users = self.raw, self._responses[cell], int(self._users.counts[cell])
        return {
            "n": n,
            "response_rate": n / users if users else None,
            "mean": finite(raw.mean[cell]),
            "sd": finite(sqrt(raw.variance[cell])),
            "se": finite(sqrt(raw.variance[cell] / max(n, 1))),
            "median": float(np.median(self._groups[cell])) if n else None,
            "min": finite(raw.lowest[cell]),
            "max": finite(raw.highest[cell]),
        }

    def history(self) -> Iterator[dict[str, Any]]:
        """Yield each variant's difference as it stood at each look."""
        if len(self._ends) < 2:
            return
        tests = self._design.test_variants(self.name, Moments.stack(self._looks))
        times = [iso_time(datetime.fromtimestamp(end, UTC)) for end in self._ends]
        for row, result in enumerate(self.results):
            series = {key: list(map(finite, getattr(tests, key)[:, row])) for key in _FIGURES}
            yield {"metric": self.name, "variant": result.variant, "times": times, **series}


def iso_time(moment: datetime) -> str:
    return moment.astimezone(UTC).isoformat(timespec="seconds").replace("+00:00", "Z")
