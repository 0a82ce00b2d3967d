"""How the live application's events are kept."""

from datetime import timedelta

from pydantic import Field

from evalcore.settings.base import Duration, Settings


class EventSettings(Settings):
    retention: Duration | None = Field(None, ge=timedelta(days=1))
    """How long requests, their scores and their ratings are kept. None keeps them for good."""
