"""Finding answers in a run's results, and one sample's answers in other runs."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError, suggest
from evalcore.runs.records import Run
from evalcore.runs.scored import Mask
from evalcore.runs.sides import Side

OUTCOMES = ("failed", "passed", "error", "unscored", "violation")
MOST_WORDS = 10
_SEARCHED = ("id", "input", "output", "error", "category")


def matching_answers(results: Side, *, words: str = "", outcome: str = "", low: str = "") -> Mask:
    """Return the answers that hold every word, have this outcome, and fail the scorer `low`."""
    chosen = np.ones(results.answers, dtype=np.bool_)
    if outcome:
        chosen &= _with_outcome(results, outcome)
    if low:
        marks = {scorer.name: scorer.threshold for scorer in results.origin.scorers}
        if low not in marks:
            raise InputError(f"The run has no scorer '{low}'. {suggest(low, marks)}")
        chosen &= results.score(low) < marks[low]
    if len(words.split()) > MOST_WORDS:
        raise InputError(f"Search for at most {MOST_WORDS} words.")
    if words.split() and chosen.any():
        batches = results.batches(_SEARCHED, only=chosen.copy())
        chosen[chosen] = np.concatenate([_holding(batch, words.split()) for batch in batches])
    return chosen


def _with_outcome(results: Side, outcome: str) -> Mask:
    match outcome:
        case "passed" | "failed":
            return np.asarray(results.replied & (results.passed == (outcome == "passed")))
        case "error":
            return ~results.replied
        case "unscored":
            return results.replied & np.isnan(results.passed)
        case "violation":
            return results.violating
    raise InputError(f"'{outcome}' is no outcome. {suggest(outcome, OUTCOMES)}")


def _holding(batch: pa.Table, words: Sequence[str]) -> Mask:
    text = pc.binary_join_element_wise(*batch.columns, "\n", null_handling="replace")
    found = [np.asarray(pc.match_substring(text, word, ignore_case=True)) for word in words]
    return np.asarray(np.all(found, axis=0))


def sample_in_runs(sample_id: str, runs: Sequence[Run]) -> Iterator[tuple[Run, dict[str, Any]]]:
    """Yield the sample's first answer in each of these runs that has it, with its `row`."""
    for run in runs:
        results = Side.of(run)
        row = pc.index(results.ids, sample_id).as_py()
        if row >= 0:
            columns = ["output", "error", "passed", "score.overall"]
            yield run, results.rows(np.array([row]), columns)[row] | {"row": row}
