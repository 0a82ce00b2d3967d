"""What a run was asked to do, and with which inputs: the run.json in its folder."""

from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo

from pydantic import BaseModel, ConfigDict, PositiveInt

from evalcore.scorers.description import ScorerDescription
from evalcore.settings.base import Settings

Trigger = Literal["manual", "schedule", "change", "sweep", "rescore"]


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class RunOptions(Settings):
    """How one run departs from the suite file. Plain values, so a flow can take them."""

    trigger: Trigger = "manual"
    label: str | None = None
    limit: PositiveInt | None = None
    baseline: str | None = None
    """A run id or an exported baseline file, instead of the pinned baseline."""
    no_baseline: bool = False
    reuse: bool = False
    """Take the stored answers of the newest run that made the same requests."""
    answers_from: str | None = None
    """Score this run's answers again, and never call the target."""
    fresh: bool = False
    """Start anew although an unfinished run could be resumed."""
    early_stop: bool = False
    occasion: str | None = None
    """Names one firing of a schedule or trigger. Such a run resumes only itself."""

    @property
    def unattended(self) -> bool:
        return self.trigger in ("schedule", "change")


class DatasetUsed(Record):
    path: str
    version: str
    snapshot: str
    """Its Parquet file, relative to the store."""
    samples: int


class Source(Record):
    """A file that the target depends on. The text is kept for prompts, to show what changed."""

    digest: str
    text: str | None = None


class Manifest(Record):
    format: int = 1
    run: str
    started: datetime
    timezone: ZoneInfo
    """The project's, in which reports give times."""
    suite_name: str
    suite_file: str | None
    suite: dict[str, Any]
    """The suite's settings with defaults and the project's judge filled in. Holds no secrets."""
    options: RunOptions
    dataset: DatasetUsed
    scorers: list[ScorerDescription]
    sources: dict[str, Source]
    """By path, relative to the project folder where it lies within it."""
    git_commit: str | None
    versions: dict[str, str]
    answers: int
    """How many rows the results have: samples, after any limit, times repeats."""
    notes: list[str] = []
    """What was found before the first call, and belongs in the report."""
