"""Requests from OpenTelemetry spans that follow the GenAI semantic conventions."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from google.protobuf.json_format import ParseDict, ParseError
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import AnyValue, KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from evalcore.errors import InputError
from evalcore.events.intake import Receipt
from evalcore.tables.cells import parse_json

Record = dict[str, Any]

_ANSWERING = {"chat", "text_completion", "generate_content"}
_COLUMNS = {
    "model": ["gen_ai.request.model", "gen_ai.response.model"],
    "provider": ["gen_ai.provider.name", "gen_ai.system"],
    "conversation": ["gen_ai.conversation.id", "session.id"],
    "user": ["user.id", "enduser.id"],
    "input_tokens": ["gen_ai.usage.input_tokens", "gen_ai.usage.prompt_tokens"],
    "output_tokens": ["gen_ai.usage.output_tokens", "gen_ai.usage.completion_tokens"],
    "first_token": ["gen_ai.response.time_to_first_chunk"],
    "error": ["error.type"],
}
_NUMBERED = re.compile(r"gen_ai\.(prompt|completion)\.(\d{1,6})\.(.+)")


def requests_in(body: bytes, *, is_json: bool) -> list[Record]:
    """Return a record for each span of an export request that is a model's answer."""
    export = ExportTraceServiceRequest()
    try:
        if is_json:
            ParseDict(parse_json(body), export, ignore_unknown_fields=True)
        else:
            export.ParseFromString(body)
    except (DecodeError, ParseError, ValueError, TypeError):
        form = "JSON" if is_json else "protobuf"
        raise InputError(f"The body is not an OTLP trace export request in {form}.") from None
    records = []
    for group in export.resource_spans:
        resource = _attributes(group.resource.attributes)
        origin = {
            "service": resource.get("service.name"),
            "service_version": resource.get("service.version"),
            "environment": resource.get("deployment.environment.name"),
        }
        for span in (span for scope in group.scope_spans for span in scope.spans):
            attributes = _attributes(span.attributes)
            if _is_answer(span, attributes):
                records.append(origin | _record(span, attributes, is_json))
    return records


def reply_to(receipt: Receipt) -> ExportTraceServiceResponse:
    reply = ExportTraceServiceResponse()
    if receipt.rejected:
        reply.partial_success.rejected_spans = len(receipt.rejected)
        reply.partial_success.error_message = receipt.rejected[0].cause
    return reply


def _attributes(pairs: Iterable[KeyValue]) -> Record:
    return {pair.key: _value(pair.value) for pair in pairs}


def _value(value: AnyValue) -> Any:
    match kind := value.WhichOneof("value"):
        case "array_value":
            return [_value(item) for item in value.array_value.values]
        case "kvlist_value":
            return _attributes(value.kvlist_value.values)
        case "string_value" | "bool_value" | "int_value" | "double_value":
            return getattr(value, kind)
    return None


def _is_answer(span: Span, attributes: Record) -> bool:
    operation = attributes.get("gen_ai.operation.name")
    if not isinstance(operation, str):
        return "gen_ai.request.model" in attributes
    # An agent in this process has spans of its own for its calls, which would count twice.
    is_remote_agent = operation == "invoke_agent" and span.kind == Span.SPAN_KIND_CLIENT
    return operation in _ANSWERING or is_remote_agent


def _record(span: Span, attributes: Record, is_json: bool) -> Record:
    # OTLP's JSON has ids in hexadecimal, which protobuf's reader took for base64.
    trace, own = (
        b64encode(name).decode().lower() if is_json else name.hex()
        for name in (span.trace_id, span.span_id)
    )
    start, end = span.start_time_unix_nano, span.end_time_unix_nano
    record: Record = {
        "id": f"{trace}-{own}" if own else None,
        "timestamp": end // 1000 or None,
        "latency": (end - start) / 1e9 if 0 < start <= end else None,
    }
    for column, keys in _COLUMNS.items():
        key = next((key for key in keys if key in attributes), None)
        record[column] = key and attributes.pop(key)
    if span.status.code == Status.STATUS_CODE_ERROR:
        record["error"] = record["error"] or span.status.message or "error"
    record |= _content(span, attributes)
    return attributes | {name: value for name, value in record.items() if value is not None}


def _content(span: Span, attributes: Record) -> Record:
    """Take the texts out of the attributes, where three editions of the conventions put them."""
    sent: list[Any] = []
    answers: list[Any] = []
    for event in span.events:
        details = _attributes(event.attributes)
        if role := re.fullmatch(r"gen_ai\.(system|user)\.message", event.name):
            sent.append({"role": role[1]} | details)
        elif event.name == "gen_ai.choice":
            answers.append(_decoded(details.get("message", details)))
        elif event.name.startswith("gen_ai."):
            attributes |= details
    numbered = _numbered_messages(attributes)
    sent += _messages(attributes, "gen_ai.input.messages", "gen_ai.prompt") + numbered["prompt"]
    answers += _messages(attributes, "gen_ai.output.messages", "gen_ai.completion")
    answers += numbered["completion"]
    system = _messages(attributes, "gen_ai.system_instructions")
    questions = list(_spoken_by(sent, "user"))
    documents = _decoded(attributes.pop("gen_ai.retrieval.documents", None))
    return {
        "system": _text([*system, *_spoken_by(sent, "system")]),
        "input": _text(questions[-1:]),
        "output": _text(answers[:1]),
        "context": documents,
    }


def _numbered_messages(attributes: Record) -> dict[str, list[Record]]:
    found: dict[str, dict[int, Record]] = {"prompt": {}, "completion": {}}
    for key in list(attributes):
        if parts := _NUMBERED.fullmatch(key):
            found[parts[1]].setdefault(int(parts[2]), {})[parts[3]] = attributes.pop(key)
    return {side: [each[at] for at in sorted(each)] for side, each in found.items()}


def _messages(attributes: Record, *keys: str) -> list[Any]:
    messages: list[Any] = []
    for given in [attributes.pop(key) for key in keys if key in attributes]:
        value = _decoded(given)
        is_list = isinstance(value, list) and all(isinstance(item, dict) for item in value)
        messages += value if is_list else [given]
    return messages


def _decoded(value: Any) -> Any:
    """Where an SDK has no nested attributes, they come as JSON text."""
    if isinstance(value, str) and value.startswith(("[", "{")):
        with suppress(ValueError):
            return parse_json(value)
    return value


def _spoken_by(messages: list[Any], role: str) -> Iterator[Any]:
    for message in messages:
        its_role = message.get("role", "user") if isinstance(message, dict) else "user"
        if its_role == role:
            yield message


def _text(content: Any) -> str | None:
    """Return the text of messages or their parts, without reasoning, tool calls and images."""
    if isinstance(content, list):
        return "\n".join(filter(None, map(_text, content))) or None
    if isinstance(content, dict) and content.get("type", "text") == "text":
        return _text(content.get("parts") or content.get("content") or content.get("text"))
    return content if isinstance(content, str) else None
