"""This process as a client of the Prefect server that its environment names."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import httpx
from prefect import get_client
from prefect.client.schemas.filters import TaskRunFilter, TaskRunFilterId
from prefect.context import SettingsContext, SyncClientContext, get_settings_context
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import Settings, get_current_settings

from evalcore.errors import IncompleteError, InputError
from evalcore.tasks.base import recent_task_runs
from evalcore.tasks.flow_runs import api_url

RECORDING_SECONDS = 20


@contextmanager
def connected() -> Iterator[None]:
    """Check that the server answers and lets us in, and share one client within the block."""
    # Read afresh, in case this process imported Prefect before the variables were set.
    with SettingsContext(profile=get_settings_context().profile, settings=Settings()):
        url = str(get_current_settings().api.url)
        if not url.startswith(("http://", "https://")):
            raise InputError("PREFECT_API_URL should look like http://127.0.0.1:4200/api.")
        with SyncClientContext.get_or_create() as context:
            try:
                context.client.read_flow_runs(limit=1)
            except (httpx.HTTPError, ValueError) as error:
                raise explain_failure(error) from None
            yield


def explain_failure(error: Exception) -> InputError | IncompleteError:
    server = f"The Prefect server at {api_url()}"
    status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
    if status in (401, 403):
        return InputError(f"{server} wants a valid PREFECT_API_AUTH_STRING or PREFECT_API_KEY.")
    if status in (404, 405) or isinstance(error, ValueError):
        return InputError(f"{server} is no Prefect API. PREFECT_API_URL usually ends in /api.")
    cause = f"answers with status {status}" if status else "does not answer"
    return IncompleteError(f"{server} {cause}.")


def wait_until_recorded() -> None:
    """Wait until the server has this process's logs and task runs, which it takes in batches."""
    EventsWorker.drain_all(timeout=RECORDING_SECONDS)
    APILogWorker.drain_all(timeout=RECORDING_SECONDS)
    expected = list(set(recent_task_runs))
    recent_task_runs.clear()
    ours = TaskRunFilter(id=TaskRunFilterId(any_=expected))
    deadline = time.monotonic() + RECORDING_SECONDS
    with get_client(sync_client=True) as client:
        while expected and time.monotonic() < deadline:
            found = client.read_task_runs(task_run_filter=ours)
            if sum(bool(run.state and run.state.is_final()) for run in found) == len(expected):
                return
            time.sleep(0.1)
