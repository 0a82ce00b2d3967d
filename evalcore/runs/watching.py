"""Telling when the content that a suite depends on has changed."""

import hashlib
import os
import time
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sqlalchemy import delete, select, update

from evalcore.errors import InputError
from evalcore.runs.provenance import files_under
from evalcore.settings.project import Project
from evalcore.settings.suite import Suite, load_suite
from evalcore.store.cache import content_key
from evalcore.store.schema.unattended import watched_suites
from evalcore.store.store import Store

QUIET_SECONDS = 2.0
_Stamps = list[tuple[Path, int, int, int]]


@dataclass(frozen=True)
class ProjectSuites:
    """By file, relative to the project folder."""

    readable: dict[str, Suite]
    broken: set[str]

    @property
    def watched(self) -> dict[str, Suite]:
        return {file: suite for file, suite in self.readable.items() if suite.on_change}


def read_suites(project: Project) -> ProjectSuites:
    suites = ProjectSuites({}, set())
    for path in project.files("suites"):
        file = path.relative_to(project.folder).as_posix()
        try:
            suites.readable[file] = load_suite(path)
        except (InputError, OSError):
            suites.broken.add(file)
    return suites


def watched_files(store: Store, project: Project, file: str, suite: Suite) -> list[Path]:
    """Return the suite's file, prompts, Python target, dataset and `watch:` files."""
    named = [project.folder / file, suite.dataset.path]
    with suppress(InputError):  # A missing Python target is a change too. The run will name it.
        named += suite.target_sources()
    found: list[Path] = []
    for path in named:
        with suppress(OSError):
            found += files_under(path)
    # Each run writes to the store, so watching it would set off run after run.
    return [path for path in found if not str(path).startswith(store.root + os.sep)]


def content_digest(project: Project, paths: Iterable[Path]) -> str:
    digests = {}
    for path in paths:
        with suppress(OSError), path.open("rb") as content:
            name = path.relative_to(project.folder) if path.is_relative_to(project.folder) else path
            digests[name.as_posix()] = hashlib.file_digest(content, "sha256").hexdigest()
    return content_key(digests)


class Settling:
    """Tells when files have been written to and then left alone, so a burst of saves is one.

    It compares times and sizes rather than waiting for the system's file events, which network
    and container mounts do not deliver.
    """

    def __init__(self) -> None:
        self._stamps: _Stamps | None = None
        self._written: float | None = None

    def settled(self, paths: Iterable[Path]) -> bool:
        """Return True the first time, and once after each burst of writes."""
        stamps: _Stamps = []
        for path in paths:
            with suppress(OSError):
                status = path.stat()
                stamps.append((path, status.st_mtime_ns, status.st_ctime_ns, status.st_size))
        before, self._stamps = self._stamps, stamps
        if before is None:
            return True
        if stamps != before:
            self._written = time.monotonic()
        elif self._written is not None and time.monotonic() - self._written >= QUIET_SECONDS:
            self._written = None
            return True
        return False


def record_digest(store: Store, file: str, digest: str) -> bool:
    """Keep the digest, and tell whether it is a change. A suite's first digest is none."""
    first = store.insert(watched_suites).values(file=file, digest=digest, evaluated=True)
    changed = update(watched_suites).where(
        watched_suites.c.file == file, watched_suites.c.digest != digest
    )
    with store.write() as connection:
        connection.execute(first.on_conflict_do_nothing())
        return bool(connection.execute(changed.values(digest=digest, evaluated=False)).rowcount)


def awaits_run(store: Store, file: str, digest: str | None) -> bool:
    """Tell whether this is the suite's newest change, and no run of it has ended."""
    with store.read() as connection:
        row = connection.execute(
            select(watched_suites).where(watched_suites.c.file == file)
        ).first()
    return row is not None and row.digest == digest and not row.evaluated


def mark_evaluated(store: Store, file: str, digest: str | None) -> None:
    this = (watched_suites.c.file == file) & (watched_suites.c.digest == digest)
    with store.write() as connection:
        connection.execute(update(watched_suites).where(this).values(evaluated=True))


def forget_unwatched(store: Store, suites: ProjectSuites) -> None:
    kept = [*suites.watched, *suites.broken]
    with store.write() as connection:
        connection.execute(delete(watched_suites).where(watched_suites.c.file.not_in(kept)))
