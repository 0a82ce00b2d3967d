"""Reading inputs that are conversations."""

from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from evalcore.tables.batch import Batch, mask_of
from evalcore.tables.cells import JSON, TEXTS, TURNS, column_of, dump_json, text_of, values_of
from evalcore.tables.convert import list_in_cell, lists_of, to_text

_SHAPE = 'a list of messages such as {"role": "user", "content": "…"}'


class Inputs(NamedTuple):
    texts: pa.Array
    messages: pa.Array
    answers: pa.Array
    """The assistant's turn with which a recorded conversation ended."""


def read_inputs(batch: Batch, name: str, *, whole_conversations: bool) -> Inputs:
    column = batch.columns[name]
    if column.type == TURNS:
        return _split_all(column, whole=whole_conversations)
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
        {"role": turn["role"]}  # First, so that the order of keys does not change a derived id.
        | {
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


def _split_all(chats: pa.Array, *, whole: bool) -> Inputs:
    """Do for a column of plain chats what `_split` does for one, to the byte."""
    roles, contents = chats.flatten().flatten()
    lengths = chats.value_lengths().to_numpy()
    last = np.cumsum(lengths) - 1
    first = last + 1 - lengths
    answered = whole & (lengths > 1) & mask_of(pc.equal(roles.take(last), "assistant"))
    by_user = np.where(mask_of(pc.equal(roles, "user")), np.arange(len(roles)), -1)
    last_by_user = np.maximum.reduceat(by_user, first)
    asked = np.where(last_by_user < 0, last - answered, last_by_user)
    kept = np.delete(np.arange(len(roles)), last[answered])
    role, content = (_escaped(part.take(kept)) for part in (roles, contents))
    turns = pc.binary_join_element_wise('{"role":"', role, '","content":"', content, '"}', "")
    listed = pc.binary_join(lists_of(turns, lengths - answered), ",")
    messages = pc.binary_join_element_wise("[", listed, "]", "")
    answers = contents.take(pa.array(last, mask=~answered))
    return Inputs(*map(to_text, (contents.take(asked), messages, answers)))


def _escaped(texts: pa.Array) -> pa.Array:
    """Return the texts as they stand between the quotes of JSON."""
    data = texts.buffers()[-1].to_pybytes()
    for code in (*b'\\"', *range(32)):
        if code in data:
            texts = pc.replace_substring(texts, chr(code), dump_json(chr(code))[1:-1])
    return texts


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
