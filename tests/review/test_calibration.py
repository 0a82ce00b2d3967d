import json
from pathlib import Path

import numpy as np
import pytest

import evalcore as library
from evalcore.stats.intervals import mean_interval
from evalcore.stats.prediction_powered import corrected_mean
from tests.support.reviews import (
    answers,
    import_rows,
    rate_all,
    review_of_file,
    run_recorded,
    succeed,
)
from tests.support.suites import write_suite


def calibrate(*arguments):
    return succeed("review", "calibrate", "r", *arguments)


def test_agreement_and_confusion_for_each_language(any_store, evalcore):
    samples = answers(10, wrong=(0, 1, 2), language="en")
    for sample in samples[6:]:
        sample["language"] = "zh"
    run_recorded(samples)
    succeed("review", "create", "r")
    rate_all({"s0": 1, "s1": 1, "s2": 5, "s3": 5, "s4": 5, "s5": 5, "s6": 1, "s7": 2, "s8": 5})
    rate_all({"s9": 5}, raters="ab")
    rate_all({"s9": 2}, raters="c")
    scorer = calibrate()["scorers"]["exact_match"]
    english, chinese = scorer["languages"]["en"], scorer["languages"]["zh"]
    assert list(english["confusion"].values()) == [3, 0, 1, 2]
    assert list(chinese["confusion"].values()) == [2, 2, 0, 0]
    assert english["agreement"]["mean"] == pytest.approx(5 / 6)
    assert english["kappa"] == pytest.approx(2 / 3)
    assert chinese["agreement"]["mean"] == pytest.approx((1 + 2 / 3) / 4)
    assert chinese["people_agreement"]["mean"] == pytest.approx((3 + 1 / 3) / 4)
    assert [each["item"] for each in scorer["worst"]][2:] == ["s7"]
    assert "Person with a person" in evalcore("review", "calibrate", "r").stdout


def test_a_scorer_is_held_against_the_criterion_of_its_name_and_gets_a_better_mark(evalcore):
    words = "one two three four five six seven eight nine ten".split()  # noqa: SIM905
    samples = [
        {"id": f"s{n}", "input": "Count.", "keywords": words, "output": " ".join(words[: n % 11])}
        for n in range(66)
    ]
    run_recorded(samples, scorers=["keywords"])
    succeed("review", "create", "r")
    import_rows([(f"s{n}", "a", "keywords", 5 if n % 11 >= 8 else 1) for n in range(66)])
    scorer = calibrate()["scorers"]["keywords"]
    assert scorer["criterion"] == "keywords"
    assert (scorer["pass_mark"]["mark"], scorer["pass_mark"]["agreement"]) == (0.75, 1)
    assert "`threshold: 0.75`" in " ".join(evalcore("review", "calibrate", "r").stdout.split())


def test_a_random_draw_corrects_a_scorer_that_is_too_strict():
    run_recorded(answers(600, wrong=range(300)))
    drawn = succeed("review", "create", "r", "--size", 120)["items"]
    rate_all({key: 5 if int(key[1:]) >= 240 else 1 for key in drawn}, raters="a")
    whole = calibrate()["scorers"]["exact_match"]["human_equivalent"]
    assert whole["scorer_alone"]["mean"] == 0.5 < whole["low"] < 0.6 < whole["high"]
    alone = whole["ratings_alone"]
    assert whole["high"] - whole["low"] < 0.7 * (alone["high"] - alone["low"])


@pytest.mark.parametrize(
    ("how", "cause"),
    [("failures", "drawn from failures"), ("file", "not a random draw"), ("picked", "the start")],
)
def test_the_whole_runs_score_is_refused_unless_the_rated_items_are_random(evalcore, how, cause):
    samples = answers(60, wrong=range(20))
    run = run_recorded(samples)
    if how == "file":
        review_of_file(samples[:20])
    else:
        succeed("review", "create", "r", *["--failures"] * (how == "failures"))
    rate_all({f"s{n}": 1 for n in range(20)})
    scorer = calibrate("--run", run)["scorers"]["exact_match"]
    assert (scorer["n"], scorer["human_equivalent"]) == (20, None)
    assert cause in scorer["refusal"]
    assert cause in " ".join(evalcore("review", "calibrate", "r", "--run", run).stdout.split())


def test_another_run_counts_only_where_it_gave_the_same_answer(evalcore):
    run_recorded(answers(12))
    succeed("review", "create", "r")
    assert "no ratings yet" in evalcore("review", "calibrate", "r").stderr
    rate_all({f"s{n}": 5 for n in range(12)})
    changed = calibrate("--run", run_recorded(answers(12, wrong=(0, 1)), scorers=["f1"]))
    assert (changed["unmatched"], changed["scorers"]["f1"]["n"]) == (2, 10)
    assert changed["scorers"]["f1"]["human_equivalent"] is None
    other = run_recorded(answers(12, wrong=range(12)))
    assert evalcore("review", "calibrate", "r", "--run", other).status == 2


def test_each_repeat_is_an_item_of_its_own(evalcore):
    Path("app.py").write_text("def answer(question):\n    return question\n")
    assert evalcore("run", write_suite({"python": "app.py:answer"}, 3, repeats=2)).status == 0
    drawn = succeed("review", "create", "r")["items"]
    assert sorted(drawn) == ["s0", "s0#2", "s1", "s1#2", "s2", "s2#2"]
    rate_all(dict.fromkeys(drawn, 5))
    assert calibrate()["scorers"]["exact_match"]["confusion"]["both_pass"] == 6


RECALL = """
from evalcore.text.tokens import tokenize

def recall(output, reference):
    said, wanted = set(tokenize(output)), filter(None, map(tokenize, reference))
    return max((sum(word in said for word in words) / len(words) for words in wanted), default=0)
"""


def test_150_labels_of_evouna_give_a_narrower_interval_that_covers(public_data):
    Path("recall.py").write_text(RECALL)
    dataset = public_data / "accuracy" / "evouna_nq.jsonl"
    scorers = [{"name": "recall", "python": "recall.py:recall"}]
    results = library.evaluate(
        {"dataset": dataset, "target": "recorded", "scorers": scorers}
    ).results
    labels = np.array([json.loads(line)["label"] for line in dataset.open()], dtype=float)
    scores, rng = results["score.recall"].to_numpy(float), np.random.default_rng(0)
    draws = [rng.choice(len(labels), 150, replace=False) for _ in range(2000)]
    corrected = [corrected_mean(scores, draw, labels[draw]) for draw in draws]
    alone = [mean_interval(labels[draw]) for draw in draws]
    assert np.mean([each.low <= labels.mean() <= each.high for each in corrected]) >= 0.93
    widths = [np.mean([each.high - each.low for each in kind]) for kind in (corrected, alone)]
    assert widths[0] <= 0.7 * widths[1]
