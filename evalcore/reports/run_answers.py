"""Chooses the answers that a report shows, and reads only those."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from evalcore.reports import numbers
from evalcore.runs.diagnosis import retrieval_failures
from evalcore.runs.scored import Positions, Scored
from evalcore.scorers.description import ScorerDescription
from evalcore.store import files

_MOST_MESSAGES = 20
_SHOWN = (
    *("id", "repeat", "input", "messages", "output", "reference", "context", "reasoning"),
    *("category", "difficulty", "language", "tags", "group", "critical", "answerable"),
    *("status", "error", "tool_calls", "latency", "output_tokens"),
    *("passed", "declined", "violations", "score.overall"),
)


class Mark(NamedTuple):
    """What one scorer made of an answer."""

    scorer: ScorerDescription
    score: float | None
    reason: str | None
    low: bool


@dataclass(frozen=True)
class Answer:
    row: int
    fields: dict[str, Any]
    """The row of results.parquet, by column."""
    scorers: Sequence[ScorerDescription]
    retrieval: str | None
    """For a wrong answer, `not_retrieved` or `misused`, where `context_recall` can tell."""

    @cached_property
    def marks(self) -> list[Mark]:
        marks = []
        for scorer in self.scorers:
            score = self.fields[f"score.{scorer.name}"]
            low = score is not None and score < scorer.threshold
            marks.append(Mark(scorer, score, self.fields[f"reason.{scorer.name}"], low))
        return marks

    @property
    def outcome(self) -> str:
        if self.fields["status"] == "error":
            return "error"
        return {True: "passed", False: "failed", None: "unscored"}[self.fields["passed"]]

    @property
    def asked(self) -> list[tuple[str, str]]:
        """The input, or the last messages of the chat, each with its label."""
        if not self.fields["messages"]:
            return [("Input", self.fields["input"])] if self.fields["input"] else []
        chat = json.loads(self.fields["messages"])
        earlier = len(chat) - _MOST_MESSAGES
        turns = [("…", numbers.counted(earlier, "earlier message"))] if earlier > 0 else []
        for message in chat[-_MOST_MESSAGES:]:
            said = message.get("content") or message.get("tool_calls") or ""
            text = said if isinstance(said, str) else json.dumps(said, ensure_ascii=False)
            turns.append((str(message.get("role")).capitalize(), text))
        return turns

    @property
    def flags(self) -> Iterator[tuple[str, str]]:
        """Yield a label and a tone for each thing that stands out."""
        fields = self.fields
        if fields["violations"]:
            yield "violation", "bad"
        if fields["critical"]:
            yield "critical", "bad" if self.outcome == "failed" else "muted"
        if fields["status"] not in ("ok", "error"):
            yield fields["status"], "warn"
        if fields["declined"]:
            yield "declined", "muted"
        if self.retrieval:
            yield self.retrieval.replace("_", " "), "info"

    @property
    def filters(self) -> str:
        """The words by which the page's menus select this answer."""
        words = [self.outcome, self.retrieval, "violation" if self.fields["violations"] else None]
        words += [f"low-{position}" for position, mark in enumerate(self.marks) if mark.low]
        return " ".join(filter(None, words))

    @property
    def evidence(self) -> list[tuple[str, str]]:
        """What there is to read beside the input and the answer, with its label."""
        fields = self.fields
        texts = {
            "Error": fields["error"],
            "Tool calls": fields["tool_calls"],
            "Reference": "\nor: ".join(fields["reference"] or ()),
            "Context": "\n\n".join(fields["context"] or ()),
            "Reasoning": fields["reasoning"],
        }
        return [(label, text) for label, text in texts.items() if text]

    def describe(self, repeated: bool) -> str:
        fields = self.fields
        parts = [
            fields["id"],
            f"repeat {fields['repeat'] + 1}" if repeated else None,
            *(fields[name] for name in ("category", "difficulty", "language")),
            *(fields["tags"] or ()),
            fields["group"] and f"group {fields['group']}",
            None if fields["answerable"] else "not answerable",
            fields["latency"] and numbers.seconds(fields["latency"]),
            fields["output_tokens"] and numbers.counted(fields["output_tokens"], "token"),
        ]
        return " · ".join(filter(None, parts))

    def why(self, topic: str | None = None) -> str:
        """Return the reason of the scorer named `topic`, else what is most wrong."""
        marks = [mark for mark in self.marks if mark.scorer.name == topic]
        if not marks:
            if problem := self.fields["error"] or "; ".join(self.fields["violations"] or ()):
                return str(problem)
            marks = [mark for mark in self.marks if mark.low]
        if not marks:
            return ""
        worst = min(marks, key=lambda mark: (not mark.scorer.gates, mark.score))
        return f"{worst.scorer.name} {worst.score:.2f}. {worst.reason or ''}".strip()


def worst_first(scored: Scored) -> Positions:
    """Return the rows: violations, critical failures, failures, errors, unscored, passes."""
    failed, unknown = scored.passed == 0, np.isnan(scored.passed)
    critical = failed & (scored.numbers("critical") == 1)
    kinds = [scored.violating, critical, failed, scored.with_status("error"), unknown]
    rank = np.select(kinds, range(len(kinds)), len(kinds))
    return np.argsort(2 * rank + np.nan_to_num(scored.score("overall")), kind="stable")


def read_answers(
    scored: Scored, scorers: Sequence[ScorerDescription], rows: Iterable[int]
) -> dict[int, Answer]:
    """Return these rows in the order given. One row group is in memory at a time."""
    order = list(dict.fromkeys(rows))
    wanted = np.sort(np.array(order, dtype=np.intp))
    columns = [*_SHOWN, *(f"{part}.{s.name}" for s in scorers for part in ("score", "reason"))]
    found: dict[int, dict[str, Any]] = {}
    with files.open_parquet(scored.location) as file:
        start = 0
        for group in range(file.num_row_groups):
            end = start + file.metadata.row_group(group).num_rows
            here = wanted[(wanted >= start) & (wanted < end)]
            if here.size:
                table = file.read_row_group(group, columns).take(here - start)
                found.update(zip(here.tolist(), table.to_pylist(), strict=True))
            start = end
    failures = retrieval_failures(scored, scorers) or {}
    causes = {row: cause for cause, wrong in failures.items() for row in order if wrong[row]}
    return {row: Answer(row, found[row], scorers, causes.get(row)) for row in order}
