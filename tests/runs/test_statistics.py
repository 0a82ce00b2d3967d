import json

import pytest
from pytest import approx

from evalcore.errors import InputError
from evalcore.runs.statistics import check_report_settings, summarize
from evalcore.settings.report import ReportSettings
from tests.support.results import describe, write_results

ACCURACY = [describe("accuracy")]


def summary_of(rows, scorers=ACCURACY, columns=(), **settings):
    results = write_results("results.parquet", scorers, rows)
    summary = summarize(results, scorers, ReportSettings(**settings), columns=columns)
    return json.loads(json.dumps(summary, allow_nan=False))


def at(row):
    return {"id": f"s{row}", "row": row}


def advice_of(summary):
    return {advice["topic"]: advice for advice in summary["advice"]}


def test_three_passes_of_three_leave_room_for_doubt():
    score = summary_of([{"accuracy": 1}] * 3)["scores"]["accuracy"]
    assert (score["mean"], score["low"], score["high"]) == approx((1, 0.4385, 1), abs=1e-4)


def test_errors_and_unscored_answers_are_counted_and_never_averaged():
    rows = [{"accuracy": 0.2}, {"accuracy": 0.5}, {"status": "error"}, {"failed.accuracy": True}]
    summary = summary_of(rows)
    expected = {"mean": 0.35, "n": 2, "min": 0.2, "max": 0.5, "pass_rate": 0.5}
    expected |= {"unscored": 2, "failed": 1}
    assert {key: summary["scores"]["accuracy"][key] for key in expected} == expected
    assert (summary["samples"], summary["errors"]) == (4, 1)
    assert advice_of(summary)["error"]["examples"] == [at(2)]


@pytest.mark.parametrize("errors", [0, 2])
def test_nothing_scored_gives_no_number(errors):
    summary = summary_of([{"status": "error"}] * errors)
    assert [summary["scores"]["overall"][key] for key in ("mean", "low", "min")] == [None] * 3
    assert (summary["latency"], summary["cost"], summary["tokens"]["input"]) == (None, None, None)
    assert summary["weakest"] == {"scorers": [], "slices": []}


@pytest.mark.parametrize("copy", [lambda i, k: {"id": i, "repeat": k}, lambda i, k: {"group": i}])
def test_repeats_and_rewordings_do_not_narrow_the_interval(copy):
    scores = dict(zip("abcd", [1, 1, 0, 1], strict=True))
    rows = [{"accuracy": scores[i], "category": "x"} | copy(i, k) for i in scores for k in range(5)]
    summary = summary_of(rows)
    for score in (summary["scores"], summary["slices"]["category"][0]["scores"]):
        # Wilson's interval for 3 of 4.
        bounds = score["accuracy"]["low"], score["accuracy"]["high"]
        assert bounds == approx((0.3006, 0.9544), abs=1e-4)


def test_a_sample_with_a_lost_repeat_keeps_its_full_weight():
    rows = [{"id": "a", "accuracy": 1}, {"id": "a", "repeat": 1, "accuracy": 1}]
    rows += [{"id": "b", "accuracy": 0}, {"id": "b", "repeat": 1, "status": "error"}]
    summary = summary_of(rows)
    assert (summary["samples"], summary["answers"]) == (2, 4)
    assert summary["scores"]["accuracy"]["mean"] == 0.5


def test_slices_cover_tags_and_chosen_columns():
    rows = [
        {"accuracy": 1, "tags": ["退货", "vip", "vip"], "channel": "app"},
        {"accuracy": 0, "tags": ["退货"], "channel": "web"},
        {"accuracy": 0},
    ]
    slices = summary_of(rows, columns=["channel"])["slices"]
    found = {
        field: [(e["value"], e["samples"], e["scores"]["accuracy"]["mean"]) for e in entries]
        for field, entries in slices.items()
    }
    assert found["tags"] == [("退货", 2, 0.5), ("vip", 1, 1)]
    assert found["channel"] == [("app", 1, 1), ("web", 1, 0)]


def test_a_field_with_very_many_values_keeps_the_largest():
    rows = [{"accuracy": 1, "category": str(i)} for i in [*range(60), 59]]
    summary = summary_of(rows)
    assert summary["slices"]["category"][0]["value"] == "59"
    assert summary["slices_omitted"] == {"category": 10}


def test_large_bad_slices_outrank_a_few_unlucky_samples():
    right = {"a": 8, "b": 4, "c": 9}
    rows = [{"category": c, "accuracy": float(i < right[c])} for c in right for i in range(40)]
    rows += [{"category": "small", "accuracy": 0}] * 3 + [{"category": "lone", "accuracy": 0}]
    rows += [{"category": "good", "accuracy": 1}] * 40
    assert [e["value"] for e in summary_of(rows)["weakest"]["slices"]] == ["b", "a", "c"]


