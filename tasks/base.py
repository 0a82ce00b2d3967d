"""Wrapping a library step as a Prefect task."""

import functools
from collections import deque
from collections.abc import Callable
from typing import Any, Final, ParamSpec, TypeVar, cast
from uuid import UUID

from prefect import State, Task
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas import TaskRun
from prefect.context import TaskRunContext

from evalcore.errors import EvalcoreError
from evalcore.notify.redaction import redact
from evalcore.store.faults import storage_fault

P = ParamSpec("P")
R = TypeVar("R")

RETRY_DELAYS_SECONDS = [1.0, 5.0]
ERROR_FORMAT: Final = "json"
"""Prefect always saves an error. Its default, pickle, would keep an attached request's headers."""
recent_task_runs: deque[UUID] = deque(maxlen=100)
"""What a temporary server must have recorded before it may stop."""


def step(
    function: Callable[P, R],
    *,
    name: str,
    run_name: str | Callable[[dict[str, Any]], str] | None = None,
) -> Task[P, R]:
    """Return `function`, which must be idempotent, as a task that is retried after a fault.

    `run_name` is a template over the arguments, such as "score {chunk}", or a function of them.
    Arguments should be small, because Prefect walks through them. They are neither hashed nor
    stored, and neither is the result.
    """

    @functools.wraps(function)
    def guarded(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except Exception as error:
            if (safe := without_secrets(error)) is error:
                raise
            raise safe from None
        finally:
            if context := TaskRunContext.get():
                recent_task_runs.append(context.task_run.id)

    def name_run(parameters: dict[str, Any]) -> str:
        if callable(run_name):
            return run_name(parameters)
        return (run_name or name).format(**parameters)

    return Task(
        guarded,
        name=name,
        task_run_name=cast(Any, name_run),
        cache_policy=NO_CACHE,
        persist_result=False,
        result_serializer=ERROR_FORMAT,
        retries=len(RETRY_DELAYS_SECONDS),
        retry_delay_seconds=RETRY_DELAYS_SECONDS,
        retry_condition_fn=_may_pass_next_time,
    )


def without_secrets(error: Exception) -> Exception:
    """Return the error, or a stand-in if its message holds a secret: Prefect stores messages."""
    message = redact(str(error))
    if message == str(error):
        return error
    if known := explained(error):
        stand_in = EvalcoreError(redact(str(known)))
        stand_in.__class__ = type(known)  # Subclasses take other arguments.
        stand_in.__dict__.update(known.__dict__)
        return stand_in
    return RuntimeError(f"{type(error).__name__}: {message}").with_traceback(error.__traceback__)


def explained(error: BaseException) -> EvalcoreError | None:
    """Return the error as users are told it, or None for a bug."""
    return error if isinstance(error, EvalcoreError) else storage_fault(error)


def _may_pass_next_time(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    # Bad input stays bad, and the library has already retried a request before it gives up.
    error = state.data
    if isinstance(error, EvalcoreError):
        return False
    fault = storage_fault(error) if isinstance(error, Exception) else None
    return fault is None or fault.exit_status == 3
