"""What a run's report looks at."""

from typing import Annotated

from pydantic import Field

from evalcore.settings.base import Settings


class ReportSettings(Settings):
    advice: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    """By scorer name: the mean under which the report gives advice."""
    samples: int = Field(1000, ge=1, le=20_000)
    """The most answers that the HTML file embeds."""
