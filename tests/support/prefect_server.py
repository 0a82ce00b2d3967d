"""One real Prefect server for all tests. Never import Prefect before this module."""

import os
import shutil
import tempfile
import time
from pathlib import Path

import httpx
import pytest

from evalcore.deployments.environment import NO_ANALYTICS
from evalcore.deployments.server import choose_port, local_server

# Test modules import flows while they are collected, and Prefect then reads these.
os.environ.update(NO_ANALYTICS)
os.environ["PREFECT_HOME"] = tempfile.mkdtemp(prefix="evalcore-prefect-")
os.environ["PREFECT_SERVER_EPHEMERAL_ENABLED"] = "false"
os.environ["PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"] = "CRITICAL"


def wait_for(condition, seconds=60):
    """Return the first true value of `condition()`."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, f"Still not so after {seconds} s"
        time.sleep(0.25)
    return value


class PrefectApi:
    """What a server has recorded, read over plain HTTP."""

    def __init__(self, api_url, password):
        self.url = api_url
        self.password = password
        self.environment = {"PREFECT_API_URL": api_url, "PREFECT_API_AUTH_STRING": password}
        self.http = httpx.Client(
            base_url=api_url,
            auth=tuple(password.split(":")),
            trust_env=False,
            timeout=60,
            limits=httpx.Limits(max_keepalive_connections=0),
        )

    def send(self, method, path, body=None):
        def answered():
            response = self.http.request(method, path, json=body)
            return response.status_code != 503 and response  # SQLite is busy.

        return wait_for(answered).raise_for_status()

    def post(self, path, **body):
        return self.send("POST", path, body).json()

    def flow_runs(self, project_folder):
        """Return the project's flow runs that are not waiting for their time, oldest first."""
        runs = self.post(
            "/flow_runs/filter",
            flow_runs={"state": {"type": {"not_any_": ["SCHEDULED"]}}},
            sort="EXPECTED_START_TIME_DESC",
        )
        return [
            run for run in runs[::-1] if run["parameters"].get("project") == str(project_folder)
        ]

    def wait_for_run(self, project_folder, name, state, seconds=90):
        """Return the newest flow run with this name and state, once there is one."""

        def found():
            runs = self.flow_runs(project_folder)
            return [run for run in runs if (run["name"], run["state_name"]) == (name, state)]

        return wait_for(found, seconds)[-1]

    def deployments(self, project_folder):
        found = self.post("/deployments/filter")
        return [each for each in found if each["parameters"].get("project") == str(project_folder)]

    def delete_deployments(self, project_folder):
        for each in self.deployments(project_folder):
            self.send("DELETE", f"/deployments/{each['id']}")

    def task_runs(self, flow_run, *, at_least=1):
        """Return the finished task runs, once there are enough: the server records them late."""

        def finished():
            runs = self.post("/task_runs/filter", flow_runs={"id": {"any_": [flow_run["id"]]}})
            done = [run for run in runs if run["end_time"]]
            return len(done) == len(runs) >= at_least and sorted(
                done, key=lambda r: r["start_time"]
            )

        return wait_for(finished)

    def artifacts(self, flow_run):
        return self.post("/artifacts/filter", flow_runs={"id": {"any_": [flow_run["id"]]}})

    def log(self, flow_run):
        """Return the flow run's log as one text, once its last line has arrived."""

        def whole():
            lines = self.post("/logs/filter", logs={"flow_run_id": {"any_": [flow_run["id"]]}})
            own = [line["message"] for line in lines if not line["task_run_id"]]
            finished = any(message.startswith("Finished in state") for message in own)
            return finished and "\n".join(line["message"] for line in lines)

        return wait_for(whole)


@pytest.fixture(scope="session")
def prefect_server():
    """The server alone. TEST_PREFECT_URL and TEST_PREFECT_PASSWORD name one that already runs."""
    if url := os.environ.get("TEST_PREFECT_URL"):
        yield PrefectApi(url, os.environ["TEST_PREFECT_PASSWORD"])
        return
    with local_server(Path(os.environ["PREFECT_HOME"]), choose_port(None)) as server:
        server.wait_until_ready()
        yield PrefectApi(f"{server.url}/api", server.settings["PREFECT_API_AUTH_STRING"])
        from evalcore.cli.engine import use_server

        with use_server(server.settings):
            from evalcore.deployments.connection import wait_until_recorded
            from evalcore.tasks.base import recent_task_runs

            recent_task_runs.clear()  # Some went to the servers of `evalcore up`.
            wait_until_recorded()


@pytest.fixture
def prefect(prefect_server, monkeypatch):
    """Make flows and commands use the server, in this process and its children."""
    from evalcore.cli.engine import use_server

    for name, value in prefect_server.environment.items():
        monkeypatch.setenv(name, value)
    with use_server({}):
        yield prefect_server


def pytest_unconfigure():
    shutil.rmtree(os.environ["PREFECT_HOME"], ignore_errors=True)
