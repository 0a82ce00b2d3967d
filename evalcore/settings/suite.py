"""The suite file: a dataset, a target that answers it and scorers that judge the answers."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import Field

from evalcore.settings.base import LocalPath, Name, OneOrMany, Settings
from evalcore.settings.budget import Budget
from evalcore.settings.dataset import DatasetSource
from evalcore.settings.functions import source_file
from evalcore.settings.gate import GateSettings
from evalcore.settings.loading import load_settings
from evalcore.settings.notify import HeartbeatUrl
from evalcore.settings.report import ReportSettings
from evalcore.settings.schedule import Schedule
from evalcore.settings.scorers import JudgeSettings, Scorers
from evalcore.settings.sweep import SweepSettings
from evalcore.settings.targets import Prompted, PythonTarget, TargetSettings


class Suite(Settings):
    name: Name
    description: str | None = None
    dataset: DatasetSource
    target: TargetSettings
    scorers: Scorers
    judge: JudgeSettings | None = None
    """None leaves the choice to the project."""
    repeats: int = Field(1, ge=1, le=1000)
    gate: GateSettings = Field(default_factory=GateSettings)
    report: ReportSettings = Field(default_factory=ReportSettings)
    budget: Budget | None = None
    sweep: SweepSettings | None = None
    schedule: Schedule | None = None
    heartbeat_url: HeartbeatUrl | None = None
    on_change: bool = False
    watch: OneOrMany[LocalPath] = Field(default_factory=list)

    def target_sources(self) -> list[Path]:
        """Return the files and folders whose content decides how the target answers."""
        target = self.target
        if isinstance(target, Prompted):
            return [*filter(None, [target.system_file, target.prompt_file]), *self.watch]
        if isinstance(target, PythonTarget) and isinstance(target.python, str):
            return [source_file(target.python), *self.watch]
        return list(self.watch)


def load_suite(source: Path | str | Mapping[str, Any]) -> Suite:
    """Read a suite. Its name defaults to that of its file."""
    name = "suite" if isinstance(source, Mapping) else Path(source).stem
    return load_settings(Suite, source, name=name)
