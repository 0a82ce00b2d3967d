"""This process as a client of the Prefect server that its environment names."""

import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import httpx
from prefect import get_client
from prefect.client.schemas.filters import TaskRunFilter, TaskRunFilterId
from prefect.context import SettingsContext, SyncClientContext, get_settings_context
from prefect.deployments.runner import DeploymentApplyError
from prefect.events.worker import EventsWorker
from prefect.logging.handlers import APILogWorker
from prefect.settings import Settings, get_current_settings

from evalcore.errors import InputError
from evalcore.tasks.base import recent_task_runs
from evalcore.tasks.flow_runs import explain_failure

RECORDING_SECONDS = 20


@contextmanager
def connected() -> Iterator[None]:
    """Check that the server answers and lets us in, and share one client within the block."""
    # Read afresh, in case this process imported Prefect before the variables were set.
    with SettingsContext(profile=get_settings_context().profile, settings=Settings()):
        url = str(get_current_settings().api.url)
        if not url.startswith(("http://", "https://")):
            raise InputError("PREFECT_API_URL should look like http://127.0.0.1:4200/api.")
        with ExitStack() as stack:
            try:
                context = stack.enter_context(SyncClientContext.get_or_create())
                context.client.read_flow_runs(limit=1)
            except RuntimeError as error:  # From the client's check of the server's version.
                cause = error.__cause__
                raise explain_failure(cause) if cause else InputError(str(error)) from None
            except (httpx.HTTPError, ValueError) as error:
                raise explain_failure(error) from None
            yield


@contextmanager
def server_faults_explained() -> Iterator[None]:
    """For a block whose only HTTP calls go to the Prefect server."""
    try:
        yield
    except (httpx.HTTPError, DeploymentApplyError) as error:
        wrapped = isinstance(error, DeploymentApplyError) and error.__cause__
        raise explain_failure(wrapped or error) from None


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
