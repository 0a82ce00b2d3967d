"""Runs on two Dask workers, with the store on a real S3 server and PostgreSQL."""

import asyncio
import json
import os
import subprocess
import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest

from tests.support.cluster import DaskCluster, S3Server
from tests.support.command import EVALCORE, Outcome, free_port
from tests.support.endpoint import echo
from tests.support.prefect_server import wait_for
from tests.support.suites import model, write_suite

pytestmark = [pytest.mark.cluster, pytest.mark.timeout(600)]
KEY = "sk-only-the-workers-have-this"
AT_ONCE = 8


@pytest.fixture(scope="module")
def servers(tmp_path_factory, postgres_server, prefect_server):
    with ExitStack() as stack:
        s3 = S3Server(stack, tmp_path_factory.mktemp("s3"))
        environment = (
            os.environ
            | s3.environment
            | {
                "EVALCORE_STORE": f"s3://{s3.bucket}/store",
                "EVALCORE_DATABASE_URL": postgres_server.new_database(),
            }
        )
        dask = DaskCluster(stack, tmp_path_factory.mktemp("dask"), environment | {"KEY": KEY})
        environment |= prefect_server.environment
        yield SimpleNamespace(s3=s3, dask=dask, postgres=postgres_server, environment=environment)


@pytest.fixture
def cluster(servers, endpoint):
    async def unhurried(body):
        await asyncio.sleep(0.05)
        question = echo(body)
        return "wrong" if question.endswith("7") else question

    endpoint.script = unhurried
    servers.dask.grow_to(2)
    return servers


def write(endpoint, samples, name, target=None, **settings):
    limits = {"api_key_env": "KEY", "concurrency": AT_ONCE} | (target or {})
    write_suite(model(endpoint, **limits), samples, name=name, **settings)


def start(cluster, *options):
    command = [*EVALCORE, "run", "suite.yaml", "--json", "--dask", cluster.dask.address, *options]
    with Path("messages").open("w") as messages:
        return subprocess.Popen(
            command, env=cluster.environment, stdout=subprocess.PIPE, stderr=messages, text=True
        )


def finish(process):
    output, messages = process.communicate()[0], Path("messages").read_text()
    assert "Traceback" not in messages, messages
    return Outcome(process.returncode, output, messages)


def await_calls(endpoint, process, count):
    wait_for(lambda: len(endpoint.received) >= count or process.poll() is not None, 120)
    assert process.poll() is None, Path("messages").read_text()


def paid_twice(endpoint):
    asked = Counter(map(echo, endpoint.requests))
    return asked.total() - len(asked)


def stored_results(cluster, summary):
    key = summary["results"].removeprefix(f"s3://{cluster.s3.bucket}/")
    stored = cluster.s3.client.get_object(Bucket=cluster.s3.bucket, Key=key)
    Path("results.parquet").write_bytes(stored["Body"].read())
    return pd.read_parquet("results.parquet")


def test_a_killed_worker_costs_only_its_calls_in_flight(
    cluster, endpoint, evalcore, monkeypatch, prefect_server
):
    Path("system.md").write_text("Repeat the question.")
    write(endpoint, 1200, "killed", {"system_file": "system.md"})
    process = start(cluster)
    await_calls(endpoint, process, 750)
    cluster.dask.workers[0].kill()
    outcome = finish(process)

    assert outcome.status == 0, outcome.stderr
    assert paid_twice(endpoint) <= AT_ONCE // 2
    assert endpoint.most_open == AT_ONCE
    assert {each.headers["authorization"] for each in endpoint.received} == {f"Bearer {KEY}"}
    (flow_run,) = prefect_server.flow_runs(Path.cwd())
    tasks = {task["name"] for task in prefect_server.task_runs(flow_run, at_least=15)}
    assert {"invoke 1-300", "invoke 901-1200", "score 901-1200"} <= tasks

    monkeypatch.setenv("KEY", KEY)
    endpoint.script = lambda body: "wrong" if echo(body).endswith("7") else echo(body)
    local = evalcore("run", "suite.yaml", "--json").json
    assert outcome.json["scores"] == local["scores"]
    assert local["scores"]["exact_match"]["mean"] == 0.9
    pd.testing.assert_frame_equal(
        stored_results(cluster, outcome.json).drop(columns="latency"),
        pd.read_parquet(local["results"]).drop(columns="latency"),
    )


