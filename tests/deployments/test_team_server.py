"""`evalcore up` with the server in PREFECT_API_URL."""

import os
import signal
from pathlib import Path

import pytest

from tests.support.prefect_server import wait_for
from tests.support.up import CARELESS, GOOD, SAMPLES, STUCK, up

pytestmark = [pytest.mark.prefect, pytest.mark.timeout(600)]

CHANGE = "support after a change"


def change_states(prefect, shop):
    """A slow server is sent an event twice, and the second run is then skipped."""
    runs = [run for run in prefect.flow_runs(shop.folder) if "suite" in run["parameters"]]
    return [
        run["state_name"]
        for run in runs
        if run["state_type"] != "PENDING" and run["state_name"] != "Skipped"
    ]


def test_each_real_change_gets_one_run(prefect, shop, evalcore):
    shop.write_suite("support", on_change=True)
    assert evalcore("run", "support", "--no-prefect").status == 0
    with up() as running:
        shop.prompt.touch()
        shop.write_suite("added")  # By the time that this is seen, so is the touch.
        running.wait_for_output("added runs on request")

        for draft in ("T", "Take", STUCK):
            shop.prompt.write_text(draft)
        wait_for(lambda: "q19" in shop.asked(STUCK))
        assert change_states(prefect, shop) == ["Running"]

        shop.prompt.write_text(CARELESS)
        prefect.wait_for_run(shop.folder, CHANGE, "GateFailed")
        prefect.wait_for_run(shop.folder, CHANGE, "Cancelled")
        assert running.signal_group(signal.SIGTERM) == 0

    shop.prompt.write_text(GOOD)
    with up() as running:
        prefect.wait_for_run(shop.folder, CHANGE, "Completed")
        assert running.signal_group(signal.SIGTERM) == 0
    assert change_states(prefect, shop) == ["Cancelled", "GateFailed", "Completed"]
    assert shop.titles == ["evalcore: support failed", "evalcore: support passes again"]
    assert len(shop.endpoint.requests) == 4 * SAMPLES


def test_stopping_just_after_a_verdict_does_not_erase_it(prefect, shop):
    Path("app.py").write_text(
        "import time\n"
        "from prefect.client.orchestration import SyncPrefectClient as Client\n"
        "tell = Client.set_flow_run_state\n"
        "# The server has the final state, but its reply is slow to arrive.\n"
        "Client.set_flow_run_state = lambda *a, **k: (tell(*a, **k), time.sleep(20))[0]\n"
        "def answer(question):\n"
        "    return 'Whatever.'\n"
    )
    Path("suites/support.yaml").write_text(
        "{dataset: ../samples.jsonl, target: {python: '../app.py:answer'}, scorers: [f1],"
        " gate: {min: {f1: 0.5}}, watch: ../prompt.md, on_change: true}"
    )
    with up() as running:
        shop.prompt.write_text(CARELESS)
        prefect.wait_for_run(shop.folder, CHANGE, "GateFailed")
        assert running.signal_group(signal.SIGTERM) == 0
    with up() as running:
        assert change_states(prefect, shop) == ["GateFailed"]
        assert running.signal_group(signal.SIGTERM) == 0


def test_a_killed_run_is_announced_and_ctrl_c_is_not(prefect, shop):
    Path("app.py").write_text(
        "import os, pathlib, time\n"
        "def answer(question):\n"
        "    pathlib.Path(f'pid-{os.getpid()}').touch()\n"
        "    time.sleep(600)\n"
    )
    Path("suites/support.yaml").write_text(
        "{dataset: ../samples.jsonl, target: {python: '../app.py:answer'}, scorers: [f1],"
        " watch: ../prompt.md, on_change: true}"
    )
    shop.hook.status = 500
    with up() as running:
        shop.prompt.write_text(CARELESS)
        [mark] = wait_for(lambda: list(Path().glob("pid-*")))
        os.kill(int(mark.name.removeprefix("pid-")), signal.SIGKILL)
        crashed = prefect.wait_for_run(shop.folder, CHANGE, "Crashed")
        running.wait_for_output("The message is kept")
        shop.hook.status = 200

        shop.prompt.write_text(GOOD)
        wait_for(lambda: len(list(Path().glob("pid-*"))) == 2 and shop.titles)
        assert running.signal_group(signal.SIGINT) == 0
    assert change_states(prefect, shop) == ["Crashed", "Cancelled"]
    assert shop.titles == ["evalcore: support crashed"]
    assert shop.hook.messages[0]["message"].endswith(crashed["id"])
    assert "Traceback" not in running.output


def test_deployments_follow_the_files(prefect, shop):
    def crons():
        return {
            each["name"].partition("-")[0]: [one["schedule"]["cron"] for one in each["schedules"]]
            for each in prefect.deployments(shop.folder)
            if "suite" in each["parameters"]
        }

    def triggers():
        names = [each["name"] for each in prefect.post("/automations/filter")]
        return [name for name in names if "售后" in name]

    shop.write_suite("售后", schedule="0 3 1 1 *", on_change=True)
    shop.write_suite("broken", schedule="0 4 1 1 *")
    shop.write_suite("gone")
    with up() as running:
        assert crons() == {"售后": ["0 3 1 1 *"], "broken": ["0 4 1 1 *"], "gone": []}
        assert len(triggers()) == 1
        shop.write_suite("售后")
        shop.write_suite("broken", schedual="0 5 1 1 *")
        Path("suites/gone.yaml").unlink()
        running.wait_for_output("Did you mean 'schedule'")
        running.wait_for_output("Removed the deployment gone")
        assert crons() == {"售后": [], "broken": ["0 4 1 1 *"]}
        assert triggers() == []
        assert running.signal_group(signal.SIGTERM) == 0
