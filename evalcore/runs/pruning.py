"""Freeing the space of old runs and cache entries."""

from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from evalcore.runs.baselines import needed_runs
from evalcore.runs.ownership import RESUMABLE_FOR, delete_run
from evalcore.runs.records import Run, list_runs, lock_name
from evalcore.store.cache import Cache
from evalcore.store.locks import LockBusyError
from evalcore.store.schema.calls import batches
from evalcore.store.schema.runs import runs
from evalcore.store.store import Store


@dataclass(frozen=True)
class Pruned:
    runs: list[str]
    cache_entries: int


def prune(
    store: Store, *, older_than: timedelta, keep: int, spare: Collection[str], dry_run: bool = False
) -> Pruned:
    """Delete old runs, apart from each suite's newest `keep` and those that are still needed."""
    cutoff = datetime.now(UTC) - older_than
    with store.lock(store.DELETING):
        old = _old_runs(store, cutoff, keep, {*spare, *needed_runs(store), *_resumable(store)})
        deleted = []
        for run in old:
            with suppress(LockBusyError), store.lock(lock_name(run.id), wait=False):
                if not dry_run:
                    delete_run(store, run)
                deleted.append(run.id)
        entries = Cache(store).prune(cutoff, dry_run=dry_run)
    if entries and not dry_run:
        store.shrink()
    return Pruned(deleted, entries)


def _resumable(store: Store) -> set[str]:
    recent = runs.c.updated > datetime.now(UTC) - RESUMABLE_FOR
    with store.read() as connection:
        paid_for = connection.scalars(select(batches.c.run).where(~batches.c.collected)).all()
        return {*paid_for, *connection.scalars(select(runs.c.id).where(runs.c.resumable, recent))}


def _old_runs(store: Store, cutoff: datetime, keep: int, spared: set[str]) -> list[Run]:
    seen: Counter[str] = Counter()
    old = []
    for run in list_runs(store):
        seen[run.suite] += 1
        if seen[run.suite] > keep and run.started < cutoff and run.id not in spared:
            old.append(run)
    return old
