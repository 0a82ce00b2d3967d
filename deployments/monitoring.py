"""An hourly deployment for every monitor."""

from collections.abc import Iterable
from dataclasses import replace
from math import ceil
from pathlib import Path

from evalcore.deployments.plan import Plan, plans_by_file
from evalcore.flows.monitoring import monitor_flow
from evalcore.settings.monitor import load_monitor
from evalcore.settings.project import Project


def _complete(plan: Plan, path: Path) -> Plan:
    monitor = load_monitor(path)
    # The minute at which the grace for the hour's last window is over.
    hourly = f"{ceil(monitor.wait.total_seconds() / 60) % 60} * * * *"
    description = f"Checks the events of {path.name} for incidents."
    return replace(plan, cron=monitor.schedule or hourly, description=description)


def plans(project: Project) -> Iterable[Plan]:
    return plans_by_file(project, "monitors", monitor_flow, "monitor", _complete)
