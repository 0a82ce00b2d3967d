"""The kinds of event, and the standard columns of a request.

Every event has a `timestamp`, an `id` and a `user`. Features add kinds of their own.
"""

from collections.abc import Mapping

from evalcore.tables.header import name_key
from evalcore.tables.reader import Field

REQUEST = "request"
"""An answered request that was sent to the service."""
SCORE = "score"
"""A monitor's scores for a sampled request, with its time and user: `event` and `score.NAME`."""
RATING = "rating"
"""A user's satisfaction, at the time it was given: `rating` from 1 to 5, and `event` if known."""
LOG_PREFIX = "log."
"""Followed by a monitor's name: the requests copied from that monitor's log files."""

REQUEST_FIELDS = {
    "timestamp": Field("time", ["@timestamp", "time", "ts", "created_at", "datetime", "时间"]),
    "id": Field("text", ["event_id", "request_id"]),
    "user": Field("text", ["user_id", "用户", "用户id"]),
    "conversation": Field("text", ["conversation_id", "session_id", "会话", "会话id"]),
    "model": Field("text"),
    "system": Field("text", ["system_prompt"]),
    "input": Field(
        "text", ["question", "query", "user_query", "user_input", "prompt", "问题", "提问"]
    ),
    "output": Field(
        "text", ["answer", "response", "actual_output", "model_answer", "答案", "回答"]
    ),
    "context": Field(
        "list", ["contexts", "retrieved_docs", "retrieved_contexts", "retrieval_context", "上下文"]
    ),
    "latency": Field("number"),
    "tokens": Field("number", ["total_tokens"]),
    "input_tokens": Field("number", ["prompt_tokens"]),
    "output_tokens": Field("number", ["completion_tokens"]),
    "error": Field("text"),
}
TEXT_COLUMNS = ("system", "input", "output", "context")


def holds_requests(kind: str) -> bool:
    return kind == REQUEST or kind.startswith(LOG_PREFIX)


def standard_name(column: str, mapping: Mapping[str, str]) -> str:
    """Return the name under which a log's column is kept, given the user's `columns:`."""
    for spelling, name in [
        *zip(mapping, mapping, strict=True),
        *((v, k) for k, v in mapping.items()),
    ]:
        if name_key(column) == name_key(spelling):
            return standard_name(name, {})
    for name, field in REQUEST_FIELDS.items():
        spellings = [name] if name in mapping else [name, *field.aliases]
        if name_key(column) in map(name_key, spellings):
            return name
    return column
