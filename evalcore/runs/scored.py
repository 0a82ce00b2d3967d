"""A run's results without their text: the numbers and labels that statistics are made of."""

from dataclasses import asdict
from functools import cached_property
from typing import Any, TypedDict

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from evalcore.stats.intervals import Estimate, mean_interval
from evalcore.store import files

Floats = NDArray[np.float64]
Positions = NDArray[np.intp]
Mask = NDArray[np.bool_]


class Example(TypedDict):
    """Points at an answer, so that the summary holds none of its text."""

    id: str
    row: int


def encode(column: pa.ChunkedArray | pa.Array) -> tuple[Positions, pa.Array]:
    """Return a code for each value, -1 for null, and the value of each code."""
    values = pc.unique(column).drop_null()
    codes = pc.index_in(column, values).fill_null(-1).to_numpy()
    return np.asarray(codes, dtype=np.intp), values


def as_json(estimate: Estimate | None) -> dict[str, Any]:
    return asdict(estimate) if estimate else {"mean": None, "low": None, "high": None, "n": 0}


class Scored:
    """Reads results.parquet a column at a time, so that memory does not grow with the text.

    A row is one answer. A sample's value is the mean over its repeats.
    """

    def __init__(self, location: str) -> None:
        self.location = location
        with files.open_parquet(location) as file:
            self.answers: int = file.metadata.num_rows
            self.columns: list[str] = file.schema_arrow.names
        self._scores: dict[str, Floats] = {}

    def column(self, name: str) -> pa.ChunkedArray:
        return files.read_parquet(self.location, [name]).column(name)

    def numbers(self, name: str) -> Floats:
        """Return a numeric or boolean column, with NaN for null."""
        return np.asarray(self.column(name).cast(pa.float64()).to_numpy(), dtype=np.float64)

    def score(self, scorer: str) -> Floats:
        if scorer not in self._scores:
            self._scores[scorer] = self.numbers(f"score.{scorer}")
        return self._scores[scorer]

    @cached_property
    def passed(self) -> Floats:
        return self.numbers("passed")

    @cached_property
    def violating(self) -> Mask:
        return np.asarray(pc.list_value_length(self.column("violations")).fill_null(0)) > 0

    def with_status(self, status: str) -> Mask:
        return np.asarray(pc.equal(self.column("status"), status))

    @cached_property
    def ids(self) -> pa.ChunkedArray:
        return self.column("id")

    @cached_property
    def sample_of(self) -> Positions:
        """For each answer, the position of its sample."""
        if not self.numbers("repeat").any():
            return np.arange(self.answers)
        return encode(self.ids)[0]

    @cached_property
    def first_answer(self) -> Positions:
        """For each sample, the row of its first answer."""
        return np.unique(self.sample_of, return_index=True)[1]

    @property
    def samples(self) -> int:
        return self.first_answer.size

    def sample_column(self, name: str) -> pa.ChunkedArray:
        column = self.column(name)
        return column if self.samples == self.answers else column.take(self.first_answer)

    @cached_property
    def groups(self) -> tuple[Positions, pa.Array]:
        return encode(self.sample_column("group"))

    @cached_property
    def units(self) -> Positions | None:
        """For each sample, its independent unit; None when every sample is its own."""
        codes, names = self.groups
        if not len(names):
            return None
        return np.where(codes >= 0, codes, len(names) + np.cumsum(codes < 0) - 1)

    def by_sample(self, values: Floats) -> Floats:
        """Average the answers' values over each sample's repeats, ignoring NaN."""
        if self.samples == self.answers:
            return values
        return means_by(self.sample_of, values, self.samples)

    def estimate(self, values: Floats) -> dict[str, Any]:
        """Return mean, low, high and n of a value that each answer has."""
        return as_json(mean_interval(self.by_sample(values), units=self.units))

    def worst(self, answers: Mask, values: Floats, limit: int = 3) -> list[Example]:
        """Return those of the chosen answers with the lowest values, one for a sample."""
        rows = np.flatnonzero(answers)
        rows = rows[np.argsort(values[rows], kind="stable")]
        rows = rows[np.sort(np.unique(self.sample_of[rows], return_index=True)[1])[:limit]]
        return [{"id": self.ids[row].as_py(), "row": row} for row in rows.tolist()]


def means_by(codes: Positions, values: Floats, size: int) -> Floats:
    """Return the mean of the known values under each code; NaN where there is none."""
    known = ~np.isnan(values)
    sums = np.bincount(codes[known], values[known], size)
    counts = np.bincount(codes[known], minlength=size)
    return sums / np.where(counts, counts, np.nan)
