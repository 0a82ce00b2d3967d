"""The user's own function, sync or async."""

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from io import StringIO
from typing import Any

from pydantic import BaseModel

from evalcore.errors import InputError, suggest
from evalcore.models.completions import MAX_ANSWER_CHARACTERS
from evalcore.models.faults import Fault, FaultKind, excerpt
from evalcore.models.gateway import Gateway
from evalcore.models.reply import Reply
from evalcore.models.threads import in_daemon_thread, on_daemon_loop
from evalcore.settings.endpoint import Limits
from evalcore.settings.functions import load_function
from evalcore.settings.targets import PythonTarget
from evalcore.targets.applications import OUTPUT_KEYS, Application, read_fields
from evalcore.targets.base import Sample
from evalcore.targets.prompts import conversation

_BY_NAME = (inspect.Parameter.POSITIONAL_OR_KEYWORD, inspect.Parameter.KEYWORD_ONLY)


class PythonFunction(Application):
    """The first parameter gets the input. Others get the column of their name, or the `sample`."""

    def __init__(self, settings: PythonTarget, gateway: Gateway) -> None:
        source = settings.python
        self._function = load_function(source) if isinstance(source, str) else source
        name = f"{getattr(self._function, '__name__', 'the function')}()"
        parameters = list(inspect.signature(self._function).parameters.values())
        if not parameters:
            raise InputError(f"{name} must take the sample's input as its first parameter.")
        self._first = parameters[0].name
        self._others = [parameter for parameter in parameters[1:] if parameter.kind in _BY_NAME]
        limits = Limits(
            concurrency=settings.concurrency, timeout=settings.timeout, retries=settings.retries
        )
        super().__init__(gateway, gateway.caller(name, limits))

    def columns(self, available: Collection[str]) -> list[str]:
        names = {self._first, *(parameter.name for parameter in self._others)}
        for parameter in self._others:
            if parameter.default is parameter.empty and parameter.name not in {
                *available,
                "sample",
            }:
                raise InputError(
                    f"{self.caller.service} needs '{parameter.name}', which is not a column of "
                    f"the dataset. {suggest(parameter.name, available)}"
                )
        wanted = set(available) if "sample" in names else names & set(available)
        return sorted({"input", "messages", *wanted})

    def request(self, sample: Sample) -> dict[str, Any]:
        named = sample | {"sample": sample, "messages": conversation(sample)}
        whole = self._first in ("sample", "messages")
        arguments = {
            self._first: named[self._first] if whole else sample["messages"] or sample["input"]
        }
        for parameter in self._others:
            if named.get(parameter.name) is not None or parameter.default is parameter.empty:
                arguments[parameter.name] = named[parameter.name]
        return arguments

    async def _call(self, sample: Sample) -> tuple[Reply, Mapping[str, str]]:
        arguments = self.request(sample)
        first = arguments.pop(self._first)
        call, function = partial(self._function, first, **arguments), self._function
        if inspect.iscoroutinefunction(function) or inspect.isasyncgenfunction(function):
            result, seconds = await asyncio.wrap_future(on_daemon_loop(partial(_run_async, call)))
        else:
            result, seconds = await asyncio.wrap_future(in_daemon_thread(partial(_run, call)))
            if inspect.isawaitable(result) or isinstance(result, AsyncIterator):
                pending = result
                rest = on_daemon_loop(partial(_run_async, lambda: pending))
                result, more = await asyncio.wrap_future(rest)
                seconds += more
        reply = read_fields(_as_fields(result))
        reply.latency = seconds
        return reply, {}


@contextmanager
def _as_fault() -> Iterator[None]:
    """Whatever the function raises, even SystemExit or CancelledError, fails only its call."""
    try:
        yield
    except BaseException as error:
        kind = FaultKind.REFUSED if getattr(error, "status_code", 0) == 429 else FaultKind.SERVER
        raise Fault(kind, excerpt(f"{type(error).__name__}: {error}")) from None


def _run(call: Callable[[], Any]) -> tuple[Any, float]:
    """Return the result and its latency, timed here so that no wait of ours is part of it."""
    started = time.perf_counter()
    with _as_fault():
        result = _plain(call())
    return result, time.perf_counter() - started


async def _run_async(call: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    with _as_fault():
        result = call()
        result = await result if inspect.isawaitable(result) else result
        if isinstance(result, AsyncIterator):
            text = StringIO()
            async for piece in result:
                if not _has_room(text, piece):
                    break
            result = text.getvalue()
        result = _plain(result)
    return result, time.perf_counter() - started


def _plain(result: Any) -> Any:
    if isinstance(result, Iterator):
        text = StringIO()
        all(_has_room(text, piece) for piece in result)
        return text.getvalue()
    return result.model_dump(mode="json") if isinstance(result, BaseModel) else result


def _has_room(text: StringIO, piece: str) -> bool:
    """Add a piece, and tell whether to read on: a generator may never end."""
    text.write(piece)
    return text.tell() <= MAX_ANSWER_CHARACTERS


def _as_fields(result: Any) -> Mapping[str, Any]:
    if isinstance(result, tuple) and len(result) == 2:
        return {"output": result[0], "context": result[1]}
    fields = result if isinstance(result, Mapping) else getattr(result, "__dict__", None) or {}
    # Any other mapping is itself the answer, as when an application extracts JSON.
    wraps_answer = isinstance(fields.get("tool_calls"), list) or any(
        isinstance(fields.get(key), str) for key in OUTPUT_KEYS
    )
    return fields if wraps_answer or "output" in fields else {"output": fields or result}
