"""Stored feedback: what a piece of it holds, and finding some."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

from sqlalchemy import ColumnElement, Row, and_, func, literal, literal_column, or_, select, true

from evalcore.errors import InputError
from evalcore.events.clock import from_micros, to_micros
from evalcore.store.schema.feedback import feedback
from evalcore.store.store import Store

SEPARATOR = "\x1f"
"""Joins the items of a stored list."""
LOW_RATING, HIGH_RATING = 2, 4
LONG_COMMENT = 50
FIRST_DAY, LAST_DAY = date(1970, 1, 1), date(2099, 12, 31)

StoredRow = Row[*tuple[Any, ...]]
column = feedback.c
UNHAPPY = (func.coalesce(column.rating, HIGH_RATING) <= LOW_RATING) | (
    (column.type == "negative") & column.rating.is_(None)
)
PRAISED = (column.type == "positive") & (column.rating >= HIGH_RATING)
IS_CORRECTION = (column.type == "correction") | column.corrected_answer.is_not(None)
# Spelled as in the partial indexes: SQLite uses one only for a query that repeats its condition.
IN_REVIEW = column.state != literal_column("'received'")
UNLINKED: ColumnElement[bool] = literal_column("unlinked")


def items_of(joined: str | None) -> list[str]:
    return joined.split(SEPARATOR) if joined else []


def in_state(state: str) -> ColumnElement[bool]:
    if state == "queued":
        return column.queued.is_(True)
    return column.state == state if state == "received" else IN_REVIEW & (column.state == state)


@dataclass(frozen=True)
class Feedback:
    id: str
    timestamp: datetime
    type: str
    state: str
    """`pending` while a correction is in the inbox, then `approved` or `rejected`.

    All else is `received`, unless a reviewer rejects it.
    """
    rating: int | None
    user: str | None
    conversation: str | None
    event: str | None
    question: str | None
    answer: str | None
    corrected_answer: str | None
    comment: str | None
    tags: list[str]
    messages: list[dict[str, Any]]
    system: str | None
    context: list[str]
    queued: bool
    classes: list[str]
    approved_answer: str | None
    golden: str | None
    reviewer: str | None
    reviewed: datetime | None
    reason: str | None

    @classmethod
    def of(cls, row: StoredRow) -> "Feedback":
        stored = row._asdict()
        derived = {
            "timestamp": from_micros(row.time),
            "user": row.user_id,
            "messages": json.loads(row.messages or "[]"),
            **{name: items_of(stored[name]) for name in ("tags", "context", "classes")},
        }
        values = stored | derived
        return cls(*(values[name] for name in cls.__annotations__))

    @property
    def is_correction(self) -> bool:
        return self.type == "correction" or self.corrected_answer is not None

    @property
    def best_answer(self) -> str | None:
        """The correction, as the reviewer edited it if they did."""
        return self.approved_answer or self.corrected_answer


@dataclass(frozen=True)
class Filter:
    """Feedback must meet every condition that is given, and any one value of each."""

    types: Sequence[str] = ()
    """May hold `unhappy`: what the team is notified of."""
    states: Sequence[str] = ()
    users: Sequence[str] = ()
    tags: Sequence[str] = ()
    start: datetime | None = None
    end: datetime | None = None

    def condition(self) -> ColumnElement[bool]:
        tagged = func.lower(literal(SEPARATOR) + column.tags + SEPARATOR)
        wrapped = (f"{SEPARATOR}{tag}{SEPARATOR}" for tag in self.tags)
        choices: list[list[ColumnElement[bool]]] = [
            [UNHAPPY if name == "unhappy" else column.type == name for name in self.types],
            [in_state(state) for state in self.states],
            [column.user_id == user for user in self.users],
            [func.replace(tagged, func.lower(tag), "") != tagged for tag in wrapped],
            [column.time >= to_micros(self.start)] if self.start else [],
            [column.time < to_micros(self.end)] if self.end else [],
        ]
        return and_(true(), *(or_(*either) for either in choices if either))


def list_feedback(
    store: Store,
    where: Filter,
    *,
    limit: int | None = None,
    offset: int = 0,
    oldest_first: bool = False,
) -> Iterator[Feedback]:
    order = [key if oldest_first else key.desc() for key in (column.time, column.number)]
    query = select(feedback).where(where.condition()).order_by(*order).limit(limit).offset(offset)
    with store.read() as connection:
        yield from map(Feedback.of, connection.execute(query.execution_options(yield_per=2000)))


def count_where(store: Store, *conditions: ColumnElement[bool]) -> int:
    with store.read() as connection:
        return connection.scalar(select(func.count()).select_from(feedback).where(*conditions)) or 0


def find_feedback(store: Store, feedback_id: str) -> Feedback:
    with store.read() as connection:
        row = connection.execute(select(feedback).where(column.id == feedback_id)).first()
    if row is None:
        raise InputError(f"There is no feedback '{feedback_id}'. `feedback list` shows the ids.")
    return Feedback.of(row)
