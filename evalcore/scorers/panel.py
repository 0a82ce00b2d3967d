"""A suite's scorers, applied together to a table of answers."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.scorers.answers import Answers
from evalcore.scorers.description import ScorerDescription
from evalcore.scorers.registry import build_scorer
from evalcore.scorers.resources import Resources
from evalcore.scorers.scorer import Score, Scorer
from evalcore.settings.functions import source_file
from evalcore.settings.scorers import JudgeSettings, PythonSettings, ScorerSettings
from evalcore.store.cache import Cache, content_key
from evalcore.text.declining import declines
from evalcore.text.stock_phrases import DECLINING

if TYPE_CHECKING:
    from evalcore.models.gateway import Gateway

_NO_REPLY = Score(None, "There was no reply to score.")
_SIGNATURE_LENGTH = 12


class Panel:
    """Safe to share between threads."""

    def __init__(
        self,
        settings: Sequence[ScorerSettings],
        judge: JudgeSettings,
        *,
        gateway: "Gateway",
        cache: Cache,
    ) -> None:
        resources = Resources(list(settings), judge, gateway, cache)
        self._judge = resources.judge
        self._scorers = [build_scorer(scorer, resources) for scorer in settings]

    @cached_property
    def descriptions(self) -> list[ScorerDescription]:
        return [_describe(scorer) for scorer in self._scorers]

    @property
    def paid(self) -> bool:
        return any(scorer.paid for scorer in self._scorers)

    def check(self) -> None:
        """Raise InputError for a missing key, model or file. Local models are fetched now."""
        for scorer in self._scorers:
            scorer.check()

    def judge_requests(self, answers: pa.Table) -> list[dict[str, Any]]:
        """Return the chat requests that scoring these answers would send to the LLM judge."""
        replied = answers.filter(_has_reply(answers))
        return self._judge.requests(Answers(replied)) if self._judge else []

    def score(self, answers: pa.Table, kept: tuple[str, ...] = ()) -> pa.Table:
        """Return `answers` with the scorers' columns. A column that it lacks counts as empty.

        The scorers named in `kept` have their columns there already, and are not run again.
        """
        has_reply = _has_reply(answers)
        replied = Answers(answers if has_reply.all() else answers.filter(has_reply))
        columns: dict[str, pa.Array] = {}
        violations: dict[int, list[str]] = {}
        if kept and "violations" in answers.column_names:
            violations = {r: v for r, v in enumerate(answers["violations"].to_pylist()) if v}
        # One call to the judge covers all its dimensions, and each can sway the others.
        asks = any(each.paid and each.settings.name not in kept for each in self._scorers)
        for scorer in self._scorers:
            if (name := scorer.settings.name) in kept and not (asks and scorer.paid):
                columns[f"score.{name}"] = answers[f"score.{name}"].combine_chunks()
                continue
            scores = _spread(scorer.score(replied) if has_reply.any() else [], has_reply)
            values, reasons, failed, found = zip(*scores, strict=True) if scores else [()] * 4
            columns[f"score.{name}"] = pa.array(values, pa.float64())
            columns[f"reason.{name}"] = pa.array(reasons, pa.string())
            columns[f"failed.{name}"] = pa.array(failed, pa.bool_())
            if any(found):
                for row, listed in enumerate(found):
                    violations[row] = list(dict.fromkeys([*violations.get(row, ()), *listed]))
        lists = [violations.get(row, ()) for row in range(len(answers))]
        columns["violations"] = pa.array(lists, pa.list_(pa.string()))
        columns["score.overall"], columns["passed"] = self._combine(columns)
        columns["declined"] = _declined(answers)
        answers = answers.drop_columns([name for name in columns if name in answers.column_names])
        for name, column in columns.items():
            answers = answers.append_column(name, column)
        return answers

    def _combine(self, columns: dict[str, pa.Array]) -> tuple[pa.Array, pa.Array]:
        """Return the weighted mean of each answer's scores, and whether it passed."""
        scorers = self.descriptions
        values = np.column_stack(
            [columns[f"score.{scorer.name}"].to_numpy(zero_copy_only=False) for scorer in scorers]
        )
        scored = ~np.isnan(values)
        weights = scored * np.array([scorer.weight for scorer in scorers])
        total = weights.sum(axis=1)
        overall = np.nansum(values * weights, axis=1) / np.where(total, total, 1)
        marks = np.array([scorer.threshold if scorer.gates else 0 for scorer in scorers])
        violated = np.diff(columns["violations"].offsets.to_numpy()) > 0
        passed = ~((values < marks).any(axis=1) | violated)
        return pa.array(overall, mask=total == 0), pa.array(passed, mask=~scored.any(axis=1))


def _describe(scorer: Scorer[Any]) -> ScorerDescription:
    settings = scorer.settings
    parts = [settings.kind, scorer.revision, scorer.identity()]
    if isinstance(settings, PythonSettings):
        # By content and not by path, so that another checkout gives the same signature.
        function = settings.python.rpartition(":")[2]
        parts = [source_file(settings.python).read_bytes().splitlines(), function, settings.params]
    return ScorerDescription(
        name=settings.name,
        kind=settings.kind,
        threshold=scorer.threshold if settings.threshold is None else settings.threshold,
        weight=settings.weight,
        signature=content_key(*parts)[:_SIGNATURE_LENGTH],
        proxy=scorer.proxy,
        gates=not scorer.proxy if settings.gates is None else settings.gates,
    )


def _has_reply(answers: pa.Table) -> np.ndarray:
    if "status" not in answers.column_names:
        return np.ones(len(answers), dtype=bool)
    return np.asarray(pc.fill_null(pc.not_equal(answers["status"], "error"), True), dtype=bool)


def _spread(scores: Sequence[Score], has_reply: np.ndarray) -> Sequence[Score]:
    if has_reply.all():
        return scores
    remaining = iter(scores)
    return [next(remaining) if replied else _NO_REPLY for replied in has_reply]


def _declined(answers: pa.Table) -> pa.Array:
    outputs = answers["output"].cast(pa.string())
    # Arrow rules out nearly every answer before Python reads any.
    suspects = pc.match_substring_regex(outputs, f"(?m){DECLINING.pattern}", ignore_case=True)
    rows = np.flatnonzero(pc.fill_null(suspects, False))
    declined = np.zeros(len(answers), dtype=bool)
    declined[rows] = [declines(output) for output in outputs.take(rows).to_pylist()]
    if "status" in answers.column_names:
        declined |= np.asarray(pc.fill_null(pc.equal(answers["status"], "refused"), False), bool)
    return pa.array(declined)
