"""What a rater is shown, and how it is stored."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from functools import cache
from typing import Any

from sqlalchemy import Connection, insert, select

from evalcore.errors import InputError
from evalcore.events.kinds import REQUEST_FIELDS
from evalcore.review.raters import plain_key
from evalcore.review.reviews import Review
from evalcore.store.cache import content_key
from evalcore.store.schema.reviews import review_items
from evalcore.store.store import Store
from evalcore.tables.cells import text_of
from evalcore.tables.reader import matching
from evalcore.text.personal import mask

SAMPLE_COLUMNS = (
    *("id", "repeat", "input", "messages", "output", "context", "reference"),
    *("category", "difficulty", "tags", "language"),
)
USER_COLUMNS = ("user", *REQUEST_FIELDS["user"].aliases)
"""Whose question it was, by which an erasure finds the item."""
_IN_ONE_QUERY = 5000


@dataclass(frozen=True)
class Content:
    """A copy of the sample and its answer, without the model and the scores."""

    question: str
    answer: str
    conversation: list[dict[str, str]] = field(default_factory=list)
    context: list[str] = field(default_factory=list)
    reference: list[str] = field(default_factory=list)
    category: str | None = None
    difficulty: str | None = None
    tags: list[str] = field(default_factory=list)
    language: str | None = None
    known: list[int | None] = field(default_factory=list)
    """For a practice item, the right rating on each criterion."""
    explanation: str = ""


@dataclass(frozen=True)
class Item:
    key: str
    """What spreadsheets call it: the sample's id, with `#2` for a second repeat."""
    sample: str | None
    content: Content | None = None
    """None where only ratings were imported."""
    repeat: int = 0
    user: str | None = None
    answer_digest: str | None = None
    """Of the answer before masking: tells whether another run gave the very same one."""


def digest_of(answer: str | None) -> str:
    return content_key(answer or "")


def item_key(sample: str, repeat: int) -> str:
    return f"{sample}#{repeat + 1}" if repeat else sample


@cache
def _user_columns(columns: tuple[str, ...]) -> list[str]:
    return matching(columns, USER_COLUMNS)


def item_from_sample(sample: Mapping[str, Any], *, masked: bool) -> Item:
    """Make an item of a row that has SAMPLE_COLUMNS, and perhaps one of USER_COLUMNS."""

    def shown(text: Any) -> str:
        text = text if isinstance(text, str) else json.dumps(text, ensure_ascii=False)
        return mask(text) if masked else text

    content = Content(
        question=shown(sample["input"] or ""),
        answer=shown(sample["output"] or ""),
        conversation=[
            {"role": str(turn.get("role")), "content": shown(turn["content"])}
            for turn in json.loads(sample["messages"] or "[]")
            if turn.get("content")
        ],
        context=[shown(passage) for passage in sample["context"] or () if passage],
        reference=[shown(answer) for answer in sample["reference"] or () if answer],
        category=sample["category"],
        difficulty=sample["difficulty"],
        tags=sample["tags"] or [],
        language=sample["language"],
    )
    users = (text_of(sample[name]) for name in _user_columns(tuple(sample)))
    repeat, user = sample["repeat"] or 0, next(filter(None, users), None)
    return Item(
        key=item_key(sample["id"], repeat),
        sample=sample["id"],
        content=content,
        repeat=repeat,
        user=user and user.strip(),
        answer_digest=digest_of(sample["output"]),
    )


def topic_mark(topic: str) -> str:
    """Return how a category or tag stands in the `topics` column."""
    return f"|{plain_key(topic)}|".replace("\0", "")


def add_items(connection: Connection, review: Review, items: Sequence[Item], first: int) -> None:
    """Store items at the positions from `first` on."""
    rows = []
    for position, item in enumerate(items, first):
        if "\0" in item.key + (item.user or ""):  # PostgreSQL cannot store it.
            raise InputError(f"The id or user of sample {item.key!r:.120} holds a NUL character.")
        content = item.content
        topics = filter(None, [content.category, *content.tags]) if content else ()
        rows.append(
            {
                "review": review.id,
                "position": position,
                "key": item.key,
                "sample": item.sample,
                "repeat": item.repeat,
                "user_id": item.user,
                "answer_digest": item.answer_digest,
                "topics": "".join(map(topic_mark, topics)),
                "content": content and asdict(content),
            }
        )
    if rows:
        connection.execute(insert(review_items), rows)


def in_parts(values: Collection[Any]) -> Iterator[list[Any]]:
    """Yield lists that are short enough for SQL's IN."""
    listed = list(values)
    return (listed[at : at + _IN_ONE_QUERY] for at in range(0, len(listed), _IN_ONE_QUERY))


def read_items(store: Store, review: Review, positions: Collection[int]) -> dict[int, Item]:
    """Return the items at these positions, in the order given."""
    found = {}
    with store.read() as connection:
        for part in in_parts(positions):
            wanted = (review_items.c.review == review.id, review_items.c.position.in_(part))
            for row in connection.execute(select(review_items).where(*wanted)):
                content = Content(**row.content) if row.content else None
                found[row.position] = Item(
                    row.key, row.sample, content, row.repeat, row.user_id, row.answer_digest
                )
    return {position: found[position] for position in positions if position in found}


def read_item(store: Store, review: Review, position: int) -> Item:
    if item := read_items(store, review, [position]).get(position):
        return item
    raise InputError(f"Review '{review.name}' has no item {position}.")


def list_positions(
    store: Store, review: Review, *, complete: bool | None, limit: int, offset: int
) -> list[int]:
    """Return a page of the review's items, or of those that are or are not `complete`."""
    items = review_items.c
    query = select(items.position).where(items.review == review.id, items.position > 0)
    if complete is not None:
        enough = items.finished >= review.raters_needed
        query = query.where(enough if complete else ~enough)
    with store.read() as connection:
        return list(connection.scalars(query.order_by(items.position).limit(limit).offset(offset)))


def positions_by_key(
    connection: Connection, review: Review, *, unfinished: bool = False
) -> dict[str, int]:
    """Return where each item stands, in order, without the practice items."""
    items = review_items.c
    query = select(items["key"], items.position).filter_by(review=review.id)
    if unfinished:
        query = query.where(items.finished < review.raters_needed)
    return dict(connection.execute(query.where(items.position > 0).order_by(items.position)).all())
