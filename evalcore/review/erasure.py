"""Removing a customer's words from reviews, with the ratings and comments on them."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import bindparam, delete, select

from evalcore.review.items import Content, digest_of, in_parts
from evalcore.store.schema.reviews import review_items
from evalcore.store.store import Store
from evalcore.text.personal import mask

Place = tuple[int, int]
"""An item's review and position."""
_items = review_items.c


def items_of_user(
    store: Store, user: str, requests: Mapping[str, Mapping[str, Any]]
) -> dict[Place, Content]:
    """Return the items that name the user, or that copy one of their logged `requests`, by id."""
    query = select(review_items).where(_items.content.is_not(None))
    with store.read() as connection:
        rows = list(connection.execute(query.where(_items.user_id == user)))
        for ids in in_parts(requests):
            rows += (
                row
                for row in connection.execute(query.where(_items.sample.in_(ids)))
                if row.user_id is None and _copies(row, requests[row.sample])
            )
    return {(row.review, row.position): Content(**row.content) for row in rows}


def _copies(item: Any, request: Mapping[str, Any]) -> bool:
    """An id such as `17` may just as well be that of a golden sample, so the text must agree."""
    question, answer = request.get("input"), request.get("output")
    if question and item.content["question"] in (question, mask(question)):
        return True
    return bool(answer and item.answer_digest == digest_of(answer))


def erase_items(store: Store, places: Collection[Place]) -> int:
    one = (_items.review == bindparam("of"), _items.position == bindparam("at"))
    if rows := [{"of": review, "at": position} for review, position in places]:
        with store.write() as connection:
            connection.execute(delete(review_items).where(*one), rows)
    return len(rows)


def erase_samples(store: Store, sample_ids: Collection[str]) -> int:
    """Delete the items that were made from these samples, and return how many."""
    with store.write() as connection:
        return sum(
            connection.execute(delete(review_items).where(_items.sample.in_(ids))).rowcount
            for ids in in_parts(sample_ids)
        )
