import asyncio
import json
from pathlib import Path

import pytest

import evalcore as library
from tests.support.endpoint import completion, echo
from tests.support.suites import model, write_suite

PRICE = {"input": 1000, "output": 2000}  # The endpoint's 10 and 5 tokens a call cost 2 cents.


async def slow_echo(body):
    await asyncio.sleep(0.02)
    return echo(body)


@pytest.mark.parametrize("budget", [600, "$0.81", {"tokens": 600, "usd": 5}])
def test_a_budget_holds_despite_calls_in_flight_and_the_run_resumes(evalcore, endpoint, budget):
    endpoint.script = slow_echo
    target = model(endpoint, concurrency=64, price=PRICE)
    equally_long = [{"input": f"q{n:03}", "reference": f"q{n:03}"} for n in range(200)]
    outcome = evalcore("run", write_suite(target, equally_long, budget=budget), "--json")
    assert (outcome.status, len(endpoint.requests)) == (3, 40)
    assert "`budget`" in outcome.stderr
    evalcore("run", "suite.yaml")
    assert len(endpoint.requests) == 40
    summary = evalcore("run", write_suite(target, budget=100_000), "--json").json
    assert (summary["verdict"], len(endpoint.requests)) == ("passed", 200)
    assert summary["spend"] == {"calls": 200, "tokens": 3000, "cost": pytest.approx(4)}


def test_a_budget_holds_when_answers_turn_out_longer_than_the_first(endpoint):
    async def longer_later(body):
        answer_tokens = 5 if len(endpoint.received) == 1 else 15
        return completion(await slow_echo(body), usage=(10, answer_tokens))

    endpoint.script = longer_later
    run = library.evaluate(write_suite(model(endpoint, concurrency=64), 100, budget=600))
    assert (run.verdict, run.summary["spend"]["tokens"]) == ("incomplete", 15 + 23 * 25)


def test_the_judge_counts_too_and_its_verdicts_are_kept(endpoint):
    verdict = json.dumps({"accuracy": {"reason": "Same.", "score": 5}})
    endpoint.script = lambda body: verdict if body["model"] == "judge" else echo(body)
    settings = {"scorers": ["accuracy"], "judge": model(endpoint, model="judge")}
    run = library.evaluate(write_suite(model(endpoint), 100, budget=2400, **settings))
    assert run.verdict == "incomplete"
    assert len(endpoint.requests) <= 160
    run = library.evaluate(write_suite(model(endpoint), **settings))
    assert (run.summary["scores"]["accuracy"]["n"], len(endpoint.requests)) == (100, 200)


def test_the_daily_budget_caps_only_unattended_runs(endpoint):
    Path("evalcore.yaml").write_text("daily_budget: 450 tokens")
    suite = write_suite(model(endpoint), 20)
    nights = [library.evaluate(suite, trigger="schedule", occasion=name) for name in "ab"]
    assert [night.verdict for night in nights] == ["passed", "incomplete"]
    assert "daily_budget" in nights[1].summary["stopped"]
    assert len(endpoint.requests) == 30
    assert library.evaluate(suite).verdict == "passed"


def test_a_money_cap_needs_a_price(evalcore, endpoint):
    outcome = evalcore("run", write_suite(model(endpoint), 2, budget="$5"))
    assert (outcome.status, endpoint.requests) == (2, [])
    assert "price of 'm' is not known" in outcome.stderr


def test_listed_prices_are_used_and_unknown_ones_are_not_zero(endpoint):
    listed = library.evaluate(write_suite(model(endpoint, model="gpt-4o"), 1))
    assert listed.results.cost[0] == pytest.approx((10 * 2.5 + 5 * 10) / 1e6)
    unknown = library.evaluate(write_suite(model(endpoint), 1))
    assert unknown.results.cost.isna().all()
    assert unknown.summary["spend"]["cost"] is None


def test_a_dry_run_sends_nothing(evalcore, endpoint):
    target = model(endpoint, system="x" * 400, price=PRICE, params={"max_tokens": 50})
    suite = write_suite(
        target, 30, repeats=2, scorers=["accuracy", "coherence"], judge=model(endpoint, model="j")
    )
    estimate = evalcore("run", suite, "--dry-run", "--json").json
    assert estimate["first_request"]["messages"][1] == {"role": "user", "content": "q0"}
    assert (estimate["target"]["calls"], estimate["judge"]["calls"]) == (60, 60)
    assert estimate["target"]["output_tokens"] == 3000
    assert estimate["target"]["cost"] == pytest.approx(60 * (0.11 + 0.1), rel=0.1)
    assert estimate["cost"] is None
    assert "price unknown" in evalcore("run", suite, "--dry-run").stdout
    assert not endpoint.requests


def test_a_decimal_comma_is_not_dropped(evalcore, endpoint):
    outcome = evalcore("run", write_suite(model(endpoint, price=PRICE), 1, budget="$0,50"))
    assert (outcome.status, endpoint.requests) == (2, [])


def test_calls_that_time_out_count_against_a_budget(endpoint):
    endpoint.script = lambda body: echo(body) if len(endpoint.received) % 2 else asyncio.sleep(60)
    library.evaluate(write_suite(model(endpoint, timeout=0.2, retries=0), 40, budget=150))
    assert len(endpoint.requests) <= 11
