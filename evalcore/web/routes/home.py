"""The home page: is the application all right?"""

from collections.abc import Sequence

from fastapi import APIRouter, Request, Response

from evalcore.monitoring.incidents import Incident, Selection, list_incidents
from evalcore.reports.incident_text import TONES
from evalcore.reports.numbers import counted
from evalcore.runs.overview import Standing, read_suite_files, standings
from evalcore.runs.records import list_runs
from evalcore.store.services import running_services
from evalcore.web.pages import page
from evalcore.web.runs import run_rows
from evalcore.web.site import CurrentSite, Feature

pages = APIRouter()
RECENT_RUNS = 8


def _answer(suites: Sequence[Standing], incidents: Sequence[Incident]) -> tuple[str, str]:
    """Return a sentence and its tone. A stale or missing verdict is never called all right."""
    live = [suite for suite in suites if not suite.retired]
    troubles = {
        "failed": sum(suite.verdict == "failed" for suite in live),
        "incomplete": sum(suite.verdict == "incomplete" for suite in live),
        "overdue": sum(suite.overdue is not None for suite in live),
    }
    told = [f"{counted(n, 'suite')} {what}" for what, n in troubles.items() if n]
    if incidents:
        told.append(counted(len(incidents), "open incident"))
    if told:
        grave = troubles["failed"] or any(TONES[each.level] == "bad" for each in incidents)
        return ", ".join(told), "bad" if grave else "warn"
    passed = sum(suite.verdict == "passed" for suite in live)
    if not passed:
        return "No verdict yet", "muted"
    if passed < len(live):
        return f"{counted(passed, 'suite')} passed, {len(live) - passed:,} not run yet", "good"
    return "Every suite passed", "good"


@pages.get("/")
def show_home(request: Request, site: CurrentSite) -> Response:
    files = read_suite_files(site.project)
    suites = standings(site.store, files)
    services = running_services(site.project)
    return page(
        request,
        "home.html",
        answer=_answer(
            suites, list_incidents(site.store, Selection(level="warning", only_open=True))
        ),
        cards=[feature.home_cards(site) for feature in site.features if feature.home_cards],
        suites=suites,
        problems=files.problems,
        rows=run_rows(site.store, list_runs(site.store, limit=RECENT_RUNS)),
        prefect=services and services.ui_url,
    )


feature = Feature(0, pages, navigation={"Overview": "/"})
