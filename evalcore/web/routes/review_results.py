"""What a review found: its report, its items, the calibration, and promotion."""

import io
from typing import Any, Literal

import numpy as np
from fastapi import APIRouter, HTTPException, Request, Response

from evalcore.errors import InputError
from evalcore.reports import review_text
from evalcore.review.calibration import OVERALL, calibrate
from evalcore.review.exporting import blank_sheet, ratings_sheet
from evalcore.review.items import list_positions, read_item
from evalcore.review.promotion import MIN_QUALITY, promote, promotion_obstacle
from evalcore.review.ratings import read_ratings
from evalcore.review.reviews import Review
from evalcore.review.summary import describe_items, most_disputed, review_report
from evalcore.settings.dataset import DatasetSource
from evalcore.tables.writer import writable_suffix, write_table
from evalcore.web.bodies import FormBody
from evalcore.web.failures import or_not_found
from evalcore.web.pages import CurrentPager, RowNumber, attachment, local_path, page, redirect
from evalcore.web.rating_words import WORDS
from evalcore.web.reviews import NamedReview, review_path
from evalcore.web.runs import offered_runs, run_if_named
from evalcore.web.site import CurrentSite, Feature, Site

pages = APIRouter()
Selection = Literal["", "disputed", "best", "worst", "complete", "unfinished"]


def _page(request: Request, review: Review, template: str, **context: Any) -> Response:
    context |= {"review": review, "path": review_path(review), "words": review_text}
    return page(request, f"reviews/{template}.html", **context)


@pages.get("/reviews/{name}")
def show_report(request: Request, site: CurrentSite, review: NamedReview) -> Response:
    report = review_report(site.store, review, with_items=False)
    return _page(request, review, "report", report=report, min_quality=MIN_QUALITY)


@pages.get("/reviews/{name}/items")
def show_items(
    request: Request,
    site: CurrentSite,
    review: NamedReview,
    pager: CurrentPager,
    show: Selection = "",
) -> Response:
    ratings = read_ratings(site.store, review)
    if show == "disputed":
        positions = most_disputed(ratings)[pager.window].tolist()
    elif show in ("best", "worst"):
        order = np.argsort(ratings.overall * (-1 if show == "best" else 1), kind="stable")
        positions = ratings.items[order[~np.isnan(ratings.overall[order])]][pager.window].tolist()
    else:
        complete = show == "complete" if show else None
        positions = list_positions(
            site.store, review, complete=complete, limit=pager.limit, offset=pager.offset
        )
    entries = describe_items(site.store, review, ratings, positions)
    return _page(request, review, "items", entries=entries, pager=pager, show=show)


@pages.get("/reviews/{name}/items/{position}")
def show_item(
    request: Request, site: CurrentSite, review: NamedReview, position: RowNumber
) -> Response:
    if position < 0:
        raise HTTPException(404)
    with or_not_found():
        item = read_item(site.store, review, position)
    ratings = read_ratings(site.store, review, item=position)
    [entry] = describe_items(site.store, review, ratings, [position])
    obstacle = promotion_obstacle(item, entry)
    labels = WORDS["en"] | {"answer": "Answer"}
    return _page(request, review, "item", item=item, entry=entry, obstacle=obstacle, t=labels)


@pages.get("/reviews/{name}/calibration")
def show_calibration(
    request: Request, site: CurrentSite, review: NamedReview, run: str = "", criterion: str = ""
) -> Response:
    chosen = run_if_named(site.store, run or review.source.run or "")
    calibration, problem = None, None
    try:
        if chosen:
            calibration = calibrate(site.store, review, chosen, criterion=criterion or None)
    except InputError as error:
        problem = str(error)
    return _page(
        request,
        review,
        "calibration",
        calibration=calibration,
        problem=problem,
        offered=offered_runs(site.store, chosen),
        chosen=chosen,
        criteria=[OVERALL, *(each.name for each in review.criteria)],
        criterion=criterion,
    )


@pages.get("/reviews/{name}/sheets/{kind}")
def download(site: CurrentSite, review: NamedReview, kind: Literal["blank", "ratings"]) -> Response:
    file, make = io.BytesIO(), blank_sheet if kind == "blank" else ratings_sheet
    write_table(file, ".xlsx", make(site.store, review), nulls=True)
    return Response(file.getvalue(), headers=attachment(f"{review.name}-{kind}.xlsx"))


def _dataset(site: Site, typed: str) -> DatasetSource:
    """A page may be reached from afar, so it writes only within the project."""
    path = (site.project.folder / typed).resolve()
    if not path.is_relative_to(site.project.folder):
        raise InputError(f"{typed} lies outside the project. Use `evalcore review promote --to`.")
    writable_suffix(path)
    return DatasetSource(path=path)


@pages.post("/reviews/{name}/promote")
def promote_answers(
    request: Request, site: CurrentSite, review: NamedReview, form: FormBody
) -> Response:
    keys = [form["item"]] if form.get("item") else []
    to = _dataset(site, form["to"].strip()) if form.get("to", "").strip() else None
    done = promote(site.store, review, keys, to=to)
    return redirect(request, local_path(form.get("next", "")) or review_path(review), str(done))


feature = Feature(22, pages)
