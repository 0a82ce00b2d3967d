"""Turning a sample into chat messages."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

from evalcore.settings.targets import Prompted
from evalcore.tables.decoding import read_text
from evalcore.targets.base import Sample
from evalcore.targets.templates import Template

Message = dict[str, Any]


def conversation(sample: Sample) -> list[Message]:
    """Return the sample's chat, or its input as a chat of one message."""
    return list(sample["messages"] or [{"role": "user", "content": sample["input"]}])


class Prompt:
    def __init__(self, settings: Prompted) -> None:
        self._system = _template("target.system", settings.system, settings.system_file)
        self._user = _template("target.prompt", settings.prompt, settings.prompt_file)
        system_has_context = self._system and "context" in self._system.variables
        self._adds_context = not (self._user or system_has_context)

    def columns(self, available: Collection[str]) -> list[str]:
        used = {"input", "messages", *(["context"] if self._adds_context else [])}
        for template in filter(None, [self._system, self._user]):
            template.require(available)
            used |= template.variables
        return sorted(used)

    def messages(self, sample: Sample) -> list[Message]:
        """Return the chat with its last user message put through the prompt."""
        messages = conversation(sample)
        asked = [at for at, message in enumerate(messages) if message.get("role") == "user"]
        if asked and (text := self._question(sample)) is not None:
            messages[asked[-1]] = _with_text(messages[asked[-1]], text)
        if self._system:
            system = self._system.render(sample)
            # Many chat templates allow one system message only.
            if messages[0].get("role") == "system" and isinstance(messages[0].get("content"), str):
                system = f"{system}\n\n{messages.pop(0)['content']}"
            messages.insert(0, {"role": "system", "content": system})
        return messages

    def _question(self, sample: Sample) -> str | None:
        if self._user:
            return self._user.render(sample)
        if self._adds_context and sample["context"]:
            return "\n\n".join([*sample["context"], sample["input"] or ""])
        return None


def _template(key: str, text: str | None, path: Path | None) -> Template | None:
    if path:
        return Template(read_text(path), str(path))
    return None if text is None else Template(text, key)


def _with_text(message: Message, text: str) -> Message:
    content = message.get("content")
    if isinstance(content, list):  # Images and other parts stay.
        others = [part for part in content if part.get("type") != "text"]
        return message | {"content": [{"type": "text", "text": text}, *others]}
    return message | {"content": text}
