"""The LLM judge: one call for an answer covers all of its dimensions."""

import json
import re
from collections.abc import Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

from evalcore.models.reply import storable
from evalcore.scorers import plain_cases
from evalcore.scorers.answers import Answer, Answers
from evalcore.scorers.judge.asking import Asker, Form, Question, reason_in
from evalcore.scorers.judge.material import (
    DATA_ONLY,
    SHOULD_DECLINE,
    answer_text,
    lay_out,
    question_blocks,
)
from evalcore.scorers.judge.rubrics import Rubric, rubric_for
from evalcore.scorers.scorer import Score, quote
from evalcore.settings.endpoint import Endpoint
from evalcore.settings.scorers import DimensionSettings, RubricSettings
from evalcore.store.cache import Cache

if TYPE_CHECKING:
    from evalcore.models.gateway import Gateway

_INSTRUCTIONS = f"""You grade one answer given by an assistant.

{DATA_ONLY}

Grade each dimension below by itself, with a whole number from 1 to 5; 3 is the lowest passing \
grade. Give the reason first: one or two sentences that name what is wrong, so that someone can \
fix it."""
_GRADES = [1, 2, 3, 4, 5]
_POINT_NUMBER = re.compile(r"\W*(\d{1,4})(?:\W*$|[.):、] )")
_READS = {
    "context": {"faithfulness", "context_recall", "helpfulness", "rubric"},
    "reference": {"accuracy", "completeness", "context_recall", "rubric"},
    "key_points": {"completeness", "context_recall"},
}


class Judge:
    def __init__(
        self,
        endpoint: Endpoint,
        scorers: Sequence[DimensionSettings | RubricSettings],
        gateway: "Gateway",
        cache: Cache,
    ) -> None:
        self._asker = Asker(endpoint, gateway, cache)
        self._kinds = {scorer.name: scorer.kind for scorer in scorers}
        self._rubrics = {scorer.name: rubric_for(scorer) for scorer in scorers}

    def check(self) -> None:
        self._asker.gateway.client(self._asker.endpoint)

    def identity(self, name: str) -> Any:
        endpoint = self._asker.endpoint
        prompt = [_INSTRUCTIONS, SHOULD_DECLINE, _describe("", self._rubrics[name])]
        return [endpoint.model, endpoint.params, prompt, plain_cases.REVISION]

    def requests(self, answers: Answers) -> list[dict[str, Any]]:
        _, questions = self._prepare(answers)
        return [self._asker.request(question) for question in questions.values()]

    def assess(self, answers: Answers) -> list[dict[str, Score]]:
        """Return each answer's scores by scorer."""
        scores, questions = self._prepare(answers)
        for row, verdicts in zip(questions, self._asker.ask([*questions.values()]), strict=True):
            scores[row] |= verdicts
        return scores

    def _prepare(self, answers: Answers) -> tuple[list[dict[str, Score]], dict[int, Question]]:
        """Return the scores that are plain, and by row a question about the others."""
        scores, questions = [], {}
        for row, answer in enumerate(answers.records()):
            plain = {n: plain_cases.plain_score(kind, answer) for n, kind in self._kinds.items()}
            scores.append({name: score for name, score in plain.items() if score})
            if names := [name for name, score in plain.items() if score is None]:
                questions[row] = self._question(answer, names)
        return scores, questions

    def _question(self, answer: Answer, names: list[str]) -> Question:
        rubrics = {name: self._rubrics[name] for name in names}
        example = ", ".join(_example(name, rubric) for name, rubric in rubrics.items())
        instructions = [
            _INSTRUCTIONS,
            *(_describe(name, rubric) for name, rubric in rubrics.items()),
            f"Reply with one JSON object: {{{example}}}",
        ]
        kinds = {self._kinds[name] for name in names}
        points = "\n".join(f"{at}. {point}" for at, point in enumerate(answer.key_points, 1))
        given = {
            "context": answer.context,
            "reference": answer.reference,
            "key_points": [points] if points else [],
        }
        blocks = [
            *question_blocks(answer),
            *((part, text) for part in given if kinds & _READS[part] for text in given[part]),
            ("answer", answer_text(answer)),
        ]
        forms = {name: _form(self._kinds[name], rubrics[name], answer) for name in names}
        return Question("\n\n".join(instructions), lay_out(blocks, answer), forms)


def _describe(name: str, rubric: Rubric) -> str:
    anchors = (f"{grade}: {text}" for grade, text in sorted(rubric.anchors.items(), reverse=True))
    return "\n".join([f"## {name}", rubric.criterion, *anchors])


def _example(name: str, rubric: Rubric) -> str:
    listed = f'"{rubric.lists}": [TEXT], ' if rubric.lists else ""
    return f'{json.dumps(name, ensure_ascii=False)}: {{"reason": TEXT, {listed}"score": GRADE}}'


def _form(kind: str, rubric: Rubric, answer: Answer) -> Form:
    grade: dict[str, Any] = {"type": "integer", "enum": _GRADES}
    listed = {rubric.lists: {"type": "array", "items": {"type": "string"}}} if rubric.lists else {}
    if kind == "faithfulness":
        grade = {"anyOf": [grade, {"type": "null"}]}
    properties = {"reason": {"type": "string"}, **listed, "score": grade}
    return Form(properties, partial(_read, kind, rubric, answer))


def _grade(given: Any) -> float:
    if isinstance(given, str) and re.fullmatch(r"\d(\.\d+)?( ?/ ?5)?", given.strip()):
        given = float(given.partition("/")[0])
    if isinstance(given, bool) or not isinstance(given, int | float) or not 1 <= given <= 5:
        raise ValueError(f"the score {given!r:.20} is not a number from 1 to 5")
    return float(given)


def _key_points_meant(items: list[str], points: list[str]) -> list[str] | None:
    """Return the key points that the judge listed, or None if it listed something else."""
    meant = []
    for item in items:
        number = _POINT_NUMBER.match(item)
        if item in points:
            meant.append(item)
        elif number and 1 <= int(number[1]) <= len(points):
            meant.append(points[int(number[1]) - 1])
        else:
            return None
    return list(dict.fromkeys(meant))


def _read(kind: str, rubric: Rubric, answer: Answer, verdict: dict[str, Any]) -> Score:
    listed = verdict.get(rubric.lists or "")
    items = [storable(str(item)) for item in listed if item] if isinstance(listed, list) else []
    if "score" not in verdict:
        raise ValueError("it gives no score")
    if verdict["score"] is None and kind == "faithfulness" and not items:
        return plain_cases.no_claims(answer)
    grade = _grade(verdict["score"])
    value = (grade - 1) / 4
    if kind == "completeness" and (missing := _key_points_meant(items, answer.key_points)):
        items, value = missing, 1 - len(missing) / len(answer.key_points)
    reason = reason_in(verdict) or answer.say(f"Graded {grade:g} of 5.", f"评分 {grade:g}/5。")
    if items:
        unsupported = answer.say("Unsupported: ", "缺少依据：")
        label = unsupported if kind == "faithfulness" else answer.say("Missing: ", "遗漏：")
        reason += f" {label}{quote(*items)}"
    return Score(value, reason)
