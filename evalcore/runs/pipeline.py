"""The order of a run's steps, written once for plain functions and Prefect tasks alike."""

from collections import deque
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from evalcore.errors import EvalcoreError, InputError
from evalcore.models.threads import in_daemon_thread
from evalcore.runs.concluding import finish
from evalcore.runs.job import Chunk, Handled, Job, Plan
from evalcore.runs.journal import count_answers
from evalcore.runs.manifest import RunOptions
from evalcore.runs.ownership import delete_run, has_batches
from evalcore.runs.progress import RunProgress
from evalcore.runs.records import Run, find_run
from evalcore.runs.session import Cluster, Session, open_session
from evalcore.settings.project import Project
from evalcore.settings.suite import Suite, load_suite
from evalcore.store import files

SuiteSource = Suite | Path | str | Mapping[str, Any]
_WIND_DOWN_SECONDS = 6


class CalledOffError(EvalcoreError):
    """Raised in the other chunks' steps when a run ends abruptly."""


@dataclass(frozen=True)
class Steps:
    """Each step is idempotent and publishes atomically, so it can always be retried."""

    load: Callable[[Job], Plan]
    invoke: Callable[[Job, Chunk], Handled]
    score: Callable[[Job, Chunk, str], Handled]
    merge: Callable[[Job, str, Sequence[str]], str]
    gate: Callable[[Job, str, str, str | None], str]
    report: Callable[[Job, str], str]
    cluster: Cluster | None = None


def make_job(project: Project, suite: SuiteSource, options: RunOptions) -> Job:
    suite_file = Path(suite).resolve() if isinstance(suite, Path | str) else None
    return Job(
        project, suite if isinstance(suite, Suite) else load_suite(suite), suite_file, options
    )


def run_suite(
    project: Project,
    suite: SuiteSource,
    options: RunOptions,
    steps: Steps,
    progress: RunProgress | None = None,
) -> Run:
    """Run a suite to its verdict. Bad input raises; a failed gate or a spent budget does not."""
    job = make_job(project, suite, options)
    with open_session(job, progress, steps.cluster) as session:
        plan = steps.load(job)
        session.progress.stage = "answering"
        try:
            if steps.cluster:
                steps.cluster.check(session)
            scored, decided_early = _work_through(session, plan, steps)
        except InputError:
            store = session.store
            if not (has_batches(store, plan.run) or count_answers(store, plan.chunks)):
                delete_run(store, find_run(store, plan.run))  # Nothing to resume or to show.
            raise
        stopped = next((each.stopped for each in scored if each.stopped), None)
        session.progress.stage = "reporting"
        results = steps.merge(job, plan.run, [each.location for each in scored])
        steps.gate(job, plan.run, results, decided_early or stopped)
        steps.report(job, plan.run)
        return finish(session, plan.run, calls_stopped=bool(stopped) and not decided_early)


def _work_through(session: Session, plan: Plan, steps: Steps) -> tuple[list[Handled], str | None]:
    """Return the scored chunks, and why the run could end early if it did."""
    job = session.job

    def handle(chunk: Chunk) -> Handled:
        answered = steps.invoke(job, chunk)
        scored = steps.score(job, chunk, answered.location)
        return Handled(scored.location, answered.stopped or scored.stopped)

    is_decided = _early_stop_test(session, plan) if job.options.early_stop else None
    results: list[Handled] = []
    with closing(_overlapped(session, plan, handle)) as handled:
        for result in handled:
            results.append(result)
            if is_decided and not result.stopped and (reason := is_decided(result)):
                return results, reason
    return results, None


def _early_stop_test(session: Session, plan: Plan) -> Callable[[Handled], str | None]:
    from evalcore.runs.early_stop import EarlyStop

    test = EarlyStop(session.store, find_run(session.store, plan.run), session.score)
    return lambda chunk: test.feed(files.read_parquet(chunk.location))


def _overlapped(
    session: Session, plan: Plan, handle: Callable[[Chunk], Handled]
) -> Generator[Handled, None, None]:
    """Yield each chunk's result in order, while several are worked on."""
    waiting = deque(plan.chunks)
    started: deque[Future[Handled]] = deque()
    running: set[Future[Handled]] = set()
    try:
        while waiting or started:
            while waiting and len(running) < plan.overlap:
                started.append(in_daemon_thread(partial(handle, waiting.popleft())))
                running.add(started[-1])
            done, running = wait(running, return_when=FIRST_COMPLETED)
            for future in done:
                future.result()
            while started and started[0] not in running:
                yield started.popleft().result()
    finally:
        if running:
            session.gateway.stop(CalledOffError("The run ended before this chunk did."))
            wait(running, timeout=_WIND_DOWN_SECONDS)
