"""Keeping track of flow runs, with locks that die with their process.

Prefect's own concurrency limits are not used: after a reboot their slots stay taken.
"""

import os
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit
from uuid import UUID

import httpx
from prefect import State
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import FlowRun, StateType
from prefect.client.schemas.filters import DeploymentFilter, DeploymentFilterTags, FlowRunFilter
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.settings import get_current_settings
from sqlalchemy import delete, select, update

from evalcore.errors import IncompleteError, InputError
from evalcore.notify.outbox import deliver
from evalcore.runs.announcements import Breakdown, announce_breakdown
from evalcore.runs.flow_links import flow_run_page
from evalcore.settings.project import Project
from evalcore.store.locks import LockBusyError
from evalcore.store.schema.unattended import firings, live_flow_runs
from evalcore.store.store import Store

TAG = "evalcore"
OWN_SERVER = "own"
ERROR_STATES = {2: "BadInput", 3: "Stopped"}
"""The name of the state that each exit status becomes."""
_BREAKDOWNS = {"Crashed", "Failed", "TimedOut", *ERROR_STATES.values()}
_CLOCK_SKEW = timedelta(seconds=30)


class SkippedError(Exception):
    """The flow run has nothing to do, for the reason given."""


def current_server() -> str:
    """Name the server in a way that holds for the project's own, whose port can change."""
    return OWN_SERVER if api_url() == os.environ.get("EVALCORE_OWN_SERVER") else ui_url()


def _without_login(url: object) -> str:
    parts = urlsplit(str(url))
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def api_url() -> str:
    return _without_login(get_current_settings().api.url)


def ui_url() -> str:
    return _without_login(get_current_settings().ui_url)


def explain_failure(error: BaseException) -> InputError | IncompleteError:
    server = f"The Prefect server at {api_url()}"
    status = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else None
    if status in (401, 403):
        return InputError(f"{server} wants a valid PREFECT_API_AUTH_STRING or PREFECT_API_KEY.")
    if status in (404, 405) or isinstance(error, ValueError):
        return InputError(f"{server} is no Prefect API. PREFECT_API_URL usually ends in /api.")
    cause = f"answers with status {status}" if status else "does not answer"
    return IncompleteError(f"{server} {cause}.")


def page_of(flow_run_id: UUID) -> str:
    return flow_run_page(ui_url(), str(flow_run_id))


def life_lock(flow_run_id: str) -> str:
    return f"flow-run:{flow_run_id}"


@contextmanager
def alive(store: Store, flow_run: FlowRun) -> Iterator[None]:
    """Leave a mark that tells, should this process be killed, that the flow run is dead."""
    identity = str(flow_run.id)
    fresh = {"server": current_server(), "ended": None, "state": None}
    insert = store.insert(live_flow_runs).values(id=identity, **fresh)
    with store.lock(life_lock(identity)):
        with store.write() as connection:
            connection.execute(insert.on_conflict_do_update(index_elements=["id"], set_=fresh))
        try:
            yield
        finally:
            _note(store, flow_run, ended=datetime.now(UTC))


def keep_state(store: Store, flow_run: FlowRun, state: State[Any]) -> None:
    """Keep the final state, to be handed in later if the server is away now."""
    _note(store, flow_run, state=state.model_dump(mode="json", include={"type", "name", "message"}))


def _note(store: Store, flow_run: FlowRun, **values: Any) -> None:
    this = update(live_flow_runs).where(live_flow_runs.c.id == str(flow_run.id))
    with store.write() as connection:
        connection.execute(this.values(**values))


@contextmanager
def sole_firing(store: Store, flow_run: FlowRun) -> Iterator[None]:
    """Let one scheduled run of a deployment stand for all that were due when it started."""
    deployment = str(flow_run.deployment_id)
    this = firings.c.deployment == deployment
    with ExitStack() as stack:
        try:
            stack.enter_context(store.lock(f"schedule:{deployment}", wait=False))
        except LockBusyError:
            raise SkippedError("Another scheduled run of this deployment is under way.") from None
        with store.write() as connection:
            last = connection.scalar(select(firings.c.started).where(this))
            due = flow_run.expected_start_time
            # A second attempt is someone pressing Retry.
            if last and due and last >= due and flow_run.run_count <= 1:
                raise SkippedError("A run that started after this one was due stands for it.")
            connection.execute(delete(firings).where(this))
            connection.execute(
                firings.insert().values(deployment=deployment, started=datetime.now(UTC))
            )
        yield


def is_unattended(flow_run: FlowRun) -> bool:
    creator = flow_run.created_by.type if flow_run.created_by else None
    return flow_run.auto_scheduled or creator == "AUTOMATION"


def report_breakdown(store: Store, project: Project, flow_run: FlowRun, state: State[Any]) -> None:
    """Tell the channels if a scheduled or triggered flow run came to no result."""
    if not is_unattended(flow_run) or state.name not in _BREAKDOWNS:
        return
    suite = flow_run.parameters.get("suite")
    cause = state.message or "No cause is known."
    breakdown = Breakdown(
        subject=Path(suite).stem if suite else flow_run.name,
        cause=cause,
        kind="death" if state.is_crashed() else cause,
        link=page_of(flow_run.id),
        suite_file=suite,
    )
    announce_breakdown(store, project, breakdown)
    deliver(store, project)


def project_deployments(client: SyncPrefectClient, folder: str | None) -> list[DeploymentResponse]:
    """Return the deployments of the project in `folder`, or with None those of every project."""
    tagged = DeploymentFilter(tags=DeploymentFilterTags(all_=[TAG]))
    found: list[DeploymentResponse] = []
    while page := client.read_deployments(deployment_filter=tagged, offset=len(found)):
        found += page
    return [each for each in found if folder in (None, each.parameters.get("project"))]


def due_flow_runs(
    client: SyncPrefectClient, deployments: Sequence[UUID], *states: StateType
) -> list[FlowRun]:
    """Return the deployments' runs in these states whose time has come, newest first."""
    if not deployments:
        return []
    soon = datetime.now(UTC) + _CLOCK_SKEW
    wanted = {"state": {"type": {"any_": states}}, "expected_start_time": {"before_": soon}}
    return client.read_flow_runs(
        flow_run_filter=FlowRunFilter.model_validate(wanted),
        deployment_filter=DeploymentFilter.model_validate({"id": {"any_": deployments}}),
        sort=FlowRunSort.EXPECTED_START_TIME_DESC,
    )
