import json
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from sqlalchemy import update

import evalcore
from evalcore.models import batches
from evalcore.models.meter import BudgetSpentError, Meter, Spend
from evalcore.settings.project import find_project
from evalcore.store.schema.runs import runs
from tests.support.batch_api import BatchService, answered
from tests.support.command import EVALCORE
from tests.support.endpoint import DROP, completion, error
from tests.support.prefect_server import wait_for
from tests.support.suites import model, write_suite

EXPIRED = {"response": None, "error": {"code": "batch_expired", "message": "Not executed in time"}}


@pytest.fixture
def service(endpoint):
    endpoint.script = BatchService()
    return endpoint.script


@pytest.fixture
def suite(endpoint):
    return write_suite(model(endpoint, batch=True, price={"input": 1000, "output": 2000}), 10)


def sizes(service):
    return [len(requests) for requests in service.submitted]


def test_target_and_judge_go_in_batches_at_half_price(endpoint, service):
    verdict = {
        "status_code": 200,
        "body": completion(json.dumps({"accuracy": {"reason": "Same.", "score": 5}})),
    }
    service.outcome = lambda requests: (
        "completed",
        [
            {"response": verdict} if each["body"]["model"] == "j" else answered(each)
            for each in requests
        ],
    )
    target = model(endpoint, batch=True, price={"input": 1000, "output": 2000})
    suite = write_suite(target, 5, repeats=2, scorers=["accuracy"], judge=target | {"model": "j"})
    run = evalcore.evaluate(suite)
    assert run.results.output.tolist() == [f"q{n // 2}" for n in range(10)]
    assert (run.summary["scores"]["accuracy"]["mean"], sizes(service)) == (1, [10, 5])
    assert run.summary["spend"]["cost"] == pytest.approx(15 * 0.01)
    evalcore.evaluate(suite)
    assert sizes(service) == [10, 5, 10]


@pytest.mark.parametrize(("limit", "value"), [("MAX_REQUESTS", 4), ("MAX_BYTES", 800)])
def test_requests_are_split_within_the_limits(service, suite, monkeypatch, limit, value):
    monkeypatch.setattr(batches, limit, value)
    assert evalcore.evaluate(suite).verdict == "passed"
    assert sizes(service) == [4, 4, 2]


@pytest.mark.parametrize("moment", ["before the id is known", "while waiting"])
def test_a_batch_is_collected_after_a_kill_and_days_of_delay(
    endpoint, service, suite, store, moment
):
    service.held, reached = True, threading.Event()
    with subprocess.Popen([*EVALCORE, "run", suite]) as process:

        async def kill_on_cue(body, request):
            reply = await service(body, request)
            cue = "/v1/batches/batch-0" if moment == "while waiting" else "/v1/batches"
            if request.path == cue and not reached.is_set():
                process.kill()
                reached.set()
            return reply

        endpoint.script = kill_on_cue
        assert reached.wait(120)
    service.batches["someone-else"] = {
        "id": "someone-else",
        "input_file_id": "other",
        "created_at": 2**31,
    }
    with store.write() as connection:
        connection.execute(update(runs).values(updated=datetime.now(UTC) - timedelta(days=3)))
    service.held = False
    run = evalcore.evaluate(suite, trigger="schedule", occasion="a later night")
    assert (run.verdict, run.summary["resumed"]) == ("passed", True)
    assert list(service.batches) == ["batch-0", "someone-else"]


def test_a_lost_reply_to_the_submission_does_not_submit_twice(service, suite):
    service.after_create = lambda _: DROP
    assert evalcore.evaluate(suite).verdict == "passed"
    assert sizes(service) == [10]


def test_an_expired_batch_keeps_what_was_done(service, suite):
    service.outcome = lambda requests: ("expired", [*map(answered, requests[:6]), *[EXPIRED] * 4])
    run = evalcore.evaluate(suite)
    assert (run.summary["scores"]["exact_match"]["mean"], sizes(service)) == (1, [10, 4])


def test_requests_that_fail_are_errors_and_the_rest_are_kept(service, suite):
    def result(request):
        status, message = {"q0": (400, "context length exceeded"), "q1": (500, "oops")}.get(
            request["body"]["messages"][0]["content"], (200, "")
        )
        failure = {"response": {"status_code": status, "body": {"error": {"message": message}}}}
        return answered(request) if status == 200 else failure

    service.outcome = lambda requests: ("completed", [*map(result, requests)])
    run = evalcore.evaluate(suite)
    assert run.results.status.tolist() == ["error"] * 2 + ["ok"] * 8
    assert sizes(service) == [10, 1, 1]


