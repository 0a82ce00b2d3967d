from pathlib import Path

import pytest

import evalcore as library
from tests.support.endpoint import error
from tests.support.suites import model, write_samples, write_suite


def test_reuse_asks_only_what_changed(endpoint):
    suite = write_suite(model(endpoint), 5)
    library.evaluate(suite)
    samples = [{"id": f"s{n}", "input": f"q{n}", "reference": f"q{n}"} for n in range(6)]
    samples[0]["input"] = "reworded"
    write_samples(samples[::-1])
    run = library.evaluate(suite, reuse=True)
    assert sorted(body["messages"][0]["content"] for body in endpoint.requests[5:]) == [
        "q5",
        "reworded",
    ]
    assert run.results.output.tolist() == ["q5", "q4", "q3", "q2", "q1", "reworded"]


def test_reuse_never_crosses_a_changed_prompt(endpoint):
    library.evaluate(write_suite(model(endpoint), 3))
    library.evaluate(write_suite(model(endpoint, system="New.")), reuse=True)
    assert len(endpoint.requests) == 6


def test_rescore_needs_neither_target_nor_key_nor_dataset(evalcore, endpoint, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-123456")
    endpoint.script = lambda body: "It is " + body["messages"][0]["content"]
    target = model(endpoint, api_key_env="MY_KEY")
    first = library.evaluate(write_suite(target, 3, repeats=2))
    monkeypatch.delenv("MY_KEY")
    Path("samples.jsonl").unlink()
    write_suite(target, scorers=["exact_match", "contains"])
    summary = evalcore("rescore", first.run.id, "--json").json
    assert [summary["scores"][name]["mean"] for name in ("exact_match", "contains")] == [0, 1]
    assert (summary["answers"], len(endpoint.requests)) == (6, 6)
    assert summary["run"] != first.run.id


def test_rescore_in_python_keeps_an_application_s_context():
    suite = {"dataset": write_samples(2), "scorers": ["exact_match"]}
    first = library.evaluate(suite | {"target": {"python": lambda question: (question, ["found"])}})
    again = library.rescore(first, suite | {"target": "recorded", "scorers": ["f1"]})
    assert again.results["score.f1"].tolist() == [1, 1]
    assert list(again.results.context[0]) == ["found"]


@pytest.mark.parametrize(("reuse", "calls", "answer"), [(True, 2, "old"), (False, 5, "new")])
def test_only_reuse_finishes_a_run_that_holds_reused_answers(endpoint, reuse, calls, answer):
    endpoint.script = lambda _: "old"
    library.evaluate(write_suite(model(endpoint, retries=0), 3))
    endpoint.script = lambda _: error(500)
    suite = write_suite(model(endpoint, retries=0), 5)
    assert library.evaluate(suite, reuse=True).verdict == "incomplete"
    endpoint.script = lambda _: "new"
    endpoint.received.clear()
    run = library.evaluate(suite, reuse=reuse)
    assert (len(endpoint.requests), run.results.output[0]) == (calls, answer)
