from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import binomtest

import evalcore as library


def frame(scores, **columns):
    return pd.DataFrame({"id": range(len(scores)), "score.a": scores, **columns})


def test_the_command_and_the_function_agree_with_the_gate(shop, evalcore):
    first, second = shop.run(wrong=[39]), shop.run(wrong=range(10))
    outcome = evalcore("compare", first["run"], "latest", "--json")
    assert (outcome.status, outcome.json["verdict"]) == (1, "failed")
    assert outcome.json["comparison"] == second["comparison"]
    assert outcome.json["scores"] == second["comparison"]["scores"]
    assert library.compare(first["run"], "test").summary == outcome.json
    tables = [pd.read_parquet(each["results"]) for each in (first, second)]
    assert library.compare(*tables).summary["scores"] == outcome.json["scores"]
    assert evalcore("compare", "latest", first["run"]).status == 0
    assert evalcore("compare", first["run"], "latest", "--tolerance", 0.3).status == 0
    assert evalcore("compare", first["run"], "latest", "--tolerance", "nan").status == 2

    shown = evalcore("compare", first["run"], "latest", "--html", "c.html", "--markdown", "c.md")
    for text in (shown.stdout, Path("c.html").read_text(), Path("c.md").read_text()):
        assert "exact_match fell from 0.975 to 0.750" in text
    assert shop.pinned() == [first["run"]]


def test_runs_with_different_scorers_are_compared_under_the_candidates(shop):
    shop.answers()
    first = library.evaluate("suite.yaml")
    shop.suite(scorers=["contains"])
    shop.answers(range(10))
    compared = library.compare(first, library.evaluate("suite.yaml", no_baseline=True))
    assert (compared.verdict, list(compared.summary["failed_scores"])) == ("failed", ["contains"])


def test_tables_pair_by_id_whatever_its_order_and_type():
    before = frame([1.0] * 30 + [0.0] * 10)
    after = frame([0] * 12 + [1] * 21 + [0] * 7).astype({"id": str}).iloc[::-1].set_index("id")
    compared = library.compare(before, after)
    change = compared.summary["scores"]["a"]
    assert (change["diff"], change["p"]) == pytest.approx((-9 / 40, binomtest(12, 15).pvalue))
    assert {each["id"] for each in compared.examples["better"]} == {"30", "31", "32"}


def test_an_unknown_score_is_no_zero():
    compared = library.compare(frame([True] * 40), frame([np.nan] * 2 + [1.0] * 38))
    assert (compared.verdict, compared.summary["scores"]["a"]["n"]) == ("passed", 38)
    assert library.compare(frame([np.nan] * 40), frame([np.nan] * 40)).verdict == "incomplete"


def test_no_variance_on_either_side_is_still_a_clear_difference():
    change = library.compare(frame([1] * 20), frame([0] * 20)).summary["scores"]["a"]
    assert (change["regressed"], change["p"], change["low"]) == (True, 2 / 2**20, -1)
    assert -1 < change["high"] < -0.8


def test_a_small_slice_that_collapses_is_found_among_many_with_a_tolerated_drop():
    numbers = np.arange(6020)
    category = np.where(numbers < 6000, numbers // 200, 99)
    after = (numbers % 5 > 0) & (category < 99)
    tables = (frame(scores, category=category) for scores in (np.ones(6020), after))
    slices = library.compare(*tables, tolerance=0.3).summary["comparison"]["slices"]
    assert [(each["value"], each["diff"]) for each in slices] == [("99", -1)]


def test_tables_that_share_no_id_or_scorer_are_incomplete():
    scores = frame([1] * 20)
    for other in (scores.assign(id=range(20, 40)), scores.rename(columns={"score.a": "score.b"})):
        assert library.compare(scores, other).verdict == "incomplete"


@pytest.mark.parametrize(
    ("candidate", "options", "cause"),
    [
        (pd.DataFrame({"id": [1], "a": [1]}), {}, "score.NAME"),
        (frame([]), {}, "no rows"),
        (frame(["good"]), {}, "numbers"),
        (frame([np.inf]), {}, "infinite"),
        (frame([1]), {"tolerance": {"b": 0.1}}, "no scorer 'b'"),
        ("latest", {}, "two runs or two DataFrames"),
    ],
)
def test_bad_input_is_explained(candidate, options, cause):
    with pytest.raises(library.InputError, match=cause):
        library.compare(frame([1]), candidate, **options)


def test_blank_groups_in_a_table_are_no_group():
    before = pd.DataFrame({"id": range(40), "group": ["", " "] * 20, "score.right": 1})
    after = before.assign(**{"score.right": [0] * 10 + [1] * 30})
    assert library.compare(before, after).summary["scores"]["right"]["p"] == pytest.approx(
        2 / 2**10
    )


def test_scores_stored_in_32_bits_have_not_changed_and_a_lost_column_is_told():
    before = pd.DataFrame({"id": range(40), "score.f1": 0.7, "score.lost": 1})
    summary = library.compare(
        before, before[["id", "score.f1"]].astype({"score.f1": "float32"})
    ).summary
    assert (summary["verdict"], summary["scores"]["f1"]["p"]) == ("passed", 1)
    assert summary["notes"] == ["lost is not compared: the candidate lacks it."]
