"""A model behind an OpenAI-compatible endpoint."""

from collections.abc import Collection, Sequence
from typing import Any

from evalcore.errors import EvalcoreError
from evalcore.models.gateway import Gateway
from evalcore.models.reply import Reply, SaveReplies
from evalcore.settings.targets import ModelTarget
from evalcore.store.cache import Cache
from evalcore.targets.base import Sample, Target
from evalcore.targets.prompts import Prompt


class ApiModel(Target):
    def __init__(self, settings: ModelTarget, gateway: Gateway, cache: Cache) -> None:
        self._cache = cache
        self._prompt = Prompt(settings)
        self._tools = (
            {"tools": [_as_tool(tool) for tool in settings.tools]} if settings.tools else {}
        )
        self.client = gateway.client(settings)
        self.caller = self.client.caller

    def columns(self, available: Collection[str]) -> list[str]:
        return self._prompt.columns(available)

    def request(self, sample: Sample) -> dict[str, Any]:
        return self.client.body({"messages": self._prompt.messages(sample), **self._tools})

    def ask(self, samples: Sequence[Sample], save: SaveReplies) -> None:
        self.client.chat([self.request(sample) for sample in samples], save=save)

    def ask_for_run(
        self, samples: Sequence[Sample], save: SaveReplies, *, keys: Sequence[str]
    ) -> None:
        if not self.client.endpoint.batch:
            self.ask(samples, save)
            return
        requests = [self.request(sample) for sample in samples]
        try:
            save(list(enumerate(self.client.chat(requests, cache=self._cache, keys=keys))))
        except EvalcoreError:
            collected = self._cache.get(keys)
            save(
                [
                    (at, Reply.decode(collected[key]))
                    for at, key in enumerate(keys)
                    if key in collected
                ]
            )
            raise


def _as_tool(tool: dict[str, Any]) -> dict[str, Any]:
    return tool if "type" in tool else {"type": "function", "function": tool}
