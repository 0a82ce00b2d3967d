"""Every feature with its files on S3 and its state in PostgreSQL."""

from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.store.keep_store import READING, WRITING, succeed, write_project
from tests.support.cluster import S3Server
from tests.support.site import crawl, serve

pytestmark = pytest.mark.cluster


@pytest.fixture(scope="module")
def s3(tmp_path_factory):
    with ExitStack() as stack:
        yield S3Server(stack, tmp_path_factory.mktemp("s3"))


@pytest.fixture
def remote(s3, tmp_path, postgres_server, monkeypatch):
    for name, value in s3.environment.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("EVALCORE_STORE", f"s3://{s3.bucket}/{tmp_path.name}")
    monkeypatch.setenv("EVALCORE_DATABASE_URL", postgres_server.new_database())
    write_project()


def test_the_loop_works_and_its_backup_shows_the_same(remote, tmp_path, monkeypatch):
    for line in WRITING:
        succeed(line)
    with serve(tmp_path) as site:
        assert any("退货期限" in page for page in crawl(site.client("owner")).values())
    assert "在隐私页面注销" in Path("training/train.jsonl").read_text("utf-8")
    assert succeed("feedback erase u1 --yes")["events"] == 1
    shown = {line: succeed(line) for line in READING if line != "runs"}

    succeed("backup copy")
    monkeypatch.setenv("EVALCORE_STORE", "copy")
    monkeypatch.delenv("EVALCORE_DATABASE_URL")
    assert {line: succeed(line) for line in shown} == shown
    assert succeed("run faq")["comparison"]["paired"] == 4


def test_an_event_is_not_acknowledged_while_the_database_is_down(remote, tmp_path, postgres_server):
    event = [{"id": "e1", "input": "Hello?", "output": "Hello."}]
    with serve(tmp_path) as site:
        application = site.client("application")
        postgres_server.stop()
        try:
            assert application.post("/v1/events", json=event).status_code == 503
        finally:
            postgres_server.start()
        assert application.post("/v1/events", json=event).json()["accepted"] == 1
