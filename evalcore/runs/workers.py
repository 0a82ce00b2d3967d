"""Doing a part of a run on another machine."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from importlib.util import find_spec
from typing import Self

from evalcore.errors import IncompleteError, InputError
from evalcore.runs.job import Job
from evalcore.runs.provenance import read_sources
from evalcore.runs.records import find_run
from evalcore.runs.session import Session, open_session, session_of
from evalcore.settings.targets import Prompted
from evalcore.store import files
from evalcore.tables.decoding import read_text


def require_cluster_support() -> None:
    store, database = (
        os.environ.get(name, "") for name in ("EVALCORE_STORE", "EVALCORE_DATABASE_URL")
    )
    if not (files.is_remote(store) and database.startswith("postgres")):
        raise InputError(
            "--dask needs a store that every machine reaches. Set EVALCORE_STORE to an s3:// URL "
            "and EVALCORE_DATABASE_URL to a PostgreSQL database, here and on each worker."
        )
    if find_spec("prefect_dask") is None:
        raise InputError('--dask needs the extra `dask`: pip install ".[dask]"')


@dataclass(frozen=True)
class Assignment:
    """What a worker is sent. It takes the keys and the database from its own environment."""

    job: Job
    run: str
    store: str
    stopped: str | None
    proven: bool

    @classmethod
    def of(cls, session: Session, job: Job) -> Self:
        """`job` is the session's own, made `portable`."""
        gateway, progress = session.gateway, session.progress
        stopped = gateway.stopped and str(gateway.stopped)
        proven = bool(progress.kept) or progress.answered > progress.errors
        return cls(job, str(gateway.run), session.store.root, stopped or None, proven)

    @contextmanager
    def session(self) -> Iterator[Session]:
        require_cluster_support()
        with open_session(replace(self.job, key=uuid.uuid4().hex)) as session:
            if session.store.root != self.store:
                raise InputError(f"EVALCORE_STORE is {session.store.root}, not {self.store}.")
            session.work_for(self.run)
            if self.stopped:
                session.gateway.stop(IncompleteError(self.stopped))
            if self.proven and session.target and session.target.caller:
                session.target.caller.proven = True
            yield session


def portable(job: Job, seats: int) -> Job:
    """Return the job for one seat, with its prompts inside, so workers need no copy of them."""
    target = job.suite.target
    if isinstance(target, Prompted):
        for key, path in (("system", target.system_file), ("prompt", target.prompt_file)):
            if path:
                target = target.model_copy(update={key: read_text(path), f"{key}_file": None})
    suite = job.suite.model_copy(update={"target": target, "watch": [], "heartbeat_url": None})
    # The addresses of notifications hold secrets that workers have no use for.
    settings = job.project.settings.model_copy(update={"notify": [], "heartbeat_url": None})
    return replace(job, project=replace(job.project, settings=settings), suite=suite, one_of=seats)


def check_worker(job: Job) -> None:
    """Refuse to work without the run's keys and models, or with another version of its code."""
    session = session_of(job)
    try:
        manifest = find_run(session.store, str(session.gateway.run)).manifest
    except InputError:
        raise InputError("EVALCORE_DATABASE_URL names another database.") from None
    session.check()
    for name, source in read_sources(job.suite, job.project.folder).items():
        if name in manifest.sources and source.digest != manifest.sources[name].digest:
            raise InputError(f"its copy of {name} differs.")
    for here, there in zip(session.panel.descriptions, manifest.scorers, strict=True):
        if here.signature != there.signature:
            raise InputError(f"its scorer '{here.name}' differs. Install the same version.")
