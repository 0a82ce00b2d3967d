"""A run's chunks as tasks on a Dask cluster."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager
from dataclasses import replace
from typing import Any, TypeVar, cast

import distributed
from prefect import Task
from prefect_dask.task_runners import DaskTaskRunner

from evalcore.errors import IncompleteError, InputError
from evalcore.runs.answering import invoke, score
from evalcore.runs.job import Chunk, Handled, Job
from evalcore.runs.pipeline import CalledOffError, Steps
from evalcore.runs.session import Session, session_of
from evalcore.runs.workers import Assignment, check_worker, portable
from evalcore.tasks.base import explained, recent_task_runs, step
from evalcore.tasks.evaluation import TASK_STEPS, by_rows
from evalcore.tasks.logs import route_logs

T = TypeVar("T")

_POLL_SECONDS = 0.5
_SECONDS_WITHOUT_WORKERS = 60
_CONNECT_SECONDS = 10


@contextmanager
def _working_on(assignment: Assignment) -> Iterator[Session]:
    """Open a session on this worker that stops paying once nobody waits for its result."""
    route_logs()
    worker, over = distributed.get_worker(), threading.Event()
    task = worker.state.tasks[worker.get_current_task()]
    with assignment.session() as session:

        def watch() -> None:
            # Dask cannot interrupt a thread: it only marks the task.
            while not over.wait(_POLL_SECONDS):
                if task.state == "cancelled":
                    session.gateway.stop(CalledOffError("The run ended before this chunk did."))

        threading.Thread(target=watch, daemon=True).start()
        try:
            yield session
        finally:
            over.set()


def _call(assignment: Assignment, function: Callable[..., T], arguments: tuple[Any, ...]) -> T:
    with _working_on(assignment) as session:
        return function(session.job, *arguments)


def _handle(
    assignment: Assignment, function: Callable[..., Handled], chunk: Chunk, more: tuple[Any, ...]
) -> Handled:
    # A worker that was only cut off may still be on this chunk. Waiting keeps its answers.
    with _working_on(assignment) as session, session.store.lock(chunk.replies):
        return function(session.job, chunk, *more)


_CHECK = step(_call, name="check worker")
_CALL = step(_call, name="call")
_INVOKE = step(_handle, name="invoke", run_name=by_rows("invoke"))
_SCORE = step(_handle, name="score", run_name=by_rows("score"))


class DaskCluster:
    def __init__(self, runner: DaskTaskRunner) -> None:
        self._client = runner.client
        self._job: Job | None = None

    def seats(self, session: Session) -> int:
        """One for each thread, while each can still make one call within every `concurrency`."""
        if self._job is None:
            threads = sum(self._workers().values())
            seats = min(threads, session.gateway.least_concurrency or threads)
            self._job = portable(session.job, seats)
        return self._job.one_of

    def check(self, session: Session) -> None:
        checks = {
            worker: self._submit(session, _CHECK, worker, function=check_worker, arguments=())
            for worker in self._workers()
        }
        for worker, future in checks.items():
            try:
                self._result(session, future)
            except Exception as error:
                known = explained(error)
                raise type(known or InputError())(f"Worker {worker}: {known or error}") from None

    def call(self, session: Session, function: Callable[..., T], *arguments: Any) -> T:
        future = self._submit(session, _CALL, function=function, arguments=arguments)
        result: T = self._result(session, future)
        return result

    def invoke(self, job: Job, chunk: Chunk) -> Handled:
        handled = self._handle(job, _INVOKE, function=invoke, chunk=chunk, more=())
        session_of(job).progress.set_answered(chunk.number, chunk.rows, handled.errors)
        return handled

    def score(self, job: Job, chunk: Chunk, replies: str) -> Handled:
        handled = self._handle(job, _SCORE, function=score, chunk=chunk, more=(replies,))
        session_of(job).progress.set_scored(chunk.number, chunk.rows)
        return handled

    def _handle(self, job: Job, task: Task[..., Handled], **parameters: Any) -> Handled:
        session = session_of(job)
        handled: Handled = self._result(session, self._submit(session, task, **parameters))
        if handled.stopped:
            session.gateway.stop(IncompleteError(handled.stopped))
        session.meter.sync()
        return handled

    def _submit(
        self, session: Session, task: Task[..., Any], worker: str | None = None, **parameters: Any
    ) -> "distributed.Future[Any]":
        assert self._job
        parameters["assignment"] = Assignment.of(session, self._job)
        # A pinned task would wait for ever for a worker that has died.
        placement = {"workers": [worker], "allow_other_workers": True} if worker else {}
        future = self._client.submit(task, parameters=parameters, pure=False, **placement)
        recent_task_runs.append(future.task_run_id)
        return cast("distributed.Future[Any]", future)

    def _result(self, session: Session, future: "distributed.Future[Any]") -> Any:
        called_off_before = isinstance(session.gateway.stopped, CalledOffError)
        while True:
            try:
                return future.result(_POLL_SECONDS)
            except (CancelledError, distributed.KilledWorker) as error:
                raise IncompleteError(f"The cluster lost a task: {error}") from None
            except TimeoutError:
                if future.done():
                    continue
            stopped = session.gateway.stopped
            if isinstance(stopped, CalledOffError) and not called_off_before:
                future.cancel()
                raise stopped
            self._workers()

    def _workers(self) -> dict[str, int]:
        """Return the threads of each worker, waiting a while if there is none."""
        try:
            self._client.wait_for_workers(1, timeout=_SECONDS_WITHOUT_WORKERS)
            return dict(self._client.nthreads())
        except (OSError, RuntimeError) as error:
            raise IncompleteError(f"The Dask cluster has no workers left: {error}") from None


@contextmanager
def cluster_steps(address: str) -> Iterator[Steps]:
    """Yield a run's steps, with each chunk invoked and scored on the cluster."""
    with DaskTaskRunner(address=address, client_kwargs={"timeout": _CONNECT_SECONDS}) as runner:
        try:
            cluster = DaskCluster(runner)
        except ValueError as error:
            raise InputError(f"'{address}' is not a Dask scheduler's address: {error}") from None
        except OSError:
            raise IncompleteError(f"No Dask scheduler answers at {address}.") from None
        yield replace(TASK_STEPS, invoke=cluster.invoke, score=cluster.score, cluster=cluster)
