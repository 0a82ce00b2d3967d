"""The prompts, models and parameters that `evalcore sweep` combines."""

import math
from typing import Any, Self

from pydantic import Field, model_validator

from evalcore.settings.base import LocalPath, OneOrMany, Settings, VariableName
from evalcore.settings.endpoint import Price, Url

MOST_COMBINATIONS = 200


class ModelChoice(Settings):
    """A model's name, or a block for one that lives elsewhere or needs its own parameters."""

    model: str = Field(min_length=1)
    base_url: Url | None = None
    api_key_env: VariableName | None = None
    api_version: str | None = None
    price: Price | None = None
    params: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {"model": value} if isinstance(value, str) else value


class SweepSettings(Settings):
    model: OneOrMany[ModelChoice] = Field(default_factory=list)
    system: OneOrMany[str] = Field(default_factory=list)
    system_file: OneOrMany[LocalPath] = Field(default_factory=list)
    prompt: OneOrMany[str] = Field(default_factory=list)
    prompt_file: OneOrMany[LocalPath] = Field(default_factory=list)
    params: dict[str, list[Any]] = Field(default_factory=dict)
    """The values to try for each parameter. A null leaves the parameter out."""
    rank_by: str = "overall"

    def factors(self) -> dict[str, list[Any]]:
        """Return the levels of each factor. A prompt's level is its text or its file."""
        listed: dict[str, list[Any]] = {
            "model": self.model,
            "system": [*self.system, *self.system_file],
            "prompt": [*self.prompt, *self.prompt_file],
        }
        params = {f"params.{name}": values for name, values in self.params.items()}
        return {name: levels for name, levels in listed.items() if levels} | params

    @model_validator(mode="after")
    def _check_factors(self) -> Self:
        factors = self.factors()
        combinations = math.prod(map(len, factors.values()))
        if not 2 <= combinations <= MOST_COMBINATIONS:
            raise ValueError(
                f"should make 2 to {MOST_COMBINATIONS} combinations of model, system, prompt and "
                f"params, not {combinations:,}"
            )
        for name, levels in factors.items():
            if any(level in levels[:position] for position, level in enumerate(levels)):
                raise ValueError(f"lists one value twice under {name}")
        return self
