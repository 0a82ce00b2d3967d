from pathlib import Path

import pytest

from tests.support.reviews import answers, rate_all, review_of_file, run_recorded, succeed


def golden(path="samples.jsonl"):
    return {sample["id"]: sample for sample in succeed("dataset", "show", path)}


def test_good_answers_become_references_of_the_runs_dataset_once():
    run_recorded(answers(5, wrong=range(4)))
    succeed("review", "create", "r")
    rate_all(
        {"s0": (5, 5, 4, 4), "s1": (3, 5, 5, 5), "s2": 2, "s4": 5}, raters=("Ana", "李娜", "b")
    )
    rate_all({"s3": 5}, raters="ab")
    before, done = golden(), succeed("review", "promote", "r")
    assert (done["added"], done["extended"], done["present"]) == ([], ["s0"], ["s4"])
    after = golden()
    assert after.pop("s0") == before.pop("s0") | {
        "reference": ["answer 0", "mistake 0"],
        "quality": 0.9,
        "annotator": "Ana, b, 李娜",
    }
    assert after == before
    written = Path("samples.jsonl").read_bytes()
    assert succeed("review", "promote", "r")["extended"] == []
    assert Path("samples.jsonl").read_bytes() == written


def test_a_new_question_is_added_even_if_its_id_is_taken():
    Path("golden.csv").write_text("id,question,reference\ns0,Something else?,Yes.\n")
    review_of_file(answers(1, category="returns", context=["A passage."]))
    rate_all({"s0": 4})
    [added] = succeed("review", "promote", "r", "s0", "--to", "golden.csv")["added"]
    samples = golden("golden.csv")
    assert samples["s0"]["reference"] == ["Yes."]
    fields = [samples[added][key] for key in ("input", "reference", "context", "quality")]
    assert fields == ["question 0", ["answer 0"], ["A passage."], 0.75]


@pytest.mark.parametrize(
    ("item", "cause"),
    [("s0", "rated it 0.25"), ("s1", "Not all"), ("s2", "masked"), ("s9", "no item")],
)
def test_a_named_answer_that_is_unfit_is_refused(evalcore, item, cause):
    samples = answers(3)
    samples[2]["output"] = "Write to ana@example.com."
    review_of_file(samples)
    rate_all({"s0": 2, "s2": 5})
    outcome = evalcore("review", "promote", "r", item, "--to", "golden.csv")
    assert outcome.status == 2
    assert cause in outcome.stderr
    assert not Path("golden.csv").exists()
