"""How far an action has got through the feedback, which is how each happens once."""

from collections.abc import Iterable
from typing import Any

from sqlalchemy import Row, func, select, update

from evalcore.feedback.records import column
from evalcore.store.schema.feedback import feedback_cursors
from evalcore.store.store import Store


def newest_number(store: Store) -> int:
    with store.read() as connection:
        return connection.scalar(select(func.max(column.number))) or 0


def read_cursor(store: Store, name: str) -> Row[Any] | None:
    with store.read() as connection:
        return connection.execute(select(feedback_cursors).filter_by(name=name)).first()


def start_cursors(store: Store, names: Iterable[str], at: int) -> None:
    """Create those of the cursors that do not exist."""
    rows = [{"name": name, "done": at} for name in names]
    with store.write() as connection:
        connection.execute(store.insert(feedback_cursors).on_conflict_do_nothing(), rows)


def move_cursor(store: Store, name: str, **values: Any) -> None:
    with store.write() as connection:
        connection.execute(update(feedback_cursors).filter_by(name=name), values)
