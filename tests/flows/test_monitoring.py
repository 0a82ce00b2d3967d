from pathlib import Path

import pytest

from evalcore.deployments.catalog import project_plans
from evalcore.flows.monitoring import monitor_flow
from evalcore.settings.project import find_project
from tests.support.monitoring import RESPONSE_TIME, hourly, write_log, write_monitor


@pytest.mark.prefect
def test_a_call_is_a_flow_with_a_task_for_each_step_and_a_dashboard(prefect, evalcore, tmp_path):
    write_log(hourly([1] * 14 + [20], 10, noise=0.1, model="<b>bo@example.org", input="secret"))
    write_monitor({"time": RESPONSE_TIME}, by="model")
    result = evalcore("monitor", "live.yaml", "--json").json
    assert (result["events"], result["incidents"][0]["level"]) == (150, "critical")
    (run,) = prefect.flow_runs(tmp_path)
    assert (run["name"], run["state_name"]) == ("monitor live", "Completed")
    assert [task["name"] for task in prefect.task_runs(run, at_least=5)] == [
        *("read logs", "check windows", "announce incidents", "compact events"),
        "publish dashboard",
    ]
    (artifact,) = prefect.artifacts(run)
    assert set("•░╌▲") <= set(artifact["data"]) and "time rose from" in artifact["data"]
    assert not any(text in artifact["data"] for text in ("<b>", "example.org", "secret"))


def test_each_monitor_is_deployed_hourly_once_its_grace_is_over(evalcore):
    evalcore("init")
    write_monitor(file="monitors/patient.yaml", grace="20m")
    write_monitor(file="monitors/quick.yaml", window="5m", schedule="*/5 * * * *")
    plans = project_plans(find_project(Path.cwd()), on_pool=False)
    assert {plan.name: plan.cron for plan in plans if plan.flow is monitor_flow} == {
        "production": "5 * * * *",
        "patient": "20 * * * *",
        "quick": "*/5 * * * *",
    }
    assert "There are no events" in evalcore("monitor", "production", "--no-prefect").stdout
