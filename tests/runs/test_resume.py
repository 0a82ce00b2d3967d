import asyncio
import resource
import signal
import subprocess
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pandas as pd
import pytest
from sqlalchemy import update

import evalcore as library
from evalcore.store.schema.runs import runs
from tests.support.command import EVALCORE
from tests.support.endpoint import echo, error
from tests.support.suites import model, write_samples, write_suite

STABLE = ["id", "output", "status", "score.exact_match"]


def interrupt(endpoint, suite, after, how):
    """Run the suite in its own process, and signal it once the endpoint has had `after` calls."""
    reached = threading.Event()

    async def script(body):
        if len(endpoint.received) >= after:
            reached.set()
        await asyncio.sleep(0.01)
        return echo(body)

    endpoint.script = script
    with subprocess.Popen([*EVALCORE, "run", suite], stderr=subprocess.PIPE, text=True) as process:
        assert reached.wait(120)
        process.send_signal(how)
        said = process.communicate()[1]
    endpoint.script = echo
    return process.returncode, said


@pytest.mark.parametrize("after", [40, 330])
def test_after_kill_9_only_calls_in_flight_are_paid_twice(evalcore, endpoint, any_store, after):
    suite = write_suite(model(endpoint, concurrency=8), 500)
    interrupt(endpoint, suite, after, signal.SIGKILL)
    outcome = evalcore("run", suite, "--json")
    assert "Resuming run" in outcome.stderr
    assert outcome.json["resumed"]
    assert 500 <= len(endpoint.requests) <= 508
    assert pd.read_parquet(outcome.json["results"])[STABLE].equals(
        library.evaluate(suite).results[STABLE]
    )


def test_after_ctrl_c_nothing_is_paid_twice(evalcore, endpoint):
    suite = write_suite(model(endpoint, concurrency=8), 500)
    status, said = interrupt(endpoint, suite, 100, signal.SIGINT)
    assert (status, "Traceback" in said) == (130, False)
    assert evalcore("run", suite).status == 0
    assert len(endpoint.requests) == 500


def test_a_full_disk_is_incomplete_and_resumes(evalcore, endpoint, store):
    endpoint.script = lambda body: echo(body) + " " * 5000
    suite = write_suite(model(endpoint, concurrency=4), 400)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (700_000, 700_000))

    done = subprocess.run(
        [*EVALCORE, "run", suite],
        preexec_fn=limit_files,
        capture_output=True,
        text=True,
        check=False,
    )
    assert (done.returncode, "Traceback" in done.stderr) == (3, False)
    assert 10 < len(endpoint.requests) < 400
    assert evalcore("run", suite, "--json").json["scores"]["exact_match"]["n"] == 400
    assert len(endpoint.requests) <= 400 + 16


@pytest.fixture
def unfinished(endpoint):
    """A suite of ten samples whose run lacks four answers. Returns a function to run it again."""
    Path("knowledge").mkdir()
    Path("knowledge/policy.md").write_text("30 days")
    Path("system.md").write_text("Be kind.")
    target = model(endpoint, retries=0, system_file="system.md")
    endpoint.script = lambda body: error(500) if int(echo(body)[1:]) < 4 else echo(body)
    first = library.evaluate(write_suite(target, 10, watch=["knowledge"]))
    assert first.verdict == "incomplete"
    endpoint.script = echo

    def again(target_changes=None, options=None, **changes):
        endpoint.received.clear()
        suite = write_suite(target | (target_changes or {}), watch=["knowledge"], **changes)
        run = library.evaluate(suite, **options or {})
        assert run.summary["resumed"] == (run.run.id == first.run.id)
        return len(endpoint.requests), run

    return again


def test_only_what_failed_is_asked_again_and_only_once(unfinished):
    calls, run = unfinished()
    assert (calls, run.verdict) == (4, "passed")
    assert not Path(run.run.work).exists()
    assert unfinished()[0] == 10


def test_reuse_finishes_an_ordinary_run(unfinished):
    assert unfinished(options={"reuse": True})[0] == 4


def test_other_scorers_limits_and_references_keep_the_answers(unfinished):
    write_samples([{"id": f"s{n}", "input": f"q{n}", "reference": "corrected"} for n in range(10)])
    calls, run = unfinished({"concurrency": 2, "timeout": 9}, scorers=["contains"])
    assert (calls, run.summary["scores"]["contains"]["mean"]) == (4, 0)


@pytest.mark.parametrize(
    "change", [{"params": {"temperature": 1}}, {"version": "2"}, {"model": "other"}]
)
def test_a_changed_target_starts_afresh(unfinished, change):
    assert unfinished(change)[0] == 10


@pytest.mark.parametrize("path", ["system.md", "knowledge/policy.md", "knowledge/new.md"])
def test_a_changed_file_starts_afresh(unfinished, path):
    Path(path).write_text("changed")
    assert unfinished()[0] == 10


@pytest.mark.parametrize(
    "options", [{"fresh": True}, {"trigger": "schedule", "occasion": "tonight"}]
)
def test_fresh_and_scheduled_runs_take_over_nothing(unfinished, options):
    assert unfinished(options=options)[0] == 10


def test_a_run_left_for_half_a_day_starts_afresh(unfinished, store):
    with store.write() as connection:
        connection.execute(update(runs).values(updated=datetime.now(UTC) - timedelta(hours=13)))
    assert unfinished()[0] == 10


def test_what_was_answered_before_the_credit_ran_out_is_kept(evalcore, endpoint):
    endpoint.script = lambda body: (
        echo(body) if len(endpoint.received) <= 70 else error(402, "No balance")
    )
    suite = write_suite(model(endpoint, concurrency=1), 300)
    outcome = evalcore("run", suite, "--json")
    assert (outcome.status, outcome.json["errors"]) == (3, 230)
    assert "out of credit" in outcome.stderr
    endpoint.script = echo
    endpoint.received.clear()
    assert (evalcore("run", suite).status, len(endpoint.requests)) == (0, 230)
