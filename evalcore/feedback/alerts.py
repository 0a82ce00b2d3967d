"""Telling the team about unhappy users, in one message however many there are."""

from datetime import UTC, datetime

from sqlalchemy import ColumnElement, func, select

from evalcore.events.clock import from_micros
from evalcore.feedback.cursors import move_cursor, newest_number, read_cursor, start_cursors
from evalcore.feedback.records import LOW_RATING, UNHAPPY, StoredRow, column, count_where
from evalcore.notify.outbox import Message, enqueue
from evalcore.settings.project import Project
from evalcore.store.services import web_link
from evalcore.store.store import Store

_CURSOR = "alerts"
_OPENED = "alerts opened"
"""When the complaints that are being gathered began. It is ahead of _CURSOR while they wait."""
_IDS_NAMED = 5


def alert_team(
    store: Store, project: Project, now: datetime | None = None, *, gather: bool = False
) -> bool:
    """Queue a message on the unhappy feedback since the last one, unless that is too recent.

    With `gather`, more is on its way, so the first complaint waits for the rest of its hour.
    """
    now, every = now or datetime.now(UTC), project.settings.feedback.alert_every
    with store.lock("feedback alerts"):
        cursor, opened = (_cursor(store, name) for name in (_CURSOR, _OPENED))
        if cursor.acted and now - cursor.acted < every and not gather:
            return False
        is_open = opened.done > cursor.done
        if gather and is_open and now - opened.acted < every:
            return False
        # A stretch that was claimed before a crash gives the same key, and so no second message.
        last = cursor.claimed or newest_number(store)
        if last <= cursor.done:
            return False
        unhappy = UNHAPPY & column.number.between(cursor.done + 1, last)
        if not count_where(store, unhappy):
            move_cursor(store, _CURSOR, done=last, claimed=None)
            return False
        if gather and every and not is_open:
            move_cursor(store, _OPENED, done=last, acted=now)
            return False
        move_cursor(store, _CURSOR, claimed=last)
        enqueue(store, project, _message(store, project, unhappy, last))
        move_cursor(store, _CURSOR, done=last, claimed=None, acted=now)
    return True


def _cursor(store: Store, name: str) -> StoredRow:
    while (cursor := read_cursor(store, name)) is None:
        start_cursors(store, [name], 0)
    return cursor


def _message(store: Store, project: Project, unhappy: ColumnElement[bool], last: int) -> Message:
    figures = select(
        func.count(),
        func.count(column.rating),
        func.count(column.user_id.distinct()),
        func.min(column.time),
        func.max(column.time),
    )
    newest = select(column.id).where(unhappy).order_by(column.number.desc()).limit(_IDS_NAMED)
    with store.read() as connection:
        total, rated, users, *times = connection.execute(figures.where(unhappy)).one()
        ids = connection.scalars(newest).all()
    first, latest = (f"{from_micros(t).astimezone(project.zone):%Y-%m-%d %H:%M %Z}" for t in times)
    lines = [
        f"Rated {LOW_RATING} or less: {rated:,}. Negative without a rating: {total - rated:,}."
        + (f" Known users: {users:,}." if users else ""),
        f"At {first}." if first == latest else f"From {first} to {latest}.",
        f"Newest: {', '.join(name[:60] for name in ids)}",
    ]
    title = f"Unhappy feedback on {total:,} answer{'s' if total > 1 else ''}"
    link = web_link(project, "/feedback/all?type=unhappy")
    return Message(f"feedback-alert:{last}", title, "\n".join(lines), link)
