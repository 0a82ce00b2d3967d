"""Reading inputs that are conversations."""

from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tables.batch import Batch
from evalcore.tables.cells import JSON, TEXTS, column_of, dump_json, text_of, values_of
from evalcore.tables.convert import list_in_cell, to_text

_SHAPE = 'a list of messages such as {"role": "user", "content": "…"}'


class Inputs(NamedTuple):
    texts: pa.Array
    messages: pa.Array
    answers: pa.Array
    """The assistant's turn with which a recorded conversation ended."""


def read_inputs(batch: Batch, name: str, *, whole_conversations: bool) -> Inputs:
    column = batch.columns[name]
    nothing = pa.nulls(len(batch), pa.string())
    parse = not batch.origin.holds_lists
    if column.type not in (JSON, TEXTS) and not whole_conversations:
        column = to_text(column)
        if not (parse and pc.any(pc.starts_with(column, "[")).as_py()):
            return Inputs(column, nothing, nothing)
    rows: list[tuple[str | None, str | None, str | None]] = []
    for row, value in enumerate(values_of(column)):
        chat = list_in_cell(value.strip()) if isinstance(value, str) and parse else value
        if _is_chat(chat):
            rows.append(_split(chat, whole_conversations))
        elif isinstance(value, list | dict) or (whole_conversations and value is not None):
            wanted = _SHAPE if whole_conversations else f"text, or {_SHAPE}"
            batch.reject([row] if value else [], f"'{name}' should be {wanted}")
            rows.append((None, None, None))
        else:
            rows.append((text_of(value), None, None))
    return Inputs(*(to_text(column_of([row[part] for row in rows])) for part in range(3)))


def _is_chat(value: Any) -> bool:
    return (
        isinstance(value, list)
        and bool(value)
        and all(isinstance(turn, dict) and isinstance(turn.get("role"), str) for turn in value)
    )


def _split(chat: Any, whole: bool) -> tuple[str | None, str, str | None]:
    # Parquet gives every message the keys of all; YAML reads the content 42 as a number.
    turns = [
        {
            key: text_of(part) if key == "content" and not isinstance(part, list) else part
            for key, part in turn.items()
            if part is not None or key == "content"
        }
        for turn in chat
    ]
    answer = None
    if whole and len(turns) > 1 and turns[-1]["role"] == "assistant":
        answer = text_in(turns.pop())
    asked = [turn for turn in turns if turn["role"] == "user"] or turns
    return text_in(asked[-1]), dump_json(turns), answer


def text_in(turn: dict[str, Any]) -> str | None:
    content = turn.get("content")
    if isinstance(content, list):
        parts = (part.get("text") if isinstance(part, dict) else part for part in content)
        return "\n".join(part for part in parts if isinstance(part, str))
    return text_of(content)


def spoken_turns(chat: list[dict[str, Any]]) -> tuple[list[dict[str, str]], str | None]:
    """Return the text of a logged chat up to its last question, and the answer to that, if any."""
    turns = [
        {"role": turn["role"], "content": text}
        for turn in chat
        if turn["role"] in ("user", "assistant") and (text := text_in(turn))
    ]
    answers = []
    while turns and turns[-1]["role"] == "assistant":
        answers.append(turns.pop()["content"])
    return turns, answers[0] if answers else None


def with_question(chat: Any, question: str) -> list[dict[str, Any]]:
    """Return a chat with its last user message replaced, or a new chat if there is none."""
    turns = [dict(turn) for turn in chat] if isinstance(chat, list) else []
    asked = [turn for turn in turns if turn["role"] == "user"]
    if not asked:
        return [*turns, {"role": "user", "content": question}]
    asked[-1]["content"] = question
    return turns
