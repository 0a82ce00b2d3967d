"""`evalcore up` with the server that it starts itself."""

import os
import signal
import sqlite3
import time
from contextlib import closing
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo

import httpx
import pytest

from tests.support.browser import sign_in
from tests.support.experiments import friendly_wins, take_part, write_experiment
from tests.support.prefect_server import wait_for
from tests.support.suites import stored_bytes
from tests.support.up import CARELESS, GOOD, SAMPLES, STUCK, needs_proc, up

pytestmark = [pytest.mark.prefect, pytest.mark.timeout(600)]

KEY = "an-unremarkable-credential"
SHIP = "Experiment tone: Ship friendly."


def check_server_is_private(running):
    with httpx.Client(base_url=running.ui_url, trust_env=False) as stranger:
        assert stranger.base_url.host == "127.0.0.1"
        assert stranger.post("/api/flow_runs/filter", json={}).status_code == 401
        asking = {"Origin": "https://example.com", "Access-Control-Request-Method": "POST"}
        preflight = stranger.options("/api/flow_runs/filter", headers=asking)
        assert "access-control-allow-origin" not in preflight.headers
    settings = running.prefect.http.get("/admin/settings").json()
    assert settings["server"]["analytics_enabled"] is False
    assert running.prefect.password not in running.output


def check_pages(page, running, runs, link):
    origins = set()
    page.on("request", lambda request: origins.add(httpx.URL(request.url).host))
    page.set_default_timeout(90_000)
    sign_in(page, running.web_link)
    page.goto(link)
    page.get_by_text("exact_match fell").first.wait_for()

    page.goto(running.ui_url)
    page.locator("input").fill(running.prefect.password)
    page.keyboard.press("Enter")
    page.wait_for_url(lambda url: "login" not in url)
    for run in runs:
        page.goto(f"{running.ui_url}/v2/runs/flow-run/{run['id']}?tab=Artifacts")
        for text in (run["name"], run["state_name"], f"report-{run['name'].split()[0]}"):
            page.get_by_text(text, exact=True).first.wait_for()
    assert origins - {""} == {"127.0.0.1"}


@pytest.mark.browser
def test_a_schedule_fires_and_a_careless_edit_fails_aloud(shop, evalcore, chromium, monkeypatch):
    monkeypatch.setenv("SHOP", KEY)
    shop.configure(timezone="Asia/Shanghai", heartbeat_url=f"{shop.hook.url}/alive")
    shop.write_suite("support", target={"api_key_env": "SHOP"}, on_change=True)
    with up() as running:
        check_server_is_private(running)
        assert "support has no baseline" in running.output
        again = evalcore("up")
        assert (again.status, "already running" in again.stderr) == (2, True)
        first = evalcore("run", "support")
        assert (first.status, "the server of `evalcore up`" in first.stderr) == (0, True)

        hour = datetime.now(ZoneInfo("Asia/Shanghai")).hour
        shop.write_suite("nightly", schedule=f"* {hour},{(hour + 1) % 24} * * *")
        scheduled = running.prefect.wait_for_run(
            shop.folder, "nightly on schedule", "Completed", 180
        )
        shop.write_suite("nightly")
        running.wait_for_output("nightly runs on request")
        assert {call.path for call in shop.hook.calls} == {"/alive"}

        shop.prompt.write_text(CARELESS)
        edited = time.time()
        failed = running.prefect.wait_for_run(shop.folder, "support after a change", "GateFailed")
        crowding = max(1, os.getloadavg()[0] / os.cpu_count())
        assert time.time() - edited < 30 * crowding
        [message] = shop.hook.messages
        assert message["title"] == "evalcore: support failed"
        assert "exact_match fell from 1.000 to 0.000" in message["message"]
        assert "Whatever" not in message["message"]
        # Before the browser comes: Prefect logs a traceback for each request that a page abandons.
        assert "Traceback" not in Path(".evalcore/prefect/server.log").read_text()
        with chromium.new_page() as page:
            check_pages(page, running, [scheduled, failed], message["message"].split()[-1])

        assert running.signal_group(signal.SIGTERM) == 0
    assert len(shop.hook.messages) == 1
    assert "Traceback" not in running.output
    for address in (running.ui_url, running.web_link):
        with pytest.raises(httpx.ConnectError):
            httpx.get(address, trust_env=False)
    assert shop.endpoint.received[0].headers["authorization"] == f"Bearer {KEY}"
    for secret in (KEY, shop.hook.url):
        assert secret.encode() not in stored_bytes() + running.log.read_bytes()


