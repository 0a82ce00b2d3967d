"""How far an action has got through the feedback, which is how each happens once."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import func, select, update

from evalcore.feedback.records import StoredRow, column
from evalcore.store.schema.feedback import feedback_cursors
from evalcore.store.store import Store


def newest_number(store: Store) -> int:
    with store.read() as connection:
        return connection.scalar(select(func.max(column.number))) or 0


def read_cursor(store: Store, name: str) -> StoredRow | None:
    with store.read() as connection:
        return connection.execute(select(feedback_cursors).filter_by(name=name)).first()


def start_cursors(store: Store, names: Iterable[str], at: int) -> None:
    """Create those of the cursors that do not exist."""
    rows = [{"name": name, "done": at} for name in names]
    with store.write() as connection:
        connection.execute(store.insert(feedback_cursors).on_conflict_do_nothing(), rows)


def rewind_cursors(store: Store) -> None:
    """After an erasure: a restored backup numbers on from the newest row that it has."""
    newest = select(func.coalesce(func.max(column.number), 0)).scalar_subquery()
    beyond = update(feedback_cursors).where(feedback_cursors.c.done > newest)
    with store.write() as connection:
        connection.execute(beyond.values(done=newest))


def move_cursor(store: Store, name: str, **values: Any) -> None:
    with store.write() as connection:
        connection.execute(update(feedback_cursors).filter_by(name=name), values)
