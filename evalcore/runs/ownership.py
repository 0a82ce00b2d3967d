"""Starting a run in the index, or taking over an unfinished one, and ending it."""

import secrets
import time
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from typing import Any

from sqlalchemy import delete, exists, insert, select, update

from evalcore.runs.job import Job
from evalcore.runs.records import Run, Verdict, find_run, lock_name
from evalcore.store import files
from evalcore.store.locks import LockBusyError
from evalcore.store.schema.calls import batches, spend
from evalcore.store.schema.runs import answers, runs
from evalcore.store.store import Store

RESUMABLE_FOR = timedelta(hours=12)
"""After this long without a new answer, a mix of old and new answers would describe neither day."""


def spend_account(run_id: str) -> str:
    return f"run:{run_id}"


def _own_key(job: Job, requests_key: str) -> str:
    """A run with --reuse holds old answers, so a run without it must never take that one over."""
    return f"{requests_key}+reuse" if job.options.reuse else requests_key


def resume_run(store: Store, job: Job, resume_key: str, locks: ExitStack) -> Run | None:
    """Take over the newest run of these requests, if it is unfinished and its owner is gone."""
    # A batch has been paid for, so its run is taken over at any age and on any occasion.
    has_batch = exists().where(batches.c.run == runs.c.id)
    same_occasion = (runs.c.trigger == job.options.trigger) & runs.c.occasion.is_not_distinct_from(
        job.options.occasion
    )
    own_key = _own_key(job, resume_key)
    newest = (
        select(runs.c.id, runs.c.resumable, runs.c.updated, has_batch.label("has_batch"))
        .where(runs.c.resume_key.in_({resume_key, own_key}), same_occasion | has_batch)
        .order_by(runs.c.started.desc())
    )
    with store.read() as connection:
        candidates = connection.execute(newest.limit(10)).all()
    for candidate in candidates:
        stale = datetime.now(UTC) - candidate.updated > RESUMABLE_FOR and not candidate.has_batch
        if stale or not candidate.resumable:
            return None
        with ExitStack() as attempt:
            if not _take_over(store, candidate.id, attempt):
                continue
            # Checked again under the lock: its owner may have finished in between.
            reopen = update(runs).where(runs.c.id == candidate.id, runs.c.resumable)
            with store.write() as connection:
                if not connection.execute(
                    reopen.values(verdict=None, finished=None, summary=None, resume_key=own_key)
                ).rowcount:
                    return None
            locks.push(attempt.pop_all())
            return find_run(store, candidate.id)
    return None


def _take_over(store: Store, run_id: str, locks: ExitStack) -> bool:
    # More than once: whoever asks whether a run is alive holds its lock for an instant.
    for pause in (0, 0.05, 0.2):
        time.sleep(pause)
        with suppress(LockBusyError):
            locks.enter_context(store.lock(lock_name(run_id), wait=False))
            return True
    return False


def start_run(store: Store, job: Job, *, target_key: str, resume_key: str, locks: ExitStack) -> Run:
    now = datetime.now(UTC)
    run_id = f"{now.astimezone(job.project.zone):%Y%m%d-%H%M%S}-{secrets.token_hex(3)}"
    locks.enter_context(store.lock(lock_name(run_id)))
    with store.write() as connection:
        connection.execute(
            insert(runs).values(
                id=run_id,
                suite=job.suite.name,
                trigger=job.options.trigger,
                occasion=job.options.occasion,
                started=now,
                updated=now,
                target_key=target_key,
                resume_key=_own_key(job, resume_key),
                resumable=True,
            )
        )
    return find_run(store, run_id)


def finish_run(
    store: Store, run: Run, verdict: Verdict, headline: dict[str, Any], *, resumable: bool
) -> None:
    values = {"verdict": verdict, "summary": headline, "resumable": resumable}
    with store.write() as connection:
        connection.execute(
            update(runs).where(runs.c.id == run.id).values(finished=datetime.now(UTC), **values)
        )
        connection.execute(delete(batches).where(batches.c.run == run.id, batches.c.collected))
        if not resumable:  # An early stop leaves the answers of chunks that were called off.
            connection.execute(delete(answers).where(answers.c.run == run.id))
    with store.lock(store.DELETING):
        files.remove(f"{run.work}/scored" if resumable else run.work)


def has_batches(store: Store, run_id: str) -> bool:
    """Tell whether the run has submitted a batch that is still to be collected."""
    with store.read() as connection:
        waiting = exists().where(batches.c.run == run_id, ~batches.c.collected)
        return bool(connection.scalar(select(waiting)))


def delete_run(store: Store, run: Run) -> None:
    # The index first: files without an entry harm nobody, an entry without files would.
    with store.write() as connection:
        connection.execute(delete(runs).where(runs.c.id == run.id))
        connection.execute(delete(spend).where(spend.c.account == spend_account(run.id)))
        connection.execute(delete(batches).where(batches.c.run == run.id, batches.c.collected))
    files.remove(run.folder)
