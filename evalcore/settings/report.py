"""What a run's report looks at."""

from typing import Annotated

from pydantic import Field

from evalcore.settings.base import OneOrMany, Settings


class ReportSettings(Settings):
    slices: OneOrMany[str] = Field(default_factory=list)
    """Dataset columns to slice by, beside category, difficulty, language and tags."""
    advice: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    """By scorer name: the mean under which the report gives advice."""
    samples: int = Field(1000, ge=1, le=20_000)
    """The most answers that the HTML file embeds."""
