from pathlib import Path

import pytest

import evalcore
from tests.support.suites import write_suite


def test_statuses_and_figures():
    samples = [
        {"output": "<think>5?</think>4", "reference": "4", "latency": 1.5, "status": "open"},
        {"output": "", "reference": "4", "latency": 2, "status": "closed"},
        {"input": "never answered", "reference": "4"},
    ]
    results = evalcore.evaluate(write_suite("recorded", samples)).results
    assert results.status.tolist() == ["ok", "empty", "error"]
    assert results["score.exact_match"][:2].tolist() == [1, 0]
    assert (results.reasoning[0], results.latency[:2].tolist()) == ("5?", [1.5, 2])
    assert results["sample.status"][0] == "open"


def test_figures_from_a_spreadsheet():
    Path("answers.csv").write_text(
        "output;reference;latency;output_tokens\na;a;1,5;12\nb;b;0,25;\n"
    )
    results = evalcore.evaluate(write_suite("recorded", dataset="answers.csv")).results
    assert (results.latency.tolist(), results.output_tokens[0]) == ([1.5, 0.25], 12)


def test_a_dataset_without_outputs():
    with pytest.raises(evalcore.InputError, match="no `output` column"):
        evalcore.evaluate(write_suite("recorded", 2))


@pytest.mark.parametrize(("name", "right"), [("6b_verification", 515), ("175b_finetuning", 458)])
def test_gsm8k_agrees_with_its_authors(public_data, name, right):
    dataset = str(public_data / "gsm8k" / f"{name}.jsonl")
    results = evalcore.evaluate(
        write_suite("recorded", dataset=dataset, scorers=["number"])
    ).results
    assert (len(results), results["score.number"].sum()) == (1319, right)
