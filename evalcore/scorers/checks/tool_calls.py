"""The check that the target called the tools it should have."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from evalcore.scorers.answers import Answers
from evalcore.scorers.scorer import Check, Score, quote
from evalcore.settings.scorers import ToolCallsSettings

_RECORDED = "sample.tool_calls"  # A dataset's own `tool_calls`, renamed to make room.
_EXPECTED = ("expected_tool_calls", "expected_tools", _RECORDED)


class Call(NamedTuple):
    name: str
    arguments: Any
    """None where only the name is expected."""

    def __str__(self) -> str:
        shown = "" if self.arguments is None else json.dumps(self.arguments, ensure_ascii=False)
        return f"{self.name}({shown})"


def _decoded(value: Any) -> Any:
    if isinstance(value, str):
        with suppress(ValueError):
            return json.loads(value)
    return value


def _read_calls(value: Any) -> list[Call]:
    """Read names, {name, arguments} or OpenAI's {function: {...}}: one, or a list of them."""
    value = _decoded(value)
    calls = []
    for entry in value if isinstance(value, list) else [] if value is None else [value]:
        call = entry.get("function", entry) if isinstance(entry, dict) else {"name": entry}
        name = call.get("name") if isinstance(call, dict) else None
        if not isinstance(name, str) or name.startswith(("[", "{")):
            raise ValueError('write tool calls as JSON: [{"name": ..., "arguments": {...}}]')
        calls.append(Call(name, _decoded(call.get("arguments", call.get("args")))))
    return calls


def _equal(expected: Any, given: Any, *, subset: bool) -> bool:
    if isinstance(expected, dict) and isinstance(given, dict):
        keys_fit = expected.keys() <= given.keys() if subset else expected.keys() == given.keys()
        return keys_fit and all(_equal(expected[k], given[k], subset=subset) for k in expected)
    if isinstance(expected, list) and isinstance(given, list):
        pairs = zip(expected, given, strict=True)
        return len(expected) == len(given) and all(_equal(*pair, subset=subset) for pair in pairs)
    return bool(expected == given) and isinstance(expected, bool) == isinstance(given, bool)


class ToolCalls(Check[ToolCallsSettings]):
    """The share of calls that match, so both a missing and a needless call cost."""

    threshold = 1.0

    def score(self, answers: Answers) -> list[Score]:
        present = answers.table.column_names
        source = self.settings.column or next((c for c in _EXPECTED if c in present), _EXPECTED[0])
        if source == "tool_calls":
            source = _RECORDED
        return list(map(self.judge_safely, answers.column(source), answers.column("tool_calls")))

    def judge(self, expectation: Any, made: str | None) -> Score:
        if expectation is None:
            return Score(None, f"The sample has no {self.settings.column or _EXPECTED[0]}.")
        expected, given = _read_calls(expectation), _read_calls(made)
        pairs = self._pair(expected, given)
        if len(pairs) == len(expected) == len(given):
            return Score(1.0, "Made the expected calls." if given else "Rightly called no tool.")
        missing = [str(call) for index, call in enumerate(expected) if index not in pairs.values()]
        needless = [str(call) for index, call in enumerate(given) if index not in pairs]
        lists = {"Missing": missing, "Not expected": needless}
        reason = " ".join(f"{label}: {quote(*calls)}." for label, calls in lists.items() if calls)
        return Score(len(pairs) / max(len(expected), len(given)), reason)

    def _fits(self, expected: Call, given: Call) -> bool:
        mode = self.settings.arguments
        return expected.name == given.name and (
            mode == "ignore"
            or expected.arguments is None
            or _equal(expected.arguments, given.arguments, subset=mode == "subset")
        )

    def _pair(self, expected: Sequence[Call], given: Sequence[Call]) -> dict[int, int]:
        """Return, for each given call that was expected, the position of its expectation."""
        order = list(enumerate(expected))
        if not self.settings.ordered:
            # The most demanding first, so that a bare name does not take another's only match.
            order.sort(key=lambda entry: -len(str(entry[1])))
        pairs: dict[int, int] = {}
        for position, wanted in order:
            start = max(pairs, default=-1) + 1 if self.settings.ordered else 0
            for index in range(start, len(given)):
                if index not in pairs and self._fits(wanted, given[index]):
                    pairs[index] = position
                    break
        return pairs
