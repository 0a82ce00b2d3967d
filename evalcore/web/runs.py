"""Runs as the site's lists show them, and as its addresses name them."""

from collections.abc import Sequence
from typing import Annotated, NamedTuple

from fastapi import Depends

from evalcore.runs.baselines import needed_runs
from evalcore.runs.records import Run, find_run, list_runs, state_of
from evalcore.store.store import Store
from evalcore.web.failures import or_not_found
from evalcore.web.site import CurrentSite

RUNS_OFFERED = 100


class RunRow(NamedTuple):
    run: Run
    state: str
    is_baseline: bool


def run_rows(store: Store, runs: Sequence[Run]) -> list[RunRow]:
    pinned = needed_runs(store)
    return [RunRow(run, state_of(store, run), run.id in pinned) for run in runs]


def offered_runs(store: Store, *chosen: Run | None) -> list[Run]:
    """Return finished runs for a menu: the latest, those chosen, and the latest of their suites."""
    offered = {run.id: run for run in chosen if run}
    for suite in {None, *(run.suite for run in offered.values())}:
        offered |= {run.id: run for run in list_runs(store, suite=suite, limit=RUNS_OFFERED)}
    finished = (run for run in offered.values() if run.verdict)
    return sorted(finished, key=lambda run: run.started, reverse=True)


def run_if_named(store: Store, reference: str) -> Run | None:
    with or_not_found():
        return find_run(store, reference) if reference else None


def _named_run(site: CurrentSite, run_id: str) -> Run:
    with or_not_found():
        return find_run(site.store, run_id)


NamedRun = Annotated[Run, Depends(_named_run)]
