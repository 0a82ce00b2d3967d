"""`evalcore deploy` and prefect.yaml, with a real process worker."""

import os
import subprocess
import sys
from importlib.resources import files
from pathlib import Path

import pytest

from evalcore.flows.base import run_flow
from evalcore.flows.housekeeping import housekeeping_flow
from tests.support.up import CARELESS, Process

PREFECT = [sys.executable, "-m", "prefect", "--no-prompt"]
SHIPPED = files("evalcore.deployments") / "prefect.yaml"


def test_the_shipped_file_is_that_of_the_example(evalcore):
    evalcore("init", ".")
    assert evalcore("deploy", "--yaml", "prefect.yaml", "--folder", "{{ $PWD }}").status == 0
    assert SHIPPED.read_text() == Path("prefect.yaml").read_text(), "Write it again, as above."


def test_nothing_is_deployed_without_a_server_or_from_broken_files(evalcore, shop):
    assert "PREFECT_API_URL" in evalcore("deploy").stderr
    shop.write_suite("support", schedule="at night")
    outcome = evalcore("deploy", "--yaml", "out.yaml")
    assert (outcome.status, "five cron fields" in outcome.stderr) == (2, True)
    assert not Path("out.yaml").exists()


@pytest.mark.prefect
def test_both_ways_register_the_same(prefect, evalcore, tmp_path):
    def registered():
        deployments = {
            (each["entrypoint"], each["name"]): [
                each["parameters"],
                each["work_pool_name"],
                each["job_variables"],
                [(one["schedule"], one["parameters"]) for one in each["schedules"]],
            ]
            for each in prefect.deployments(tmp_path)
        }
        triggers = {
            each["name"]: (each["trigger"]["match"], each["actions"][0]["parameters"])
            for each in prefect.post("/automations/filter")
        }
        return deployments, triggers

    evalcore("init", ".")
    assert evalcore("deploy").status == evalcore("deploy").status == 0
    deployments, triggers = registered()
    nightly = deployments["evalcore.flows.evaluation.evaluation_flow", "support"]
    assert nightly[-1][0][0]["cron"] == "0 2 * * *"
    assert "Run support after a change" in triggers
    prefect.delete_deployments(tmp_path)

    command = [*PREFECT, "deploy", "--all", "--prefect-file", str(SHIPPED)]
    subprocess.run(command, env=os.environ | {"PWD": str(tmp_path)}, check=True)
    assert registered() == (deployments, triggers)


@pytest.mark.prefect
@pytest.mark.timeout(600)
def test_a_worker_notices_a_change_and_runs_it(prefect, evalcore, shop):
    Path("tasks.py").write_text("raise SystemExit('The user has a tasks.py too.')")
    shop.write_suite("support", on_change=True)
    assert evalcore("run", "support", "--no-prefect").status == 0
    assert evalcore("deploy", "--pool", "shop").status == 0
    run_flow(housekeeping_flow, str(shop.folder))
    shop.prompt.write_text(CARELESS)

    [housekeeping] = [
        each for each in prefect.deployments(shop.folder) if "housekeeping" in each["entrypoint"]
    ]
    prefect.post(f"/deployments/{housekeeping['id']}/create_flow_run")
    environment = os.environ | {"PREFECT_WORKER_QUERY_SECONDS": "1"}
    with Process([*PREFECT, "worker", "start", "--pool", "shop"], "worker.log", environment):
        run = prefect.wait_for_run(shop.folder, "support after a change", "GateFailed", 240)
    assert run["work_pool_name"] == "shop"
    assert shop.titles == ["evalcore: support failed"]
    assert shop.hook.messages[0]["message"].endswith(run["id"])


def test_a_project_with_only_feedback_is_deployed(evalcore):
    assert "no suite" in evalcore("deploy", "--yaml", "out.yaml").stderr
    Path("feedback.csv").write_text("question,answer,rating\nOpen?,Yes.,5\n")
    evalcore("feedback", "import", "feedback.csv")
    assert evalcore("deploy", "--yaml", "out.yaml").status == 0
    assert "name: weekly" in Path("out.yaml").read_text()
