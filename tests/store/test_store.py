import json
from pathlib import Path

import pytest
from sqlalchemy import text

from evalcore.errors import InputError
from evalcore.store import files
from evalcore.store.cache import Cache
from evalcore.store.locks import LockBusyError
from evalcore.store.store import Store
from tests.support.command import free_port


def test_a_failed_write_publishes_nothing(store):
    location = store.location("a", "b.txt")
    files.write_bytes(location, b"old")
    with pytest.raises(RuntimeError), files.publish(location) as file:
        file.write(b"half")
        raise RuntimeError
    assert [path.read_bytes() for path in Path(location).parent.iterdir()] == [b"old"]


def test_a_lock_is_exclusive_until_released(any_store):
    with any_store.lock("x"), pytest.raises(LockBusyError), any_store.lock("x", wait=False):
        pass
    with any_store.lock("x", wait=False), any_store.lock("y", wait=False):
        pass


def test_a_snapshot_ignores_later_writes(any_store):
    count = text("SELECT count(*) FROM cache")
    with any_store.snapshot() as connection:
        assert connection.scalar(count) == 0
        Cache(any_store).put({"key": b"\x00"})
        assert connection.scalar(count) == 0
    assert Cache(any_store).get(["key", "other"]) == {"key": b"\x00"}


def test_the_store_is_private_and_git_ignored(store):
    assert Path(store.root).stat().st_mode & 0o077 == 0
    assert Path(store.root, ".gitignore").read_text() == "*\n"


def test_either_half_from_a_newer_version_is_refused(store):
    with store.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(InputError, match="newer evalcore"):
        Store(store.root)
    Path("other").mkdir()
    Path("other/format.json").write_text(json.dumps({"version": 99}))
    with pytest.raises(InputError, match="newer evalcore"):
        Store("other")


def test_a_database_that_is_down_is_incomplete_and_hides_its_password(evalcore, monkeypatch):
    monkeypatch.setenv(
        "EVALCORE_DATABASE_URL", f"postgresql://me:hunter2@127.0.0.1:{free_port()}/db"
    )
    outcome = evalcore("runs")
    assert outcome.status == 3
    assert "The database failed" in outcome.stderr
    assert "hunter2" not in outcome.stderr


def test_s3_needs_postgres():
    with pytest.raises(InputError, match="EVALCORE_DATABASE_URL"):
        Store("s3://bucket/store")


@pytest.mark.parametrize("name", ["evalcore.db", "format.json"])
def test_a_damaged_store_is_named_without_a_traceback(evalcore, tmp_path, name):
    evalcore("runs")
    (tmp_path / ".evalcore" / name).write_text("junk" * 100)
    outcome = evalcore("runs")
    assert (outcome.status, "damaged" in outcome.stderr) == (2, True)
