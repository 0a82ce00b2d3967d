"""Which outcomes of unattended runs are worth a message, and what it says."""

from dataclasses import dataclass, replace
from datetime import datetime

from sqlalchemy import select

from evalcore.notify.outbox import Message, enqueue
from evalcore.runs.records import Run
from evalcore.runs.schedules import Overdue, overdue_suites
from evalcore.settings.project import Project
from evalcore.store.cache import content_key
from evalcore.store.schema.unattended import last_outcomes
from evalcore.store.services import web_link
from evalcore.store.store import Store

MAX_REASONS = 3
_HEADLINES = {"passed": "passes again", "failed": "failed", "incomplete": "is incomplete"}
_CAUSES = {"schedule": "Scheduled run", "change": "Run after a change"}


@dataclass(frozen=True)
class Breakdown:
    subject: str
    cause: str
    kind: str
    """Equal for breakdowns that would tell people nothing new."""
    link: str
    suite_file: str | None


def _last_outcome(store: Store, file: str) -> str | None:
    query = select(last_outcomes.c.outcome).where(last_outcomes.c.file == file)
    with store.read() as connection:
        outcome: str | None = connection.scalar(query)
    return outcome


def _remember(store: Store, file: str, outcome: str) -> None:
    insert = store.insert(last_outcomes).values(file=file, outcome=outcome)
    with store.write() as connection:
        connection.execute(
            insert.on_conflict_do_update(index_elements=["file"], set_={"outcome": outcome})
        )


def announce_verdict(store: Store, project: Project, file: str, run: Run, link: str | None) -> None:
    """Queue a message if the verdict differs from that of the suite's last unattended run.

    Runs by hand do not count: nobody else heard of them. Before the first run, all is well.
    """
    before = _last_outcome(store, file)
    if run.verdict is None or run.verdict == (before or "passed"):
        return
    reasons = run.summary()["reasons"]
    history = f" The one before: {before}." if before else ""
    lines = [f"{_CAUSES[run.trigger]}: {run.id}.{history}", *reasons[:MAX_REASONS]]
    if len(reasons) > MAX_REASONS:
        lines.append(f"The report has {len(reasons) - MAX_REASONS} more.")
    message = Message(
        f"verdict:{run.id}:{run.verdict}",
        f"evalcore: {run.suite} {_HEADLINES[run.verdict]}",
        "\n".join(lines),
        web_link(project, f"/runs/{run.id}") or link or run.report,
    )
    enqueue(store, project, message)
    _remember(store, file, run.verdict)


def announce_breakdown(store: Store, project: Project, breakdown: Breakdown) -> None:
    """Queue a message that unattended work came to no result.

    One kind is told once a day, or an hourly flow with a broken file would flood the channel.
    """
    today = datetime.now(project.zone).date()
    key = f"breakdown:{today}:{content_key(breakdown.subject, breakdown.kind)}"
    title = f"evalcore: {breakdown.subject} crashed"
    message = Message(key, title, breakdown.cause, breakdown.link)
    with store.lock("breakdowns"):  # The runner and the housekeeping may both see one death.
        is_new = enqueue(store, project, message)
        if breakdown.suite_file is None:
            return
        if not is_new and _last_outcome(store, breakdown.suite_file) != "crashed":
            # The last thing that people heard was a verdict, so this is news again.
            enqueue(store, project, replace(message, key=f"{key}:{breakdown.link}"))
        _remember(store, breakdown.suite_file, "crashed")


def announce_overdue(store: Store, project: Project) -> list[Overdue]:
    """Queue one message for each suite that has become overdue, and return those suites."""
    return [
        late
        for late in overdue_suites(store)
        if enqueue(
            store,
            project,
            Message(
                f"overdue:{late.suite}:{late.due.isoformat()}",
                f"evalcore: {late.suite} is overdue",
                str(late),
                web_link(project, "/"),
            ),
        )
    ]
