"""Matching a baseline's rows to a candidate's samples."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.runs.scored import Floats, Mask, Positions, means_by
from evalcore.runs.sides import Side
from evalcore.stats.paired import Pairs, pair

Measure = Callable[[Side], Floats]
"""Gives a value for each row, with NaN for unknown."""
ALMOST_NOTHING = 0.2
"""Fewer pairs than this share of the smaller side are no comparison."""


class Pairing:
    """A row of the baseline belongs to the candidate's sample with the same id and content."""

    def __init__(self, parts: Sequence[Side], candidate: Side) -> None:
        self.parts = list(parts)
        self.candidate = candidate
        self._known = np.zeros(candidate.samples, dtype=np.bool_)
        self._contents: dict[tuple[str, ...], NDArray[np.int64]] = {}
        # For each row of each part, the candidate's sample, or -1.
        self.sample_of: list[Positions] = []
        chunks = [chunk for part in parts for chunk in part.column("id").chunks]
        ids = pa.chunked_array(chunks, pa.string())
        found = pc.index_in(ids, candidate.sample_column("id")).fill_null(-1).to_numpy()
        self.removed = int(pc.count_distinct(ids.filter(found < 0)).as_py())
        self._known[found[found >= 0]] = True
        ends = np.cumsum([part.answers for part in parts])
        for part, samples in zip(parts, np.split(found.astype(np.intp), ends), strict=False):
            self.sample_of.append(np.where(self._unchanged(part, samples), samples, -1))

    def replace(self, position: int, part: Side) -> None:
        """Put a rescored copy of a part's matched rows in its place."""
        matched = self.sample_of[position]
        self.parts[position], self.sample_of[position] = part, matched[matched >= 0]

    @cached_property
    def covered(self) -> Mask:
        """For each sample, whether the baseline has an answer to it as it is now."""
        return self._reached([part.replied for part in self.parts])

    @cached_property
    def counts(self) -> dict[str, int]:
        matched = self._reached([samples >= 0 for samples in self.sample_of])
        replied = np.zeros_like(matched)
        replied[self.candidate.sample_of[self.candidate.replied]] = True
        paired = int((self.covered & replied).sum())
        return {
            "paired": paired,
            "changed": int((self._known & ~matched).sum()),
            "added": int((~self._known).sum()),
            "removed": self.removed,
            "unanswered": int(matched.sum()) - paired,
        }

    @property
    def too_few(self) -> bool:
        smaller = min(self.candidate.samples, int(self._known.sum()) + self.removed)
        return self.counts["paired"] < max(1, ALMOST_NOTHING * smaller)

    def pairs(self, measure: Measure) -> Pairs:
        candidate = self.candidate
        after = self._draws([(candidate, candidate.sample_of)], measure)
        return pair(self._baseline_draws(measure), after, candidate.unit_codes)

    def baseline_means(self, measure: Measure) -> Floats:
        """Return the baseline's value for each of the candidate's samples."""
        draws = self._baseline_draws(measure)
        return means_by(np.arange(len(draws)).repeat(draws.shape[1]), draws.ravel(), len(draws))

    def _baseline_draws(self, measure: Measure) -> Floats:
        return self._draws(list(zip(self.parts, self.sample_of, strict=True)), measure)

    def _draws(self, sides: list[tuple[Side, Positions]], measure: Measure) -> Floats:
        """Return a row for each sample and a column for each draw.

        A draw is the mean of as many repeats as every run can give, so that draws are alike.
        """
        repeats = math.gcd(*(side.origin.repeats for side in [self.candidate, *self.parts]))
        width, samples, draws, values = 0, [], [], []
        for side, sample_of in sides:
            # An adopted part fills only samples that the others lack, so it shares their columns.
            first = 0 if side.origin.adopted else width
            width = max(width, first + side.origin.repeats // repeats)
            draw = np.full(side.answers, first)
            if side.origin.repeats > repeats:
                draw += side.numbers("repeat").astype(np.intp) // repeats
            matched = sample_of >= 0
            samples.append(sample_of[matched])
            draws.append(draw[matched])
            values.append(measure(side)[matched])
        cells = np.concatenate(samples) * width + np.concatenate(draws)
        size = self.candidate.samples * width
        return means_by(cells, np.concatenate(values), size).reshape(-1, width)

    def _reached(self, rows: list[Mask]) -> Mask:
        reached = np.zeros(self.candidate.samples, dtype=np.bool_)
        for samples, chosen in zip(self.sample_of, rows, strict=True):
            reached[samples[chosen & (samples >= 0)]] = True
        return reached

    def _unchanged(self, part: Side, samples: Positions) -> Mask:
        candidate, version = self.candidate, part.origin.dataset_version
        fields = tuple(name for name in part.content if name in candidate.content)
        if not fields or (version and version == candidate.origin.dataset_version):
            return samples >= 0
        if fields not in self._contents:
            self._contents[fields] = candidate.fingerprints(fields)[candidate.first_answer]
        same: Mask = part.fingerprints(fields) == self._contents[fields][samples]
        return same & (samples >= 0)


def score_of(name: str) -> Measure:
    return lambda side: side.numbers(f"score.{name}")


def scored_by(name: str) -> Measure:
    """1 where the scorer applied and 0 where not. Its own failures say nothing of the target."""

    def measure(side: Side) -> Floats:
        known = side.replied & ~side.flag(f"failed.{name}")
        return np.where(known, ~np.isnan(side.numbers(f"score.{name}")), np.nan)

    return measure


def not_declined(side: Side) -> Floats:
    """Unknown where declining is the right answer."""
    known = side.replied & side.flag("answerable", default=True)
    return np.where(known, 1 - side.numbers("declined"), np.nan)
