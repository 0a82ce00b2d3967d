import shutil
import threading
from pathlib import Path

import evalcore as library
from evalcore.models.threads import in_daemon_thread
from tests.support.endpoint import echo
from tests.support.suites import model, write_suite


def test_a_backup_taken_during_a_run_restores_and_resumes(
    evalcore, endpoint, any_store, monkeypatch, request
):
    suite = write_suite(model(endpoint, concurrency=1), 200)
    first = library.evaluate(suite)
    halfway, backed_up = threading.Event(), threading.Event()

    def pause_halfway(body):
        if len(endpoint.received) == 301:
            halfway.set()
            backed_up.wait(60)
        return echo(body)

    endpoint.script = pause_halfway
    live = in_daemon_thread(lambda: library.evaluate(suite))
    assert halfway.wait(60)
    assert evalcore("backup", "copy").status == 0
    backed_up.set()
    second = live.result()

    shutil.rmtree(".evalcore")
    monkeypatch.setenv("EVALCORE_STORE", str(Path("elsewhere").resolve()))
    if any_store.is_postgres:
        monkeypatch.setenv(
            "EVALCORE_DATABASE_URL", request.getfixturevalue("postgres_server").new_database()
        )
    assert evalcore("backup", "copy", "--restore").status == 0
    endpoint.received.clear()
    resumed = library.evaluate(suite)
    assert (resumed.run.id, len(endpoint.requests)) == (second.run.id, 100)
    assert resumed.summary["comparison"]["baseline"] == first.run.id
    assert resumed.summary["comparison"]["paired"] == 200
    assert evalcore("rescore", first.run.id).status == 0


def test_nothing_is_overwritten(evalcore, endpoint):
    library.evaluate(write_suite(model(endpoint), 1))
    assert evalcore("backup", "copy").status == 0
    assert "is not empty" in evalcore("backup", "copy").stderr
    assert "already holds data" in evalcore("backup", "copy", "--restore").stderr
    assert "inside the store" in evalcore("backup", ".evalcore/copy").stderr
    assert "not a backup" in evalcore("backup", "nothing", "--restore").stderr
