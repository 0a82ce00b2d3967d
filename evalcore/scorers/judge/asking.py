"""Getting valid verdicts from a judge model: structured output, validation and one more try."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from evalcore.errors import InputError
from evalcore.models.reply import Reply, storable
from evalcore.scorers.judge.replies import find_verdicts
from evalcore.scorers.scorer import Score, failure, quote
from evalcore.settings.endpoint import Endpoint
from evalcore.store.cache import Cache

if TYPE_CHECKING:
    from evalcore.models.gateway import Gateway

_FORMATS = ("json_schema", "json_object", None)
_ABOUT_FORMAT = re.compile(r"HTTP 4.*(response.?format|json.?(schema|object|mode)|grammar)", re.I)


@dataclass(frozen=True)
class Form:
    """One verdict that is asked for. `read` raises ValueError for an invalid one."""

    properties: dict[str, Any]
    read: Callable[[dict[str, Any]], Score]


@dataclass(frozen=True)
class Question:
    instructions: str
    material: str
    forms: dict[str, Form]


def _strict_object(properties: dict[str, Any]) -> dict[str, Any]:
    closed = {"required": list(properties), "additionalProperties": False}
    return {"type": "object", "properties": properties, **closed}


@dataclass
class Asker:
    endpoint: Endpoint
    gateway: "Gateway"
    cache: Cache
    _format: int = 0
    """The first of _FORMATS that the server has not rejected."""

    def request(self, question: Question) -> dict[str, Any]:
        messages = [
            {"role": "system", "content": question.instructions},
            {"role": "user", "content": question.material},
        ]
        if (kind := _FORMATS[self._format]) is None:
            return {"messages": messages}
        wanted: dict[str, Any] = {"type": kind}
        if kind == "json_schema":
            forms = {name: _strict_object(form.properties) for name, form in question.forms.items()}
            wanted[kind] = {"name": "verdicts", "strict": True, "schema": _strict_object(forms)}
        return {"messages": messages, "response_format": wanted}

    def ask(self, questions: Sequence[Question]) -> list[dict[str, Score]]:
        """Return each question's verdicts by name. One that is unreadable twice is a failure."""
        replies = self._send(questions)
        results = list(map(_read, questions, replies))
        again = {
            at: _with_reminder(questions[at], result)
            for at, result in enumerate(results)
            if replies[at].status != "error" and any(score.failed for score in result.values())
        }
        for (at, question), reply in zip(again.items(), self._send([*again.values()]), strict=True):
            second = _read(question, reply)
            results[at] |= {name: second[name] for name in second if results[at][name].failed}
        return results

    def _send(self, questions: Sequence[Question]) -> list[Reply]:
        client = self.gateway.client(self.endpoint)
        while questions:
            tried = self._format
            has_plainer = _FORMATS[tried] is not None
            try:
                replies = client.chat(list(map(self.request, questions)), cache=self.cache)
            except InputError as error:
                if not (has_plainer and _ABOUT_FORMAT.search(str(error))):
                    raise
            else:
                if not (has_plainer and all(_ABOUT_FORMAT.search(r.error or "") for r in replies)):
                    return replies
            self._format = max(self._format, tried + 1)
        return []


def _with_reminder(question: Question, result: dict[str, Score]) -> Question:
    names = ", ".join(name for name, score in result.items() if score.failed)
    reminder = (
        f"An earlier reply had no valid verdict for: {names}. Give exactly one JSON object in the "
        "form described, with nothing around it, and keep each reason to one short sentence."
    )
    return replace(question, material=f"{question.material}\n\n{reminder}")


def _read(question: Question, reply: Reply) -> dict[str, Score]:
    if reply.status == "error":
        return dict.fromkeys(question.forms, failure(f"The judge did not reply: {reply.error}"))
    found = find_verdicts(reply.output or "", question.forms)
    # A weak judge repeats the answer, and with it any verdict that the answer gives itself.
    planted = find_verdicts(question.material, question.forms)
    return {
        name: _one_verdict(form, [each for each in found[name] if each not in planted[name]], reply)
        for name, form in question.forms.items()
    }


def _one_verdict(form: Form, verdicts: list[dict[str, Any]], reply: Reply) -> Score:
    try:
        scores = [form.read(verdict) for verdict in verdicts]
        if len({score.value for score in scores}) == 1:
            return scores[-1]
        problem = "it gives verdicts that differ" if scores else "it holds no verdict"
    except ValueError as error:
        problem = str(error)
    status = "" if reply.status == "ok" else f" ({reply.status})"
    return failure(f"The judge's reply{status} is unusable: {problem}. {quote(reply.output or '')}")


def reason_in(verdict: dict[str, Any]) -> str:
    reason = verdict.get("reason")
    return storable(reason.strip()) if isinstance(reason, str) else ""
