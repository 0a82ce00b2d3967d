import statistics
from pathlib import Path

import pytest

from tests.support.reviews import answers, import_rows, rate_all, report, review_of_file, succeed


def ratings_of(scores_by_item, criterion="tone"):
    return [
        (item, f"rater {number}", criterion, score)
        for item, scores in scores_by_item.items()
        for number, score in enumerate(scores)
    ]


def test_newsroom_gives_the_published_alphas(any_store, public_data):
    succeed("review", "import", public_data / "ratings" / "newsroom.csv", "--name", "r")
    alphas = {name: round(each["alpha"], 6) for name, each in report()["criteria"].items()}
    assert alphas == {"informativeness": 0.284873, "relevance": 0.115121}


def test_opposite_raters_have_an_alpha_of_minus_a_half():
    import_rows(ratings_of({"x": (1, 5), "y": (5, 1)}))
    assert report()["criteria"]["tone"]["alpha"] == pytest.approx(-0.5)


def test_one_rater_alone_has_no_alpha_and_no_bias(evalcore):
    import_rows(ratings_of({"x": [1], "y": [5]}))
    figures = report()
    assert (figures["criteria"]["tone"]["alpha"], figures["raters"][0]["bias"]) == (None, None)
    assert "undefined" in evalcore("review", "report", "r").stdout


def test_scales_are_brought_to_0_to_1_before_weighting():
    Path("c.yaml").write_text("criteria: [{name: five, weight: 3}, {name: ten, points: 10}]")
    import_rows([("x", "a", "five", 5), ("x", "a", "ten", 5)], "--criteria", "c.yaml")
    assert report()["overall"]["mean"] == pytest.approx((3 * 1 + 1 * 4 / 9) / 4)


def test_the_default_weights_make_the_overall_score():
    review_of_file(answers(2))
    rate_all({"s0": (5, 1, 3, 2)})
    figures = report()
    assert figures["overall"]["mean"] == pytest.approx((1.5 + 0 + 0.5 + 0.8 * 0.25) / 4.5)
    assert [(item["complete"], item["overall"] is None) for item in figures["items"]] == [
        (True, False),
        (False, True),
    ]
    assert figures["progress"] == {
        "items": 2,
        "complete": 1,
        "turns_done": 3,
        "turns_needed": 6,
        "ratings": 12,
    }


def test_each_item_has_its_figures_and_the_widest_dispute_comes_first(any_store, evalcore):
    given = {"calm": (4, 4, 4), "mild": (3, 4, 4, 5), "wild": (1, 5, 2)}
    import_rows(ratings_of(given))
    figures = report()
    for item in figures["items"]:
        scores = given[item["item"]]
        assert item["criteria"]["tone"] == pytest.approx(
            {
                "mean": statistics.mean(scores),
                "median": statistics.median(scores),
                "sd": statistics.stdev(scores),
                "min": min(scores),
                "max": max(scores),
                "count": len(scores),
            }
        )
    assert [item["item"] for item in figures["disputed"]] == ["wild", "mild"]
    assert "tone 1, 2, 5" in evalcore("review", "report", "r", "--items").stdout


def test_a_harsh_rater_is_named_but_not_one_who_was_given_bad_answers(evalcore):
    rows = [(f"good {n}", who, "tone", 5) for n in range(30) for who in ("a", "b")]
    rows += [(f"good {n}", "harsh", "tone", 3) for n in range(30)]
    rows += [(f"bad {n}", who, "tone", 1) for n in range(30) for who in ("a", "unlucky")]
    import_rows(rows)
    raters = {rater["name"]: rater for rater in report()["raters"]}
    assert raters["harsh"]["bias_in_points"] == {"tone": -2}
    assert raters["harsh"]["bias_high"] < 0
    assert (raters["unlucky"]["bias"], raters["unlucky"]["mean"]) == (0, 0)
    assert (raters["a"]["finished"], raters["a"]["share"]) == (60, 0.4)


def test_a_review_without_ratings_is_a_report_and_an_unknown_one_is_named(evalcore):
    review_of_file(answers(2), name="january")
    assert report("january")["criteria"]["accuracy"]["mean"] is None
    assert "0 of 2 items complete" in evalcore("review", "report", "january").stdout
    outcome = evalcore("review", "report", "janury")
    assert outcome.status == 2
    assert "Did you mean 'january'" in outcome.stderr