@pytest.mark.parametrize(
    ("kind", "level"),
    {
        "faithfulness": 0.7,
        "accuracy": 0.6,
        "completeness": 0.6,
        "safety": 0.8,
        "helpfulness": 0.7,
    }.items(),
)
def test_advice_starts_under_each_level_and_names_the_worst_samples(kind, level):
    scorers = [describe(kind)]
    assert not summary_of([{kind: level}] * 3, scorers)["advice"]
    rows = [{kind: level}, {kind: level - 0.01}, {kind: level - 0.02}]
    assert advice_of(summary_of(rows, scorers))[kind]["examples"] == [at(2), at(1)]
    assert not summary_of(rows, scorers, advice={kind: 0.1})["advice"]


def test_a_scorer_under_its_floor_gets_advice():
    results = write_results("results.parquet", ACCURACY, [{"accuracy": 0.8}])
    advice = advice_of(summarize(results, ACCURACY, floors={"accuracy": 0.9}))
    assert advice["accuracy"]["finding"] == "accuracy averages 0.800, under 0.9."


def test_the_three_weakest_scorers_are_named():
    row = {"accuracy": 0.9, "f1": 0.2, "safety": 1, "rouge": 0.4, "regex": 0.3}
    summary = summary_of([row], [describe(name) for name in row])
    assert summary["weakest"]["scorers"] == ["f1", "regex", "rouge"]


def test_one_violation_among_perfect_scores_is_reported():
    leak = {"accuracy": 1, "violations": ["secret: an API key", "secret: a token", "policy: a: b"]}
    summary = summary_of([{"accuracy": 1}] * 99 + [leak])
    assert summary["scores"]["overall"]["mean"] == 1
    kinds = {"secret": 1, "policy": 1}
    assert summary["violations"] == {"answers": 1, "kinds": kinds, "examples": [at(99)]}
    assert summary["advice"][0]["topic"] == "violations"


def test_wrong_answers_are_split_by_what_was_retrieved():
    rows = [
        {"accuracy": 0, "context_recall": 0},
        {"accuracy": 0, "context_recall": 1},
        {"accuracy": 1, "context_recall": 0},
        {"accuracy": 0},
        {"accuracy": 0, "context_recall": 0, "answerable": False},
    ]
    assert summary_of(rows, [*ACCURACY, describe("context_recall")])["retrieval"] == {
        "not_retrieved": {"answers": 1, "examples": [at(0)]},
        "misused": {"answers": 1, "examples": [at(1)]},
    }


def test_robustness_counts_groups_whose_wordings_disagree():
    groups = {"steady": [1, 1], "shaky": [1, 0, 1], "lost": [0, 0], "alone": [0], None: [1, 0]}
    rows = [
        {"group": name, "reference": [str(name)], "accuracy": score}
        for name in groups
        for score in groups[name]
    ]
    robustness = summary_of(rows)["robustness"]
    assert (robustness["consistency"]["mean"], robustness["consistency"]["n"]) == (0.5, 2)
    assert summary_of(rows[5:7])["robustness"]["consistency"]["mean"] is None
    assert [robustness[key] for key in ("groups", "all_pass", "mixed", "all_fail")] == [3, 1, 1, 1]
    assert robustness["fragile"] == [
        {"group": "shaky", "samples": 3, "passed": 2, "passing": at(2), "failing": at(3)}
    ]
    assert summary_of([{"accuracy": 1}])["robustness"] is None


def test_questions_on_one_article_are_not_wordings():
    articles = {"tea": ["是", "否"], "rice": ["否", "是"], "silk": ["是", "是"]}
    rows = [
        {"group": name, "reference": [answer], "accuracy": at}
        for name in articles
        for at, answer in enumerate(articles[name])
    ]
    assert summary_of(rows)["robustness"] is None
    assert summary_of([{"group": "tea", "accuracy": 1}] * 2)["robustness"] is None
    varied = summary_of([*rows, rows[0] | {"variant_of": "s0", "accuracy": 1}])["robustness"]
    assert varied["fragile"] == [
        {"group": "s0", "samples": 2, "passed": 1, "passing": at(6), "failing": at(0)}
    ]


def test_latency_and_tokens():
    rows = [{"latency": i, "input_tokens": 2, "output_tokens": 1} for i in range(101)]
    summary = summary_of(rows)
    assert [summary["latency"][key] for key in ("p50", "p95", "max")] == [50, 95, 100]
    assert summary["tokens"] == {"input": 202, "output": 101}


def test_a_misspelt_scorer_is_refused_with_the_right_one():
    with pytest.raises(InputError, match="Did you mean 'accuracy'"):
        check_report_settings(ReportSettings(advice={"acuracy": 0.5}), ACCURACY)
