"""The owner's page of raters: their expertise, their language and their links."""

from typing import Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from evalcore.review.raters import find_rater, list_raters, save_rater, split_names
from evalcore.web.bodies import FormBody
from evalcore.web.links import invite_links
from evalcore.web.pages import CurrentPager, page, redirect
from evalcore.web.site import CurrentSite, Feature
from evalcore.web.tokens import list_tokens, revoke_token

pages = APIRouter()


class RaterForm(BaseModel):
    name: str
    expertise: str = ""
    language: Literal["", "en", "zh"] = ""


@pages.get("/raters")
def show_raters(request: Request, site: CurrentSite, pager: CurrentPager) -> Response:
    tokens = list_tokens(site.store)
    return page(
        request,
        "reviews/raters.html",
        raters=pager.fetch(list_raters(site.store)),
        issued={each.name: each.created for each in tokens if each.role == "rater"},
        pager=pager,
    )


@pages.post("/raters")
def change_rater(request: Request, site: CurrentSite, form: FormBody) -> Response:
    given = RaterForm.model_validate(form)
    known = {rater.id for rater in list_raters(site.store)}
    expertise, language = split_names(given.expertise) or None, given.language or None
    rater = save_rater(site.store, given.name, expertise=expertise, language=language)
    if rater.id in known:  # Their link may have been revoked on purpose.
        return redirect(request, "/raters", f"Saved {rater.name}.")
    links = invite_links(site.project, site.store, [rater.id])
    return page(request, "reviews/links.html", links=links, onward="/raters")


@pages.post("/raters/link")
def renew_link(request: Request, site: CurrentSite, form: FormBody) -> Response:
    rater = find_rater(site.store, form.get("name", ""))
    links = invite_links(site.project, site.store, [rater.id], renew=True)
    return page(request, "reviews/links.html", links=links, onward="/raters")


@pages.post("/raters/revoke")
def revoke_link(request: Request, site: CurrentSite, form: FormBody) -> Response:
    name = find_rater(site.store, form.get("name", "")).name
    revoke_token(site.store, "rater", name)
    return redirect(request, "/raters", f"{name}'s link no longer works. Their ratings are kept.")


feature = Feature(23, pages)
