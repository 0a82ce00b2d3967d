"""Clearing up after killed processes, and noticing what did not happen."""

import logging
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from itertools import groupby
from typing import Any
from uuid import UUID

from prefect import State, get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas import FlowRun, StateType
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.exceptions import ObjectNotFound
from prefect.states import Cancelled, Crashed
from sqlalchemy import delete, select

from evalcore.notify.outbox import deliver
from evalcore.runs.announcements import announce_overdue
from evalcore.runs.schedules import expect_schedules
from evalcore.runs.watching import ProjectSuites, forget_unwatched, read_suites, watched_files
from evalcore.settings.project import Project
from evalcore.store.locks import LockBusyError
from evalcore.store.schema.unattended import live_flow_runs
from evalcore.store.store import Store
from evalcore.tasks.base import step
from evalcore.tasks.changes import run_if_changed
from evalcore.tasks.flow_runs import (
    current_server,
    due_flow_runs,
    life_lock,
    project_deployments,
    report_breakdown,
)

log = logging.getLogger(__name__)

LONGEST_START = timedelta(minutes=15)
LONGEST_REPORTING = timedelta(minutes=2)
"""How long after its work a flow run may still be trying to tell the server."""


def follow_suites(store: Store, project: Project) -> ProjectSuites:
    """Read the suites, and note which are expected on a schedule and which are watched."""
    suites = read_suites(project)
    expect_schedules(store, project, suites.readable, suites.broken)
    forget_unwatched(store, suites)
    return suites


def end_dead_runs(store: Store, project: Project, folder: str) -> None:
    """End the flow runs whose process is gone. Prefect leaves them running for good."""
    marks = live_flow_runs.c
    overdue = marks.ended.is_(None) | (marks.ended < datetime.now(UTC) - LONGEST_REPORTING)
    suspects = select(live_flow_runs).where(marks.server == current_server(), overdue)
    with store.read() as connection:
        identities = [mark.id for mark in connection.execute(suspects)]
    with get_client(sync_client=True) as client:
        _restore_final_states(client, store)
        for identity in identities:
            with suppress(LockBusyError), store.lock(life_lock(identity), wait=False):
                with store.read() as connection:  # It may have ended in good order just now.
                    mark = connection.execute(suspects.where(marks.id == identity)).first()
                if mark is None:
                    continue
                with suppress(ObjectNotFound):
                    _end(client, store, project, client.read_flow_run(UUID(identity)), mark.state)
                with store.write() as connection:
                    connection.execute(delete(live_flow_runs).where(marks.id == identity))
        deployments = [each.id for each in project_deployments(client, folder)]
        for run in due_flow_runs(client, deployments, StateType.PENDING):
            if run.state and datetime.now(UTC) - run.state.timestamp > LONGEST_START:
                _end(client, store, project, run)


def _restore_final_states(client: SyncPrefectClient, store: Store) -> None:
    """A runner that stops just as a flow run ends overwrites its final state with Cancelled."""
    marks = live_flow_runs.c
    ended = select(marks.id, marks.state).where(
        marks.server == current_server(), marks.state.is_not(None)
    )
    with store.read() as connection:
        reached = {UUID(mark.id): State[None](**mark.state) for mark in connection.execute(ended)}
    if not reached:
        return
    cancelled = {"id": {"any_": list(reached)}, "state": {"type": {"any_": ["CANCELLED"]}}}
    for run in client.read_flow_runs(flow_run_filter=FlowRunFilter.model_validate(cancelled)):
        if not reached[run.id].is_cancelled():
            client.set_flow_run_state(run.id, reached[run.id], force=True)


def _end(
    client: SyncPrefectClient,
    store: Store,
    project: Project,
    run: FlowRun,
    reached: dict[str, Any] | None = None,
) -> None:
    """Give the run the state that it `reached` while the server was away, else Crashed."""
    state: State[None] = Crashed(message="Its process was killed, or the machine went down.")
    if reached:
        state = State(**reached)
    elif run.state_type in (StateType.CANCELLING, StateType.CANCELLED):
        state = Cancelled()
    unfinished = client.read_task_runs(
        flow_run_filter=FlowRunFilter.model_validate({"id": {"any_": [run.id]}}),
        task_run_filter=TaskRunFilter.model_validate({"state": {"type": {"any_": ["RUNNING"]}}}),
    )
    for task_run in unfinished:
        lost: State[None] = Crashed(message="The server was never told how it ended.")
        client.set_task_run_state(task_run.id, lost, force=True)
    if run.state and run.state.is_final():
        return
    report_breakdown(store, project, run, state)
    client.set_flow_run_state(run.id, state, force=True)
    if state.is_crashed():
        log.warning("The flow run '%s' died with its process. It is marked as crashed.", run.name)


def drop_missed_firings(folder: str) -> None:
    """Of each deployment's missed firings leave the newest, which catches up for them all."""
    now = datetime.now(UTC)
    with get_client(sync_client=True) as client:
        deployments = [each.id for each in project_deployments(client, folder)]
        missed = [
            run
            for run in due_flow_runs(client, deployments, StateType.SCHEDULED)
            if run.auto_scheduled and run.expected_start_time and run.expected_start_time < now
        ]
        missed.sort(key=lambda run: str(run.deployment_id))
        for _, runs in groupby(missed, lambda run: run.deployment_id):
            for run in list(runs)[1:]:
                reason = "A later run catches up for this one."
                client.set_flow_run_state(run.id, Cancelled(name="Missed", message=reason))


def flag_overdue(store: Store, project: Project) -> None:
    for late in announce_overdue(store, project):
        log.warning("%s", late)


def _look_for_changes(project: Project, folder: str) -> None:
    with Store.open(project) as store:
        for file, suite in follow_suites(store, project).watched.items():
            paths = watched_files(store, project, file, suite)
            run_if_changed(store, project, folder, file, paths, again=False)


def _tidy(project: Project, folder: str) -> None:
    with Store.open(project) as store:
        end_dead_runs(store, project, folder)
        flag_overdue(store, project)
        deliver(store, project)


look_for_changes = step(_look_for_changes, name="look for changes")
tidy = step(_tidy, name="tidy")
