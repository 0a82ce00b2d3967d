from pathlib import Path

import pytest

from evalcore.deployments.catalog import project_plans
from evalcore.flows.experiments import experiments_flow
from tests.support.experiments import friendly_is_slow, friendly_wins, take_part, write_experiment
from tests.support.webhook import Webhook


def test_the_flow_is_deployed_hourly(project):
    plans = project_plans(project, on_pool=False)
    assert [plan.cron for plan in plans if plan.flow is experiments_flow] == ["20 * * * *"]


@pytest.mark.prefect
def test_the_flow_announces_once_and_pauses_on_harm(prefect, evalcore, store, tmp_path):
    for name, values in (("tone", friendly_wins), ("slow", friendly_is_slow)):
        evalcore("experiment", "start", write_experiment(name=name, pause_on_harm=True))
        take_part(store, range(300), values, name)
    with Webhook() as hook:
        Path("evalcore.yaml").write_text(f"notify: [{hook.url}]")
        first, second = (evalcore("experiment", "check", "--json").json for _ in range(2))
    assert [(each["experiment"], each["state"]) for each in first + second] == [
        ("slow", "paused"),
        ("tone", "running"),
        ("tone", "running"),
    ]
    assert [message["title"] for message in hook.messages] == [
        "Experiment slow: A guardrail was harmed. Keep the control, plain.",
        "Experiment tone: Ship friendly.",
    ]
    run = prefect.flow_runs(tmp_path)[-1]
    assert (run["state_name"], run["state"]["message"]) == ("Completed", "tone: Ship friendly.")
    [artifact] = prefect.artifacts(run)
    assert "Ship friendly" in artifact["data"]
