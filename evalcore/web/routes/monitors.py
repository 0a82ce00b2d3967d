"""Monitors' dashboards, their incidents and the events that those point to."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Any, Literal
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Query, Request, Response
from markupsafe import Markup
from pydantic import AwareDatetime

from evalcore.events.clock import EARLIEST_TIME
from evalcore.events.reading import LATEST
from evalcore.monitoring.dashboard import RANGES, load_dashboard, usual_range
from evalcore.monitoring.incidents import Selection, count_recent, find_incident, list_incidents
from evalcore.monitoring.lookup import find_example
from evalcore.monitoring.state import State, read_state, read_states
from evalcore.reports import incident_text, monitor_charts, monitor_view
from evalcore.settings.monitor import LEVELS, Level
from evalcore.web.failures import or_not_found
from evalcore.web.pages import CurrentPager, page, redirect
from evalcore.web.site import CurrentSite, Feature, Site

_POINTS = 360
_WINDOWS_ROUND_AN_INCIDENT = 36
_HELPERS: dict[str, Any] = {
    "words": incident_text,
    "view": monitor_view,
    "chart": monitor_charts.chart,
}

pages = APIRouter()


def _state(site: Site, name: str) -> State:
    with or_not_found():
        return read_state(site.store, name)


def _overview(site: Site) -> list[dict[str, Any]]:
    return [
        {"state": state, "open": list_incidents(site.store, Selection(state.name, only_open=True))}
        for state in read_states(site.store)
    ]


@pages.get("/monitors")
def list_monitors(request: Request, site: CurrentSite) -> Response:
    monitors = _overview(site)
    if len(monitors) == 1:
        return redirect(request, f"/monitors/{quote(monitors[0]['state'].name)}")
    return page(request, "monitors/list.html", monitors=monitors, **_HELPERS)


@pages.get("/monitors/{name}")
def show_dashboard(
    request: Request,
    site: CurrentSite,
    name: str,
    shown: Annotated[str, Query(alias="range")] = "",
    only: Annotated[str, Query(alias="slice")] = "",
    until: Annotated[AwareDatetime | None, Query(gt=EARLIEST_TIME)] = None,
) -> Response:
    state = _state(site, name)
    shown = shown or usual_range(state.monitor.window)
    if shown not in RANGES:
        raise HTTPException(400, f"The range is one of {', '.join(RANGES)}.")
    with or_not_found():
        board = load_dashboard(
            site.store, state, width=_POINTS, length=RANGES[shown], until=until, only=only
        )
    ranges = [(name, f"Last {name}") for name in RANGES]
    context: dict[str, Any] = {
        "state": state,
        "board": board,
        "ranges": ranges,
        "shown": shown,
        "until": until,
    }
    return page(request, "monitors/dashboard.html", **context, **_HELPERS)


@pages.get("/monitors/{name}/event")
def show_event(
    request: Request,
    site: CurrentSite,
    name: str,
    event: Annotated[str | None, Query(alias="id")] = None,
    time: Annotated[int | None, Query(gt=-LATEST, lt=LATEST)] = None,
) -> Response:
    events = find_example(site.store, _state(site, name).monitor, site.project.zone, event, time)
    if not events:
        raise HTTPException(404, "The event is not stored. It may have expired, or been erased.")
    return page(request, "monitors/event.html", monitor=name, events=events)


@pages.get("/incidents")
def show_incidents(
    request: Request,
    site: CurrentSite,
    pager: CurrentPager,
    monitor: str = "",
    level: Level | Literal[""] = "",
    state: Literal["open", ""] = "",
) -> Response:
    selection = Selection(monitor or None, level=level or None, only_open=bool(state))
    return page(
        request,
        "monitors/incidents.html",
        incidents=list_incidents(site.store, selection, pager.limit, pager.offset),
        counts=count_recent(site.store, datetime.now(UTC), monitor or None),
        monitors=[each.name for each in read_states(site.store)],
        selection=selection,
        levels=LEVELS,
        pager=pager,
        **_HELPERS,
    )


@pages.get("/incidents/{number}")
def show_incident(request: Request, site: CurrentSite, number: int) -> Response:
    with or_not_found():
        incident = find_incident(site.store, number)
    state = _state(site, incident.monitor)
    margin = _WINDOWS_ROUND_AN_INCIDENT * state.monitor.window
    lead = timedelta(days=14) if incident.kind == "trend" else 2 * margin
    until = (incident.resolved or incident.seen) + margin
    board = None
    if incident.ending != "lapsed":
        length = until - incident.opened + lead
        board = load_dashboard(
            site.store, state, width=_POINTS, length=length, until=until, only=incident.slice
        )
    context: dict[str, Any] = {"incident": incident, "board": board, "until": until}
    return page(request, "monitors/incident.html", **context, **_HELPERS)


def _home_cards(site: Site) -> Markup:
    return site.render("monitors/cards.html", monitors=_overview(site), **_HELPERS)


feature = Feature(
    30,
    pages=pages,
    navigation={"Monitors": "/monitors", "Incidents": "/incidents"},
    home_cards=_home_cards,
)
