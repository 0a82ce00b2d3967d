"""What an earlier release stored opens whole in this one."""

import json
import tarfile
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text

from evalcore.store import database
from evalcore.store.schema import all_tables
from tests.store.keep_store import STORES, succeed
from tests.support.site import crawl, serve


def test_the_migrations_build_the_schema(any_store):
    with any_store.write() as connection:
        all_tables().drop_all(connection)
        connection.execute(text("DROP TABLE alembic_version"))
        database.migrate(connection)
        assert database.stored_revision(connection) == database.REVISION
        assert compare_metadata(MigrationContext.configure(connection), all_tables()) == []


def assert_holds(now, then, where):
    """A later version may show more keys, but nothing less and nothing else."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert_holds(now[key], value, f"{where}.{key}")
    elif isinstance(then, list):
        for at, pair in enumerate(zip(now, then, strict=True)):
            assert_holds(*pair, f"{where}[{at}]")
    else:
        assert now == (pytest.approx(then) if isinstance(then, float) else then), where


@pytest.mark.parametrize("kept", sorted(STORES.iterdir()), ids=lambda path: path.name)
def test_a_released_store_opens_whole(kept, tmp_path):
    with tarfile.open(kept) as archive:
        archive.extractall(filter="data")
    shown = json.loads(Path("shown.json").read_text().replace("STORE", f"{tmp_path}/.evalcore"))
    for line, then in shown.items():
        assert_holds(succeed(line), then, line)
    with serve(tmp_path) as site:
        assert any("退货期限" in page for page in crawl(site.client("owner")).values())

    comparison = succeed("run faq")["comparison"]
    assert (comparison["paired"], comparison["scores"]["f1"]["diff"]) == (4, 0)
    assert succeed("monitor logs")["events"] == 0
    before = Path("training/train.jsonl").read_bytes()
    succeed("feedback export --format dpo --out again")
    assert Path("again/train.jsonl").read_bytes() == before != b""
