import json
import logging
import os
from pathlib import Path

import numpy as np
import pytest

from evalcore.errors import IncompleteError, InputError
from evalcore.flows.base import Outcome, project_flow, run_flow
from evalcore.tasks.artifacts import ProgressArtifact, artifact_key, publish_markdown, publish_table
from evalcore.tasks.base import step

pytestmark = pytest.mark.prefect


def flow_of(function, failed_as=None):
    task = step(function, name="work").with_options(retry_delay_seconds=[0, 0])

    @project_flow("test", run_name="test {label}")
    def test_flow(project: str, label: str = "one"):
        return Outcome(task(), "Did it.", failed_as)

    return test_flow


def test_a_fault_is_retried(prefect, tmp_path):
    attempts = []

    def flaky():
        attempts.append(1)
        if len(attempts) < 3:
            raise ConnectionResetError
        return 42

    assert run_flow(flow_of(flaky), str(tmp_path)) == 42
    [run] = prefect.flow_runs(tmp_path)
    assert (run["name"], run["state_name"], run["tags"]) == ("test one", "Completed", ["evalcore"])


@pytest.mark.parametrize(
    ("error", "state"), [(InputError, "BadInput"), (IncompleteError, "Stopped")]
)
def test_an_explained_error_is_not_retried_and_has_no_traceback(prefect, tmp_path, error, state):
    attempts = []

    def refuse():
        attempts.append(1)
        raise error("The cause.")

    with pytest.raises(error, match="The cause"):
        run_flow(flow_of(refuse), str(tmp_path))
    [run] = prefect.flow_runs(tmp_path)
    assert len(attempts) == run["run_count"] == 1
    assert (run["state_type"], run["state_name"]) == ("FAILED", state)
    assert run["state"]["message"] == "The cause."
    assert "Traceback" not in prefect.log(run)


def test_a_failed_outcome_fails_the_flow_run_and_still_returns(prefect, tmp_path):
    assert run_flow(flow_of(lambda: 7, "GateFailed"), str(tmp_path)) == 7
    [run] = prefect.flow_runs(tmp_path)
    assert (run["state_type"], run["state_name"], run["run_count"]) == ("FAILED", "GateFailed", 1)


@pytest.mark.parametrize("error", [ValueError, InputError])
def test_no_secret_reaches_the_server(prefect, tmp_path, monkeypatch, error):
    secret = "plain-looking-value"
    monkeypatch.setenv("SHOP_API_KEY", secret)

    def leak():
        text = f"{secret} {prefect.password} postgresql://me:{secret[::-1]}@db li@example.com"
        logging.getLogger("evalcore.test").warning("Told: %s", text)
        publish_markdown("leak", text, "Markdown")
        publish_table("leak-table", [{"text": text, "count": np.int64(3)}], "Table")
        raise error(text)

    with pytest.raises(InputError if error is InputError else RuntimeError):
        run_flow(flow_of(leak), str(tmp_path))
    [run] = prefect.flow_runs(tmp_path)
    recorded = json.dumps([run, prefect.task_runs(run), prefect.artifacts(run), prefect.log(run)])
    assert "Told: [secret] [secret] postgresql://[secret]@db [EMAIL]" in recorded
    for private in (secret, secret[::-1], prefect.password, "li@example.com"):
        assert private not in recorded


def test_what_an_error_carries_is_not_saved(prefect, tmp_path):
    def fail():
        error = ValueError("The call went wrong.")
        error.headers = {"Authorization": "carried-along"}
        raise error

    with pytest.raises(ValueError, match="went wrong"):
        run_flow(flow_of(fail), str(tmp_path))
    saved = [path.read_text() for path in Path(os.environ["PREFECT_HOME"], "storage").iterdir()]
    assert any("The call went wrong." in text for text in saved)
    assert not any("carried-along" in text for text in saved)


def test_progress_shows_where_the_work_ended(prefect, tmp_path):
    done = [0]

    def work():
        with ProgressArtifact("progress", "Answers", lambda: done[-1]):
            done.append(0.4)

    run_flow(flow_of(work), str(tmp_path))
    [artifact] = prefect.artifacts(prefect.flow_runs(tmp_path)[0])
    assert (artifact["type"], artifact["data"]) == ("progress", 40)


def test_names_in_any_script_give_valid_and_distinct_keys():
    assert artifact_key("report", "support") == "report-support"
    keys = {artifact_key("report", name) for name in ("客服", "售后", "A b", "a_b")}
    assert len(keys) == 4
    assert all(key.replace("-", "").isalnum() and key.isascii() and key.islower() for key in keys)
