from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import update

from evalcore.errors import InputError
from evalcore.runs.schedules import expect_schedules, mark_covered, overdue_suites
from evalcore.settings.project import find_project
from evalcore.settings.suite import load_suite
from evalcore.store.schema.unattended import schedules

FILE = "suites/shop.yaml"
NIGHT = datetime(2026, 3, 1, 18, tzinfo=UTC)  # 02:00 on the 2nd in Shanghai.


def scheduled(schedule):
    suite = {"dataset": "data.csv", "target": "recorded", "scorers": ["f1"]}
    return {FILE: load_suite(suite | {"name": "shop", "schedule": schedule})}


@pytest.fixture
def shanghai(store):
    """A project whose nightly suite last ran at noon before NIGHT."""
    Path("evalcore.yaml").write_text("timezone: Asia/Shanghai")
    project = find_project()
    expect_schedules(store, project, scheduled("nightly"), [])
    with store.write() as connection:
        connection.execute(update(schedules).values(covered_until=NIGHT - timedelta(hours=14)))
    return project


def test_a_suite_is_overdue_from_an_hour_after_its_time_until_it_runs(store, shanghai):
    assert overdue_suites(store, NIGHT + timedelta(minutes=59)) == []
    [late] = overdue_suites(store, NIGHT + timedelta(minutes=61))
    assert str(late) == "Suite shop is overdue: it should have run at 2026-03-02 02:00 CST."
    mark_covered(store, FILE)
    assert overdue_suites(store) == []


@pytest.mark.parametrize(
    ("schedule", "broken", "overdue"),
    [
        ("0 2 * * *", False, True),
        (None, True, True),
        (None, False, False),
        ("weekly", False, False),
    ],
)
def test_only_a_changed_schedule_clears_the_flag(store, shanghai, schedule, broken, overdue):
    expect_schedules(store, shanghai, {} if broken else scheduled(schedule), [FILE] * broken)
    assert bool(overdue_suites(store)) == overdue


def test_the_list_of_runs_flags_it(shanghai, evalcore):
    outcome = evalcore("runs")
    assert "shop is overdue" in outcome.stdout + outcome.stderr


@pytest.mark.parametrize("schedule", ["0 2 * *", "0 0 2 * * *", "0 25 * * *", "0 0 30 2 *", "2am"])
def test_a_schedule_that_cannot_fire_is_refused(schedule):
    with pytest.raises(InputError, match="schedule"):
        scheduled(schedule)
