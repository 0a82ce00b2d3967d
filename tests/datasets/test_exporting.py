import csv
import json
from pathlib import Path

import openpyxl
import pytest

from tests.support.suites import write_suite

ROWS = [
    {"input": "退货期限是多久？", "reference": "30天", "context": "政策", "quality": 0.8},
    {"input": "Do you ship abroad?", "reference": "=1+1", "quality": 0.79, "category": "shipping"},
    {"input": "Is there a warranty?", "reference": "Yes"},
    {"input": "Who knows?", "quality": 1},
]
TRAINING = ["export", "a.jsonl", "train.jsonl", "--format", "chat"]


@pytest.fixture(autouse=True)
def golden(in_an_empty_folder, save):
    save("a.jsonl", ROWS)


def lessons():
    lines = Path("train.jsonl").read_text().splitlines()
    return [[tuple(turn.values()) for turn in json.loads(line)["messages"]] for line in lines]


def test_spreadsheets_keep_chinese_and_run_no_formula(evalcore):
    for name in ("b.csv", "b.xlsx"):
        assert (
            evalcore("dataset", "export", "a.jsonl", name).stdout == f"Wrote 4 samples to {name}.\n"
        )
    text = Path("b.csv").read_text()
    assert text.startswith("\ufeffid,input,reference,context,category,quality\n")
    rows = list(csv.reader(text.splitlines()))
    assert (rows[1][1], rows[2][2]) == ("退货期限是多久？", "'=1+1")
    cell = openpyxl.load_workbook("b.xlsx").active["C3"]
    assert (cell.value, cell.data_type) == ("=1+1", "s")


def test_a_failed_export_leaves_the_old_file(save, refusal):
    save("long.jsonl", [{"input": "x" * 40_000}])
    assert "An Excel cell holds 32,767" in refusal("export", "long.jsonl", save("b.xlsx", "old"))
    assert Path("b.xlsx").read_text() == "old"
    assert "the dataset itself" in refusal("export", "a.jsonl", "a.jsonl", "--category", "shipping")


def test_training_data_takes_good_samples(evalcore):
    evalcore("dataset", *TRAINING, "--system", "Be brief")
    assert lessons() == [
        [("system", "Be brief"), ("user", "政策\n\n退货期限是多久？"), ("assistant", "30天")]
    ]
    evalcore("dataset", *TRAINING, "--min-quality", 0)
    assert len(lessons()) == 3


def test_what_a_suite_evaluates_on_is_refused_without_the_override(evalcore, save, refusal):
    save("suites/golden.csv", "input\n请问退货期限是多久\n")
    write_suite("recorded", dataset="golden.csv", path="suites/a.yaml")
    assert "a suite evaluates on (test)" in refusal(*TRAINING)
    assert not Path("train.jsonl").exists()
    assert evalcore("dataset", *TRAINING, "--category", "shipping", "--min-quality", 0).status == 0
    assert evalcore("dataset", *TRAINING, "--allow-evaluated").status == 0


def test_a_rewording_of_an_evaluated_question_is_refused_too(save, refusal):
    save("suites/golden.csv", "id,input\nq1,Until when can things go back?\n")
    write_suite("recorded", dataset="golden.csv", path="suites/a.yaml")
    save("a.jsonl", [ROWS[0] | {"variant_of": "q1"}])
    assert "--allow-evaluated" in refusal(*TRAINING)


def test_a_suite_that_cannot_be_read_is_not_passed_over(save, refusal):
    save("suites/a.yaml", "dataset: missing.csv")
    assert "Cannot tell what a.yaml evaluates on" in refusal(*TRAINING)
