from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import update

from evalcore.runs.records import lock_name
from evalcore.store.cache import Cache
from evalcore.store.schema.calls import cache
from evalcore.store.schema.runs import runs
from tests.support.reviews import answers, run_recorded, succeed

LONG_AGO = datetime.now(UTC) - timedelta(days=200)


@pytest.fixture
def old_runs(any_store):
    """Five runs of one suite, oldest first. The first is the baseline."""
    made = [run_recorded(answers(4)) for _ in range(5)]
    with any_store.write() as connection:
        for day, run in enumerate(made):
            then = LONG_AGO + timedelta(days=day)
            connection.execute(update(runs).where(runs.c.id == run).values(started=then))
    return made


def test_baselines_reviews_live_runs_and_the_newest_stay(old_runs, any_store):
    baseline, reviewed, plain, live, newest = old_runs
    succeed("review", "create", "r", "--run", reviewed)
    with any_store.lock(lock_name(live)):
        assert succeed("runs", "prune", "--keep", 1, "--dry-run")["runs"] == [plain]
        assert Path(any_store.location("runs", plain)).exists()
        assert succeed("runs", "prune", "--keep", 1)["runs"] == [plain]
    left = {path.name for path in Path(any_store.location("runs")).iterdir()}
    assert left == {baseline, reviewed, live, newest}
    assert succeed("run", "suite.yaml")["comparison"]["baseline"] == baseline


def test_only_cache_entries_that_nothing_has_read_for_long_go(store):
    entries = Cache(store)
    entries.put({"unused": b"1", "read again": b"2"})
    with store.write() as connection:
        connection.execute(update(cache).values(used=LONG_AGO))
    entries.put({"new": b"3"})
    entries.get(["read again"])
    assert succeed("runs", "prune")["cache_entries"] == 1
    assert set(entries.get(["unused", "read again", "new"])) == {"read again", "new"}
