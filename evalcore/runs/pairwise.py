"""Two runs head to head: the LLM judge reads both answers to each sample, in both orders."""

from collections import Counter
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import IncompleteError, InputError
from evalcore.runs.records import Run
from evalcore.scorers.answers import Answer, Answers
from evalcore.scorers.judge.asking import Asker
from evalcore.scorers.judge.head_to_head import compare_both_ways
from evalcore.scorers.judge.material import answer_text
from evalcore.scorers.scorer import Score
from evalcore.settings.endpoint import Endpoint
from evalcore.settings.scorers import JudgeSettings
from evalcore.stats.intervals import mean_interval
from evalcore.store import files
from evalcore.store.cache import Cache
from evalcore.store.store import Store

if TYPE_CHECKING:
    from evalcore.models.gateway import Gateway

_COLUMNS = [
    *("id", "repeat", "status", "group", "input", "messages", "output", "tool_calls"),
    *("reference", "context", "answerable", "language"),
]
_PAIRS_AT_ONCE = 2000
_EXAMPLES = 10
_POINTS = {"win": 1.0, "loss": 0.0, "tie": 0.5, "inconsistent": 0.5, "unjudged": np.nan}


class _Outcome(NamedTuple):
    result: str
    reason: str | None = None


def judge_pairwise(
    store: Store, baseline: Run, candidate: Run, judge: JudgeSettings, gateway: "Gateway"
) -> dict[str, Any]:
    """Return the candidate's win rate, in which a tie counts half, with its 95% interval.

    A pair on which the two orders disagree is a tie, and is also counted as `inconsistent`.
    """
    if not isinstance(judge, Endpoint):
        raise InputError(
            "Judging head to head needs an LLM judge. Set `judge: {model: NAME, base_url: URL}` "
            "in the suite or in evalcore.yaml."
        )
    before, after = _paired(_answers(baseline), _answers(candidate))
    if not len(after):
        raise InputError(f"Runs {baseline.id} and {candidate.id} answered no sample in common.")
    outcomes = list(_outcomes(Asker(judge, gateway, Cache(store)), before, after))
    units = pc.coalesce(after["group"], after["id"]).combine_chunks().dictionary_encode().indices
    estimate = mean_interval([_POINTS[each.result] for each in outcomes], units=units.to_numpy())
    if estimate is None:
        raise IncompleteError(f"No pair could be judged. {outcomes[0].reason}")
    counts = Counter(outcome.result for outcome in outcomes)
    return {
        "judge": judge.model,
        "pairs": estimate.n,
        "wins": counts["win"],
        "losses": counts["loss"],
        "ties": counts["tie"] + counts["inconsistent"],
        "inconsistent": counts["inconsistent"],
        "unjudged": counts["unjudged"],
        "win_rate": estimate.mean,
        "low": estimate.low,
        "high": estimate.high,
        "examples": _examples(after["id"].to_pylist(), outcomes),
    }


def _answers(run: Run) -> pa.Table:
    """Return each sample's first answer."""
    run.summary()  # Refuses a run that has not finished.
    table = files.read_parquet(run.results, _COLUMNS)
    return table.filter((pc.field("repeat") == 0) & (pc.field("status") != "error"))


def _paired(before: pa.Table, after: pa.Table) -> tuple[pa.Table, pa.Table]:
    """Return, row for row, the samples that have the same id and input in both."""
    places = pc.index_in(after["id"], before["id"].combine_chunks())
    before, after = before.take(places.drop_null()), after.filter(places.is_valid())
    same = pc.equal(pc.fill_null(before["input"], ""), pc.fill_null(after["input"], ""))
    return before.filter(same), after.filter(same)


def _outcomes(asker: Asker, before: pa.Table, after: pa.Table) -> Iterator[_Outcome]:
    for start in range(0, len(after), _PAIRS_AT_ONCE):
        sides = (Answers(table.slice(start, _PAIRS_AT_ONCE)).records() for table in (before, after))
        pairs: list[tuple[Answer, Answer]] = list(zip(*sides, strict=True))
        verdicts = iter(compare_both_ways(asker, [pair for pair in pairs if _differ(*pair)]))
        for pair in pairs:
            yield _outcome(*next(verdicts)) if _differ(*pair) else _Outcome("tie")


def _differ(one: Answer, other: Answer) -> bool:
    return answer_text(one).strip() != answer_text(other).strip()


def _outcome(as_second: Score, as_first: Score) -> _Outcome:
    if as_second.value is None or as_first.value is None:
        return _Outcome("unjudged", (as_second if as_second.failed else as_first).reason)
    if as_second.value != as_first.value:
        return _Outcome("inconsistent")
    # In this reason, A is the baseline and B the candidate.
    return _Outcome({1.0: "win", 0.5: "tie", 0.0: "loss"}[as_second.value], as_second.reason)


def _examples(ids: list[str], outcomes: list[_Outcome]) -> list[dict[str, Any]]:
    """Return a few losses, then a few wins."""
    examples = []
    for result, winner in (("loss", "baseline"), ("win", "candidate")):
        rows = [row for row, each in enumerate(outcomes) if each.result == result][:_EXAMPLES]
        examples += [{"id": ids[r], "winner": winner, "reason": outcomes[r].reason} for r in rows]
    return examples
