from pathlib import Path

import pytest

from evalcore.review.erasure import erase_items, erase_samples, items_of_user
from evalcore.review.items import read_item
from evalcore.review.reviews import find_review, runs_under_review
from tests.support.reviews import (
    answers,
    rate_all,
    report,
    review_of_file,
    run_recorded,
    succeed,
    write_csv,
)
from tests.support.suites import write_samples


def test_a_draw_from_a_run_is_seeded_and_failures_are_only_failures(store):
    run = run_recorded(answers(40, wrong=(3, 7, 9)))

    def draw(name, *arguments):
        return succeed("review", "create", name, *arguments)["items"]

    first = draw("a", "--size", 10)
    assert len(set(first)) == 10
    assert draw("b", "--size", 10, "--run", run) == first != draw("c", "--size", 10, "--seed", 1)
    assert len(draw("all")) == 40
    assert sorted(draw("failures", "--failures")) == ["s3", "s7", "s9"]
    assert runs_under_review(store) == {run}


def test_the_default_criteria_have_their_weights_and_both_languages(store):
    review_of_file(answers(1))
    review = find_review(store, "r")
    weights = {each.name: (each.points, each.weight) for each in review.criteria}
    assert weights == {
        "accuracy": (5, 1.5),
        "helpfulness": (5, 1.2),
        "clarity": (5, 1.0),
        "friendliness": (5, 0.8),
    }
    assert review.raters_needed == 3
    for criterion in review.criteria:
        assert [set(each) for each in criterion.guidelines] == [{"en", "zh"}] * 5


def test_a_chinese_spreadsheet_is_read_and_its_personal_data_masked(store):
    Path("qa.csv").write_bytes(
        "问题,答案\n怎么联系你们,请拨打13812345678联系客服人员\n".encode("gbk")
    )
    for name, arguments in (("masked", ()), ("plain", ("--no-mask",))):
        succeed("review", "create", name, "--file", "qa.csv", *arguments)
    masked, plain = (
        read_item(store, find_review(store, n), 1).content for n in ("masked", "plain")
    )
    assert (plain.question, plain.reference) == ("怎么联系你们", [])
    assert "13812345678" in plain.answer
    assert "13812345678" not in masked.answer and "联系客服" in masked.answer


@pytest.mark.parametrize(
    ("criteria", "cause"),
    [
        ("[{name: tone, points: 6}]", "5, 7 or 10"),
        ("[{name: tone, guidelines: [bad, good]}]", "5 points but 2 guidelines"),
        ("[acuracy]", "Did you mean 'accuracy'"),
        ("[accuracy, {name: Accuracy}]", "stands twice"),
        ("[{name: tone, weight: 0}]", "weight"),
    ],
)
def test_bad_criteria_are_refused(evalcore, criteria, cause):
    Path("criteria.yaml").write_text(f"criteria: {criteria}")
    outcome = evalcore("review", "create", "r", "--file", "x.csv", "--criteria", "criteria.yaml")
    assert outcome.status == 2
    assert cause in outcome.stderr


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["r", "--file", "answers.jsonl"], "already is a review"),
        (["a/b", "--file", "answers.jsonl"], "cannot name a review"),
        (["new", "--file", "questions.csv"], "no answers to rate"),
        (["new"], "no run"),
        (["new", "--file", "answers.jsonl", "--rater", " "], "printable characters"),
        (["new", "--file", "answers.jsonl", "--practice", "practice.csv"], "from 1 to 5, not 9"),
    ],
)
def test_a_refused_review_leaves_nothing_behind(evalcore, arguments, cause):
    review_of_file(answers(1))
    write_csv("questions.csv", [["question"], ["Why?"]])
    header = ["question", "answer", "accuracy", "helpfulness", "clarity", "friendliness"]
    write_csv("practice.csv", [header, ["Why?", "So.", 1, 2, 3, 9]])
    outcome = evalcore("review", "create", *arguments)
    assert outcome.status == 2
    assert cause in outcome.stderr
    assert [each["review"] for each in succeed("review", "list")] == ["r"]


def test_a_rater_keeps_one_link_for_all_reviews_until_it_is_renewed():
    first = review_of_file(answers(1), "--rater", "Li Na")["links"]["Li Na"]
    assert review_of_file(answers(1), "--rater", "li  na", name="b")["links"] == {"Li Na": None}
    renewed = succeed("review", "rater", "LI NA", "--new-link", "--expertise", "退货，shipping")
    assert renewed["link"] not in (first, None)
    assert renewed["expertise"] == ["退货", "shipping"]


def test_a_nul_is_stored_in_text_and_refused_in_an_id(any_store, evalcore):
    review_of_file(answers(1, output="a\0b", category="c\0"))
    assert read_item(any_store, find_review(any_store, "r"), 1).content.answer == "a\0b"
    file = write_samples(answers(1, id="a\0b"))
    assert "NUL" in evalcore("review", "create", "other", "--file", file).stderr


def test_erasing_and_deleting_take_the_ratings_along(evalcore, any_store):
    review_of_file([sample | {"user": f"u{n}"} for n, sample in enumerate(answers(3))])
    rate_all({"s0": 5, "s1": 4, "s2": 3})
    theirs = items_of_user(any_store, "u0", {})
    assert (erase_items(any_store, theirs), erase_samples(any_store, ["s1", "other"])) == (1, 1)
    assert [item["item"] for item in report()["items"]] == ["s2"]
    assert report()["progress"]["ratings"] == 12
    assert evalcore("review", "delete", "r", "--yes").status == 0
    assert succeed("review", "list") == []
