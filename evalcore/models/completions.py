"""Reading a chat completion, whole or streamed. Servers' replies are never taken on trust."""

import json
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from evalcore.models.faults import ErrorBody, Fault, FaultKind, Rejection
from evalcore.models.reply import Reply, Status, storable
from evalcore.models.wire import Response, parse_json
from evalcore.tables.cells import dump_json, is_too_deep

MAX_ANSWER_CHARACTERS = 1_000_000
_BY_FINISH_REASON: dict[str, Status] = {"length": "truncated", "content_filter": "filtered"}
_SERVER_GAVE_UP = ("insufficient_system_resource", "aborted", "abort", "error")


@dataclass(slots=True)
class Completion:
    reply: Reply
    cached_tokens: int = 0


def answer(
    text: str,
    *,
    reasoning: str | None = None,
    status: Status = "ok",
    tool_calls: list[dict[str, Any]] | None = None,
) -> Reply:
    """Return the reply for an answer's raw text, with any leading thoughts set apart."""
    if len(text) > MAX_ANSWER_CHARACTERS:
        raise Rejection(
            f"the answer is longer than the limit of {MAX_ANSWER_CHARACTERS:,} characters"
        )
    text, thoughts = without_thoughts(text)
    reasoning = reasoning or thoughts
    if status == "ok" and not tool_calls and not text.strip():
        status = "empty"
    return Reply(
        storable(text),
        status,
        reasoning=storable(reasoning) if reasoning else None,
        tool_calls=tool_calls or None,
    )


def without_thoughts(text: str) -> tuple[str, str | None]:
    """Return the text after any leading thoughts, and the thoughts."""
    opened = text.lstrip().startswith("<think>")
    thoughts, closed, rest = text.partition("</think>")
    # Some chat templates put the opening tag in the prompt, so only the closing one comes back.
    if opened or (closed and "<think>" not in thoughts):
        return rest.lstrip(), thoughts.lstrip().removeprefix("<think>").strip() or None
    return text, None


def read_tool_calls(calls: Any) -> list[dict[str, Any]]:
    """Return tool calls, in OpenAI's layout or as plain names and arguments, in the plain one."""
    plain = []
    for call in calls or ():
        function = call.get("function") or call
        # LangChain and Anthropic have names of their own.
        arguments = function.get("arguments") or function.get("args") or function.get("input") or {}
        if isinstance(arguments, str):
            with suppress(ValueError, RecursionError):
                arguments = json.loads(arguments)
        plain.append({"name": function.get("name"), "arguments": arguments})
        if is_too_deep(plain[-1]):
            raise Rejection("a tool call is nested too deeply")
    return plain


def read_response(response: Response) -> Completion:
    if not response.is_event_stream:
        return read_completion(response.json())
    try:
        document, first_token = _join_stream(response)
    except (AttributeError, TypeError) as error:
        raise Fault(FaultKind.SERVER, f"the stream is not a chat completion ({error})") from None
    completion = read_completion(document)
    completion.reply.first_token = first_token
    return completion


def read_completion(document: Any) -> Completion:
    try:
        return _read(document)
    except (AttributeError, LookupError, TypeError):
        said = ErrorBody.parse(dump_json(document).encode()).message
        raise Fault(FaultKind.SERVER, f"the reply is not a chat completion: {said}") from None


def _read(document: dict[str, Any]) -> Completion:
    choice = document["choices"][0]
    finish = choice.get("finish_reason")
    if finish in _SERVER_GAVE_UP:
        raise Fault(FaultKind.SERVER, f"the server gave up on the answer ({finish})")
    status = _BY_FINISH_REASON.get(finish, "ok")
    message = choice["message"] if status == "ok" else choice.get("message") or {}
    text = _text_of(message.get("content"))
    if refusal := message.get("refusal"):
        text, status = text or refusal, "refused"
    reply = answer(
        text,
        reasoning=_thoughts_of(message),
        status=status,
        tool_calls=read_tool_calls(message.get("tool_calls")),
    )
    usage = document.get("usage") or {}
    reply.input_tokens = token_count(usage.get("prompt_tokens"))
    reply.output_tokens = token_count(usage.get("completion_tokens"))
    if reply.input_tokens is not None and (total := token_count(usage.get("total_tokens"))):
        # Gemini and xAI bill for thoughts but count them only in the total.
        reply.output_tokens = max(reply.output_tokens or 0, total - reply.input_tokens)
    model = document.get("model")
    reply.model = storable(model) if model and isinstance(model, str) else None
    cached = (usage.get("prompt_tokens_details") or {}).get("cached_tokens")
    return Completion(reply, min(token_count(cached) or 0, reply.input_tokens or 0))


def token_count(value: Any) -> int | None:
    return int(value) if isinstance(value, int | float) and 0 <= value < 2**40 else None


def _text_of(content: Any) -> str:
    if isinstance(content, str):
        return content
    return "".join(part.get("text") or "" for part in content or ())


def _thoughts_of(message: dict[str, Any]) -> str:
    thoughts = message.get("reasoning_content") or message.get("reasoning")
    return thoughts if isinstance(thoughts, str) else ""


def _join_stream(response: Response) -> tuple[dict[str, Any], float | None]:
    """Return the completion that a stream adds up to, and when its first token came."""
    parts: dict[str, list[str]] = {"content": [], "refusal": [], "reasoning": []}
    calls: dict[Any, dict[str, str]] = {}
    document: dict[str, Any] = {}
    first_token, finish, done = None, None, False
    for _, data, second in response.events():
        if done := data.strip() == b"[DONE]":
            break
        chunk = parse_json(data)
        if chunk.get("error"):
            raise Fault(FaultKind.SERVER, f"the stream failed: {ErrorBody.parse(data).message}")
        document |= {key: chunk[key] for key in ("model", "usage") if chunk.get(key)}
        for choice in chunk.get("choices") or ():
            if choice.get("index"):
                continue
            delta = choice.get("delta") or {}
            finish = choice.get("finish_reason") or finish
            pieces = (
                _text_of(delta.get("content")),
                delta.get("refusal") or "",
                _thoughts_of(delta),
            )
            for collected, piece in zip(parts.values(), pieces, strict=True):
                collected.append(piece)
            for call in delta.get("tool_calls") or ():
                joined = calls.setdefault(
                    call.get("index", call.get("id")), {"name": "", "arguments": ""}
                )
                for key in joined:
                    joined[key] += (call.get("function") or {}).get(key) or ""
            if first_token is None and (any(pieces) or calls):
                first_token = second
    if not (finish or done):
        raise Fault(FaultKind.SERVER, "the stream ended before the answer did")
    message = {key: "".join(pieces) for key, pieces in parts.items()}
    choice = {"message": message | {"tool_calls": list(calls.values())}, "finish_reason": finish}
    return document | {"choices": [choice]}, first_token
