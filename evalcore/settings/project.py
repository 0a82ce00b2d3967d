"""The project folder and its evalcore.yaml."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from evalcore.errors import InputError, suggest
from evalcore.settings.base import Settings
from evalcore.settings.budget import Budget
from evalcore.settings.endpoint import Url
from evalcore.settings.events import EventSettings
from evalcore.settings.feedback import FeedbackSettings
from evalcore.settings.loading import load_settings
from evalcore.settings.notify import Channels, HeartbeatUrl
from evalcore.settings.scorers import JudgeSettings

PROJECT_FILE = "evalcore.yaml"
FileKind = Literal["suites", "monitors", "experiments"]


class ProjectSettings(Settings):
    timezone: str = "UTC"
    judge: JudgeSettings = Field(default="local", validate_default=True)
    daily_budget: Budget = Field(default_factory=lambda: Budget(tokens=5_000_000))
    notify: Channels = Field(default_factory=list)
    heartbeat_url: HeartbeatUrl | None = None
    public_url: Url | None = None
    events: EventSettings = Field(default_factory=EventSettings)
    feedback: FeedbackSettings = Field(default_factory=FeedbackSettings)

    @field_validator("timezone")
    @classmethod
    def _check_zone(cls, name: str) -> str:
        try:
            ZoneInfo(name)
        except (KeyError, ValueError, OSError):
            raise ValueError(f"'{name}' is not a time zone such as Asia/Shanghai") from None
        return name


@dataclass(frozen=True)
class Project:
    folder: Path
    settings: ProjectSettings

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.settings.timezone)

    def files(self, kind: FileKind) -> list[Path]:
        """Return the project's settings files of one kind."""
        paths = (self.folder / kind).glob("[!.]*")
        return sorted(path for path in paths if path.suffix.lower() in (".yaml", ".yml"))

    def find_file(self, kind: FileKind, name: str) -> Path:
        """Return the file that a command names, by its path or by its name in the kind's folder."""
        if Path(name).is_file():
            return Path(name)
        known = {path.stem: path for path in self.files(kind)}
        if name in known:
            return known[name]
        hint = suggest(Path(name).stem, known) if known else "`evalcore init` writes an example."
        raise InputError(f"There is no {kind.removesuffix('s')} file {name}. {hint}")


def find_project(start: Path | str | None = None) -> Project:
    """Return the nearest folder with an evalcore.yaml, from `start` upwards, else `start`."""
    origin = Path(start or Path.cwd()).resolve()
    for folder in (origin, *origin.parents):
        if (folder / PROJECT_FILE).is_file():
            return Project(folder, load_settings(ProjectSettings, folder / PROJECT_FILE))
    return Project(origin, ProjectSettings())
