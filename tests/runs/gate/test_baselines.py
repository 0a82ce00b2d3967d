import json
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from evalcore.api.evaluation import PLAIN_STEPS
from evalcore.runs.manifest import RunOptions
from evalcore.runs.pipeline import run_suite
from tests.support.endpoint import Endpoint, error


def counts(summary):
    keys = ("paired", "changed", "added", "removed", "unanswered")
    return {key: summary["comparison"][key] for key in keys if summary["comparison"][key]}


def refuse(_body):
    return error(400, "no")


def test_the_first_run_that_passes_is_pinned_and_slow_decay_adds_up(shop):
    shop.suite(gate={"min": {"exact_match": 0.5}})
    assert shop.run(wrong=range(30))["verdict"] == "failed"
    assert shop.run(says=dict.fromkeys(range(35, 40), refuse))["verdict"] == "incomplete"
    assert shop.pinned() == []
    first = shop.run()
    assert (first["pinned"], first["comparison"]) == (True, None)
    nights = [shop.run(wrong=range(count)) for count in (2, 4, 6)]
    assert [night["verdict"] for night in nights] == ["passed", "passed", "failed"]
    assert {night["comparison"]["baseline"] for night in nights} == {first["run"]}


def test_set_moves_the_baseline_of_one_suite(shop, evalcore):
    first, worse = shop.run(), shop.run(wrong=range(10))
    assert evalcore("baseline", "set", worse["run"][-6:], "--json").json["previous"] == [
        first["run"]
    ]
    assert shop.run(wrong=range(10))["verdict"] == "passed"
    shop.suite(name="other")
    other = shop.run()
    assert other["pinned"]
    mixed = evalcore("baseline", "set", first["run"], other["run"])
    assert (mixed.status, "one suite" in mixed.stderr) == (2, True)
    assert shop.pinned() == [other["run"], worse["run"]]
    listed = evalcore("runs", "--suite", "test", "--json").json
    assert [(each["verdict"], each["is_baseline"]) for each in listed] == [
        ("passed", False),
        ("failed", True),
        ("passed", False),
    ]
    assert worse["run"] in evalcore("runs").stdout


def test_pooling_evens_out_a_lucky_night(shop, evalcore):
    lucky, usual, unlucky = shop.run(), shop.run(wrong=range(8)), shop.run(wrong=range(4, 16))
    assert usual["verdict"] == "failed"
    evalcore("baseline", "set", lucky["run"], usual["run"], unlucky["run"])
    night = shop.run(wrong=range(8))
    assert night["verdict"] == "passed"
    assert night["comparison"]["scores"]["exact_match"]["before"] == pytest.approx(100 / 120)
    assert shop.run(wrong=range(25))["verdict"] == "failed"


def test_a_limit_or_a_prompt_change_never_pins_or_extends(shop, evalcore, project):
    def after_a_change():
        return run_suite(project, "suite.yaml", RunOptions(trigger="change"), PLAIN_STEPS).summary()

    limited = shop.run("--limit", 30)
    assert [each["verdict"] for each in (limited, after_a_change())] == ["passed"] * 2
    assert evalcore("baseline", "set", limited["run"]).status == 2
    assert shop.pinned() == []
    shop.run()
    assert counts(shop.run("--limit", 5)) == {"paired": 5}
    shop.samples(50)
    assert (shop.run("--limit", 45)["adopted"], after_a_change()["adopted"]) == (0, 0)


def test_later_samples_take_their_baseline_from_their_first_complete_run(shop):
    shop.run()
    shop.samples(range(2, 50))
    broken = shop.run(says=dict.fromkeys(range(2, 6), refuse))
    assert (broken["verdict"], broken["adopted"]) == ("incomplete", 0)
    first = shop.run("--fresh", wrong=[49])
    assert (counts(first), first["adopted"]) == ({"paired": 38, "added": 10, "removed": 2}, 10)
    later = shop.run(wrong=range(40, 50))
    assert (later["verdict"], later["comparison"]["worse"], later["adopted"]) == ("failed", 9, 0)


def test_only_what_is_asked_or_expected_makes_a_sample_changed(shop):
    shop.run()
    edits = [
        *({"input": "Say q0"}, {"reference": "other"}, {"context": ["A passage."]}),
        *({"keywords": ["k"]}, {"key_points": ["p"]}, {"answerable": False}),
        *({"category": "new"}, {"notes": "checked"}, {"tags": ["t"]}, {"difficulty": "hard"}),
    ]
    shop.samples(reversed(range(40)), lambda n: edits[n] if n < len(edits) else {})
    night = shop.run(wrong=range(6))
    assert (night["verdict"], counts(night)) == ("passed", {"paired": 34, "changed": 6})
    assert counts(shop.run(wrong=range(6))) == {"paired": 40}


def test_a_replaced_dataset_is_incomplete_until_a_run_of_it_is_pinned(shop, evalcore):
    shop.run()
    shop.samples(range(37, 77))
    night = shop.run()
    assert (night["verdict"], night["adopted"]) == ("incomplete", 0)
    assert "Only 3 of 40 samples pair" in night["reasons"][0]
    assert evalcore("baseline", "set", "latest").status == 0
    assert shop.run()["verdict"] == "passed"


