"""Which scheduled suites have not run when they should have."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from sqlalchemy import delete, select, update

from evalcore.runs.records import is_active, list_runs
from evalcore.settings.project import Project
from evalcore.settings.schedule import next_firing
from evalcore.settings.suite import Suite
from evalcore.store.schema.unattended import schedules
from evalcore.store.store import Store

GRACE = timedelta(hours=1)


@dataclass(frozen=True)
class Overdue:
    suite: str
    due: datetime
    """The first firing that gave no verdict, in the schedule's time zone."""

    def __str__(self) -> str:
        return f"Suite {self.suite} is overdue: it should have run at {self.due:%Y-%m-%d %H:%M %Z}."


def expect_schedules(
    store: Store, project: Project, suites: Mapping[str, Suite], broken: Collection[str]
) -> None:
    """Expect runs of these suites, by file, from now on. A broken file keeps its old schedule."""
    wanted = {
        file: (suite.name, suite.schedule, project.settings.timezone)
        for file, suite in suites.items()
        if suite.schedule
    }
    now = datetime.now(UTC)
    with store.write() as connection:
        for row in connection.execute(select(schedules)).all():
            if wanted.get(row.file) == (row.suite, row.cron, row.timezone):
                del wanted[row.file]
            elif row.file not in broken:
                connection.execute(delete(schedules).where(schedules.c.file == row.file))
        for file, (name, cron, zone) in wanted.items():
            values = {"suite": name, "cron": cron, "timezone": zone, "covered_until": now}
            insert = store.insert(schedules).values(file=file, **values)
            connection.execute(insert.on_conflict_do_nothing())


def mark_covered(store: Store, file: str) -> None:
    """Record that a scheduled run of the suite has just come to a verdict."""
    this = update(schedules).where(schedules.c.file == file)
    with store.write() as connection:
        connection.execute(this.values(covered_until=datetime.now(UTC)))


def overdue_suites(store: Store, now: datetime | None = None) -> list[Overdue]:
    """Return the suites whose scheduled run is over an hour late and is not under way."""
    with store.read() as connection:
        rows = connection.execute(select(schedules).order_by(schedules.c.suite)).all()
    late = [
        Overdue(row.suite, next_firing(row.cron, ZoneInfo(row.timezone), row.covered_until))
        for row in rows
    ]
    limit = (now or datetime.now(UTC)) - GRACE
    return [each for each in late if each.due < limit and not _under_way(store, each.suite)]


def _under_way(store: Store, suite: str) -> bool:
    return any(
        run.trigger == "schedule" and run.verdict is None and is_active(store, run.id)
        for run in list_runs(store, suite=suite, limit=20)
    )
