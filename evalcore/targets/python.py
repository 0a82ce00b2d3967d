"""The user's own function, sync or async."""

import asyncio
import inspect
import time
from collections.abc import AsyncIterator, Collection, Iterator, Mapping
from typing import Any

from pydantic import BaseModel

from evalcore.errors import InputError, suggest
from evalcore.models.faults import Fault, FaultKind, excerpt
from evalcore.models.gateway import Gateway
from evalcore.models.reply import Reply
from evalcore.models.threads import in_daemon_thread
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
        started = time.perf_counter()
        try:
            if inspect.iscoroutinefunction(self._function):
                result = self._function(first, **arguments)
            else:
                result = await asyncio.wrap_future(
                    in_daemon_thread(lambda: _drain(self._function(first, **arguments)))
                )
            result = await result if inspect.isawaitable(result) else result
            if isinstance(result, AsyncIterator):
                result = "".join([piece async for piece in result])
        except (Exception, SystemExit) as error:
            kind = (
                FaultKind.REFUSED if getattr(error, "status_code", 0) == 429 else FaultKind.SERVER
            )
            raise Fault(kind, excerpt(f"{type(error).__name__}: {error}")) from None
        reply = read_fields(_as_fields(result))
        reply.latency = time.perf_counter() - started
        return reply, {}


def _drain(result: Any) -> Any:
    return "".join(result) if isinstance(result, Iterator) else result


def _as_fields(result: Any) -> Mapping[str, Any]:
    if isinstance(result, tuple) and len(result) == 2:
        return {"output": result[0], "context": result[1]}
    if isinstance(result, BaseModel):
        result = result.model_dump(mode="json")
    fields = result if isinstance(result, Mapping) else getattr(result, "__dict__", None) or {}
    # Any other mapping is itself the answer, as when an application extracts JSON.
    wraps_answer = isinstance(fields.get("tool_calls"), list) or any(
        isinstance(fields.get(key), str) for key in OUTPUT_KEYS
    )
    return fields if wraps_answer or "output" in fields else {"output": fields or result}