def let_three_nights_pass():
    """Move the runs that the scheduler has planned, and one of the experiments', into the past."""
    with closing(sqlite3.connect(".evalcore/prefect/prefect.db")) as database, database:
        database.execute(
            "UPDATE flow_run SET idempotency_key = id,"
            " expected_start_time = datetime(expected_start_time, '-3 days'),"
            " next_scheduled_start_time = datetime(next_scheduled_start_time, '-3 days')"
            " WHERE state_type = 'SCHEDULED' AND (parameters LIKE '%nightly%' OR id = ("
            "  SELECT run.id FROM flow_run run JOIN flow ON flow.id = run.flow_id"
            "  WHERE flow.name = 'experiments' AND state_type = 'SCHEDULED'))"
        )
        database.execute(
            "UPDATE flow_run SET end_time = datetime('now', '-91 days') WHERE name = 'long ago'"
        )
        database.execute(
            "UPDATE flow_run_state"
            " SET state_details = json_remove(state_details, '$.scheduled_time')"
        )


@needs_proc
def test_after_a_power_cut_work_resumes_and_missed_nights_run_once(shop, evalcore, store):
    far_from_now = (datetime.now(ZoneInfo("UTC")).hour + 12) % 24
    shop.write_suite("nightly", schedule=f"0 {far_from_now} * * *")
    shop.write_suite("support", on_change=True)
    assert evalcore("run", "support").status == 0

    def planned():
        waiting = running.prefect.post("/flow_runs/filter")
        return [run for run in waiting if "nightly" in run["parameters"].get("suite", "")]

    with up() as running:
        wait_for(lambda: len(planned()) == 3)
        flow = planned()[0]["flow_id"]
        old = running.prefect.post(
            "/flow_runs/", flow_id=flow, name="long ago", state={"type": "COMPLETED"}
        )
        shop.prompt.write_text(STUCK)
        wait_for(lambda: shop.saved_answers() == SAMPLES - 1)
        os.kill(running.first_child, signal.SIGKILL)
        running.signal_group(signal.SIGKILL)
    let_three_nights_pass()
    shop.unstuck.set()
    evalcore("experiment", "start", write_experiment())
    take_part(store, range(300), friendly_wins)

    with up() as running:
        prefect = running.prefect
        prefect.wait_for_run(shop.folder, "support after a change", "Crashed")
        prefect.wait_for_run(shop.folder, "support after a change", "Completed")
        prefect.wait_for_run(shop.folder, "nightly on schedule", "Completed")
        states = [run["state_name"] for run in planned() if run["state_type"] != "SCHEDULED"]
        assert sorted(states) == ["Completed", "Missed", "Missed"]
        prefect.wait_for_run(shop.folder, "experiments", "Completed")
        wait_for(lambda: SHIP in shop.titles)
        wait_for(lambda: prefect.http.get(f"/flow_runs/{old['id']}").status_code == 404)
        assert running.signal_group(signal.SIGTERM) == 0
    titles = shop.titles
    titles.remove(SHIP)
    assert titles == ["evalcore: support crashed", "evalcore: support passes again"]
    # The night's run, the interrupted run, and again only the question that was under way.
    assert len(shop.asked(STUCK)) == SAMPLES + SAMPLES + 1
    assert len(shop.asked(GOOD)) == SAMPLES
