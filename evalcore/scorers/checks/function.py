"""A user's plain function as a scorer."""

import asyncio
import inspect
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

import numpy as np

from evalcore.errors import InputError, suggest
from evalcore.scorers.answers import Answers
from evalcore.scorers.scorer import Check, Score, failure
from evalcore.settings.scorers import PythonSettings

_WHOLE_ROW = "sample"
_RETURNS = "a number from 0 to 1, a bool, None, (score, reason) or {'score': ..., 'reason': ...}"


def _read_result(result: Any) -> Score:
    value, reason = result, None
    if isinstance(result, dict) and "score" in result:
        value, reason = result["score"], result.get("reason")
    elif isinstance(result, tuple) and len(result) >= 2:
        value, reason = result[:2]
    reason = None if reason is None else str(reason).encode(errors="replace").decode()
    if value is None:
        return Score(None, reason or "The scorer does not apply to this sample.")
    if not isinstance(value, Real | np.bool_) or not 0 <= float(value) <= 1:
        return failure(f"The scorer returned {result!r:.80}. It should return {_RETURNS}.")
    return Score(float(value), reason or f"The scorer returned {value}.")


@dataclass
class FunctionScorer(Check[PythonSettings]):
    """Parameters are filled by name: with a column, with one of `params`, or `sample` with all."""

    function: Callable[..., Any]
    # Users do not expect their function to be entered by two threads.
    _turn: threading.Lock = field(default_factory=threading.Lock)

    def score(self, answers: Answers) -> list[Score]:
        columns = {name: self._values(answers, name) for name in self._wanted(answers)}
        rows = (
            {name: values[row] for name, values in columns.items()}
            for row in range(len(answers.table))
        )
        with self._turn, asyncio.Runner() as runner:
            return [self.judge_safely(arguments, runner) for arguments in rows]

    def judge(self, arguments: dict[str, Any], runner: asyncio.Runner) -> Score:
        try:
            result = self.function(**arguments, **self.settings.params)
            return _read_result(runner.run(result) if inspect.iscoroutine(result) else result)
        except SystemExit:
            return failure("The scorer called sys.exit().")

    def check(self) -> None:
        try:
            inspect.signature(self.function).bind_partial(**self.settings.params)
        except TypeError as error:
            raise InputError(f"The params of scorer '{self.settings.name}': {error}.") from None

    def _wanted(self, answers: Answers) -> list[str]:
        known = [_WHOLE_ROW, *answers.table.column_names]
        wanted = []
        for name, parameter in inspect.signature(self.function).parameters.items():
            if parameter.kind is parameter.VAR_KEYWORD:
                wanted += answers.table.column_names
            elif name in known:
                wanted.append(name)
            elif parameter.default is parameter.empty and name not in self.settings.params:
                raise InputError(
                    f"Scorer '{self.settings.name}' takes '{name}', which is not a column. "
                    f"{suggest(name, known)} The answer is `output`; `sample` holds every column."
                )
        return [name for name in wanted if name not in self.settings.params]

    def _values(self, answers: Answers, name: str) -> list[Any]:
        names = answers.table.column_names
        if name != _WHOLE_ROW or name in names:
            return answers.decoded(name)
        return [
            dict(zip(names, row, strict=True))
            for row in zip(*map(answers.decoded, names), strict=True)
        ]
