"""What came back for one request, from any kind of target or judge."""

from dataclasses import dataclass
from typing import Any, Literal

Status = Literal["ok", "empty", "truncated", "refused", "filtered", "error"]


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
