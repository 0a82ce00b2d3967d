"""Turning a change in a suite's files into a Prefect event, and so into a run."""

import logging
import time
from collections.abc import Sequence
from pathlib import Path

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import FlowRun, StateType
from prefect.client.schemas.responses import DeploymentResponse
from prefect.events import emit_event
from prefect.states import Cancelled, Cancelling

from evalcore.runs.watching import awaits_run, content_digest, record_digest
from evalcore.settings.project import Project
from evalcore.store.store import Store
from evalcore.tasks.flow_runs import due_flow_runs, project_deployments

log = logging.getLogger(__name__)

CHANGE_EVENT = "evalcore.suite.changed"
_UNFINISHED = (StateType.SCHEDULED, StateType.PENDING, StateType.RUNNING)
_ATTEMPTS, _TRIGGER_SECONDS = 3, 8


def resource_id(deployment_name: str) -> str:
    return f"evalcore.suite.{deployment_name}"


def run_if_changed(
    store: Store, project: Project, folder: str, file: str, paths: Sequence[Path], *, again: bool
) -> None:
    """Set off a run if the content is new or, with `again`, if its run never came to an end.

    `folder` is the project folder as the deployments name it.
    """
    digest = content_digest(project, paths)
    changed = record_digest(store, file, digest)
    if not (changed or (again and awaits_run(store, file, digest))):
        return
    log.info("%s, or a file that it depends on, has changed: starting a run.", file)
    with get_client(sync_client=True) as client:
        for deployment in project_deployments(client, folder):
            if deployment.parameters.get("suite") == file:
                _trigger(client, deployment, digest)


def _change_runs(
    client: SyncPrefectClient, deployment: DeploymentResponse, *states: StateType
) -> list[FlowRun]:
    runs = due_flow_runs(client, [deployment.id], *states)
    return [run for run in runs if (run.parameters.get("options") or {}).get("trigger") == "change"]


def _trigger(client: SyncPrefectClient, deployment: DeploymentResponse, digest: str) -> None:
    for older in _change_runs(client, deployment, *_UNFINISHED):
        # Only a run that has a process can be told to stop.
        end = Cancelled if older.state_type == StateType.SCHEDULED else Cancelling
        client.set_flow_run_state(older.id, end(message="A newer change replaced this run."))
    resource = {
        "prefect.resource.id": resource_id(deployment.name),
        "prefect.resource.name": deployment.name,
    }
    # Nothing acknowledges an event, and a trigger that was just registered can miss one.
    for _ in range(_ATTEMPTS):
        emit_event(CHANGE_EVENT, resource, payload={"digest": digest})
        deadline = time.monotonic() + _TRIGGER_SECONDS
        while time.monotonic() < deadline:
            time.sleep(0.3)
            runs = _change_runs(client, deployment, *_UNFINISHED)
            if any(run.parameters["options"].get("occasion") == digest for run in runs):
                return
    log.warning("The change set off no run of %s. Is its automation enabled?", deployment.name)
