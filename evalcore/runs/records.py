"""The index of runs, and where each run's files are."""

import json
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from typing import Any, Literal

from sqlalchemy import Row, select

from evalcore.errors import InputError
from evalcore.runs.manifest import Manifest, Trigger
from evalcore.store import files
from evalcore.store.locks import LockBusyError
from evalcore.store.schema.runs import runs
from evalcore.store.store import Store

Verdict = Literal["passed", "failed", "incomplete"]
EXIT_STATUS: dict[str, int] = {"passed": 0, "failed": 1, "incomplete": 3}


@dataclass(frozen=True)
class Run:
    id: str
    suite: str
    trigger: Trigger
    started: datetime
    finished: datetime | None
    verdict: Verdict | None
    """None while it runs, and after it was killed."""
    headline: dict[str, Any] | None
    """The part of the summary that lists and trends need: samples, errors, scores, reasons."""
    folder: str

    @property
    def results(self) -> str:
        return f"{self.folder}/results.parquet"

    @property
    def report(self) -> str:
        return f"{self.folder}/report.html"

    @property
    def markdown(self) -> str:
        return f"{self.folder}/report.md"

    @property
    def summary_file(self) -> str:
        return f"{self.folder}/summary.json"

    @property
    def work(self) -> str:
        """The folder of chunks, which lasts while the run can be resumed."""
        return f"{self.folder}/chunks"

    @property
    def manifest_file(self) -> str:
        return f"{self.folder}/run.json"

    @cached_property
    def manifest(self) -> Manifest:
        return Manifest.model_validate_json(files.read_bytes(self.manifest_file))

    def summary(self) -> dict[str, Any]:
        """Return the document that `evalcore run --json` prints."""
        if not files.exists(self.summary_file):
            raise InputError(f"Run {self.id} has not finished, so it has no results yet.")
        document: dict[str, Any] = json.loads(files.read_bytes(self.summary_file))
        # A store can be moved or restored elsewhere.
        return document | {"results": self.results, "report": self.report}


def _from_row(store: Store, row: Row[Any]) -> Run:
    folder = store.location("runs", row.id)
    return Run(
        row.id, row.suite, row.trigger, row.started, row.finished, row.verdict, row.summary, folder
    )


def list_runs(
    store: Store,
    *,
    suite: str | None = None,
    verdict: str | None = None,
    limit: int | None = None,
    offset: int = 0,
) -> list[Run]:
    """Return runs, newest first."""
    query = select(runs).order_by(runs.c.started.desc()).limit(limit).offset(offset)
    if suite is not None:
        query = query.where(runs.c.suite == suite)
    if verdict is not None:
        query = query.where(runs.c.verdict == verdict)
    with store.read() as connection:
        return [_from_row(store, row) for row in connection.execute(query)]


def find_run(store: Store, reference: str) -> Run:
    """Return the run with this id or unique part of one, or the newest of `latest` or a suite."""
    newest = select(runs).order_by(runs.c.started.desc())
    finished = newest.where(runs.c.verdict.is_not(None)).limit(1)
    queries = [
        newest.where(runs.c.id == reference),
        finished if reference == "latest" else finished.where(runs.c.suite == reference),
        newest.where(runs.c.id.contains(reference, autoescape=True)).limit(3),
    ]
    with store.read() as connection:
        for query in queries:
            rows = connection.execute(query).all()
            if len(rows) == 1:
                return _from_row(store, rows[0])
            if rows:
                found = ", ".join(row.id for row in rows)
                raise InputError(f"'{reference}' fits several runs, such as {found}.")
    raise InputError(f"There is no run '{reference}'. `evalcore runs` lists them.")


def lock_name(run_id: str) -> str:
    return f"run:{run_id}"


def state_of(store: Store, run: Run) -> str:
    return run.verdict or ("running" if is_active(store, run.id) else "interrupted")


def is_active(store: Store, run_id: str) -> bool:
    """Tell whether a living process owns the run."""
    try:
        with store.lock(lock_name(run_id), wait=False):
            return False
    except LockBusyError:
        return True
