"""Keeping track of flow runs, with locks that die with their process.

Prefect's own concurrency limits are not used: after a reboot their slots stay taken.
"""

import logging
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import UTC, datetime
from pathlib import Path

from prefect.client.schemas import FlowRun
from prefect.settings import get_current_settings
from sqlalchemy import delete, select

from evalcore.notify.outbox import deliver
from evalcore.runs.announcements import announce_breakdown
from evalcore.runs.flow_links import flow_run_page
from evalcore.settings.project import Project
from evalcore.store.locks import LockBusyError
from evalcore.store.schema.unattended import firings, live_flow_runs
from evalcore.store.store import Store

log = logging.getLogger(__name__)

TAG = "evalcore"
OWN_SERVER = "own"


class SkippedError(Exception):
    """The flow run has nothing to do, for the reason given."""


def current_server() -> str:
    """Name the server in a way that holds for the project's own, whose port can change."""
    url = str(get_current_settings().api.url)
    return OWN_SERVER if url == os.environ.get("EVALCORE_OWN_SERVER") else ui_url()


def ui_url() -> str:
    scheme, _, rest = str(get_current_settings().ui_url).partition("://")
    host, slash, path = rest.partition("/")
    return f"{scheme}://{host.rpartition('@')[2]}{slash}{path}"


def page_of(flow_run: FlowRun) -> str:
    return flow_run_page(ui_url(), str(flow_run.id))


def life_lock(flow_run_id: str) -> str:
    return f"flow-run:{flow_run_id}"


@contextmanager
def alive(store: Store, flow_run: FlowRun) -> Iterator[None]:
    """Leave a mark that tells, should this process be killed, that the flow run is dead."""
    identity = str(flow_run.id)
    insert = store.insert(live_flow_runs).values(id=identity, server=current_server())
    with store.lock(life_lock(identity)):
        with store.write() as connection:
            connection.execute(insert.on_conflict_do_nothing())
        try:
            yield
        finally:
            forget(store, identity)


def forget(store: Store, flow_run_id: str) -> None:
    with store.write() as connection:
        connection.execute(delete(live_flow_runs).where(live_flow_runs.c.id == flow_run_id))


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


def report_breakdown(store: Store, project: Project, flow_run: FlowRun, cause: str) -> None:
    """Tell the channels that a scheduled or triggered flow run came to no result."""
    if not is_unattended(flow_run):
        return
    suite = flow_run.parameters.get("suite")
    subject = Path(suite).stem if suite else flow_run.name
    announce_breakdown(
        store, project, subject=subject, cause=cause, link=page_of(flow_run), file=suite
    )
    deliver(store, project)
