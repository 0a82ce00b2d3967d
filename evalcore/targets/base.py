"""What every kind of target offers to a run."""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Sequence
from typing import Any

import pyarrow as pa

from evalcore.models.caller import Caller
from evalcore.models.reply import SaveReplies

Sample = dict[str, Any]


class Target(ABC):
    caller: Caller | None = None

    @abstractmethod
    def columns(self, available: Collection[str]) -> list[str]:
        """Return the dataset columns that a request is made from. Refuse if one is missing."""

    @abstractmethod
    def request(self, sample: Sample) -> Any:
        """Return what would be sent for a sample, without any secret."""

    @abstractmethod
    def ask(self, samples: Sequence[Sample], save: SaveReplies) -> None:
        """Get a reply for each sample and hand it to `save` as it arrives."""

    def ask_for_run(
        self, samples: Sequence[Sample], save: SaveReplies, *, keys: Sequence[str]
    ) -> None:
        """Like `ask`. `keys` name the answers across restarts, for a target that needs that."""
        self.ask(samples, save)

    def check(self) -> None:  # noqa: B027 (most targets have checked everything when built)
        """Do the slow part of setting up, so that it fails before anything is paid for."""


def to_samples(table: pa.Table) -> list[Sample]:
    """Return the rows, with chat messages and other nested values decoded."""
    samples: list[Sample] = table.to_pylist()
    for field in table.schema:
        if field.name == "messages" or b"json" in (field.metadata or {}):
            for sample in samples:
                sample[field.name] = sample[field.name] and json.loads(sample[field.name])
    return samples
