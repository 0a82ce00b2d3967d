"""What came back for one request, from any kind of target or judge."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from evalcore.tables.decoding import without_surrogates

Status = Literal["ok", "empty", "truncated", "refused", "filtered", "error"]
storable = without_surrogates
"""For every text of a reply: a stream may have cut a character in two."""


@dataclass(slots=True)
class Reply:
    """Only the status `error` means that there was no reply. Unknown figures are None."""

    output: str | None = None
    status: Status = "ok"
    error: str | None = None
    reasoning: str | None = None
    tool_calls: list[dict[str, Any]] | None = None
    """Each is {"name": ..., "arguments": ...}; the arguments are text if they were not JSON."""
    context: list[str] | None = None
    """The passages that an application says it retrieved."""
    latency: float | None = None
    first_token: float | None = None
    input_tokens: int | None = None
    output_tokens: int | None = None
    cost: float | None = None
    model: str | None = None

    @classmethod
    def failure(cls, error: str) -> "Reply":
        return cls(status="error", error=error)

    def encode(self) -> str:
        """Return JSON in ASCII, which every database holds, NUL characters included."""
        values = ((name, getattr(self, name)) for name in self.__slots__)
        return json.dumps({name: value for name, value in values if value is not None})

    @classmethod
    def decode(cls, encoded: str | bytes) -> "Reply":
        return cls(**json.loads(encoded))


SaveReplies = Callable[[list[tuple[int, Reply]]], None]
"""Takes replies that have just arrived, each with the position of its request."""
