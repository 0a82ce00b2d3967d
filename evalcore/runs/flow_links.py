"""Which Prefect flow run each run was."""

from datetime import UTC, datetime, timedelta

from sqlalchemy import select

from evalcore.runs.records import Run
from evalcore.settings.project import Project
from evalcore.store.schema.unattended import flow_links
from evalcore.store.services import running_services
from evalcore.store.store import Store

FLOW_RUNS_KEPT = timedelta(days=90)
"""On the project's own server."""


def flow_run_page(ui_url: str, flow_run_id: str) -> str:
    return f"{ui_url.rstrip('/')}/runs/flow-run/{flow_run_id}"


def link_flow_run(store: Store, run_id: str, flow_run_id: str, ui_url: str | None) -> None:
    """Remember the run's newest flow run. `ui_url` is None for the project's own server."""
    values = {"flow_run": flow_run_id, "ui_url": ui_url}
    insert = store.insert(flow_links).values(run=run_id, **values)
    with store.write() as connection:
        connection.execute(insert.on_conflict_do_update(index_elements=["run"], set_=values))


def flow_run_url(store: Store, project: Project, run: Run) -> str | None:
    """Return the run's page in the Prefect UI; None if it has none, or that UI is not up."""
    with store.read() as connection:
        link = connection.execute(select(flow_links).where(flow_links.c.run == run.id)).first()
    if link is None:
        return None
    if link.ui_url:
        return flow_run_page(link.ui_url, link.flow_run)
    services = running_services(project)
    if services and services.own_server and datetime.now(UTC) - run.started < FLOW_RUNS_KEPT:
        return flow_run_page(services.ui_url, link.flow_run)
    return None
