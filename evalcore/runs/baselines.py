"""Which runs a suite is compared with, and how that changes."""

import logging
import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any, Self

from sqlalchemy import Connection, delete, func, select

from evalcore.errors import InputError
from evalcore.runs.changes import what_changed
from evalcore.runs.manifest import Manifest, RunOptions
from evalcore.runs.records import Run, find_run
from evalcore.runs.scored import Mask
from evalcore.runs.sides import Origin, Side
from evalcore.runs.verdicts import completeness_gaps
from evalcore.store import files
from evalcore.store.cache import content_key
from evalcore.store.schema.baselines import baseline_parts
from evalcore.store.store import Store

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Baseline:
    parts: list[Side]
    """The pinned runs, then the rows adopted for later samples."""
    manifest: Manifest
    """Of the first pinned run."""

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls([Side.of(run)], run.manifest)

    def describe(self) -> dict[str, Any]:
        runs = [part.origin.run for part in self.parts if not part.origin.adopted]
        return {"baseline": runs[0], "baseline_runs": runs}


@dataclass(frozen=True)
class Pin:
    suite: str
    runs: list[str]
    since: datetime
    adopted_from: list[str]
    """The later runs that gave added or changed samples their baseline."""


def in_ci() -> bool:
    return os.environ.get("CI", "").strip().lower() not in ("", "0", "false")


def may_pin(options: RunOptions) -> bool:
    """Only an ordinary, whole run that uses the suite's own baseline may start or extend it."""
    departs = options.limit or options.baseline or options.no_baseline or options.answers_from
    return options.trigger in ("manual", "schedule") and not departs and not in_ci()


def baseline_lock(store: Store, suite: str) -> AbstractContextManager[None]:
    """Held from reading a baseline to pinning, so that runs that end together take turns."""
    return store.lock(f"baseline:{suite}")


def baseline_folder(store: Store, suite: str) -> str:
    """Return where a suite's adopted and rescored rows are kept."""
    return store.location("baselines", content_key(suite)[:16])


def list_pins(store: Store) -> dict[str, Pin]:
    query = select(baseline_parts).order_by(baseline_parts.c.suite, baseline_parts.c.position)
    pins: dict[str, Pin] = {}
    with store.read() as connection:
        for row in connection.execute(query):
            pin = pins.setdefault(row.suite, Pin(row.suite, [], row.since, []))
            (pin.adopted_from if row.adopted else pin.runs).append(row.run)
    return pins


def needed_runs(store: Store) -> set[str]:
    """Return the ids of the runs that pruning must spare. Adopted rows are copies."""
    return {run for pin in list_pins(store).values() for run in pin.runs}


def pinned_baseline(store: Store, suite: str, *, without: str | None = None) -> Baseline | None:
    """Return the suite's baseline, leaving out what the run `without` gave to it."""
    query = select(baseline_parts.c.origin).where(baseline_parts.c.suite == suite)
    with store.read() as connection:
        stored = connection.scalars(query.order_by(baseline_parts.c.position)).all()
    origins = [Origin.model_validate(each) for each in stored if each["run"] != without]
    if not origins or origins[0].adopted:
        return None
    parts = [
        Side(origin, _adopted_file(store, suite, origin.run))
        if origin.adopted
        else Side.of(find_run(store, origin.run))
        for origin in origins
    ]
    return Baseline(parts, find_run(store, origins[0].run).manifest)


def pin_first(store: Store, run: Run) -> bool:
    """Pin the run if its suite has no baseline, and tell whether it is now pinned."""
    if run.suite not in list_pins(store):
        with store.write() as connection:
            _append(store, connection, run.suite, Origin.of(run))
    return run.id in list_pins(store)[run.suite].runs


def adopt(store: Store, run: Run, results: Side, rows: Mask) -> None:
    """Give samples that have no baseline these rows of a run's results."""
    with files.parquet_writer(_adopted_file(store, run.suite, run.id), results.schema) as writer:
        for batch in results.batches(only=rows):
            writer.write_table(batch)
    with store.write() as connection:
        _append(store, connection, run.suite, results.origin.model_copy(update={"adopted": True}))


def set_baseline(store: Store, runs: Sequence[Run]) -> Pin:
    """Make these runs of one suite its baseline, in place of all that it had."""
    distinct = list({run.id: run for run in runs}.values())
    first, suite = distinct[0], distinct[0].suite
    for run in distinct:
        _check_fit(run, first)
    with baseline_lock(store, suite):
        origins = [Side.of(run).origin for run in distinct]
        with store.write() as connection:
            connection.execute(delete(baseline_parts).where(baseline_parts.c.suite == suite))
            for origin in origins:
                _append(store, connection, suite, origin)
        files.remove(baseline_folder(store, suite))
        return list_pins(store)[suite]


def _check_fit(run: Run, first: Run) -> None:
    if run.suite != first.suite:
        raise InputError(
            f"A baseline belongs to one suite, but these runs are of {first.suite} and {run.suite}."
        )
    summary = run.summary()
    if run.manifest.options.limit:
        raise InputError(f"Run {run.id} cannot be a baseline: --limit left samples out of it.")
    if gaps := completeness_gaps(summary, summary["stopped"]):
        raise InputError(f"Run {run.id} cannot be a baseline. {gaps[0]}")
    changes = what_changed(first.manifest, run.manifest)
    if differing := [each["name"] for each in changes if each["kind"] in ("prompt", "target")]:
        logger.warning(
            "Pooled runs %s and %s differ in %s.", first.id, run.id, ", ".join(differing)
        )


def _append(store: Store, connection: Connection, suite: str, origin: Origin) -> None:
    count = connection.scalar(select(func.count()).where(baseline_parts.c.suite == suite))
    row = store.insert(baseline_parts).values(
        suite=suite,
        run=origin.run,
        position=count,
        adopted=origin.adopted,
        since=datetime.now(UTC),
        origin=origin.model_dump(mode="json"),
    )
    connection.execute(row.on_conflict_do_nothing())


def _adopted_file(store: Store, suite: str, run_id: str) -> str:
    return f"{baseline_folder(store, suite)}/adopted-{run_id}.parquet"
