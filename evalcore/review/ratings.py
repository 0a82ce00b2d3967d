"""Writing ratings, and reading all of a review's as arrays."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from sqlalchemy import BigInteger, Connection, Text, case, cast, func, literal, select, update

from evalcore.errors import InputError
from evalcore.review.items import in_parts
from evalcore.review.reviews import Review
from evalcore.runs.scored import Floats, Positions, means_by
from evalcore.settings.criteria import Criterion
from evalcore.store.schema import UtcTime
from evalcore.store.schema.reviews import ratings, review_items, review_visits
from evalcore.store.store import Store
from evalcore.text.ratings import rating_in

MAX_COMMENT = 10_000
VISIT = ["review", "item", "rater"]


def checked_score(criterion: Criterion, score: int | str) -> int:
    if rating := rating_in(str(score), criterion.points):
        return rating
    raise InputError(
        f"{criterion.name} is rated with a whole number from 1 to {criterion.points}, "
        f"not {score!s:.40}."
    )


def write_ratings(
    store: Store,
    connection: Connection,
    review: Review,
    scores: Mapping[tuple[int, int, int], int],
    comments: Mapping[tuple[int, int], str],
) -> None:
    """Store scores by (item, rater, criterion) and comments by (item, rater), over earlier ones.

    The caller has locked the review, and calls `recount` afterwards.
    """
    if any(len(comment) > MAX_COMMENT for comment in comments.values()):
        raise InputError(f"A comment may have up to {MAX_COMMENT:,} characters.")
    if scores:
        new = store.insert(ratings).values(review=review.id)
        connection.execute(
            new.on_conflict_do_update(
                index_elements=[*VISIT, "criterion"], set_={"score": new.excluded.score}
            ),
            [
                {"item": item, "rater": rater, "criterion": criterion, "score": score}
                for (item, rater, criterion), score in sorted(scores.items())
            ],
        )
    if comments:
        new = store.insert(review_visits).values(
            review=review.id, state="open", updated=datetime.now(UTC)
        )
        connection.execute(
            new.on_conflict_do_update(index_elements=VISIT, set_={"comment": new.excluded.comment}),
            [
                {"item": item, "rater": rater, "comment": comment or None}
                for (item, rater), comment in comments.items()
            ],
        )


def recount(
    store: Store, connection: Connection, review: Review, only: tuple[int, int] | None = None
) -> None:
    """Note who has finished which items: in the whole review, or `only` one (item, rater)."""
    given, visits, items = ratings.c, review_visits.c, review_items.c
    state = case((func.count() >= len(review.criteria), "done"), else_="open")
    states = (
        select(given.review, given.item, given.rater, state, literal(datetime.now(UTC), UtcTime))
        .where(given.review == review.id)
        .group_by(given.review, given.item, given.rater)
    )
    finishers = select(func.count().filter(visits.state == "done")).where(
        visits.review == items.review, visits.item == items.position
    )
    counting = update(review_items).where(items.review == review.id)
    if only:
        states = states.where(given.item == only[0], given.rater == only[1])
        counting = counting.where(items.position == only[0])
    new = store.insert(review_visits).from_select([*VISIT, "state", "updated"], states)
    changes = {"state": new.excluded.state, "updated": new.excluded.updated}
    # Unless it is the rater's own doing, a skipped item stays skipped until it is finished.
    changed = None if only else (visits.state == "done") != (new.excluded.state == "done")
    connection.execute(new.on_conflict_do_update(index_elements=VISIT, set_=changes, where=changed))
    connection.execute(counting.values(finished=finishers.scalar_subquery()))


def read_comments(store: Store, review: Review, items: list[int]) -> dict[tuple[int, int], str]:
    """Return the comments on these items, by (item, rater)."""
    visits = review_visits.c
    query = select(visits.item, visits.rater, visits.comment).where(
        visits.review == review.id, visits.comment.is_not(None)
    )
    with store.read() as connection:
        rows = (
            r
            for part in in_parts(items)
            for r in connection.execute(query.where(visits.item.in_(part)))
        )
        return {(item, rater): comment for item, rater, comment in rows}


@dataclass(frozen=True)
class Ratings:
    """An entry of each array for each rating. Grids have a row for each of the rated `items`."""

    criteria: list[Criterion]
    items: Positions
    row: Positions
    rater: Positions
    criterion: Positions
    score: Positions

    @cached_property
    def points(self) -> Positions:
        return np.array([criterion.points for criterion in self.criteria], dtype=np.intp)

    @cached_property
    def weights(self) -> Floats:
        weights = np.array([criterion.weight for criterion in self.criteria])
        return np.asarray(weights / weights.sum())

    @cached_property
    def scaled(self) -> Floats:
        """The lowest point is 0 and the highest 1, so that scales of any length can be mixed."""
        return (self.score - 1) / (self.points[self.criterion] - 1)

    @cached_property
    def cell(self) -> Positions:
        """Each rating's place in a flattened grid of items by criteria."""
        return self.row * len(self.criteria) + self.criterion

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        """How many raters gave each point: items by criteria by points."""
        shape = (len(self.items), len(self.criteria), int(self.points.max()))
        places = self.cell * shape[2] + self.score - 1
        return np.bincount(places, minlength=int(np.prod(shape))).reshape(shape)

    @cached_property
    def means(self) -> Floats:
        """Scaled means, items by criteria; NaN where nobody rated."""
        shape = (len(self.items), len(self.criteria))
        return means_by(self.cell, self.scaled, shape[0] * shape[1]).reshape(shape)

    @cached_property
    def variances(self) -> Floats:
        """How far the scaled ratings differ, items by criteria; 0 where nobody rated."""
        squares = np.square(self.scaled - self.means.ravel()[self.cell])
        variances = np.nan_to_num(means_by(self.cell, squares, self.means.size))
        return variances.reshape(self.means.shape).round(12)

    @cached_property
    def overall(self) -> Floats:
        """Each item's weighted score; NaN until every criterion has a rating."""
        return np.asarray((self.means * self.weights).sum(axis=1).clip(0, 1))


def read_ratings(
    store: Store, review: Review, *, practice: bool = False, item: int | None = None
) -> Ratings:
    """Return the ratings of the review's items, of its `practice` items, or of one `item`."""
    given = ratings.c
    # One text of packed numbers is read several times faster than 100,000 rows.
    place = cast(func.abs(given.item), BigInteger) * 2**24 + given.rater
    packed = cast((place * 64 + given.criterion) * 16 + given.score, Text)
    chosen = given.item == item if item else given.item < 0 if practice else given.item > 0
    query = select(func.aggregate_strings(packed, " ")).where(given.review == review.id, chosen)
    with store.read() as connection:
        numbers = np.sort(np.fromstring(connection.scalar(query) or "", np.int64, sep=" "))
    # An import may just have added a criterion.
    numbers = numbers[(numbers >> 4) % 64 < len(review.criteria)]
    items, row = np.unique(numbers >> 34, return_inverse=True)
    rater, criterion, score = (numbers >> 10) % 2**24, (numbers >> 4) % 64, numbers % 16
    return Ratings(review.criteria, -items if practice else items, row, rater, criterion, score)
