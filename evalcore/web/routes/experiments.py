"""Experiments: the live application's endpoints, and the owner's pages."""

from dataclasses import asdict
from typing import Any
from urllib.parse import quote

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from markupsafe import Markup

from evalcore.client.assignment import Definition, user_id
from evalcore.errors import InputError
from evalcore.experiments import states
from evalcore.experiments.catalog import describe, read_catalog
from evalcore.experiments.intake import receive
from evalcore.reports.experiment_files import experiment_sections
from evalcore.reports.experiment_view import DECISIONS
from evalcore.web.bodies import JsonBody
from evalcore.web.failures import or_not_found
from evalcore.web.pages import CurrentPager, page, redirect
from evalcore.web.routes.events import keep_up
from evalcore.web.site import CurrentSite, Feature, Site

api, pages = APIRouter(), APIRouter()
_WRITES = [Depends(keep_up)]


def _find(site: Site, name: str) -> states.Record:
    with or_not_found():
        return read_catalog(site.store, site.project).find(name)


def _fields(body: Any) -> dict[str, Any]:
    if not isinstance(body, dict):
        raise InputError('Send a JSON object such as {"user": "u-17"}.')
    return body


@api.get("/experiments")
def list_definitions(site: CurrentSite) -> dict[str, Any]:
    records = read_catalog(site.store, site.project).records
    return {"experiments": [describe(record) for record in records.values()]}


@api.post("/experiments/events", dependencies=_WRITES)
def take_events(site: CurrentSite, body: JsonBody) -> dict[str, Any]:
    if not isinstance(body, list):
        raise InputError("Send a JSON array of exposures and values.")
    return asdict(receive(site.store, body))


@api.post("/experiments/{name}/assign", dependencies=_WRITES)
def assign(site: CurrentSite, name: str, body: JsonBody) -> dict[str, Any]:
    definition, user = Definition(describe(_find(site, name))), user_id(_fields(body).get("user"))
    assignment = definition.assign(user)
    exposure = {"experiment": name, "user": user, "variant": assignment.variant}
    if assignment.running and receive(site.store, [exposure]).rejected:
        assignment = definition.assign(None)  # It was paused or stopped in this very moment.
    return assignment._asdict()


@api.post("/experiments/{name}/record", dependencies=_WRITES)
def record_value(site: CurrentSite, name: str, body: JsonBody) -> dict[str, Any]:
    _find(site, name)
    receipt = receive(site.store, [{"metric": None, **_fields(body), "experiment": name}])
    if receipt.rejected:
        raise InputError(f"The value was refused: {receipt.rejected[0].cause.rstrip('.')}")
    return asdict(receipt)


@pages.get("/experiments")
def list_experiments(request: Request, site: CurrentSite, pager: CurrentPager) -> Response:
    catalog = read_catalog(site.store, site.project)
    return page(
        request,
        "experiments/list.html",
        records=pager.fetch(list(catalog.records.values())),
        problems=catalog.problems,
        pager=pager,
        decisions=DECISIONS,
    )


@pages.get("/experiments/{name}")
def show_experiment(request: Request, site: CurrentSite, name: str) -> Response:
    from evalcore.experiments.live import analyze_stored  # It loads SciPy.

    catalog = read_catalog(site.store, site.project)
    with or_not_found():
        record = catalog.find(name)
    sections = None
    if record.started:
        sections = experiment_sections(analyze_stored(site.store, record), site.project.zone)
    edits = catalog.edits(name)
    warning = states.FROZEN % ", ".join(edits) if edits else None
    return page(request, "experiments/one.html", record=record, sections=sections, warning=warning)


@pages.post("/experiments/{name}/{action}")
def change_state(request: Request, site: CurrentSite, name: str, action: str) -> Response:
    record = _find(site, name)
    match action:
        case "start":
            record = states.start(site.store, record.design)
        case "pause":
            record = states.pause(site.store, name)
        case "stop":
            record = states.stop(site.store, name)
        case _:
            raise HTTPException(404)
    return redirect(request, f"/experiments/{quote(name)}", f"{name} is {record.state}.")


def _home_cards(site: Site) -> Markup:
    with site.store.read() as connection:
        started = states.read_records(connection).values()
    if active := [record for record in started if record.state != "completed"]:
        return site.render("experiments/cards.html", records=active[:3], decisions=DECISIONS)
    return Markup()


feature = Feature(
    40, pages=pages, api=api, navigation={"Experiments": "/experiments"}, home_cards=_home_cards
)