@pytest.mark.parametrize(("status", "done"), [("failed", 0), ("cancelled", 3)])
def test_a_failed_or_cancelled_batch_is_incomplete_and_resumes(service, suite, status, done):
    working = service.outcome
    service.outcome = lambda requests: (status, [*map(answered, requests[:done])])
    run = evalcore.evaluate(suite)
    assert (run.verdict, run.summary["errors"]) == ("incomplete", 10 - done)
    assert f"ended as {status}" in run.summary["stopped"]
    service.outcome = working
    assert (evalcore.evaluate(suite).verdict, sizes(service)) == ("passed", [10, 10 - done])


def test_a_waiting_batch_holds_the_daily_budget_until_it_is_collected(endpoint, service, store):
    Path("evalcore.yaml").write_text("daily_budget: 600\n")
    target = model(endpoint, batch=True, params={"max_tokens": 50})
    suite = write_suite(target, 10)
    service.held = True
    nightly = f"import evalcore; evalcore.evaluate({suite!r}, trigger='schedule')"
    with subprocess.Popen([sys.executable, "-c", nightly]) as process:
        wait_for(lambda: service.submitted, 120)
        process.kill()
    with pytest.raises(BudgetSpentError):
        Meter.unattended(find_project(), store).reserve(Spend(1, 101))

    service.held = False
    assert evalcore.evaluate(suite, trigger="schedule").summary["spend"]["tokens"] == 150
    daily = Meter.unattended(find_project(), store)
    assert daily.reserve(Spend(1, 450))
    assert not daily.reserve(Spend(1, 1))


def test_a_budget_limits_what_is_submitted(endpoint, service):
    target = model(endpoint, batch=True, params={"max_tokens": 50})
    run = evalcore.evaluate(write_suite(target, 100, budget=300))
    assert run.verdict == "incomplete"
    assert 0 < run.summary["spend"]["tokens"] <= 300


def test_a_wrong_key_while_a_batch_waits_does_not_lose_it(endpoint, service, suite):
    endpoint.script = lambda body, request: (
        error(401) if request.method == "GET" else service(body, request)
    )
    with pytest.raises(evalcore.InputError, match="did not accept the key"):
        evalcore.evaluate(suite)
    endpoint.script = service
    assert (evalcore.evaluate(suite).verdict, sizes(service)) == ("passed", [10])


def test_a_parameter_that_fails_one_request_keeps_the_others(endpoint, service):
    said = {"error": {"message": "Could not finish the message because max_tokens was reached."}}
    failure = {"response": {"status_code": 400, "body": said}}
    service.outcome = lambda requests: ("completed", [failure, *map(answered, requests[1:])])
    run = evalcore.evaluate(write_suite(model(endpoint, batch=True, params={"max_tokens": 5}), 3))
    assert run.results.status.tolist() == ["error", "ok", "ok"]


def test_a_submission_that_is_refused_holds_no_budget_and_no_later_run(endpoint, service, store):
    suite = write_suite(model(endpoint, batch=True, params={"max_tokens": 50}), 10, budget=600)
    endpoint.script = lambda body, request: (
        error(400, "Invalid file")
        if body and body["input_file_id"] == "file-0"
        else service(body, request)
    )
    refused = evalcore.evaluate(suite).summary
    assert ("Invalid file" in refused["stopped"], refused["spend"]["tokens"]) == (True, 0)
    assert (evalcore.evaluate(suite).verdict, sizes(service)) == ("passed", [10])


def test_batches_shrink_to_the_account_s_limit_on_queued_tokens(service, suite):
    service.failure = {"code": "token_limit_exceeded", "message": "Enqueued token limit reached"}
    working = service.outcome
    service.outcome = lambda requests: working(requests) if len(requests) <= 3 else ("failed", [])
    assert evalcore.evaluate(suite).verdict == "passed"
    assert sum(size for size in sizes(service) if size <= 3) == 10
    service.outcome = lambda _: ("failed", [])
    assert "Enqueued token limit" in evalcore.evaluate(suite).summary["stopped"]
