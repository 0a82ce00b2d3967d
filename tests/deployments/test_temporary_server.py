import json
import os
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from tests.support.command import EVALCORE
from tests.support.prefect_server import wait_for
from tests.support.up import STUCK, Process, needs_proc

pytestmark = [pytest.mark.prefect, pytest.mark.timeout(600)]

RUN = [*EVALCORE, "run", "support", "--prefect", "--json"]


@needs_proc
def test_it_records_every_task_and_its_loss_costs_no_result(shop, monkeypatch):
    shop.write_suite("support")
    foreign = shop.folder / "another-server.db"
    monkeypatch.setenv("PREFECT_API_DATABASE_CONNECTION_URL", f"sqlite+aiosqlite:///{foreign}")
    done = subprocess.run(RUN, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout)["verdict"] == "passed"
    assert len(done.stderr.splitlines()) <= 4, done.stderr
    assert not foreign.exists()
    with closing(sqlite3.connect(".evalcore/prefect/prefect.db")) as database:
        tasks = dict(database.execute("SELECT name, state_name FROM task_run"))
    names = ["load", "invoke 1-20", "score 1-20", "merge", "gate", "report", "publish"]
    assert tasks == dict.fromkeys(names, "Completed")

    monkeypatch.setenv("PREFECT_CLIENT_MAX_RETRIES", "1")
    shop.prompt.write_text(STUCK)
    with Process(RUN, "run.log") as running:
        wait_for(lambda: "q19" in shop.asked(STUCK), 240)
        os.kill(running.first_child, signal.SIGKILL)
        shop.unstuck.set()
        assert running.process.wait(120) == 0
    assert "The work is done and saved" in running.output
    assert '"verdict": "passed"' in running.output
    assert "Traceback" not in running.output
