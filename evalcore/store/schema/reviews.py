"""Raters, reviews, their items and the ratings given."""

from sqlalchemy import (
    JSON,
    Column,
    ForeignKey,
    ForeignKeyConstraint,
    Index,
    Integer,
    Table,
    Text,
    UniqueConstraint,
)

from evalcore.store.schema import UtcTime, metadata

raters = Table(
    "raters",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("key", Text, nullable=False, unique=True),  # The name without case or width.
    Column("name", Text, nullable=False),
    Column("expertise", JSON, nullable=False),
    Column("language", Text),
)

reviews = Table(
    "reviews",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("name", Text, nullable=False, unique=True),
    Column("created", UtcTime, nullable=False),
    Column("source", JSON, nullable=False),
    Column("criteria", JSON, nullable=False),
    Column("raters_needed", Integer, nullable=False),
    Column("invited", JSON, nullable=False),
    sqlite_autoincrement=True,  # A page left open must not save into a later review.
)

review_items = Table(
    "review_items",
    metadata,
    Column("review", Integer, ForeignKey("reviews.id", ondelete="CASCADE"), primary_key=True),
    Column("position", Integer, primary_key=True),  # From 1; practice items are negative.
    Column("key", Text, nullable=False),
    Column("finished", Integer, nullable=False, default=0),  # Raters who rated every criterion.
    Column("sample", Text, index=True),
    Column("repeat", Integer, nullable=False),
    Column("user_id", Text, index=True),
    Column("answer_digest", Text),
    Column("topics", Text, nullable=False),
    Column("content", JSON(none_as_null=True)),
    UniqueConstraint("review", "key"),
    Index(None, "review", "finished", "position"),
)


def _of_an_item() -> ForeignKeyConstraint:
    item = [review_items.c.review, review_items.c.position]
    return ForeignKeyConstraint(["review", "item"], item, ondelete="CASCADE")


review_visits = Table(
    "review_visits",
    metadata,
    Column("review", Integer, primary_key=True),
    Column("item", Integer, primary_key=True),
    Column("rater", Integer, ForeignKey("raters.id"), primary_key=True),
    Column("state", Text, nullable=False),  # open, done or skipped
    Column("comment", Text),
    Column("opened", UtcTime),  # When the queue handed it out.
    Column("updated", UtcTime, nullable=False),
    _of_an_item(),
    Index(None, "review", "state", "rater", "opened"),
    sqlite_with_rowid=False,
)

ratings = Table(
    "ratings",
    metadata,
    Column("review", Integer, primary_key=True),
    Column("item", Integer, primary_key=True),
    Column("rater", Integer, ForeignKey("raters.id"), primary_key=True),
    Column("criterion", Integer, primary_key=True),  # Its position in the review's criteria.
    Column("score", Integer, nullable=False),
    _of_an_item(),
    sqlite_with_rowid=False,
)
