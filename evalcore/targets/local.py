"""A Hugging Face model on this machine."""

import threading
from collections.abc import Collection, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from evalcore.models.gateway import Gateway
from evalcore.models.prices import estimate_tokens
from evalcore.models.reply import SaveReplies
from evalcore.settings.targets import LocalTarget
from evalcore.targets.base import Sample, Target
from evalcore.targets.prompts import Prompt

if TYPE_CHECKING:
    from evalcore.models.local.generation import Generator


class LocalModel(Target):
    def __init__(self, settings: LocalTarget, gateway: Gateway) -> None:
        self._settings = settings
        self._gateway = gateway
        self._prompt = Prompt(settings)
        self._one_batch_at_a_time = threading.Lock()

    @cached_property
    def _generator(self) -> "Generator":
        from evalcore.models.local.generation import Generator

        return Generator(self._settings.local, self._settings.params)

    def check(self) -> None:
        self._generator  # noqa: B018 (loads the model)

    def columns(self, available: Collection[str]) -> list[str]:
        return self._prompt.columns(available)

    def request(self, sample: Sample) -> dict[str, Any]:
        settings = self._settings
        return {
            "model": settings.local,
            "messages": self._prompt.messages(sample),
            **settings.params,
        }

    def ask(self, samples: Sequence[Sample], save: SaveReplies) -> None:
        chats = [self._prompt.messages(sample) for sample in samples]
        # Similar lengths side by side waste the least padding.
        order = sorted(range(len(chats)), key=lambda at: estimate_tokens(chats[at]))
        for start in range(0, len(order), self._settings.batch_size):
            batch = order[start : start + self._settings.batch_size]
            with self._one_batch_at_a_time:
                if self._gateway.stopped:
                    raise self._gateway.stopped
                replies = self._generator.answer([chats[at] for at in batch])
            save(list(zip(batch, replies, strict=True)))
