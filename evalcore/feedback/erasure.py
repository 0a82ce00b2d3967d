"""Removing one user's feedback and events, and what was made from them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import pyarrow.compute as pc
from sqlalchemy import ColumnElement, delete, select

from evalcore.events import upkeep
from evalcore.events.kinds import holds_requests
from evalcore.events.reading import find_events, scan_events, stored_kinds
from evalcore.feedback.archive import remove_reports_quoting
from evalcore.feedback.cursors import rewind_cursors
from evalcore.feedback.golden import golden_datasets, remove_golden, sample_id
from evalcore.feedback.identity import erasure_key
from evalcore.feedback.inbox import INBOX_LOCK
from evalcore.feedback.linking import link_late_events
from evalcore.feedback.records import StoredRow, column
from evalcore.feedback.storing import INTAKE_LOCK, listed
from evalcore.feedback.training.job import EXPORT_LOCK, TRAINING_FOLDER
from evalcore.review import erasure as reviews
from evalcore.review.items import Content
from evalcore.review.promotion import withdraw
from evalcore.settings.project import Project
from evalcore.store import files
from evalcore.store.cache import Cache
from evalcore.store.schema.feedback import feedback, feedback_erased
from evalcore.store.store import Store


@dataclass
class Erased:
    feedback: int = 0
    events: int = 0
    review_items: int = 0
    golden_samples: int = 0
    reports: int = 0
    cache_entries: int = 0


def erase_user(store: Store, project: Project, user: str) -> Erased:
    """Erase the user from the store and the golden datasets. It is safe to repeat."""
    erased = Erased()
    link_late_events(store)  # Feedback that names only an event learns whose it is.
    with store.lock(EXPORT_LOCK), store.lock(INBOX_LOCK):
        anonymous = _anonymous_requests(store, user)
        requests = find_events(store, [*_request_ids(store, user), *anonymous])
        # Each thing goes before whatever leads to it, so that a second try finds what is left.
        _erase_from_reviews(store, project, reviews.items_of_user(store, user, requests), erased)
        # Someone else's feedback on one of these answers holds a copy of this user's question.
        on_them = column.event.in_(listed(store, [*requests]))
        copies = _find(store, on_them & column.user_id.is_distinct_from(user)) if requests else ()
        _erase_feedback(store, project, copies, erased)
        erased.events = sum(map(len, upkeep.erase_user(store, user, anonymous).values()))
        _erase_feedback(store, project, _find(store, column.user_id == user), erased)
    # Cache keys are hashes, so one user's entries cannot be told from the others'.
    erased.cache_entries = Cache(store).forget_production()
    store.shrink()  # Until then, deleted text lingers in the database's free pages.
    return erased


def _request_ids(store: Store, user: str) -> Iterator[str]:
    for kind in filter(holds_requests, stored_kinds(store)):
        for events in scan_events(store, kind, {"id": "text", "user": "text"}):
            yield from events["id"].filter(pc.equal(events["user"], user)).drop_null().to_pylist()


def _anonymous_requests(store: Store, user: str) -> list[str]:
    """Return the requests that name no user, and on which no other user gave feedback."""
    named = select(column.event).where(column.user_id == user, column.event.is_not(None))
    with store.read() as connection:
        own = set(connection.scalars(named))
        others = select(column.event).where(
            column.event.in_(listed(store, [*own])), column.user_id != user
        )
        own -= set(connection.scalars(others) if own else ())
    return [name for name, event in find_events(store, [*own]).items() if not event.get("user")]


def _erase_from_reviews(
    store: Store, project: Project, items: Mapping[reviews.Place, Content], erased: Erased
) -> None:
    for source in golden_datasets(project).values() if items else ():
        if source.path.exists():
            promoted = withdraw(source, items.values())
            erased.golden_samples += len(promoted)
            erased.review_items += reviews.erase_samples(store, promoted)
    erased.review_items += reviews.erase_items(store, items)


def _find(store: Store, condition: ColumnElement[bool]) -> Sequence[StoredRow]:
    with store.read() as connection:
        return connection.execute(select(column.id, column.golden).where(condition)).all()


def _erase_feedback(
    store: Store, project: Project, rows: Sequence[StoredRow], erased: Erased
) -> None:
    """The rows go last, since they are what leads to the rest."""
    if not rows:
        return
    ids = [row.id for row in rows]
    by_file = defaultdict(list)
    for row in rows:
        if row.golden:
            by_file[row.golden].append(row.id)
    for file, golden in by_file.items():
        erased.review_items += reviews.erase_samples(store, list(map(sample_id, golden)))
        erased.golden_samples += len(remove_golden(project, file, golden))
    with store.lock(store.DELETING):
        erased.reports += remove_reports_quoting(store, set(ids))
        files.remove(store.location(TRAINING_FOLDER))
    keys = [{"key": erasure_key(name)} for name in ids]
    with store.lock(INTAKE_LOCK), store.write() as connection:
        connection.execute(store.insert(feedback_erased).on_conflict_do_nothing(), keys)
        connection.execute(delete(feedback).where(column.id.in_(listed(store, ids))))
    rewind_cursors(store)
    erased.feedback += len(ids)
