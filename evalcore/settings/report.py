"""What a run's report looks at."""

from typing import Annotated

from pydantic import Field

from evalcore.settings.base import Settings


class ReportSettings(Settings):
    advice: dict[str, Annotated[float, Field(ge=0, le=1)]] = Field(default_factory=dict)
    """By scorer name: the mean under which the report gives advice."""
    samples: int | None = Field(None, ge=1, le=20_000)
    """The most answers that the HTML file embeds."""

    def embedded(self, answers: int) -> int:
        """By default a run of ordinary size is shown whole, and a larger one by its worst."""
        return self.samples or (answers if answers <= 2000 else 1000)
