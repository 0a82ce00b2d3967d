from pathlib import Path

import pytest
from scipy.stats import binomtest

import evalcore as library
from tests.support.endpoint import Endpoint, echo, error

GRID = {
    "model": [
        {"model": "large", "price": {"input": 10, "output": 10}},
        {"model": "small", "price": {"input": 1, "output": 1}},
    ],
    "system": ["认真回答", "<b>careless</b>"],
}


def graded(body):
    """The careless prompt loses samples 0 to 14, and the small model 38 and 39."""
    number = int(echo(body)[1:])
    careless = "careless" in body["messages"][0]["content"] and number < 15
    return "wrong" if careless or (body["model"] == "small" and number >= 38) else echo(body)


@pytest.fixture
def grid(shop):
    shop.suite(sweep=GRID)
    shop.endpoint.script = graded
    return shop


def test_the_ranking_the_effects_and_the_choice(grid, evalcore, monkeypatch):
    monkeypatch.setenv("CI", "true")
    outcome = evalcore("sweep", "suite.yaml", "--json", "--markdown", "sweep.md")
    summary = outcome.json
    assert (outcome.status, len(grid.endpoint.requests)) == (0, 160)
    assert [(e["label"], e["score"]["mean"]) for e in summary["ranking"]] == [
        ("large, 认真回答", 1),
        ("small, 认真回答", 38 / 40),
        ("large, <b>careless</b>", 25 / 40),
        ("small, <b>careless</b>", 23 / 40),
    ]
    close, far = (entry["against_best"] for entry in summary["ranking"][1:3])
    assert (close["significant"], far["significant"]) == (False, True)
    assert far["p"] == pytest.approx(6 * binomtest(15, 15).pvalue)  # Four runs make six pairs.
    plain = library.compare(summary["ranking"][0]["run"], summary["ranking"][2]["run"])
    assert far["low"] < plain.summary["scores"]["exact_match"]["low"] < far["high"] < 0
    assert [(e["factor"], e["diff"], e["significant"]) for e in summary["effects"]] == [
        ("model", -2 / 40, False),
        ("system", -15 / 40, True),
    ]
    assert summary["ranking"][1]["cost"] == pytest.approx(15 / 1e6)
    assert (summary["choose"]["best"], summary["choose"]["cheapest"]) == (
        "large, 认真回答",
        "small, 认真回答",
    )
    page = Path(summary["report"]).read_text()
    assert "overall against cost" in page
    assert "overall against latency" in page
    assert "<b>" not in page + Path("sweep.md").read_text()


def test_parameters_and_prompt_files_reach_the_endpoint_and_nothing_pins(shop, evalcore):
    for name in "ab":
        Path(f"{name}.md").write_text(name + " {{ input }}")
    sweep = {"prompt_file": ["a.md", "b.md"], "params": {"temperature": [None, 0.7]}}
    shop.suite({"params": {"temperature": 0, "seed": 1}}, sweep=sweep)
    shop.samples(1)
    outcome = evalcore("sweep", "suite.yaml")
    assert [(echo(b), b.get("temperature"), b["seed"]) for b in shop.endpoint.requests] == [
        (f"{name} q0", temperature, 1) for name in "ab" for temperature in (None, 0.7)
    ]
    assert "b.md, temperature=0.7" in outcome.stderr
    assert outcome.stderr.count("samples.jsonl") == 1
    assert shop.pinned() == []


def test_a_sweep_that_was_cut_short_pays_only_for_what_is_missing(grid, evalcore):
    def out_of_credit(body):
        broke = body["model"] == "small"
        return error(429, code="credit_balance_exhausted") if broke else graded(body)

    grid.endpoint.script = out_of_credit
    cut = evalcore("sweep", "suite.yaml", "--json")
    assert (cut.status, [each["rank"] for each in cut.json["ranking"]]) == (3, [1, 2, None, None])
    grid.endpoint.script = graded
    grid.endpoint.received.clear()
    assert library.sweep("suite.yaml")["complete"]
    assert [body["model"] for body in grid.endpoint.requests] == ["small"] * 80
    library.sweep("suite.yaml", limit=2)
    assert len(grid.endpoint.requests) == 88