def test_workers_share_one_budget(cluster, endpoint):
    write(endpoint, 400, "budget", budget={"tokens": 1500})  # A call takes 15.
    stopped = finish(start(cluster))
    assert (stopped.status, stopped.json["verdict"]) == (3, "incomplete")
    assert 90 <= len(endpoint.received) <= 100

    write(endpoint, 400, "budget", budget={"tokens": 7000})
    resumed = finish(start(cluster))
    assert (resumed.status, resumed.json["run"]) == (0, stopped.json["run"])
    assert resumed.json["spend"]["tokens"] == 400 * 15
    assert len(endpoint.received) == 400


def test_workers_share_one_rate(cluster, endpoint):
    arrivals = []
    endpoint.script = lambda body: arrivals.append(time.monotonic()) or echo(body)
    write(endpoint, 256, "rate", {"requests_per_minute": 40 * 60})
    assert finish(start(cluster)).status == 0
    busiest = max(sum(start <= at < start + 2 for at in arrivals) for start in arrivals)
    assert busiest <= 2 * 40 * 1.15


def test_a_critical_failure_is_confirmed_on_a_worker(cluster, endpoint):
    write(endpoint, [{"input": "q7", "reference": "q7", "critical": True}], "critical")
    outcome = finish(start(cluster))
    assert (outcome.status, outcome.json["verdict"]) == (1, "failed")
    assert len(endpoint.received) > 1


@pytest.mark.parametrize("lost", ["database", "S3"])
def test_a_lost_connection_is_incomplete_and_resumes(cluster, endpoint, lost):
    cut, mend = {
        "database": (cluster.postgres.stop, cluster.postgres.start),
        "S3": (cluster.s3.relay.cut, cluster.s3.relay.mend),
    }[lost]
    write(endpoint, 800, f"lost-{lost}")
    process = start(cluster)
    await_calls(endpoint, process, 500)
    cut()
    try:
        broken = finish(process)
    finally:
        mend()
    assert (broken.status, broken.json["verdict"]) == (3, "incomplete"), broken.stderr
    assert lost in broken.stderr

    resumed = finish(start(cluster))
    assert (resumed.status, resumed.json["resumed"]) == (0, True)
    assert resumed.json["scores"]["exact_match"]["mean"] == 0.9
    assert paid_twice(endpoint) <= AT_ONCE


def test_workers_stop_paying_when_the_command_is_killed(cluster, endpoint):
    write(endpoint, 2000, "orphans")
    process = start(cluster)
    await_calls(endpoint, process, 100)
    process.kill()
    process.communicate()
    asked = len(endpoint.received)
    wait_for(
        lambda: (
            not any(
                cluster.dask.client.run(
                    lambda dask_worker: dask_worker.state.executing_count
                ).values()
            )
        )
    )
    assert len(endpoint.received) < asked + 400  # Their two chunks hold 1,000.

    endpoint.script = echo
    assert finish(start(cluster)).json["resumed"]
    assert paid_twice(endpoint) == 0


def test_a_key_that_workers_lack_is_named_before_any_call(cluster, endpoint):
    write(endpoint, 10, "keyless", {"api_key_env": "NO_SUCH_KEY"})
    outcome = finish(start(cluster))
    assert outcome.status == 2
    assert "Worker tcp://" in outcome.stderr
    assert "NO_SUCH_KEY is not set" in outcome.stderr
    assert not endpoint.received


def test_no_scheduler_is_incomplete(cluster, endpoint):
    write(endpoint, 10, "nowhere")
    outcome = finish(start(cluster, "--dask", f"tcp://127.0.0.1:{free_port()}"))
    assert outcome.status == 3
    assert "No Dask scheduler answers" in json.loads(outcome.stdout)["error"]
