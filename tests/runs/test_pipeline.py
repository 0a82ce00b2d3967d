import asyncio
import json
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

import evalcore as library
from tests.support.command import EVALCORE, free_port
from tests.support.endpoint import echo, error
from tests.support.suites import model, stored_bytes, write_suite


def test_the_documented_json_and_results(evalcore, endpoint):
    async def out_of_order(body):
        number = int(echo(body)[1:])
        await asyncio.sleep((number * 7 % 5) / 500)
        return "wrong" if number % 4 == 0 else echo(body)

    endpoint.script = out_of_order
    outcome = evalcore("run", write_suite(model(endpoint), 200), "--json")
    summary = outcome.json
    assert (outcome.status, summary["verdict"], summary["comparison"]) == (0, "passed", None)
    assert (summary["samples"], summary["errors"]) == (200, 0)
    score = summary["scores"]["exact_match"]
    # Wilson's interval for 150 of 200.
    assert [score[key] for key in ("mean", "low", "high", "n")] == pytest.approx(
        [0.75, 0.6857, 0.8049, 200], abs=1e-4
    )
    results = pd.read_parquet(summary["results"])
    assert results.id.tolist() == [f"s{number}" for number in range(200)]
    assert {"output", "status", "error", "latency", "cost", "reason.exact_match"} <= set(results)
    assert Path(summary["report"]).is_file()
    assert "without Prefect" in outcome.stderr


def test_repeats_are_calls_and_limit_counts_samples(endpoint):
    run = library.evaluate(write_suite(model(endpoint), 9, repeats=5), limit=2)
    assert len(endpoint.requests) == 10
    assert list(zip(run.results.id, run.results["repeat"], strict=True)) == [
        (f"s{n}", r) for n in range(2) for r in range(5)
    ]
    assert run.summary["samples"] == 2


def test_a_new_run_asks_again(endpoint):
    suite = write_suite(model(endpoint), 3)
    assert library.evaluate(suite).run.id != library.evaluate(suite).run.id
    assert len(endpoint.requests) == 6


@pytest.mark.parametrize(("failing", "status"), [(2, 0), (3, 3)])
def test_more_than_two_percent_errors_is_incomplete(evalcore, endpoint, failing, status):
    endpoint.script = lambda body: error(500) if int(echo(body)[1:]) < failing else echo(body)
    outcome = evalcore("run", write_suite(model(endpoint, retries=0), 100), "--json")
    assert (outcome.status, outcome.json["errors"]) == (status, failing)


def test_a_floor_fails_the_gate_and_files_are_written(evalcore, endpoint):
    endpoint.script = lambda _: "wrong"
    suite = write_suite(model(endpoint), 3, gate={"min": {"exact_match": 0.5}})
    assert evalcore("run", suite, "--junit", "out/junit.xml", "--markdown", "out/pr.md").status == 1
    assert "<failure" in Path("out/junit.xml").read_text("utf-8")
    assert "exact" in Path("out/pr.md").read_text("utf-8")


def test_an_endpoint_that_is_down(evalcore):
    target = {"model": "m", "base_url": f"http://127.0.0.1:{free_port()}/v1"}
    outcome = evalcore("run", write_suite(target, 300), "--json")
    assert (outcome.status, outcome.json["verdict"]) == (3, "incomplete")
    assert "cannot connect" in outcome.stderr


def test_a_wrong_key_leaves_no_run_and_no_key(evalcore, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-not-for-the-store")
    endpoint.script = lambda _: error(401, "Incorrect key sk-not-for-the-store")
    suite = write_suite(model(endpoint, api_key_env="MY_KEY"), 300)
    outcome = evalcore("run", suite, "--json")
    assert (outcome.status, outcome.stdout, outcome.stderr.count("Error:")) == (2, "", 1)
    assert not list(Path(".evalcore/runs").iterdir())
    endpoint.script = lambda body: (
        error(400, "too long, sk-not-for-the-store") if echo(body) == "q0" else "a"
    )
    assert evalcore("run", suite).status == 0
    assert "sk-not" not in outcome.stderr + str(library.evaluate(suite).results.error[0])
    assert b"sk-not" not in stored_bytes()


def test_the_judge_is_checked_before_the_target_is_paid(evalcore, endpoint):
    judge = model(endpoint, api_key_env="NO_SUCH_KEY")
    outcome = evalcore("run", write_suite(model(endpoint), 3, scorers=["accuracy"], judge=judge))
    assert (outcome.status, endpoint.requests) == (2, [])


def test_a_suite_is_found_by_name_from_a_subfolder(evalcore, endpoint, monkeypatch):
    Path("suites").mkdir()
    Path("evalcore.yaml").touch()
    write_suite(model(endpoint), 1, path="suites/support.yaml", dataset="../samples.jsonl")
    monkeypatch.chdir("suites")
    assert evalcore("run", "support").status == 0
    assert Path("../.evalcore").is_dir()
    assert "Did you mean 'support'" in evalcore("run", "suport").stderr


def test_two_runs_at_once_on_a_new_store(endpoint):
    suite = write_suite(model(endpoint), 300)
    both = [
        subprocess.Popen([*EVALCORE, "run", suite, "--json"], stdout=subprocess.PIPE)
        for _ in range(2)
    ]
    summaries = [json.loads(process.communicate()[0]) for process in both]
    assert [summary["scores"]["exact_match"]["n"] for summary in summaries] == [300, 300]
    assert summaries[0]["run"] != summaries[1]["run"]


def test_heavy_packages_stay_off_the_quick_paths(endpoint):
    def imported(*arguments):
        command = [sys.executable, "-X", "importtime", "-m", "evalcore", *arguments]
        lines = subprocess.run(
            command, capture_output=True, text=True, check=True
        ).stderr.splitlines()
        return {line.rpartition("|")[2].strip() for line in lines}

    assert not imported("--help") & {"pydantic", "pyarrow", "sqlalchemy", "openai", "rich"}
    run = imported("run", write_suite(model(endpoint), 10))
    assert "openai" in run
    assert not run & {"prefect", "scipy", "torch", "alembic", "fastapi"}


def test_a_cluster_needs_a_shared_store(evalcore, endpoint):
    outcome = evalcore("run", write_suite(model(endpoint), 3), "--dask", "tcp://127.0.0.1:1")
    assert outcome.status == 2
    assert "EVALCORE_STORE to an s3:// URL" in outcome.stderr
    assert not endpoint.received


def test_reports_give_times_in_the_project_s_zone(evalcore, endpoint):
    Path("evalcore.yaml").write_text("timezone: Asia/Tokyo\n")
    summary = evalcore("run", write_suite(model(endpoint), 3), "--json").json
    assert (
        f"{summary['run'][9:11]}:{summary['run'][11:13]} JST" in Path(summary["report"]).read_text()
    )
