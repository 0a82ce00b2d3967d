"""A reviewer's decisions on corrections. A later decision replaces an earlier one."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from sqlalchemy import ColumnElement, select, update

from evalcore.errors import InputError
from evalcore.feedback.golden import add_golden, choose_dataset, remove_golden
from evalcore.feedback.linking import link_late_events
from evalcore.feedback.records import Feedback, Filter, column, count_where, find_feedback, in_state
from evalcore.feedback.suites import shown_path
from evalcore.settings.project import Project
from evalcore.store.schema.feedback import feedback
from evalcore.store.store import Store

INBOX_LOCK = "feedback inbox"
_IDS_PER_QUERY = 5000
_APPROVABLE = column.question.is_not(None) & column.corrected_answer.is_not(None)


@dataclass(frozen=True)
class Approval:
    golden: bool = False
    """Send it to the golden dataset, and not to training."""
    dataset: Path | None = None
    keywords: Sequence[str] = ()
    answer: str | None = None
    """The reviewer's own wording, in place of the user's."""
    reviewer: str | None = None


@dataclass
class Decided:
    state: str
    count: int
    golden: str | None = None
    left: int = 0
    """Corrections that stay in the inbox, since they lack a question or a corrected answer."""
    warnings: list[str] = field(default_factory=list)

    def __str__(self) -> str:
        if self.state == "rejected":
            return f"Rejected: {self.count:,}."
        use = f"as critical samples of {self.golden}" if self.golden else "for training"
        left = f" Left for want of a question or a corrected answer: {self.left:,}."
        return f"Approved {use}: {self.count:,}.{left if self.left else ''}"


def approve(
    store: Store, project: Project, ids: Sequence[str], how: Approval, *, seen: str | None = None
) -> Decided:
    """Approve all of these corrections, or none. `seen` is the state that the reviewer saw."""
    if how.answer is not None and (len(ids) != 1 or not how.answer.strip()):
        raise InputError("An edited answer must not be empty, and is for one correction at a time.")
    link_late_events(store, column.id.in_(ids))
    with store.lock(INBOX_LOCK):
        items = _find(store, ids, seen)
        if how.answer is not None:
            items = [replace(items[0], approved_answer=how.answer.strip())]
        for item in items:
            _check_approvable(item)
        return _approve(store, project, items, how)


def approve_all(store: Store, project: Project, where: Filter, how: Approval) -> Decided:
    """Approve the corrections that wait in the inbox, as their users wrote them."""
    waiting = in_state("pending") & where.condition()
    link_late_events(store, waiting)
    with store.lock(INBOX_LOCK):
        if how.golden:
            query = select(feedback).where(waiting, _APPROVABLE).order_by(column.number)
            with store.read() as connection:
                items = list(map(Feedback.of, connection.execute(query)))
            decided = _approve(store, project, items, how) if items else Decided("approved", 0)
        else:
            count = _record(store, waiting & _APPROVABLE, "approved", how.reviewer)
            decided = Decided("approved", count)
    decided.left = count_where(store, waiting)
    return decided


def reject(
    store: Store,
    project: Project,
    ids: Sequence[str],
    *,
    reviewer: str | None = None,
    reason: str | None = None,
    seen: str | None = None,
) -> Decided:
    """Keep feedback of any type out of every export, and out of the golden dataset."""
    with store.lock(INBOX_LOCK):
        items = _find(store, ids, seen)
        warnings = _withdraw(project, items, unless_in=None)
        _record_each(store, items, "rejected", reviewer, reason=reason, approved_answer=None)
    return Decided("rejected", len(items), warnings=warnings)


def reject_all(
    store: Store, where: Filter, *, reviewer: str | None = None, reason: str | None = None
) -> Decided:
    with store.lock(INBOX_LOCK):
        waiting = in_state("pending") & where.condition()
        return Decided("rejected", _record(store, waiting, "rejected", reviewer, reason=reason))


def _find(store: Store, ids: Sequence[str], seen: str | None) -> list[Feedback]:
    items = [find_feedback(store, name) for name in dict.fromkeys(ids)]
    for item in items:
        if seen not in (None, item.state):
            by = f" by {item.reviewer}" if item.reviewer else ""
            raise InputError(f"It was {item.state}{by} meanwhile, so nothing was changed.")
    return items


def _check_approvable(item: Feedback) -> None:
    if item.question is None:
        raise InputError(
            f"Feedback '{item.id}' has no question: its event '{item.event}' has not arrived, "
            "or holds none."
        )
    if item.best_answer is None:
        raise InputError(
            f"Feedback '{item.id}' has no corrected answer. Write the right one with --answer."
        )


def _approve(store: Store, project: Project, items: list[Feedback], how: Approval) -> Decided:
    items = [replace(item, reviewer=how.reviewer) for item in items]
    decided = Decided("approved", len(items))
    # The file first: if this is cut short, the correction still waits, and approving it again
    # finds its sample there.
    if how.golden:
        source = choose_dataset(project, how.dataset)
        decided.golden = shown_path(project, source.path)
        decided.warnings = add_golden(store, project, source, items, how.keywords)
    decided.warnings += _withdraw(project, items, unless_in=decided.golden)
    edit = {}
    if how.answer is not None:
        [item] = items
        edited = item.approved_answer != item.corrected_answer
        edit = {"approved_answer": item.approved_answer if edited else None}
    _record_each(store, items, "approved", how.reviewer, golden=decided.golden, **edit)
    return decided


def _withdraw(project: Project, items: list[Feedback], *, unless_in: str | None) -> list[str]:
    """Remove the samples that an earlier decision put into a golden dataset."""
    by_file = defaultdict(list)
    for item in items:
        if item.golden not in (None, unless_in):
            by_file[str(item.golden)].append(item.id)
    return [
        f"Sample {name} was taken out of {file}."
        for file, ids in by_file.items()
        for name in remove_golden(project, file, ids)
    ]


def _record_each(
    store: Store, items: list[Feedback], state: str, reviewer: str | None, **values: Any
) -> None:
    for start in range(0, len(items), _IDS_PER_QUERY):
        ids = [item.id for item in items[start : start + _IDS_PER_QUERY]]
        _record(store, column.id.in_(ids), state, reviewer, **values)


def _record(
    store: Store, where: ColumnElement[bool], state: str, reviewer: str | None, **values: Any
) -> int:
    decision = {"state": state, "reviewer": reviewer, "reviewed": datetime.now(UTC)}
    changes = decision | {"golden": None, "reason": None} | values
    with store.write() as connection:
        return connection.execute(update(feedback).where(where).values(changes)).rowcount
