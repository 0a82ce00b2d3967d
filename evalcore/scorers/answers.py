"""A chunk of answers as scorers see it."""

import json
from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.text.language import detect_language

T = TypeVar("T")
_PASSAGE_LISTS = ("reference", "context", "keywords", "key_points")
_WHEN_ABSENT = {"output": "", "input": "", "answerable": True}


@dataclass(frozen=True, slots=True)
class Answer:
    """What the dimensions are judged on. Whatever the sample lacks is empty."""

    input: str
    messages: str | None
    output: str
    reference: list[str]
    context: list[str]
    key_points: list[str]
    answerable: bool
    tool_calls: str | None
    language: str | None
    retrieved: bool
    """There is a list of passages, even if it is empty."""

    @property
    def in_chinese(self) -> bool:
        language = (self.language or detect_language(self.input or self.output)).lower()
        return language.startswith(("zh", "chinese", "中文"))

    def say(self, english: str, chinese: str) -> str:
        """Return the wording of a reason that is in the sample's language."""
        return chinese if self.in_chinese else english


class Answers:
    """A column becomes Python objects only when a scorer reads it, and only once."""

    def __init__(self, table: pa.Table) -> None:
        self.table = table
        self._columns: dict[str, list[Any]] = {}
        self._shared: dict[Callable[[Answers], Any], Any] = {}

    def column(self, name: str) -> list[Any]:
        """Return a column's values. Lists of text hold no blank entries, and are never None."""
        if name not in self._columns:
            self._columns[name] = self._convert(name)
        return self._columns[name]

    def records(self) -> list[Answer]:
        return self.shared(_records)

    def shared(self, compute: Callable[["Answers"], T]) -> T:
        """Return `compute(self)`, computed once however many scorers ask."""
        if compute not in self._shared:
            self._shared[compute] = compute(self)
        result: T = self._shared[compute]
        return result

    def decoded(self, name: str) -> list[Any]:
        """Return a column with nested values, which tables hold as JSON text, as they were."""
        values = self.column(name)
        metadata = self.table.field(name).metadata or {}
        if b"json" in metadata or name in ("messages", "tool_calls"):
            return [value and json.loads(value) for value in values]
        return values

    def _convert(self, name: str) -> list[Any]:
        if name not in self.table.column_names or self.table[name].null_count == len(self.table):
            return [[] if name in _PASSAGE_LISTS else _WHEN_ABSENT.get(name)] * len(self.table)
        column = self.table[name]
        if name in _WHEN_ABSENT and column.null_count:
            column = pc.fill_null(column, _WHEN_ABSENT[name])
        values: list[Any] = column.to_pylist()
        if name in _PASSAGE_LISTS:
            return [
                [text for text in texts or () if text and not text.isspace()] for texts in values
            ]
        return values


def _records(answers: Answers) -> list[Answer]:
    table = answers.table
    columns = [answers.column(field.name) for field in fields(Answer)[:-1]]
    has_context = "context" in table.column_names
    retrieved = table["context"].is_valid().to_pylist() if has_context else [False] * len(table)
    return list(map(Answer, *columns, retrieved))
