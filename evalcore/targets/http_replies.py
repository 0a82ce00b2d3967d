"""An application behind HTTP: finding the answer in what it returns."""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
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
_SIGNALS = {b"ping", b"heartbeat", b"keepalive", b"status", b"start", b"end", b"done", b"close"}
_INDENTED_JSON = re.compile(rb"\s*[{\[] *\r?\n")
_CHARSET = re.compile(r'charset="?([\w-]+)', re.I)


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
        spread_over_lines = _INDENTED_JSON.match(response.body)
        if (
            "ndjson" in kind
            or "jsonl" in kind
            or (self._stream and "json" in kind and not spread_over_lines)
        ):
            lines = ((b"", line, second) for line, second in response.lines() if line.strip())
            return self._join(lines, response)
        if "json" in kind or self._paths:
            return self._read_document(response)
        text = _as_utf8(response.body, response).decode("utf-8-sig", "replace")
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
        except (ValueError, TypeError, RecursionError) as error:  # JMESPath's are ValueErrors.
            raise Rejection(excerpt(str(error))) from None
        return fields | {"output": output} | found

    def _read_document(self, response: Response) -> Reply:
        fields = self._fields(parse_json(_as_utf8(response.body, response)), OUTPUT_KEYS)
        if not fields.get("tool_calls"):
            if fields.get("error") and not fields["output"]:
                raise _reported(response.body)
            if fields["output"] is None:
                raise _no_answer(response)
        return read_fields(fields)

    def _join(self, events: Iterator[tuple[bytes, bytes, float]], response: Response) -> Reply:
        pieces: list[str] = []
        merged: dict[str, Any] = {}
        first_token, kinds = None, deque[object](maxlen=2)
        for name, data, second in events:
            if data.strip() == b"[DONE]":
                break
            event = _read_event(_as_utf8(data, response))
            if name in _SIGNALS and isinstance(event, str):
                continue
            fields = self._fields(event, _PIECE_KEYS)
            labels = [name.decode("utf-8", "replace"), fields.get("event"), fields.get("type")]
            if "error" in labels or (fields.get("error") and not fields["output"]):
                raise _reported(data)
            if isinstance(fields["output"], str) and fields["output"]:
                pieces.append(fields["output"])
                kinds.append([labels, isinstance(event, dict) and event.keys()])
                first_token = second if first_token is None else first_token
            merged |= {key: value for key, value in fields.items() if value is not None}
        if not (pieces or merged.get("output") == "" or merged.get("tool_calls")):
            raise _no_answer(response)
        text = _whole(pieces, last_differs=len(kinds) == 2 and kinds[0] != kinds[1])
        reply = read_fields(merged | {"output": text})
        reply.first_token = first_token
        return reply


def _read_event(data: bytes) -> Any:
    """Return an event's JSON, or its text: a piece such as `{name}` only looks like JSON."""
    if data.startswith((b"{", b'"')):
        try:
            return parse_json(data)
        except Fault:
            if data.startswith(b'{"'):
                raise Fault(
                    FaultKind.SERVER, "the stream ended in the middle of an event"
                ) from None
    return data.decode("utf-8", "replace")


def _whole(pieces: list[str], *, last_differs: bool) -> str:
    """Join a stream's pieces, unless each, or a closing event, holds all the text so far."""
    grows = len(set(pieces)) > 2 and all(b.startswith(a) for a, b in pairwise(pieces))
    if grows or (last_differs and pieces[-1].strip() == "".join(pieces[:-1]).strip()):
        return pieces[-1]
    return "".join(pieces)


def _as_utf8(data: bytes, response: Response) -> bytes:
    """Apply the declared charset only to what is not UTF-8, which servers often mislabel."""
    try:
        data.decode()
    except UnicodeDecodeError:
        if declared := _CHARSET.search(response.headers.get("content-type", "")):
            with suppress(LookupError, ValueError):
                return data.decode(declared[1], "replace").encode()
    return data


def _reported(body: bytes) -> Fault:
    said = ErrorBody.parse(body).message
    return Fault(FaultKind.SERVER, f"the application reports an error: {said}")


def _no_answer(response: Response) -> Rejection:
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
