"""The owner's pages that start, list and end reviews."""

from itertools import islice
from typing import Literal

from fastapi import APIRouter, Request, Response
from markupsafe import Markup
from pydantic import BaseModel, Field

from evalcore.review.creating import DEFAULT_SIZE, MAX_ITEMS, create_review, draw_from_run
from evalcore.review.raters import split_names
from evalcore.review.reviews import (
    MOST_RATERS_NEEDED,
    RATERS_NEEDED,
    admit,
    delete_review,
    list_reviews,
    progress_of,
)
from evalcore.runs.records import find_run
from evalcore.web.bodies import FormBody
from evalcore.web.links import invite_links
from evalcore.web.pages import CurrentPager, page, redirect
from evalcore.web.reviews import NamedReview, review_path
from evalcore.web.runs import offered_runs, run_if_named
from evalcore.web.site import CurrentSite, Feature, Site

pages = APIRouter()
_ON_HOME_PAGE = 3


class NewReview(BaseModel):
    name: str
    run: str
    draw: Literal["random", "failures"] = "random"
    size: int = Field(DEFAULT_SIZE, ge=1, le=MAX_ITEMS)
    raters: str = ""
    raters_needed: int = Field(RATERS_NEEDED, ge=1, le=MOST_RATERS_NEEDED)


@pages.get("/reviews")
def show_reviews(
    request: Request, site: CurrentSite, pager: CurrentPager, run: str = ""
) -> Response:
    chosen = run_if_named(site.store, run)
    reviews = pager.fetch(list_reviews(site.store))
    return page(
        request,
        "reviews/list.html",
        reviews=[(review, progress_of(site.store, review)) for review in reviews],
        pager=pager,
        offered=offered_runs(site.store, chosen),
        chosen=chosen,
        defaults=NewReview(name="", run=""),
    )


@pages.post("/reviews")
def start_review(request: Request, site: CurrentSite, form: FormBody) -> Response:
    new = NewReview.model_validate(form)
    run = find_run(site.store, new.run)
    review = create_review(
        site.store,
        new.name.strip(),
        draw_from_run(run, size=new.size, failures=new.draw == "failures"),
        raters=split_names(new.raters),
        raters_needed=new.raters_needed,
    )
    links = invite_links(site.project, site.store, review.invited)
    if not any(links.values()):
        return redirect(request, review_path(review), "The review is in its raters' queues.")
    return page(request, "reviews/links.html", links=links, onward=review_path(review))


@pages.post("/reviews/{name}/raters")
def add_rater(request: Request, site: CurrentSite, review: NamedReview, form: FormBody) -> Response:
    rater = admit(site.store, review, form.get("rater", ""))
    links = invite_links(site.project, site.store, [rater.id])
    if not any(links.values()):
        return redirect(request, review_path(review), f"The review is in {rater.name}'s queue.")
    return page(request, "reviews/links.html", links=links, onward=review_path(review))


@pages.post("/reviews/{name}/delete")
def end_review(request: Request, site: CurrentSite, review: NamedReview) -> Response:
    delete_review(site.store, review)
    return redirect(request, "/reviews", f"Deleted review '{review.name}'.")


def _home_cards(site: Site) -> Markup:
    rated_here = (each for each in list_reviews(site.store) if each.source.draw != "imported")
    latest = [(each, progress_of(site.store, each)) for each in islice(rated_here, _ON_HOME_PAGE)]
    unfinished = [(each, progress) for each, progress in latest if progress.share < 1]
    return site.render("reviews/cards.html", reviews=unfinished) if unfinished else Markup()


feature = Feature(20, pages, navigation={"Reviews": "/reviews"}, home_cards=_home_cards)