def test_a_changed_scorer_rescores_the_baseline_without_asking_the_target(shop):
    source = "from pathlib import Path\ndef grade(output):\n    return {}\n"
    Path("grade.py").write_text(source.format("1.0"))
    shop.suite(scorers=[{"name": "grade", "python": "grade.py:grade"}])
    shop.run(wrong=range(20))
    Path("strict.py").write_text(source.format("float(output != 'wrong')"))
    shop.suite(scorers=[{"name": "grade", "python": "strict.py:grade"}, "contains"])
    night = shop.run(wrong=range(20))
    assert (night["verdict"], len(shop.endpoint.requests)) == ("passed", 40)
    assert night["comparison"]["rescored"] == ["grade", "contains"]
    assert night["comparison"]["scores"]["grade"]["before"] == 0.5
    assert set(shop.run(wrong=range(30))["failed_scores"]) == {"grade", "contains"}


def test_a_new_check_does_not_pay_the_judge_for_the_baseline_again(shop, evalcore):
    verdicts = {name: {"reason": "Why.", "score": 5} for name in ("safety", "coherence")}
    with Endpoint(lambda _body: json.dumps(verdicts)) as judge:
        remote = {"model": "judge", "base_url": judge.url}
        shop.suite(scorers=["safety"], judge=remote)
        leak = {3: "Call 13812345678."}
        evalcore("baseline", "set", shop.run(wrong=range(40), says=leak)["run"])
        evalcore("baseline", "export", "test", "base.parquet")
        for added, calls in (("exact_match", 40), ("coherence", 79)):
            shutil.rmtree(".evalcore")
            judge.received.clear()
            shop.suite(scorers=["safety", added], judge=remote)
            night = shop.run("--baseline", "base.parquet", says=leak)
            assert (night["verdict"], len(judge.requests)) == ("passed", calls)
            assert list(night["comparison"]["scores"]) == ["safety", added, "overall"]


def test_in_ci_nothing_pins_and_a_missing_baseline_costs_no_call(shop, monkeypatch):
    monkeypatch.setenv("CI", "true")
    missing = shop.run("--junit", "out/junit.xml", "--markdown", "out/summary.md")
    error = ElementTree.parse("out/junit.xml").find("testsuite/testcase/error")
    assert "has no baseline" in error.text
    assert error.text in Path("out/summary.md").read_text()
    assert (missing["verdict"], shop.endpoint.requests) == ("incomplete", [])
    assert "--no-baseline" in missing["error"]
    assert shop.run("--no-baseline")["verdict"] == "passed"
    assert shop.pinned() == []


def test_an_exported_baseline_serves_a_machine_without_the_store(shop, evalcore, monkeypatch):
    runs = [shop.run(wrong=[0])["run"], shop.run(wrong=[1])["run"]]
    evalcore("baseline", "set", *runs)
    shop.samples(50, lambda n: {"channel": "chat"})
    shop.run()
    exported = evalcore("baseline", "export", "suite.yaml", "ci/base.parquet", "--json")
    assert exported.json["answers"] == 90
    at_home = shop.run(wrong=range(38, 50))["comparison"]
    shutil.rmtree(".evalcore")
    monkeypatch.setenv("CI", "1")
    in_ci = shop.run("--baseline", "ci/base.parquet", wrong=range(38, 50))
    assert (in_ci["verdict"], in_ci["comparison"]) == ("failed", at_home)
    assert at_home["baseline_runs"] == runs
    shop.suite(scorers=["contains"])
    rescored = shop.run("--baseline", "ci/base.parquet", wrong=range(38, 50))
    assert rescored["comparison"]["scores"]["contains"] == at_home["scores"]["exact_match"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run suite.yaml --baseline gone.parquet", "no baseline file"),
        ("run suite.yaml --baseline samples.jsonl", "not a baseline"),
        ("run suite.yaml --baseline nothing", "no run 'nothing'"),
        ("run suite.yaml --baseline latest --no-baseline", "not both"),
        ("baseline export test out.parquet", "has no baseline"),
        ("baseline set nothing", "no run 'nothing'"),
    ],
)
def test_a_wrong_baseline_is_refused_before_any_call(shop, evalcore, arguments, cause):
    outcome = evalcore(*arguments.split())
    assert (outcome.status, shop.endpoint.requests) == (2, [])
    assert cause in outcome.stderr


def test_export_never_overwrites_another_kind_of_file(shop, evalcore):
    shop.run()
    dataset = Path("samples.jsonl").read_text()
    assert evalcore("baseline", "export", "test", "samples.jsonl").status == 2
    assert Path("samples.jsonl").read_text() == dataset


def test_the_life_of_a_baseline_on_each_database(any_store, shop, evalcore):
    first, second = shop.run(), shop.run(wrong=[0])
    assert (first["pinned"], shop.pinned()) == (True, [first["run"]])
    evalcore("baseline", "set", first["run"], second["run"])
    shop.samples(50)
    assert shop.run()["adopted"] == 10
    worse = shop.run(wrong=range(38, 50))
    assert (worse["verdict"], worse["comparison"]["paired"]) == ("failed", 50)
    assert worse["comparison"]["baseline_runs"] == [first["run"], second["run"]]
