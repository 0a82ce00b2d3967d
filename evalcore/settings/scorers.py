"""A suite's scorers, and the judge that scores its dimensions."""

from typing import Any, Literal

from pydantic import ConfigDict, model_validator

from evalcore.settings.base import Settings
from evalcore.settings.endpoint import Endpoint

JudgeSettings = Literal["local"] | Endpoint


class ScorerSettings(Settings):
    model_config = ConfigDict(extra="allow")

    name: str

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {"name": value} if isinstance(value, str) else value
