"""Scores by category, difficulty, language, tag or any other column."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.runs.scored import Positions, Scored, as_json, encode
from evalcore.stats.intervals import mean_interval

STANDARD_FIELDS = ("category", "difficulty", "language", "tags")
MOST_VALUES = 50
FEWEST_TO_RANK = 3


def summarize_slices(
    scored: Scored, scorers: Sequence[str], extra_fields: Sequence[str]
) -> tuple[dict[str, list[dict[str, Any]]], dict[str, int]]:
    """Return each field's largest slices, and how many smaller ones each field left out."""
    scores = {name: scored.by_sample(scored.score(name)) for name in scorers}
    passed = scored.by_sample(scored.passed)
    slices: dict[str, list[dict[str, Any]]] = {}
    omitted = {}
    for field in dict.fromkeys([*STANDARD_FIELDS, *extra_fields]):
        samples, codes, values = memberships(scored, field)
        if len(values) > MOST_VALUES:
            omitted[field] = len(values) - MOST_VALUES
        slices[field] = []
        for code, members in _largest(samples, codes):
            units = scored.units
            if units is not None:
                units = np.unique(units[members], return_inverse=True)[1]
            slices[field].append(
                {
                    "value": values[code].as_py(),
                    "samples": members.size,
                    "pass_rate": as_json(mean_interval(passed[members], units=units))["mean"],
                    "scores": {
                        name: as_json(mean_interval(score[members], units=units))
                        for name, score in scores.items()
                    },
                }
            )
    return slices, omitted


def memberships(scored: Scored, field: str) -> tuple[Positions, Positions, pa.Array]:
    """Return pairs of a sample and the code of a value that it has, and the codes' values."""
    renamed = f"sample.{field}"
    column = scored.sample_column(renamed if renamed in scored.columns else field)
    samples = np.arange(scored.samples)
    if pa.types.is_list(column.type):
        samples = np.repeat(samples, pc.list_value_length(column).fill_null(0).to_numpy())
        column = pc.list_flatten(column)
    codes, values = encode(column.cast(pa.string()))
    return samples[codes >= 0], codes[codes >= 0], values


def _largest(samples: Positions, codes: Positions) -> Iterator[tuple[int, Positions]]:
    for code in np.argsort(-np.bincount(codes), kind="stable")[:MOST_VALUES]:
        members = samples[codes == code]
        # A sample that lists one tag twice is in the slice once.
        yield int(code), members[np.diff(members, prepend=-1) > 0]


def weakest_slices(
    slices: dict[str, list[dict[str, Any]]], scorer: str, mean: float | None
) -> list[dict[str, Any]]:
    """Return the slices that score under the whole run, the most surely weak first.

    They are ranked by the top of their interval, so that a few unlucky samples do not outrank
    a large slice that is nearly as bad.
    """
    if mean is None:
        return []
    candidates = [
        {"field": field, "value": entry["value"]} | entry["scores"][scorer]
        for field, entries in slices.items()
        for entry in entries
        if entry["scores"][scorer]["n"] >= FEWEST_TO_RANK
        and entry["scores"][scorer]["mean"] < mean - 1e-9
    ]
    return sorted(candidates, key=lambda entry: entry["high"])
