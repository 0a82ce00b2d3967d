"""What the steps of a run hand each other: small values, and paths instead of rows."""

import uuid
from dataclasses import dataclass, field
from pathlib import Path

from evalcore.runs.manifest import RunOptions
from evalcore.settings.project import Project
from evalcore.settings.suite import Suite


@dataclass(frozen=True)
class Job:
    """One request to run a suite."""

    project: Project
    suite: Suite
    suite_file: Path | None
    options: RunOptions
    key: str = field(default_factory=lambda: uuid.uuid4().hex)
    one_of: int = 1
    """On a cluster, the number of seats. Each gets an equal part of every rate limit."""


@dataclass(frozen=True)
class Chunk:
    """A stretch of a run's answers, with a Parquet file for each stage that it goes through."""

    run: str
    folder: str
    number: int
    first: int
    rows: int

    @property
    def samples(self) -> str:
        return self._file("samples")

    @property
    def replies(self) -> str:
        return self._file("replies")

    @property
    def scored(self) -> str:
        return self._file("scored")

    def _file(self, stage: str) -> str:
        return f"{self.folder}/{stage}/{self.number:06}.parquet"


@dataclass(frozen=True)
class Plan:
    run: str
    chunks: list[Chunk]
    overlap: int
    """How many chunks to work on at once, so that the endpoint never waits for the next one."""


@dataclass(frozen=True)
class Handled:
    """A step's result for one chunk."""

    location: str
    stopped: str | None = None
    """Why calls had to stop, if they did: endpoint down, credit or budget spent."""
    errors: int = 0
