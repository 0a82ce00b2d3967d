from datetime import UTC, datetime, timedelta
from uuid import uuid4

import pytest
from prefect.client.schemas import FlowRun
from prefect.states import Failed

from evalcore.tasks import housekeeping
from evalcore.tasks.flow_runs import SkippedError, alive, keep_state, sole_firing


def test_firings_that_piled_up_run_once(store):
    deployment = uuid4()

    def firing(hours_ago, **fields):
        due = datetime.now(UTC) - timedelta(hours=hours_ago)
        run = FlowRun(flow_id=uuid4(), deployment_id=deployment, expected_start_time=due, **fields)
        return sole_firing(store, run)

    with firing(24), pytest.raises(SkippedError, match="under way"), firing(48):
        pass
    with pytest.raises(SkippedError, match="stands for it"), firing(1):
        pass
    with firing(24, run_count=2):  # Retry, pressed in the UI.
        pass
    with firing(0):
        pass


@pytest.mark.prefect
def test_a_state_that_the_server_missed_is_handed_in_later(prefect, store, project, monkeypatch):
    def tidied():
        housekeeping.end_dead_runs(store, project, str(project.folder))
        return prefect.flow_runs(project.folder)[0]["state"]

    run = FlowRun.model_validate(
        prefect.post(
            "/flow_runs/",
            flow_id=prefect.post("/flows/", name="test")["id"],
            parameters={"project": str(project.folder)},
            state={"type": "RUNNING"},
        )
    )
    with alive(store, run):
        assert tidied()["name"] == "Running"
        keep_state(store, run, Failed(name="GateFailed", message="It got worse."))
    assert tidied()["name"] == "Running"  # It may still be telling the server itself.
    monkeypatch.setattr(housekeeping, "LONGEST_REPORTING", timedelta(0))
    state = tidied()
    assert [state[key] for key in ("type", "name", "message")] == [
        "FAILED",
        "GateFailed",
        "It got worse.",
    ]
