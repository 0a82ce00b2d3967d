"""Keeps simulated data out of any project that has real data."""

import os
from pathlib import Path

from sqlalchemy import select

from evalcore.api.example import example_files, write_example
from evalcore.errors import InputError
from evalcore.runs.records import list_runs
from evalcore.store.schema.events import event_parts
from evalcore.store.schema.experiments import experiments
from evalcore.store.schema.feedback import feedback
from evalcore.store.schema.reviews import raters, reviews
from evalcore.store.simulated import is_simulated
from evalcore.store.store import Store

_ELSEWHERE = "Name a new folder, as in `evalcore simulate playground`."
_OUTSIDE = {
    "EVALCORE_STORE": "store",
    "EVALCORE_DATABASE_URL": "database",
    "PREFECT_API_URL": "server",
}
_OWN_FOLDERS = ("suites", "monitors", "experiments", "data", "knowledge", "prompts")
_REAL = {
    "feedback": feedback,
    "events": event_parts,
    "a started experiment": experiments,
    "a review": reviews,
    "raters": raters,
}


def require_own_services() -> None:
    for variable, service in _OUTSIDE.items():
        if os.environ.get(variable):
            raise InputError(
                f"{variable} is set. Unset it, to keep made-up data off that {service}."
            )


def require_example(folder: Path) -> None:
    """Write the example into a new or empty folder. Any other must hold it as it was written.

    That also rules out paid calls, notifications and the user's own handlers.
    """
    if not folder.is_dir() or not any(folder.iterdir()):
        write_example(folder)
    shipped = example_files()
    for name, source in shipped.items():
        if name != "README.md" and not _is_same(folder / name, source):
            raise InputError(
                f"{folder} is not the example as `evalcore init` writes it: {name} is "
                f"{'changed' if (folder / name).exists() else 'missing'}. {_ELSEWHERE}"
            )
    for path in sorted(path for kind in _OWN_FOLDERS for path in (folder / kind).glob("[!.]*")):
        if (name := path.relative_to(folder).as_posix()) not in shipped:
            raise InputError(f"{folder} has a file of your own, {name}. {_ELSEWHERE}")


def _is_same(path: Path, source: Path) -> bool:
    return path.is_file() and path.read_bytes().splitlines() == source.read_bytes().splitlines()


def require_no_real_data(store: Store, folder: Path) -> None:
    """Runs on the example's own samples may be there."""
    if is_simulated(store):
        raise InputError(
            f"{folder} has simulated history already. For a new one, delete its .evalcore folder."
        )
    with store.read() as connection:
        found = [
            what
            for what, table in _REAL.items()
            if connection.execute(select(table).limit(1)).first()
        ]
    samples = Path("data", "support.csv")
    if any(Path(run.manifest.dataset.path).parts[-2:] != samples.parts for run in list_runs(store)):
        found.append("runs on other samples")
    if found:
        raise InputError(f"{folder} has real data: {', '.join(found)}. {_ELSEWHERE}")