def test_a_ranking_that_is_too_wide_loses_columns_rather_than_digits(shop, evalcore):
    shop.suite(sweep={"model": ["a" * 25, "b" * 25], "system": ["认真" * 8, "随意" * 8]})
    shown = evalcore("sweep", "suite.yaml", "--limit", 1).stdout
    header, _, top = shown[shown.index("#") :].splitlines()[:3]
    assert ("Score" in header, "Gap" in header) == (True, False)
    assert top.split()[:4] == ["1", "a" * 25, "认真" * 8, "1.000"]


def test_an_edit_to_the_dataset_does_not_reach_a_sweep_under_way(shop):
    def edit_and_echo(body):
        shop.samples(7)
        return echo(body)

    shop.samples(3, lambda n: {"category": "kept" if n else "other"})
    dataset = {"path": "samples.jsonl", "where": {"category": "kept"}}
    shop.suite(dataset=dataset, sweep={"model": ["a", "b"]})
    shop.endpoint.script = edit_and_echo
    assert [each["score"]["n"] for each in library.sweep("suite.yaml")["ranking"]] == [2, 2]


def test_a_key_stays_with_its_endpoint(shop, monkeypatch):
    monkeypatch.setenv("FIRST_KEY", "first-key")
    with Endpoint() as other:
        models = ["m", {"model": "elsewhere", "base_url": other.url}]
        shop.suite({"api_key_env": "FIRST_KEY"}, sweep={"model": models})
        library.sweep("suite.yaml", limit=1)
    assert "first-key" in shop.endpoint.received[0].headers["authorization"]
    assert "first-key" not in str(other.received[0].headers)


def test_a_dry_run_adds_up_the_cost_and_sends_nothing(grid, evalcore):
    estimate = evalcore("sweep", "suite.yaml", "--dry-run", "--json").json
    large, _, small, _ = (each["cost"] for each in estimate["combinations"])
    assert (estimate["calls"], large) == (160, pytest.approx(10 * small))
    assert "In all" in evalcore("sweep", "suite.yaml", "--dry-run").stdout
    assert grid.endpoint.requests == []


@pytest.mark.parametrize(
    ("sweep", "cause"),
    [
        (None, "no `sweep:` block"),
        ({"model": ["a"]}, "2 to 200 combinations"),
        ({"model": ["a", "a"]}, "twice"),
        ({"model": ["a", "b"], "rank_by": "f1"}, "no scorer 'f1'"),
        ({"prompt": ["{{ input }}", "{{ question_text }}"]}, "question_text"),
        ({"system": ["a"], "system_file": ["gone.md"]}, "gone.md"),
    ],
)
def test_a_fault_in_any_combination_is_found_before_the_first_call(shop, evalcore, sweep, cause):
    shop.suite(sweep=sweep)
    outcome = evalcore("sweep", "suite.yaml")
    assert (outcome.status, shop.endpoint.requests) == (2, [])
    assert cause in outcome.stderr


@pytest.mark.prefect
def test_each_combination_is_a_subflow(shop, evalcore, prefect, tmp_path):
    shop.suite(sweep={"model": ["a", "b"]})
    outcome = evalcore("sweep", "suite.yaml", "--limit", 5, "--json")
    assert (outcome.status, len(outcome.json["ranking"])) == (0, 2)
    parent, *children = prefect.flow_runs(tmp_path)
    assert (parent["name"], parent["state_name"]) == ("sweep suite", "Completed")
    assert [(run["name"], bool(run["parent_task_run_id"])) for run in children] == [
        ("test a", True),
        ("test b", True),
    ]
    assert "2 combinations on 5 samples" in prefect.artifacts(parent)[0]["data"]
