"""A cleaned row as a line of a training file."""

import json
from collections.abc import Callable
from typing import Any

from evalcore.datasets.chats import text_in, with_question
from evalcore.feedback.records import SEPARATOR
from evalcore.feedback.training.job import Format, Layout

Message = dict[str, Any]
Line = Callable[[list[Message], str, str], dict[str, Any]]
"""From the prompt, the chosen answer and the rejected one."""


def prompt(
    question: str, chat: str | None, system: str | None, context: str | None
) -> list[Message]:
    """Lay the request out as a suite's default prompt does: the passages, then the question."""
    asked = "\n\n".join([*context.split(SEPARATOR), question]) if context else question
    if chat is None:
        messages = [{"role": "user", "content": asked}]
    else:
        messages = json.loads(chat)
        while len(messages) > 1 and messages[-1]["role"] == "assistant":
            messages.pop()  # The answer under review, in a chat that was logged whole.
        messages = with_question(messages, asked) if context else messages
    if system and messages[0]["role"] != "system":
        messages.insert(0, {"role": "system", "content": system})
    return messages


def _said(answer: str) -> list[Message]:
    return [{"role": "assistant", "content": answer}]


def _as_text(messages: list[Message]) -> str:
    return "\n\n".join(filter(None, map(text_in, messages)))


LINES: dict[tuple[Format, Layout], Line] = {
    ("sft", "chat"): lambda asked, chosen, _: {"messages": asked + _said(chosen)},
    ("dpo", "chat"): lambda asked, chosen, rejected: {
        "prompt": asked,
        "chosen": _said(chosen),
        "rejected": _said(rejected),
    },
    ("dpo", "text"): lambda asked, chosen, rejected: {
        "prompt": _as_text(asked),
        "chosen": chosen,
        "rejected": rejected,
    },
    ("dpo", "openai"): lambda asked, chosen, rejected: {
        "input": {"messages": asked},
        "preferred_output": _said(chosen),
        "non_preferred_output": _said(rejected),
    },
}
