"""What all flows share: final states, logs, and safety when they run unattended."""

import functools
import inspect
import logging
import sys
import time
from collections.abc import Callable
from contextlib import nullcontext
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, Generic, ParamSpec, TypeVar, cast

import httpx
from prefect import Flow, State, tags
from prefect.client.schemas import FlowRun
from prefect.context import FlowRunContext, TagsContext
from prefect.runtime import flow_run as runtime
from prefect.states import Cancelled, Completed, Failed

from evalcore.errors import EvalcoreError
from evalcore.notify.redaction import redact
from evalcore.settings.project import find_project
from evalcore.store.store import Store
from evalcore.tasks.base import ERROR_FORMAT, explained, without_secrets
from evalcore.tasks.cancelling import interrupted_on_cancel
from evalcore.tasks.flow_runs import (
    ERROR_STATES,
    TAG,
    SkippedError,
    alive,
    explain_failure,
    keep_state,
    report_breakdown,
    sole_firing,
)
from evalcore.tasks.logs import route_logs

P = ParamSpec("P")
T = TypeVar("T")

log = logging.getLogger(__name__)

_results: ContextVar[list[Any]] = ContextVar("results")
"""Hands a flow's result to its caller even if the server cannot take its final state."""


@dataclass(frozen=True)
class Outcome(Generic[T]):
    """What a flow returns."""

    value: T
    message: str
    """One line for the flow run's state, and for the terminal of `evalcore up`."""
    failed_as: str | None = None
    """Shows the flow run as failed, in a state of this name, although it did its work."""


def current_flow_run() -> FlowRun:
    context = FlowRunContext.get()
    if context is None or context.flow_run is None:
        raise RuntimeError("This is not a flow run.")
    return context.flow_run


def project_flow(
    name: str, *, run_name: str | Callable[[dict[str, Any]], str] | None = None
) -> Callable[[Callable[P, Outcome[T]]], Flow[P, Outcome[T]]]:
    """Make a flow of a function that takes `project: str`, the project folder.

    Parameters are stored in clear: pass paths and plain options, never settings or text.
    `run_name` is a template over them, or a function of them. The flow is never retried.
    A scheduled run is skipped if another stands for it, and an unattended crash is announced.
    """

    def name_run() -> str:
        given = runtime.parameters
        return run_name(given) if callable(run_name) else (run_name or name).format(**given)

    def decorate(function: Callable[P, Outcome[T]]) -> Flow[P, Outcome[T]]:
        @functools.wraps(function)
        def guarded(*args: P.args, **kwargs: P.kwargs) -> Outcome[T]:
            folder = inspect.signature(function).bind(*args, **kwargs).arguments["project"]
            with TagsContext():  # A task with a tag must ask the server for a slot before it runs.
                state = _final_state(folder, functools.partial(function, *args, **kwargs))
            _hand_over(state)
            if (flow_run := current_flow_run()).deployment_id:
                sys.stderr.write(f"{time.strftime('%H:%M:%S')} {flow_run.name}: {state.message}\n")
            return cast(Outcome[T], state)  # Prefect ends the flow run in a returned state.

        return Flow(
            guarded,
            name=name,
            flow_run_name=name_run,
            persist_result=False,
            result_serializer=ERROR_FORMAT,
            retries=0,
            on_failure=[_announce],
            on_crashed=[_announce],
        )

    return decorate


def _hand_over(state: State[Any]) -> None:
    # Apart from the flow, which Dask pickles with the variables that it names.
    _results.get([]).append(state.data)


def _final_state(folder: str, work: Callable[[], Outcome[Any]]) -> State[Any]:
    route_logs()
    flow_run = current_flow_run()
    try:
        with Store.open(find_project(folder)) as store, alive(store, flow_run):
            state = _work(store, flow_run, work)
            keep_state(store, flow_run, state)
            return state
    except Exception as error:
        return _failure(error)


def _work(store: Store, flow_run: FlowRun, work: Callable[[], Outcome[Any]]) -> State[Any]:
    try:
        with (
            sole_firing(store, flow_run) if flow_run.auto_scheduled else nullcontext(),
            interrupted_on_cancel(flow_run),
        ):
            outcome = work()
    except KeyboardInterrupt:
        return Cancelled(message="Interrupted. What was done is kept.")
    except SkippedError as reason:
        return Completed(name="Skipped", message=f"Skipped. {reason}")
    except Exception as error:
        return _failure(error)
    message = redact(outcome.message)
    if outcome.failed_as:
        return Failed(name=outcome.failed_as, message=message, data=outcome)
    return Completed(message=message, data=outcome)


def _failure(error: Exception) -> State[Any]:
    """Return the state for an error that has an explanation. A bug is raised."""
    if (known := explained(error)) is None:
        raise without_secrets(error) from None
    return Failed(name=ERROR_STATES[known.exit_status], message=redact(str(known)), data=known)


def _announce(flow: Flow[..., Any], flow_run: FlowRun, state: State[Any]) -> None:
    if not flow_run.deployment_id:
        return
    try:
        project = find_project(flow_run.parameters["project"])
    except EvalcoreError:
        return  # The channels are in the broken file. `evalcore up` flags the suite as overdue.
    with Store.open(project) as store:
        report_breakdown(store, project, flow_run, state)


def run_flow(flow: Flow[P, Outcome[T]], *args: P.args, **kwargs: P.kwargs) -> T:
    """Run the flow here, as a subflow if inside one. Return its value or raise its error."""
    results: list[Any] = []
    token = _results.set(results)
    try:
        with tags(TAG):
            state: State[Any] = cast(Any, flow)(*args, **kwargs, return_state=True)
        results.append(getattr(state.data, "result", None))
    except httpx.HTTPError as error:
        if not results:
            raise explain_failure(error) from None
        log.warning("%s The work is done and saved all the same.", explain_failure(error))
    finally:
        _results.reset(token)
    result = results[0]
    if isinstance(result, Outcome):
        return cast(T, result.value)
    if isinstance(result, BaseException):
        raise result
    raise KeyboardInterrupt  # It was cancelled.
