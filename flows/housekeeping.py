"""On a work pool, the duties that `evalcore up` otherwise performs as it runs."""

from evalcore.flows.base import Outcome, project_flow
from evalcore.settings.project import find_project
from evalcore.tasks.housekeeping import look_for_changes, tidy


@project_flow("housekeeping")
def housekeeping_flow(project: str) -> Outcome[None]:
    """Run changed suites, end dead runs, flag overdue suites and send waiting notifications."""
    found = find_project(project)
    look_for_changes(found, project)
    tidy(found, project)
    return Outcome(None, "Done.")
