"""What happens to users' feedback."""

from datetime import timedelta
from typing import Any, Literal, get_args

from pydantic import Field, model_validator

from evalcore.settings.base import Duration, FunctionReference, OneOrMany, Settings
from evalcore.settings.dataset import DatasetSource
from evalcore.settings.schedule import Schedule

FeedbackType = Literal["positive", "negative", "neutral", "correction", "suggestion"]
TYPES: tuple[FeedbackType, ...] = get_args(FeedbackType)


class Handler(Settings):
    """A function of the user's that is given each new piece of feedback."""

    python: FunctionReference
    types: OneOrMany[FeedbackType] = Field(default_factory=list)
    """Empty means all."""
    timeout: Duration = Field(timedelta(seconds=30), gt=timedelta(0))

    @model_validator(mode="before")
    @classmethod
    def _expand(cls, value: Any) -> Any:
        return {"python": value} if isinstance(value, str) else value


class FeedbackSettings(Settings):
    golden: DatasetSource | None = None
    """Where corrections go that are approved as golden. Not needed if the suites share one file."""
    handlers: OneOrMany[Handler] = Field(default_factory=list)
    alert_every: Duration = Field(timedelta(hours=1), ge=timedelta(0))
    """How long unhappy feedback is gathered for one notification."""
    schedule: Schedule = "0 6 * * 1"
    """When the weekly flow runs."""
    use_models: bool = True
    """False classes and groups comments by their wording alone."""
    max_comments: int = Field(2000, ge=1, le=5000)
    """How many comments of a period are analysed. Beyond that, a random sample is."""
    validation_share: float = Field(0.1, ge=0, le=0.5)
