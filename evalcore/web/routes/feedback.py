"""Feedback: the live application's endpoint, and the owner's inbox, list and reports."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict
from datetime import date
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from markupsafe import Markup

from evalcore.errors import InputError
from evalcore.feedback import inbox
from evalcore.feedback.acting import acting_in_background
from evalcore.feedback.archive import read_report, report_names
from evalcore.feedback.figures import period_figures
from evalcore.feedback.golden import golden_datasets
from evalcore.feedback.intake import receive
from evalcore.feedback.linking import linked_feedback
from evalcore.feedback.periods import Period, days_filter
from evalcore.feedback.records import Feedback, Filter, count_where, list_feedback
from evalcore.reports import feedback_view as view
from evalcore.reports.feedback_files import feedback_sections
from evalcore.settings.feedback import TYPES
from evalcore.web.bodies import FormBody, JsonBody
from evalcore.web.failures import or_not_found
from evalcore.web.pages import CurrentPager, page, redirect
from evalcore.web.site import CurrentSite, Feature, Site
from evalcore.web.tokens import STARTUP

_WAITING = Filter(states=["pending"])


@asynccontextmanager
async def _acting(app: FastAPI) -> AsyncIterator[None]:
    site: Site = app.state.site
    with acting_in_background(site.store, site.project) as app.state.feedback_came:
        yield


api, pages = APIRouter(lifespan=_acting), APIRouter()


@api.post("/feedback")
def take_feedback(request: Request, site: CurrentSite, body: JsonBody) -> dict[str, Any]:
    if not isinstance(body, dict | list):
        raise InputError('Send a JSON object such as {"type": "positive", "event": "e-17"}.')
    receipt = receive(site.store, site.project, body if isinstance(body, list) else [body])
    if isinstance(body, dict) and receipt.rejected:
        raise InputError(f"The feedback was refused: {receipt.rejected[0].cause.rstrip('.')}.")
    request.app.state.feedback_came()
    return asdict(receipt)


def _page(request: Request, site: Site, name: str, **context: Any) -> Response:
    waiting = count_where(site.store, _WAITING.condition())
    return page(request, f"feedback/{name}.html", waiting=waiting, **context)


@pages.get("/feedback")
def show_inbox(request: Request, site: CurrentSite, pager: CurrentPager) -> Response:
    items = list_feedback(
        site.store, _WAITING, limit=pager.limit, offset=pager.offset, oldest_first=True
    )
    return _page(request, site, "inbox", items=list(items), pager=pager)


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise InputError(f"'{text[:40]}' is not a day such as 2026-01-31.") from None


@pages.get("/feedback/all")
def list_all(request: Request, site: CurrentSite, pager: CurrentPager) -> Response:
    names = ("type", "state", "user", "tag", "since", "until")
    given = {name: request.query_params.get(name, "").strip() for name in names}
    values = {f"{name}s": [given[name]] for name in names[:4] if given[name]}
    where = days_filter(_day(given["since"]), _day(given["until"]), site.project.zone, **values)
    items = list(list_feedback(site.store, where, limit=pager.limit, offset=pager.offset))
    return _page(request, site, "all", items=items, pager=pager, given=given, types=TYPES)


def _item_page(request: Request, site: Site, item: Feedback, **context: Any) -> Response:
    try:
        datasets, no_golden = list(golden_datasets(site.project)), None
    except InputError as error:
        datasets, no_golden = [], str(error)
    blank: dict[str, Any] = {"form": {}, "problem": None, "warnings": []}
    shown = blank | context | {"datasets": datasets, "no_golden": no_golden}
    return _page(request, site, "item", item=item, **shown)


# An id is the application's own text, and may hold a slash, so it is no part of the path.
@pages.get("/feedback/item")
def show_item(request: Request, site: CurrentSite, id: str) -> Response:
    with or_not_found():
        item = linked_feedback(site.store, id)
    return _item_page(request, site, item)


@pages.post("/feedback/item")
def decide(request: Request, site: CurrentSite, id: str, form: FormBody) -> Response:
    with or_not_found():
        linked_feedback(site.store, id)
    token = request.state.token
    try:
        decided = _decide(site, id, form, "owner" if token.name == STARTUP else token.name)
    except InputError as error:  # The page comes back with what the reviewer typed.
        item = linked_feedback(site.store, id)
        return _item_page(request, site, item, status=400, form=form, problem=str(error))
    if decided.warnings:
        return _item_page(request, site, linked_feedback(site.store, id), warnings=decided.warnings)
    following = list(list_feedback(site.store, _WAITING, limit=1, oldest_first=True))
    onward = following and form.get("seen") == "pending"
    path = f"/feedback/item?{urlencode({'id': following[0].id})}" if onward else "/feedback"
    return redirect(request, path, str(decided))


def _decide(site: Site, feedback_id: str, form: dict[str, str], reviewer: str) -> inbox.Decided:
    store, project, seen = site.store, site.project, form.get("seen")
    decision = form.get("decision")
    if decision == "reject":
        reason = form.get("reason", "").strip() or None
        return inbox.reject(
            store, project, [feedback_id], reviewer=reviewer, reason=reason, seen=seen
        )
    if decision not in ("training", "golden"):
        raise HTTPException(400, "The decision is training, golden or reject.")
    dataset = None
    if decision == "golden" and (name := form.get("dataset")):
        # Only the project's own datasets: a form must not choose which file is written.
        if (source := golden_datasets(project).get(name)) is None:
            raise InputError(f"{name} is not one of the project's datasets.")
        dataset = source.path
    keywords = [line.strip() for line in form.get("keywords", "").splitlines() if line.strip()]
    how = inbox.Approval(decision == "golden", dataset, keywords, form.get("answer"), reviewer)
    return inbox.approve(store, project, [feedback_id], how, seen=seen)


@pages.get("/feedback/reports")
def list_reports(request: Request, site: CurrentSite, pager: CurrentPager) -> Response:
    names = pager.fetch(report_names(site.store))
    reports = [(name, read_report(site.store, name)) for name in names]
    recent = period_figures(site.store, Period.between(None, None, site.project.zone))
    return _page(request, site, "reports", reports=reports, pager=pager, recent=recent, view=view)


@pages.get("/feedback/reports/{name}")
def show_report(request: Request, site: CurrentSite, name: str) -> Response:
    with or_not_found():
        summary = read_report(site.store, name)
    sections = feedback_sections(summary, linked=True)
    return page(request, "feedback/report.html", title=view.title(summary), sections=sections)


def _home_cards(site: Site) -> Markup:
    waiting = count_where(site.store, _WAITING.condition())
    recent = period_figures(site.store, Period.between(None, None, site.project.zone))
    if not (waiting or recent["total"]):
        return Markup()
    return site.render("feedback/cards.html", waiting=waiting, satisfaction=recent["satisfaction"])


feature = Feature(
    50, pages=pages, api=api, navigation={"Feedback": "/feedback"}, home_cards=_home_cards
)
