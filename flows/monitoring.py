"""The hourly call of a monitor."""

from pathlib import Path

from evalcore.api.monitoring import MonitorOptions, MonitorResult, run_monitor
from evalcore.flows.base import Outcome, project_flow
from evalcore.settings.project import find_project
from evalcore.tasks.monitoring import TASK_STEPS, publish_dashboard


@project_flow("monitor", run_name=lambda given: f"monitor {Path(given['monitor']).stem}")
def monitor_flow(
    project: str, monitor: str, options: MonitorOptions | None = None
) -> Outcome[MonitorResult]:
    """Handle every window that has closed since the last run, and announce incidents."""
    found = find_project(project)
    result = run_monitor(found, found.folder / monitor, options or MonitorOptions(), TASK_STEPS)
    publish_dashboard(found, result.monitor)
    if result.stopped:
        return Outcome(result, f"{result.sentence} Scoring stopped. {result.stopped}", "Stopped")
    return Outcome(result, result.sentence)
