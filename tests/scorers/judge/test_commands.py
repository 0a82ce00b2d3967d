"""The LLM judge and the verdicts on scores, through the commands that a user types."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest

from tests.support.suites import model, write_suite


def recorded_run(evalcore, outputs, **settings):
    samples = [
        {"id": f"s{n}", "input": f"Question {n}?", "reference": "good", "output": output}
        for n, output in enumerate(outputs)
    ]
    return evalcore("run", write_suite("recorded", samples, **settings), "--json")


def prefer_good(body):
    shown = dict(re.findall(r"<answer_([AB])-\w+>\n(.*)", body["messages"][1]["content"]))
    if "garbled" in shown.values():
        return "Both have merits."
    winner = next((side for side in shown if shown[side] == "good"), "A")
    return json.dumps({"comparison": {"reason": "It is right.", "winner": winner}})


def test_pairwise_asks_in_both_orders_and_counts_position_bias_as_a_tie(evalcore, endpoint):
    endpoint.script = prefer_good
    before = [*["bad"] * 6, "good", "same", "poor", "bad"]
    after = [*["good"] * 6, "bad", "same", "weak", "garbled"]
    runs = [
        recorded_run(evalcore, each, judge=model(endpoint)).json["run"] for each in (before, after)
    ]
    judged = evalcore("compare", *runs, "--pairwise", "--json").json["pairwise"]
    counts = [judged[key] for key in ("wins", "losses", "ties", "inconsistent", "unjudged")]
    assert counts == [6, 1, 2, 1, 1]
    assert judged["low"] < judged["win_rate"] == pytest.approx(7 / 9) and judged["high"] <= 1
    assert judged["examples"][0] == {"id": "s6", "winner": "baseline", "reason": "It is right."}
    assert len(endpoint.requests) == 9 * 2 + 2  # Equal answers cost nothing; one pair is retried.
    assert "77.8%" in evalcore("compare", *runs, "--pairwise").stdout
    assert len(endpoint.requests) == 20


def test_pairwise_needs_an_llm_judge(evalcore):
    runs = [recorded_run(evalcore, [output]).json["run"] for output in ("bad", "good")]
    outcome = evalcore("compare", *runs, "--pairwise")
    assert (outcome.status, "judge:" in outcome.stderr) == (2, True)


def test_three_of_three_is_not_certainty(evalcore):
    score = recorded_run(evalcore, ["good"] * 3).json["scores"]["exact_match"]
    assert [round(score[key], 2) for key in ("mean", "low", "high")] == [1, 0.44, 1]


def test_no_scored_sample_is_incomplete(evalcore, endpoint):
    outcome = recorded_run(evalcore, ["good"], scorers=["faithfulness"], judge=model(endpoint))
    assert (outcome.status, outcome.json["verdict"]) == (3, "incomplete")


def test_rescoring_asks_the_judge_and_never_the_target(evalcore, endpoint):
    verdict = json.dumps({"accuracy": {"reason": "Right.", "score": 5}})
    endpoint.script = lambda body: verdict if body["model"] == "judge" else "An answer."
    first = evalcore("run", write_suite(model(endpoint), 2), "--json").json
    write_suite(model(endpoint), scorers=["accuracy"], judge=model(endpoint, model="judge"))
    again = evalcore("rescore", first["run"], "--json").json
    assert again["scores"]["accuracy"]["mean"] == 1
    assert [request["model"] for request in endpoint.requests] == ["m", "m", "judge", "judge"]


@pytest.mark.local_models
def test_a_model_too_small_to_judge_gives_no_scores(evalcore, endpoint):
    from evalcore.models.local.generation import Generator

    weak = Generator("HuggingFaceTB/SmolLM2-135M-Instruct", {"max_tokens": 16})
    endpoint.script = lambda body: weak.answer([body["messages"]])[0].output
    outcome = recorded_run(evalcore, ["Fine."], scorers=["coherence"], judge=model(endpoint))
    [row] = pd.read_parquet(Path(outcome.json["results"])).to_dict("records")
    assert (outcome.status, len(endpoint.requests), row["failed.coherence"]) == (3, 2, True)
    assert "unusable" in row["reason.coherence"]
