"""Which outcomes of unattended runs are worth a message, and what it says."""

from datetime import UTC, datetime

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
    query = select(last_outcomes.c.outcome).where(last_outcomes.c.file == file)
    with store.read() as connection:
        before = connection.scalar(query) or "passed"
    if run.verdict is None or run.verdict == before:
        return
    reasons = run.summary()["reasons"]
    lines = [f"{_CAUSES[run.trigger]}: {run.id}. Before: {before}.", *reasons[:MAX_REASONS]]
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


def announce_breakdown(
    store: Store, project: Project, *, subject: str, cause: str, link: str | None, file: str | None
) -> None:
    """Queue a message that unattended work crashed, and remember that of the suite in `file`.

    The same cause is told once a day, or an hourly flow with a broken file would flood the channel.
    """
    query = select(last_outcomes.c.outcome).where(last_outcomes.c.file == file)
    with store.read() as connection:
        recovered = file is not None and connection.scalar(query) != "crashed"
    day = f"breakdown:{datetime.now(UTC).date()}:{content_key(subject, cause)}"
    title = f"evalcore: {subject} crashed"
    if not enqueue(store, project, Message(day, title, cause, link)) and recovered:
        # The last thing that people heard was a verdict, so this is news again.
        enqueue(store, project, Message(f"{day}:{link}", title, cause, link))
    if file is not None:
        _remember(store, file, "crashed")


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
