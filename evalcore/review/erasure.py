"""Removing a customer's words from reviews, with the ratings and comments on them."""

from collections.abc import Collection

from sqlalchemy import delete

from evalcore.review.items import in_parts
from evalcore.store.schema.reviews import review_items
from evalcore.store.store import Store


def erase_samples(store: Store, sample_ids: Collection[str]) -> int:
    """Delete the items that were made from these samples, and return how many."""
    with store.write() as connection:
        return sum(
            connection.execute(delete(review_items).where(review_items.c.sample.in_(ids))).rowcount
            for ids in in_parts(sample_ids)
        )


def erase_user(store: Store, user: str) -> int:
    """Delete the items whose sample had this `user`, and return how many."""
    with store.write() as connection:
        return connection.execute(delete(review_items).filter_by(user_id=user)).rowcount
