"""Running every combination of a sweep. One that is cut short goes on where it stopped."""

import json
import logging
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from datetime import UTC, datetime
from typing import Any

from evalcore.datasets import snapshots
from evalcore.runs.estimating import estimate_run
from evalcore.runs.manifest import RunOptions
from evalcore.runs.ownership import RESUMABLE_FOR
from evalcore.runs.pipeline import SuiteSource, make_job
from evalcore.runs.progress import RunProgress
from evalcore.runs.provenance import read_sources, target_key
from evalcore.runs.records import Run, list_runs
from evalcore.runs.requests import prepare_requests
from evalcore.runs.session import open_session
from evalcore.runs.sweep_plan import Combination, combinations, sweep_of
from evalcore.runs.sweep_ranking import rank
from evalcore.runs.verdicts import completeness_gaps
from evalcore.settings.project import Project
from evalcore.settings.suite import Suite
from evalcore.store import files
from evalcore.store.cache import content_key
from evalcore.store.store import Store

logger = logging.getLogger(__name__)

Evaluate = Callable[[Suite, RunOptions, RunProgress], Run]
Watch = Callable[[], AbstractContextManager[RunProgress]]
"""Shows one run's progress for as long as it is open."""


_AS_SWEEP = {"trigger": "sweep", "no_baseline": True}


def unwatched() -> AbstractContextManager[RunProgress]:
    return nullcontext(RunProgress())


def run_sweep(
    project: Project, source: SuiteSource, evaluate: Evaluate, options: RunOptions, watch: Watch
) -> dict[str, Any]:
    """Check every combination, run each in turn, and return the sweep's summary.

    In turn, because runs that shared an endpoint would spoil each other's latency.
    """
    options = options.model_copy(update=_AS_SWEEP)
    suite = make_job(project, source, options).suite
    scorer = sweep_of(suite).rank_by
    with (
        Store.open(project) as store,
        store.lock(f"sweep:{suite.name}"),
        _on_one_dataset(store, suite) as planned,
    ):
        keys = [_check(project, each, options) for each in planned]
        journal = store.location("sweeps", f"unfinished-{content_key(suite.name)}.json")
        done = {} if options.fresh else _read_journal(store, suite.name, journal)
        runs = []
        for position, (each, key) in enumerate(zip(planned, keys, strict=True), 1):
            kept = " (kept from the unfinished sweep)" if key in done else ""
            logger.info("Combination %d of %d: %s%s", position, len(planned), each.label, kept)
            if (run := done.get(key)) is None:
                with watch() as progress:
                    labelled = options.model_copy(update={"label": each.label})
                    run = evaluate(each.suite, labelled, progress)
            runs.append(run)
            summary = run.summary()
            if not completeness_gaps(summary, summary["stopped"]):
                done[key] = run
                noted = {key: run.id for key, run in done.items()}
                files.write_bytes(journal, json.dumps(noted).encode())
        ranked = rank(planned, runs, scorer)
        if all(key in done for key in keys):
            files.remove(journal)
        name = max(runs, key=lambda run: run.started).id
        return {
            "sweep": name,
            "suite": suite.name,
            "complete": all(entry["complete"] for entry in ranked["ranking"]),
            "rank_by": scorer,
            "samples": summary["samples"],
            **ranked,
            "report": store.location("sweeps", name, "report.html"),
        }


def estimate_sweep(project: Project, source: SuiteSource, options: RunOptions) -> dict[str, Any]:
    """Return the likely calls, tokens and cost of each combination and of all, calling nothing."""
    options = options.model_copy(update=_AS_SWEEP)
    suite = make_job(project, source, options).suite
    with Store.open(project) as store, _on_one_dataset(store, suite) as planned:
        estimates = [
            {"label": each.label} | estimate_run(make_job(project, each.suite, options))
            for each in planned
        ]
    totals: dict[str, Any] = {key: estimates[0][key] for key in ("suite", "samples")}
    for figure in ("calls", "tokens", "cost"):
        values = [each[figure] for each in estimates]
        totals[figure] = None if None in values else sum(values)
    return totals | {"combinations": estimates}


@contextmanager
def _on_one_dataset(store: Store, suite: Suite) -> Iterator[list[Combination]]:
    """Yield the combinations, pinned to the dataset as it is now: a sweep can outlast an edit."""
    said: set[str] = set()

    def said_once(record: logging.LogRecord) -> bool:
        new = record.getMessage() not in said
        said.add(record.getMessage())
        return new

    version = snapshots.snapshot(store, suite.dataset.model_copy(update={"where": None})).version
    dataset = suite.dataset.model_copy(update={"version": version})
    snapshots.logger.addFilter(said_once)
    try:
        yield combinations(suite.model_copy(update={"dataset": dataset}))
    finally:
        snapshots.logger.removeFilter(said_once)


def _check(project: Project, combination: Combination, options: RunOptions) -> str:
    """Raise what running it would raise before its first call; return a digest of its inputs."""
    suite = combination.suite
    with open_session(make_job(project, suite, options)) as session:
        requests = prepare_requests(session)
        key = target_key(suite, read_sources(suite, project.folder))
        requests.digests(key)
        if session.target:
            session.target.check()
        scorers = [scorer.model_dump() for scorer in session.panel.descriptions]
    asked = (requests.dataset.version, requests.samples, suite.repeats)
    return content_key(key, asked, scorers, suite.gate.model_dump(), combination.label)


def _read_journal(store: Store, suite: str, journal: str) -> dict[str, Run]:
    if not files.exists(journal):
        return {}
    keys = {run_id: key for key, run_id in json.loads(files.read_bytes(journal)).items()}
    runs = [run for run in list_runs(store, suite=suite) if run.id in keys]
    ended = max((run.finished or run.started for run in runs), default=None)
    if ended is None or datetime.now(UTC) - ended > RESUMABLE_FOR:
        return {}
    return {keys[run.id]: run for run in runs if files.exists(run.results)}
