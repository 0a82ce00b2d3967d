"""Where each of the project's suites stands."""

from dataclasses import dataclass, field
from pathlib import Path

from sqlalchemy import select

from evalcore.errors import InputError
from evalcore.runs.history import is_whole, latest_runs
from evalcore.runs.records import Run
from evalcore.runs.schedules import Overdue, overdue_suites
from evalcore.settings.project import Project
from evalcore.settings.suite import Suite, load_suite
from evalcore.store.schema.runs import runs
from evalcore.store.store import Store

_WORST_FIRST = ("failed", "incomplete", "passed", None)


@dataclass(frozen=True)
class Standing:
    name: str
    runs: list[Run]
    """Its latest runs, newest first."""
    file: Path | None
    settings: Suite | None
    overdue: Overdue | None
    retired: bool
    """Its file in suites/ is gone or has another name now, so its last verdict is history."""

    @property
    def verdict(self) -> str | None:
        return self.runs[0].verdict if self.runs else None

    @property
    def trend(self) -> list[Run]:
        """The whole runs among them, oldest first."""
        return list(filter(is_whole, reversed(self.runs)))


@dataclass(frozen=True)
class SuiteFiles:
    folder: Path
    loaded: dict[str, tuple[Path, Suite]] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)


def read_suite_files(project: Project) -> SuiteFiles:
    found = SuiteFiles((project.folder / "suites").resolve())
    for path in project.files("suites"):
        try:
            suite = load_suite(path)
        except InputError as error:
            found.problems.append(str(error))
        else:
            found.loaded[suite.name] = (path.relative_to(project.folder), suite)
    return found


def suites_with_runs(store: Store) -> list[str]:
    with store.read() as connection:
        return sorted(connection.scalars(select(runs.c.suite).distinct()))


def standings(store: Store, files: SuiteFiles, only: str | None = None) -> list[Standing]:
    """Return the suites that have a file or a run, those that need attention first."""
    late = {each.suite: each for each in overdue_suites(store)}
    found = []
    for name in sorted({*files.loaded, *suites_with_runs(store)}):
        if only in (None, name):
            latest = latest_runs(store, name)
            file, settings = files.loaded.get(name, (None, None))
            retired = not file and bool(latest) and _lost_its_file(latest[0], files)
            found.append(Standing(name, latest, file, settings, late.get(name), retired))
    return sorted(found, key=lambda s: (s.retired, _WORST_FIRST.index(s.verdict), not s.overdue))


def _lost_its_file(run: Run, files: SuiteFiles) -> bool:
    file = Path(run.manifest.suite_file or "")
    renamed = any(path.name == file.name for path, _ in files.loaded.values())
    return file.parent == files.folder and (renamed or not file.exists())
