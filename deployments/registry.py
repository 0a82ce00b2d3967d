"""Making the server's deployments of a project match its files."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast
from uuid import UUID

from prefect import get_client
from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.actions import WorkPoolCreate
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound

from evalcore.deployments.definitions import Site, as_deployment, valid_name
from evalcore.deployments.plan import Plan
from evalcore.errors import InputError
from evalcore.store.cache import content_key
from evalcore.tasks.flow_runs import OWN_SERVER, current_server, project_deployments

log = logging.getLogger(__name__)


def _apply(deployment: RunnerDeployment) -> UUID:
    return cast(UUID, deployment.apply())


class Registry:
    """Remembers what it registered, so that only what changed is registered again."""

    def __init__(self, apply: Callable[[RunnerDeployment], UUID] = _apply) -> None:
        self._apply = apply
        self._registered: dict[tuple[str, str], tuple[Plan, Site, UUID]] = {}

    def synchronize(self, plans: Sequence[Plan], site: Site) -> list[Plan]:
        """Register the plans and delete the project's other deployments. Return the new plans."""
        before, now, new = self._registered, {}, []
        with get_client(sync_client=True) as client:
            for plan in plans:
                key = (plan.flow.name, plan.name)
                if key in before and before[key][:2] == (plan, site):
                    now[key] = before[key]
                    continue
                name = _free_name(client, plan, site)
                try:
                    deployment = as_deployment(plan, name, site)
                except ValueError:
                    problem = f"{plan.name}: Prefect cannot follow the schedule '{plan.cron}'."
                    plan = replace(plan, cron=None, problem=problem)
                    deployment = as_deployment(plan, name, site)
                now[key] = (plan, site, self._apply(deployment))
                new.append(plan)
            wanted = {identity for _, _, identity in now.values()}
            # The project's own server holds no other project, only this one before it was moved.
            folder = None if current_server() == OWN_SERVER else site.folder
            for stale in project_deployments(client, folder):
                if stale.id not in wanted:
                    client.delete_deployment(stale.id)
                    log.info("Removed the deployment %s, whose file is gone.", stale.name)
        self._registered = now
        return new


def _free_name(client: SyncPrefectClient, plan: Plan, site: Site) -> str:
    """Return the plan's name, with a suffix if another project on the server has taken it."""
    name = valid_name(plan.name)
    if current_server() == OWN_SERVER:
        return name
    suffixed = f"{name}-{content_key(site.folder)[:6]}"
    owners = {}
    for candidate in (suffixed, name):
        try:
            found = client.read_deployment_by_name(f"{plan.flow.name}/{candidate}")
        except ObjectNotFound:
            continue
        owners[candidate] = found.parameters.get("project")
    return suffixed if suffixed in owners or owners.get(name, site.folder) != site.folder else name


def current_pool(folder: str) -> str | None:
    """Return the work pool that `evalcore deploy` put the project on, if it did."""
    with get_client(sync_client=True) as client:
        pools = (each.work_pool_name for each in project_deployments(client, folder))
        return next(filter(None, pools), None)


def ensure_pool(name: str) -> bool:
    """Return whether the pool had to be created, as a process pool."""
    if name != valid_name(name) or name.lower().startswith("prefect") or not name.strip():
        raise InputError("A work pool's name cannot start with 'prefect' or hold any of / % & < >.")
    with get_client(sync_client=True) as client:
        try:
            client.read_work_pool(name)
        except ObjectNotFound:
            from prefect.workers.process import ProcessWorker

            # `prefect work-pool create` would make the server fetch this template from GitHub.
            template = ProcessWorker.get_default_base_job_template()
            pool = WorkPoolCreate(name=name, type="process", base_job_template=template)
            client.create_work_pool(pool)
            return True
    return False
