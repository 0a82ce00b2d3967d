"""A project's experiments: the started ones in the store, and the drafts in experiments/."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate
from pathlib import Path
from typing import Any

from evalcore.errors import InputError, suggest
from evalcore.experiments.states import Record, edits_since_start, read_records
from evalcore.settings.experiment import Experiment, load_experiment
from evalcore.settings.project import Project
from evalcore.store.store import Store

_ORDER = ("running", "paused", "draft", "completed")


@dataclass(frozen=True)
class Catalog:
    records: dict[str, Record]
    files: dict[str, Experiment]
    """What the files say now, by experiment."""
    problems: list[str]
    """Why some files cannot be read."""

    def find(self, name: str) -> Record:
        if name not in self.records:
            hint = " ".join([suggest(name[:100], self.records), *self.problems])
            raise InputError(f"There is no experiment '{name[:100]}'. {hint}")
        return self.records[name]

    def edits(self, name: str) -> list[str]:
        return edits_since_start(self.records[name], self.files[name]) if name in self.files else []


@lru_cache(maxsize=1024)
def _load(path: Path, _version: tuple[int, int]) -> Experiment | str:
    """Every client asks every few seconds, so a file is parsed once for each version of it."""
    try:
        return load_experiment(path)
    except InputError as error:
        return str(error)


def read_catalog(store: Store, project: Project) -> Catalog:
    files: dict[str, Experiment] = {}
    problems = []
    for path in filter(Path.is_file, project.files("experiments")):
        status = path.stat()
        loaded = _load(path, (status.st_mtime_ns, status.st_size))
        if isinstance(loaded, str):
            problems.append(loaded)
        elif files.setdefault(loaded.name, loaded) is not loaded:
            problems.append(f"{path}: another file already has the name '{loaded.name}'.")
    with store.read() as connection:
        records = {name: Record(design) for name, design in files.items()}
        records |= read_records(connection)
    ordered = sorted(records.values(), key=lambda each: (_ORDER.index(each.state), each.name))
    return Catalog({record.name: record for record in ordered}, files, problems)


def find_design(store: Store, project: Project, given: str) -> Experiment:
    """Return the design in a file, or that of an experiment named so, whose file may be gone."""
    catalog = read_catalog(store, project)
    if given in catalog.records and not Path(given).is_file():
        return catalog.files.get(given, catalog.records[given].design)
    return load_experiment(project.find_file("experiments", given))


def find_name(store: Store, project: Project, given: str) -> str:
    """Return the experiment's name. A slip in its file must not keep anyone from pausing it."""
    try:
        return find_design(store, project, given).name
    except InputError:
        stem = Path(given).stem
        if stem in read_catalog(store, project).records:
            return stem
        raise


def describe(record: Record) -> dict[str, Any]:
    """Return what a client needs to assign users by itself."""
    design = record.design
    cells = [cell for cell in design.cells if cell.share]
    if record.state in ("draft", "completed"):
        cells = [design.control_variant]  # Keeps the answer small as old experiments pile up.
    bounds = [*accumulate(cell.share for cell in cells[:-1]), 1.0]
    return {
        "name": design.name,
        "state": record.state,
        "revision": len(record.changes),
        "control": design.control_variant.name,
        "variants": [
            {"name": cell.name, "below": below, "config": cell.config}
            for cell, below in zip(cells, bounds, strict=True)
        ],
        "metrics": [name for name, metric in design.metrics.items() if not metric.event],
    }
