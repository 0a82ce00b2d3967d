"""What the user's own applications share, whether called as a function or over HTTP."""

import json
from abc import abstractmethod
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from evalcore.models.caller import Call, Caller, Outcome
from evalcore.models.completions import answer, read_tool_calls, token_count
from evalcore.models.faults import Rejection
from evalcore.models.gateway import Gateway
from evalcore.models.meter import Spend
from evalcore.models.reply import Reply, SaveReplies, storable
from evalcore.targets.base import Sample, Target

OUTPUT_KEYS = ("output", "answer", "response", "reply", "text", "content", "result")
_CONTEXT_KEYS = ("context", "contexts", "retrieved_docs", "retrieved_contexts", "retrieval_context")
_PASSAGE_KEYS = ("text", "content", "page_content")


class Application(Target):
    caller: Caller

    def __init__(self, gateway: Gateway, caller: Caller) -> None:
        self._gateway = gateway
        self.caller = caller
        self._last_spend = Spend(calls=1)

    @abstractmethod
    async def _call(self, sample: Sample) -> tuple[Reply, Mapping[str, str]]:
        """Return the reply, with its latency, and any HTTP headers."""

    def ask(self, samples: Sequence[Sample], save: SaveReplies) -> None:
        calls = [
            Call(partial(self._attempt, sample), lambda: self._last_spend) for sample in samples
        ]
        self._gateway.ask_all(self.caller, calls, save)

    async def _attempt(self, sample: Sample) -> Outcome[Reply]:
        reply, headers = await self._call(sample)
        tokens = (reply.input_tokens or 0) + (reply.output_tokens or 0)
        self._last_spend = Spend.of_call(tokens, reply.cost)
        return Outcome(reply, reply.latency or 0.0, self._last_spend, headers)


def first_of(fields: Mapping[str, Any], keys: Sequence[str]) -> Any:
    return next((fields[key] for key in keys if fields.get(key) is not None), None)


def read_fields(fields: Mapping[str, Any]) -> Reply:
    """Return the reply in an application's result: its output and whatever else it tells."""
    try:
        tool_calls = read_tool_calls(fields.get("tool_calls"))
        json.dumps(tool_calls)
    except (AttributeError, TypeError, ValueError):
        raise Rejection(
            "`tool_calls` should be a list of {name, arguments} in plain JSON"
        ) from None
    reply = answer(_text(first_of(fields, OUTPUT_KEYS)), tool_calls=tool_calls)
    if (context := first_of(fields, _CONTEXT_KEYS)) is not None:
        passages = context if isinstance(context, list | tuple) else [context]
        reply.context = [storable(_passage(passage)) for passage in passages]
    usage = fields["usage"] if isinstance(fields.get("usage"), Mapping) else fields
    reply.input_tokens = token_count(first_of(usage, ("input_tokens", "prompt_tokens")))
    reply.output_tokens = token_count(first_of(usage, ("output_tokens", "completion_tokens")))
    cost, model = fields.get("cost"), fields.get("model")
    reply.cost = float(cost) if isinstance(cost, int | float) and 0 <= cost < 1e9 else None
    reply.model = storable(model) if isinstance(model, str) else None
    return reply


def _text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError) as error:
        raise Rejection(f"the result cannot be written as JSON: {error}") from None


def _passage(passage: Any) -> str:
    fields = passage if isinstance(passage, Mapping) else getattr(passage, "__dict__", {})
    return _text(first_of(fields, _PASSAGE_KEYS) or passage)
