"""A rater's work: which item comes next, and saving what they make of it."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

from sqlalchemy import ColumnElement, Connection, Select, func, or_, select

from evalcore.errors import InputError
from evalcore.review.items import topic_mark
from evalcore.review.raters import Rater
from evalcore.review.ratings import VISIT, checked_score, recount, write_ratings
from evalcore.review.reviews import Review, lock_review
from evalcore.store.schema.reviews import ratings, review_items, review_visits
from evalcore.store.store import Store

HELD_FOR = timedelta(minutes=15)
"""How long an item that a rater has open counts as theirs, when others are handed items."""

_items, _visits = review_items.c, review_visits.c


@dataclass(frozen=True)
class Standing:
    done: int
    left: int
    skipped: int
    practice: int
    practice_left: int


@dataclass(frozen=True)
class Work:
    """What one rater has made of one item so far."""

    scores: dict[int, int]
    comment: str
    done: bool


def _own(review: Review, rater: Rater, *states: str) -> Select[int]:
    return select(_visits.item).where(
        _visits.review == review.id, _visits.state.in_(states), _visits.rater == rater.id
    )


def _waiting(review: Review, rater: Rater, *, practice: bool) -> Select[int]:
    """Return the items that the rater could still do."""
    wanted: list[ColumnElement[bool]] = [_items.position < 0]
    if not practice:
        wanted = [_items.position > 0, _items.finished < review.raters_needed]
    return select(_items.position).where(
        _items.review == review.id,
        _items.position.not_in(_own(review, rater, "done", "skipped")),
        *wanted,
    )


def _count(connection: Connection, query: Select[int]) -> int:
    return connection.scalar(select(func.count()).select_from(query.subquery())) or 0


def standing_of(store: Store, review: Review, rater: Rater) -> Standing:
    practice = select(_items.position).where(_items.review == review.id, _items.position < 0)
    queries = [
        _own(review, rater, "done").where(_visits.item > 0),
        _waiting(review, rater, practice=False),
        _own(review, rater, "skipped"),
        practice,
        _waiting(review, rater, practice=True),
    ]
    with store.read() as connection:
        return Standing(*(_count(connection, query) for query in queries))


def next_item(store: Store, review: Review, rater: Rater) -> int | None:
    """Hand the rater an item, and return its position; None when nothing is left for them."""
    with store.write() as connection:
        lock_review(connection, review.id)
        for query in _preferences(connection, review, rater):
            position = connection.scalar(query.order_by(_items.position).limit(1))
            if position is not None:
                _set_state(store, connection, review, rater, position, "open")
                return position
    return None


def _preferences(connection: Connection, review: Review, rater: Rater) -> list[Select[int]]:
    others_holding = (
        select(_items.position, _items.finished, func.count())
        .join(review_visits)
        .where(_visits.review == review.id, _visits.state == "open", _visits.rater != rater.id)
        .where(_visits.updated > datetime.now(UTC) - HELD_FOR)
        .group_by(_items.position, _items.finished)
    )
    held = connection.execute(others_holding)
    taken = [item for item, finished, holders in held if finished + holders >= review.raters_needed]
    waiting = _waiting(review, rater, practice=False)
    free = waiting.where(_items.position.not_in(taken))
    expert = [_items.topics.contains(topic_mark(t), autoescape=True) for t in rater.expertise]
    return [
        _waiting(review, rater, practice=True),
        waiting.where(_items.position.in_(_own(review, rater, "open"))),
        *([free.where(or_(*expert))] if expert else []),
        free,
        waiting,  # Its holders may have walked away, and one rating too many does no harm.
    ]


def _set_state(
    store: Store, connection: Connection, review: Review, rater: Rater, item: int, state: str
) -> None:
    now = datetime.now(UTC)
    new = store.insert(review_visits).values(
        review=review.id, item=item, rater=rater.id, state=state, opened=now, updated=now
    )
    # A rating from a spreadsheet leaves a visit that was never opened.
    opened = func.coalesce(_visits.opened, new.excluded.opened)
    change = {"state": state, "updated": now, "opened": opened}
    unfinished = _visits.state != "done"
    connection.execute(
        new.on_conflict_do_update(index_elements=VISIT, set_=change, where=unfinished)
    )


def _work(connection: Connection, review: Review, rater: Rater, item: int) -> Work:
    this = {"review": review.id, "item": item, "rater": rater.id}
    scores = connection.execute(select(ratings.c.criterion, ratings.c.score).filter_by(**this))
    given = dict(scores.all())
    comment = connection.scalar(select(_visits.comment).filter_by(**this))
    return Work(given, comment or "", len(given) >= len(review.criteria))


def read_work(store: Store, review: Review, rater: Rater, item: int) -> Work:
    with store.read() as connection:
        return _work(connection, review, rater, item)


def was_handed(store: Store, review: Review, rater: Rater, item: int) -> bool:
    with store.read() as connection:
        return connection.scalar(_opened(review, rater, item)) is not None


def _opened(review: Review, rater: Rater, item: int | None) -> Select[datetime]:
    return select(_visits.opened).filter_by(review=review.id, item=item, rater=rater.id)


def save_work(
    store: Store,
    review: Review,
    rater: Rater,
    item: int,
    scores: Mapping[int, int | str],
    *,
    comment: str | None = None,
    skip: bool = False,
) -> Work:
    """Commit scores, by criterion position, in place of the rater's earlier ones."""
    checked = {
        (item, rater.id, position): checked_score(review.criteria[position], score)
        for position, score in scores.items()
    }
    with store.write() as connection:
        review = lock_review(connection, review.id)
        if not connection.scalar(
            select(_items.position).filter_by(review=review.id, position=item)
        ):
            raise InputError(f"Review '{review.name}' has no item {item}.")
        if item < 0 and _work(connection, review, rater, item).done:
            checked = {}  # They have seen the right ratings.
        comments = {} if comment is None else {(item, rater.id): comment.strip()}
        write_ratings(store, connection, review, checked, comments)
        recount(store, connection, review, (item, rater.id))
        if skip and item > 0:
            _set_state(store, connection, review, rater, item, "skipped")
        return _work(connection, review, rater, item)


def previous_item(store: Store, review: Review, rater: Rater, item: int | None) -> int | None:
    """Return what the rater had before `item`, or last, so that they can correct it."""
    earlier = _own(review, rater, "done", "skipped")
    earlier = earlier.where(_visits.item > 0, _visits.opened.is_not(None))
    with store.read() as connection:
        if opened := connection.scalar(_opened(review, rater, item)):
            earlier = earlier.where(_visits.opened < opened)
        return connection.scalar(earlier.order_by(_visits.opened.desc()).limit(1))


def first_skipped(store: Store, review: Review, rater: Rater) -> int | None:
    """Return the item that the rater skipped longest ago."""
    with store.read() as connection:
        return connection.scalar(_own(review, rater, "skipped").order_by(_visits.updated).limit(1))
