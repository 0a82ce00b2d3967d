"""A plan in Prefect's terms: as an entry of prefect.yaml, and as a deployment made from that."""

import io
import re
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from prefect._internal.versioning import VersionType
from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.schedules import Cron
from prefect.types.entrypoint import EntrypointType
from ruamel.yaml import YAML

from evalcore.deployments.environment import NO_ANALYTICS
from evalcore.deployments.plan import Plan
from evalcore.tasks.changes import CHANGE_EVENT, resource_id
from evalcore.tasks.flow_runs import TAG

_HEADER = """\
# The deployments that `evalcore deploy` registers, for Prefect's own command:
#   prefect --no-prompt deploy --all --prefect-file prefect.yaml
# Written by `evalcore deploy --yaml`. Write it again when a suite or a schedule changes.
"""


@dataclass(frozen=True)
class Site:
    """Where the flow runs take place."""

    folder: str
    timezone: str
    pool: str | None = None


def valid_name(name: str) -> str:
    return re.sub(r"[/%&<>]", "-", name)


def definition(plan: Plan, name: str, site: Site) -> dict[str, Any]:
    entry: dict[str, Any] = {
        "name": name,
        "entrypoint": f"{plan.flow.fn.__module__}.{plan.flow.fn.__name__}",
        "description": plan.description,
        "tags": [TAG],
        "parameters": {"project": site.folder, **plan.parameters},
        "schedules": [],
        "triggers": [],
    }
    if plan.cron:
        schedule = {"cron": plan.cron, "timezone": site.timezone}
        entry["schedules"] = [schedule | {"parameters": plan.scheduled_parameters}]
    if plan.on_change:
        options = {"trigger": "change", "occasion": "{{ event.payload.digest }}"}
        trigger = {
            "name": f"Run {name} after a change",
            "expect": [CHANGE_EVENT],
            "match": {"prefect.resource.id": resource_id(name)},
            "parameters": {"options": options},
        }
        entry["triggers"] = [trigger]
    if site.pool:
        variables = {"working_dir": site.folder, "env": NO_ANALYTICS}
        entry["work_pool"] = {"name": site.pool, "job_variables": variables}
    return entry


def as_deployment(plan: Plan, name: str, site: Site) -> RunnerDeployment:
    entry = definition(plan, name, site)
    deployment = RunnerDeployment.from_flow(
        plan.flow,
        name,
        description=entry["description"],
        tags=entry["tags"],
        parameters=entry["parameters"],
        schedules=[Cron(each.pop("cron"), **each) for each in entry["schedules"]],
        triggers=[DeploymentEventTrigger(**trigger) for trigger in entry["triggers"]],
        work_pool_name=site.pool,
        job_variables=entry.get("work_pool", {}).get("job_variables"),
        # The default stores a file path, relative to the working folder.
        entrypoint_type=EntrypointType.MODULE_PATH,
        # The default stores the address of the git remote, which can hold a token.
        version_type=VersionType.SIMPLE,
    )
    if plan.problem:
        deployment.model_fields_set.discard("schedules")  # What is unset stays as it is.
    return deployment


def prefect_yaml(plans: Iterable[Plan], site: Site) -> str:
    document = {
        "pull": [{"prefect.deployments.steps.set_working_directory": {"directory": site.folder}}],
        "deployments": [definition(plan, valid_name(plan.name), site) for plan in plans],
    }
    yaml, text = YAML(), io.StringIO()
    yaml.width = 100
    yaml.dump(document, text)
    return _HEADER + text.getvalue()
