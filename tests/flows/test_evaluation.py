import asyncio
import errno
import json
import pickle
import signal
from pathlib import Path

import cloudpickle
import pandas as pd
import pytest

from evalcore.flows.evaluation import evaluation_flow
from evalcore.runs.journal import Journal
from tests.support.command import free_port
from tests.support.endpoint import echo, error
from tests.support.suites import model, write_suite

pytestmark = pytest.mark.prefect

STEPS = ["load", "invoke 1-64", "invoke 65-100", "score 1-64", "score 65-100"]
STEPS += ["merge", "gate", "report", "publish"]


def sometimes_wrong(body):
    return "不知道" if echo(body).endswith("7") else echo(body)


def test_the_flow_gives_what_the_plain_run_gives(prefect, evalcore, endpoint, tmp_path):
    endpoint.script = sometimes_wrong
    suite = write_suite(model(endpoint), 100, scorers=["exact_match", "f1"])
    plain = evalcore("run", suite, "--json", "--no-baseline", "--no-prefect")
    assert "without Prefect" in plain.stderr
    assert prefect.flow_runs(tmp_path) == []
    flow = evalcore("run", suite, "--json", "--no-baseline", "--label", "第二次")
    assert "as a Prefect flow" in flow.stderr

    assert flow.status == plain.status == 0
    assert flow.json["scores"]["exact_match"]["mean"] == 0.9
    for key in ("verdict", "samples", "errors", "scores", "slices", "spend"):
        assert flow.json[key] == plain.json[key]
    tables = [pd.read_parquet(run.json["results"]).drop(columns="latency") for run in (flow, plain)]
    pd.testing.assert_frame_equal(*tables)

    [run] = prefect.flow_runs(tmp_path)
    assert (run["name"], run["state_name"]) == ("suite 第二次", "Completed")
    tasks = prefect.task_runs(run, at_least=len(STEPS))
    assert sorted(task["name"] for task in tasks) == sorted(STEPS)
    artifacts = {artifact["key"]: artifact["data"] for artifact in prefect.artifacts(run)}
    assert artifacts["progress"] == 100
    assert "exact" in artifacts["report-test"]
    assert json.loads(artifacts["scores-test"])[0]["mean"] == 0.9


def test_a_failed_gate_is_a_failed_flow_run_and_asks_once(prefect, evalcore, endpoint, tmp_path):
    endpoint.script = sometimes_wrong
    suite = write_suite(model(endpoint), 10, gate={"min": {"exact_match": 1}})
    assert evalcore("run", suite).status == 1
    [run] = prefect.flow_runs(tmp_path)
    assert (run["state_type"], run["state_name"], run["run_count"]) == ("FAILED", "GateFailed", 1)
    assert "exact_match" in run["state"]["message"]
    assert len(endpoint.requests) == 10


def test_a_broken_dataset_is_not_read_twice(prefect, evalcore, endpoint, tmp_path):
    suite = write_suite(model(endpoint))
    Path("samples.jsonl").write_text('{"input": "a", "reference": "a"}\n{"input": \n')
    flow, plain = evalcore("run", suite), evalcore("run", suite, "--no-prefect")
    assert flow.status == 2
    assert flow.stderr.splitlines()[-1] == plain.stderr.splitlines()[-1]
    [run] = prefect.flow_runs(tmp_path)
    assert run["state_name"] == "BadInput"
    [load] = prefect.task_runs(run)
    assert (load["name"], load["run_count"]) == ("load", 1)


def test_a_refused_key_is_not_retried_or_recorded(
    prefect, evalcore, endpoint, tmp_path, monkeypatch
):
    key = "looks-like-nothing-much"
    monkeypatch.setenv("SHOP", key)
    endpoint.script = lambda _: error(401, f"Incorrect API key provided: {key}")
    outcome = evalcore("run", write_suite(model(endpoint, api_key_env="SHOP"), 1))
    assert outcome.status == 2
    assert [each.headers["authorization"] for each in endpoint.received] == [f"Bearer {key}"]
    [run] = prefect.flow_runs(tmp_path)
    assert key not in json.dumps([run, prefect.task_runs(run, at_least=2), prefect.log(run)])


def test_a_retried_task_pays_for_no_answer_twice(
    prefect, evalcore, endpoint, tmp_path, monkeypatch
):
    faults, publish = [OSError(errno.EIO, "Input/output error")], Journal.publish

    def publish_or_fail(journal, replies):
        if faults:
            raise faults.pop()
        publish(journal, replies)

    monkeypatch.setattr(Journal, "publish", publish_or_fail)
    outcome = evalcore("run", write_suite(model(endpoint), 10), "--json")
    assert (outcome.status, outcome.json["samples"], len(endpoint.requests)) == (0, 10, 10)
    [run] = prefect.flow_runs(tmp_path)
    attempts = {task["name"]: task["run_count"] for task in prefect.task_runs(run, at_least=7)}
    assert (attempts["invoke 1-10"], attempts["score 1-10"]) == (2, 1)


def test_cancel_in_the_ui_stops_a_command(prefect, evalcore, endpoint, tmp_path):
    async def cancel_and_hang(_body):
        [run] = prefect.flow_runs(tmp_path)
        prefect.post(f"/flow_runs/{run['id']}/set_state", state={"type": "CANCELLING"})
        await asyncio.sleep(600)

    endpoint.script = cancel_and_hang
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # A background job has none.
    try:
        assert evalcore("run", write_suite(model(endpoint), 1)).status == 130
    finally:
        signal.signal(signal.SIGINT, before)
    assert [run["state_name"] for run in prefect.flow_runs(tmp_path)] == ["Cancelled"]


@pytest.mark.parametrize(
    ("variable", "value", "status", "cause"),
    [
        ("PREFECT_API_AUTH_STRING", "someone:wrong", 2, "PREFECT_API_AUTH_STRING"),
        ("PREFECT_API_URL", "127.0.0.1", 2, "should look like"),
        ("PREFECT_API_URL", "{origin}", 2, "usually ends in /api"),
        ("PREFECT_API_URL", "http://127.0.0.1:{free}/api", 3, "does not answer"),
    ],
)
def test_a_server_that_cannot_be_used_is_named_before_any_call(
    prefect_server, evalcore, endpoint, monkeypatch, variable, value, status, cause
):
    value = value.format(origin=prefect_server.url.removesuffix("/api"), free=free_port())
    for name, setting in (prefect_server.environment | {variable: value}).items():
        monkeypatch.setenv(name, setting)
    outcome = evalcore("run", write_suite(model(endpoint), 1))
    assert (outcome.status, endpoint.requests) == (status, [])
    assert cause in outcome.stderr
    assert "--no-prefect" in outcome.stderr


def test_the_flow_can_travel_to_a_dask_worker():
    assert pickle.loads(cloudpickle.dumps(evaluation_flow)).name == "evaluate"
