"""The order of an export's steps, written once for plain functions and for Prefect tasks."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalcore.errors import InputError
from evalcore.feedback.training.cleaning import clean
from evalcore.feedback.training.job import (
    EXPORT_LOCK,
    TRAINING_FOLDER,
    Export,
    Format,
    Layout,
    Stage,
)
from evalcore.feedback.training.selecting import select_feedback
from evalcore.feedback.training.splitting import split
from evalcore.feedback.training.writing import MANIFEST, SIDES, write
from evalcore.settings.project import Project
from evalcore.store import files
from evalcore.store.store import Store

_MANIFEST_START = b'{\n  "format": '


@dataclass(frozen=True)
class Steps:
    select: Callable[[Export], Stage] = select_feedback
    clean: Callable[[Export, Stage], Stage] = clean
    split: Callable[[Export, Stage], str] = split
    write: Callable[[Export, Stage, str], dict[str, Any]] = write


PLAIN_STEPS = Steps()


def export_training_data(
    project: Project,
    format: Format,
    out: str | None = None,
    layout: Layout = "chat",
    validation_share: float | None = None,
    steps: Steps = PLAIN_STEPS,
) -> dict[str, Any]:
    """Write the training files to the folder `out`, by default in the store, and summarise them."""
    if validation_share is None:
        validation_share = project.settings.feedback.validation_share
    with Store.open(project) as store, store.lock(EXPORT_LOCK):
        out = out or store.location(TRAINING_FOLDER, format)
        work = store.location(TRAINING_FOLDER, "work")
        export = Export(project, format, out, work, layout, validation_share)
        _check_folder(out)
        try:
            cleaned = steps.clean(export, steps.select(export))
            return steps.write(export, cleaned, steps.split(export, cleaned))
        finally:
            files.remove(work)


def _check_folder(out: str) -> None:
    """An earlier export may be replaced, but not someone's own train.jsonl."""
    if not files.is_remote(out) and any(path.is_file() for path in (Path(out), *Path(out).parents)):
        raise InputError(f"Cannot write to {out}: it is not a folder.")
    if files.exists(f"{out}/{MANIFEST}"):
        with files.open_file(f"{out}/{MANIFEST}") as manifest:
            if manifest.read(len(_MANIFEST_START)) == _MANIFEST_START:
                return
    for name in (MANIFEST, *(f"{side}.jsonl" for side in SIDES)):
        if files.exists(f"{out}/{name}"):
            raise InputError(f"{out} holds a {name} that no export wrote. Choose another folder.")
