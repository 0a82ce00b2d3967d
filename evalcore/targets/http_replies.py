"""An application behind HTTP: finding the answer in what it returns."""

import re
from collections.abc import Iterator
from typing import Any

import jmespath
from jmespath.exceptions import JMESPathError

from evalcore.errors import InputError
from evalcore.models.faults import ErrorBody, Fault, FaultKind, Rejection, excerpt
from evalcore.models.reply import Reply
from evalcore.models.wire import Response, parse_json
from evalcore.settings.targets import HttpApplication
from evalcore.targets.applications import OUTPUT_KEYS, first_of, read_fields

_PIECE_KEYS = (*OUTPUT_KEYS, "delta", "token")


class ReplyReader:
    def __init__(self, settings: HttpApplication) -> None:
        self._stream = settings.stream
        self._paths = {
            key: _compile(path, key)
            for key in ("output", "context", "tool_calls")
            if (path := getattr(settings, key))
        }

    def read(self, response: Response) -> Reply:
        kind = response.headers.get("content-type", "")
        if response.is_event_stream:
            return self._join(response.events(), response)
        if "ndjson" in kind or "jsonl" in kind or (self._stream and "json" in kind):
            return self._join(response.lines(), response)
        if "json" in kind or self._paths:
            return self._read_document(response)
        text = response.body.decode("utf-8", "replace")
        if text.lstrip()[:14].lower().startswith(("<!doctype html", "<html")):
            raise Fault(
                FaultKind.SERVER,
                f"the reply is a web page: {ErrorBody.parse(response.body).message}",
            )
        reply = read_fields({"output": text})
        if self._stream and response.arrivals:
            reply.first_token = response.arrivals[0][1]
        return reply

    def _fields(self, document: Any, keys: tuple[str, ...]) -> dict[str, Any]:
        fields = dict(document) if isinstance(document, dict) else {"output": document}
        output = first_of(fields, keys)
        fields = {key: value for key, value in fields.items() if key not in OUTPUT_KEYS}
        try:
            found = {key: path.search(document) for key, path in self._paths.items()}
        except JMESPathError as error:
            raise Rejection(excerpt(str(error))) from None
        return fields | {"output": output} | found

    def _read_document(self, response: Response) -> Reply:
        fields = self._fields(response.json(), OUTPUT_KEYS)
        if fields["output"] is None and not fields.get("tool_calls"):
            raise _no_answer(fields, response)
        return read_fields(fields)

    def _join(self, events: Iterator[tuple[bytes, float]], response: Response) -> Reply:
        pieces: list[str] = []
        merged: dict[str, Any] = {}
        first_token = None
        for data, second in events:
            if data.strip() == b"[DONE]":
                break
            is_json = (
                data.startswith((b"{", b'"')) and data.endswith((b"}", b'"')) and len(data) > 1
            )
            if data.startswith(b'{"') and not is_json:
                raise Fault(FaultKind.SERVER, "the stream ended in the middle of an event")
            fields = self._fields(
                parse_json(data) if is_json else data.decode("utf-8", "replace"), _PIECE_KEYS
            )
            if fields.get("error") and not fields["output"]:
                raise _no_answer(fields, response, data)
            if isinstance(fields["output"], str):
                pieces.append(fields["output"])
            if first_token is None and fields["output"]:
                first_token = second
            merged |= {key: value for key, value in fields.items() if value is not None}
        if not pieces and not merged.get("tool_calls"):
            raise _no_answer(merged, response)
        reply = read_fields(merged | {"output": "".join(pieces)})
        reply.first_token = first_token
        return reply


def _no_answer(fields: dict[str, Any], response: Response, event: bytes | None = None) -> Exception:
    if fields.get("error"):
        said = ErrorBody.parse(event or response.body).message
        return Fault(FaultKind.SERVER, f"the application reports an error: {said}")
    start = excerpt(response.body[:300].decode("utf-8", "replace"))
    return Rejection(f"`target.http.output` finds no answer in {start}", particular=False)


def _compile(path: str, key: str) -> Any:
    """Compile JMESPath, also taking plain dotted paths such as `choices.0.message.内容`."""
    expression = path.removeprefix("$.")
    if re.fullmatch(r"[\w-]+(\.[\w-]+)*", expression):
        steps = (
            f"[{step}]" if step.isdecimal() else f'."{step}"' for step in expression.split(".")
        )
        expression = "".join(steps).removeprefix(".")
    try:
        return jmespath.compile(expression)
    except JMESPathError:
        raise InputError(
            f"target.http.{key}: '{path}' is not a path such as data.answer."
        ) from None
