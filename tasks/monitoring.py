"""The steps of a monitor's call as tasks, and its dashboard as an artifact."""

from evalcore.api import monitoring
from evalcore.monitoring.dashboard import load_dashboard
from evalcore.monitoring.state import read_state
from evalcore.reports.monitor_view import MARKDOWN_WIDTH, dashboard_markdown
from evalcore.settings.project import Project
from evalcore.store.store import Store
from evalcore.tasks.artifacts import artifact_key, publish_markdown
from evalcore.tasks.base import step


def _publish_dashboard(project: Project, name: str) -> None:
    with Store.open(project) as store:
        board = load_dashboard(store, read_state(store, name), width=MARKDOWN_WIDTH)
    if board:
        text = dashboard_markdown(board, project.zone)
        publish_markdown(artifact_key("monitor", name), text, "The monitor's dashboard.")


TASK_STEPS = monitoring.Steps(
    read_logs=step(monitoring.read_logs, name="read logs"),
    score_sample=step(monitoring.score_sample, name="score a sample"),
    check_windows=step(monitoring.check_windows, name="check windows"),
    announce=step(monitoring.announce, name="announce incidents"),
    tidy_events=step(monitoring.tidy_events, name="compact events"),
)
publish_dashboard = step(_publish_dashboard, name="publish dashboard")
