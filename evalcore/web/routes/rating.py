"""A rater's pages. They show no model, no score and nobody else's rating."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import JSONResponse

from evalcore.review import queue
from evalcore.review.items import read_item
from evalcore.review.raters import Rater, find_rater, save_rater
from evalcore.review.ratings import MAX_COMMENT
from evalcore.review.reviews import Review, find_review, list_reviews
from evalcore.store.store import Store
from evalcore.web.access import RaterToken
from evalcore.web.bodies import FormBody
from evalcore.web.failures import or_not_found
from evalcore.web.pages import RowNumber, local_path, page, redirect
from evalcore.web.rating_words import preferred_language, words_for
from evalcore.web.site import CurrentSite, Feature

pages = APIRouter()


def _rater(request: Request, site: CurrentSite, token: RaterToken) -> Rater:
    rater = find_rater(site.store, token.name)
    request.state.language = rater.language  # An error page may find the database gone.
    return rater


CurrentRater = Annotated[Rater, Depends(_rater)]


@dataclass(frozen=True)
class Desk:
    """One rater in one review."""

    store: Store
    review: Review
    rater: Rater

    @property
    def path(self) -> str:
        return f"/rate/{self.review.id}"

    def check_handed(self, item: int) -> None:
        if not queue.was_handed(self.store, self.review, self.rater, item):
            raise HTTPException(404, "This item is not in your queue.")


def _desk(site: CurrentSite, rater: CurrentRater, review_id: RowNumber) -> Desk:
    with or_not_found():
        review = find_review(site.store, review_id)
    if not review.admits(rater.id):
        raise HTTPException(404, "This review is not in your queue.")
    return Desk(site.store, review, rater)


CurrentDesk = Annotated[Desk, Depends(_desk)]


def _page(request: Request, rater: Rater, template: str, **context: Any) -> Response:
    return page(request, template, rater=rater, **words_for(request, rater.language), **context)


@pages.get("/rate")
def show_queue(request: Request, site: CurrentSite, rater: CurrentRater) -> Response:
    reviews = [review for review in list_reviews(site.store) if review.admits(rater.id)]
    standings = [(review, queue.standing_of(site.store, review, rater)) for review in reviews]
    standings.sort(key=lambda pair: not pair[1].left)
    return _page(request, rater, "rating/queue.html", standings=standings)


@pages.post("/rate/language")
def choose_language(
    request: Request, site: CurrentSite, rater: CurrentRater, form: FormBody
) -> Response:
    save_rater(site.store, rater.name, language=preferred_language(form.get("language", "")))
    return redirect(request, local_path(form.get("next", "")) or "/rate")


@pages.get("/rate/{review_id}")
def hand_out(request: Request, desk: CurrentDesk) -> Response:
    store, review, rater = desk.store, desk.review, desk.rater
    if item := queue.next_item(store, review, rater):
        return redirect(request, f"{desk.path}/{item}")
    return _page(
        request,
        rater,
        "rating/finished.html",
        desk=desk,
        standing=queue.standing_of(store, review, rater),
        previous=queue.previous_item(store, review, rater, None),
        skipped=queue.first_skipped(store, review, rater),
    )


@pages.get("/rate/{review_id}/{item}")
def show_item(request: Request, desk: CurrentDesk, item: RowNumber) -> Response:
    store, review, rater = desk.store, desk.review, desk.rater
    desk.check_handed(item)
    return _page(
        request,
        rater,
        "rating/item.html",
        desk=desk,
        practice=item < 0,
        max_comment=MAX_COMMENT,
        content=read_item(store, review, item).content,
        work=queue.read_work(store, review, rater, item),
        standing=queue.standing_of(store, review, rater),
        previous=item > 0 and queue.previous_item(store, review, rater, item),
    )


def _scores(review: Review, form: dict[str, str]) -> dict[int, str]:
    given = {position: form.get(f"score-{position}") for position in range(len(review.criteria))}
    return {position: text for position, text in given.items() if text}


@pages.post("/rate/{review_id}/{item}")
def save_item(request: Request, desk: CurrentDesk, item: RowNumber, form: FormBody) -> Response:
    """Commit the form, then go where its button leads. The page's script presses none."""
    store, review, rater, go = desk.store, desk.review, desk.rater, form.get("go")
    desk.check_handed(item)
    scores, comment = _scores(review, form), form.get("comment")
    work = queue.save_work(store, review, rater, item, scores, comment=comment, skip=go == "skip")
    if go is None:
        return JSONResponse({"saved": len(work.scores), "done": work.done})
    if go == "back":
        item = queue.previous_item(store, review, rater, item) or item
    elif go == "skip" or (go == "next" and work.done):
        following = queue.next_item(store, review, rater)
        return redirect(request, f"{desk.path}/{following}" if following else desk.path)
    return redirect(request, f"{desk.path}/{item}")


feature = Feature(21, rater_pages=pages)
