"""What fails a run."""

from pydantic import Field

from evalcore.settings.base import Settings


class GateSettings(Settings):
    min: dict[str, float] = Field(default_factory=dict)
