import numpy as np
import pandas as pd
import pytest

from tests.support.experiments import GUARD, HIGHER, LOWER, bell, summary_of, table_of

GUARDED = {"y": HIGHER, "wait": GUARD}


def both(y, wait, n=500):
    return {"y": bell(y, n), "wait": bell(wait, n)}


def test_the_best_variant_that_beats_the_control_ships():
    summary = summary_of(table_of(a=bell(4), b=bell(4.4), c=bell(4.5)), variants=["a", "b", "c"])
    assert (summary["conclusion"], summary["winner"]) == ("Ship c.", "c")
    assert "c beats a: 4.5 against 4, a change of +12.5%" in summary["reasons"][0]
    assert "also loses to b" in summary["reasons"][1]


def test_a_quarter_more_latency_is_a_loss():
    summary = summary_of(table_of(a=bell(4), b=bell(5)), metrics={"y": LOWER})
    assert summary["results"][0]["relative"] == pytest.approx(0.25)
    assert summary["results"][0]["outcome"] == "worse"
    assert (summary["conclusion"], summary["winner"]) == ("Keep the control, a.", "a")


def test_a_harmed_guardrail_outranks_a_gain():
    summary = summary_of(table_of(a=both(4, 4), b=both(5, 5)), metrics=GUARDED)
    assert summary["conclusion"] == "A guardrail was harmed. Keep the control, a."
    assert summary["winner"] is None


def test_harm_by_one_variant_leaves_the_others_open():
    table = table_of(a=both(4, 4), b=both(5, 5), c=both(4, 4))
    summary = summary_of(table, variants=["a", "b", "c"], metrics=GUARDED)
    assert summary["conclusion"] == "A guardrail was harmed. Do not ship b."
    assert summary["reasons"][-1] == "Still undecided: c."


@pytest.mark.parametrize(
    ("wait", "decision"), [(4.35, "ship"), (4.5, "keep_running"), (5, "guardrail_harmed")]
)
def test_a_guardrail_is_harmed_once_the_whole_interval_is_beyond_its_tolerance(wait, decision):
    metrics = {"y": HIGHER, "wait": GUARD | {"tolerance": "10%"}}
    summary = summary_of(table_of(a=both(4, 4), b=both(5, wait)), metrics=metrics)
    assert summary["decision"] == decision


@pytest.mark.parametrize(("wait", "reason"), [(4.18, "c gains more, but"), (5, "Ruled out")])
def test_the_runner_up_ships_if_the_leader_strains_a_guardrail(wait, reason):
    table = table_of(a=both(4, 4), b=both(4.5, 4), c=both(5, wait))
    summary = summary_of(table, variants=["a", "b", "c"], metrics=GUARDED)
    assert summary["winner"] == "b"
    assert reason in " ".join(summary["reasons"])


def test_a_winning_combination_comes_with_what_its_levels_do_to_a_guardrail():
    cells = {f"t={t},n={n}": both(4 + n, 4 + 0.15 * n) for t in range(5) for n in range(2)}
    factors = {"t": list(range(5)), "n": [0, 1]}
    summary = summary_of(table_of(**cells), factors=factors, metrics=GUARDED)
    assert summary["winner"] == "t=0,n=1"
    assert summary["reasons"][-1].endswith("n=1 worsens wait.")


def test_a_guardrail_without_values_holds_the_winner_back():
    summary = summary_of(table_of(a=both(4, np.nan), b=both(5, np.nan)), metrics=GUARDED)
    assert summary["winner"] is None
    assert "The guardrail wait has values of only 0 users." in summary["reasons"]


def test_a_secondary_metric_names_no_winner():
    table = table_of(a=both(4, 5), b=both(4, 4))
    summary = summary_of(table, metrics={"y": HIGHER, "wait": LOWER})
    assert (summary["results"][1]["outcome"], summary["winner"]) == ("better", None)


@pytest.mark.parametrize("counts", [(600, 400), (0, 500, 500)])
def test_a_broken_split_withholds_the_winner(counts):
    groups = {name: bell(at, n) for at, (name, n) in enumerate(zip("abc", counts, strict=False))}
    summary = summary_of(table_of(**groups), variants=list(groups))
    assert summary["conclusion"] == "No winner: the traffic split is broken."
    assert (summary["split"]["ok"], summary["winner"]) == (False, None)


def test_the_split_is_judged_by_the_weights():
    variants = {"a": {"weight": 60}, "b": {"weight": 40}, "off": {"weight": 0}}
    table = table_of(a=bell(0, 600), b=bell(1, 400))
    assert summary_of(table, variants=variants)["winner"] == "b"
    table.loc[0, "variant"] = "off"
    assert not summary_of(table, variants=variants)["split"]["ok"]


@pytest.mark.parametrize(("mixed", "winner"), [(10, "b"), (60, None)])
def test_users_who_saw_two_variants_are_left_out_while_they_are_few(mixed, winner):
    table = table_of(a=bell(0), b=bell(1))
    summary = summary_of(pd.concat([table, table.head(mixed).assign(variant="b")]))
    assert (summary["split"]["mixed"], summary["winner"]) == (mixed, winner)
    assert summary["results"][0]["control_n"] == 500 - mixed


def rated(mean, responses):
    return [*bell(mean, responses), *[np.nan] * (1000 - responses)]


@pytest.mark.parametrize("mean", [3, 5])
def test_different_response_rates_withhold_the_winner(mean):
    summary = summary_of(table_of(a=rated(4, 400), b=rated(mean, 250)))
    assert [each["response_rate"] for each in summary["metrics"][0]["variants"]] == [0.4, 0.25]
    assert summary["conclusion"] == "No winner: the response rates differ."
    assert summary["winner"] is None


def test_like_response_rates_or_a_default_let_the_winner_stand():
    assert summary_of(table_of(a=rated(4, 400), b=rated(5, 380)))["winner"] == "b"
    bought = table_of(a=rated(4, 250), b=rated(4, 400))
    assert summary_of(bought, metrics={"y": HIGHER | {"default": 0}})["winner"] == "b"


def test_no_best_combination_is_named_from_biased_ratings():
    cells = {"t=1": rated(4, 400), "t=2": rated(5, 250)}
    assert summary_of(table_of(**cells), factors={"t": [1, 2]})["factorial"]["best"] is None


def test_no_winner_is_named_under_the_minimum_sample_size():
    summary = summary_of(table_of(a=bell(0, 50), b=bell(3, 50)))
    assert summary["conclusion"] == "Not enough data. Keep running, for at least 100 more users."
    assert summary["winner"] is None


def test_the_forecast_is_enough_to_show_the_difference_seen_so_far():
    table = table_of(a=bell(4, 200), b=bell(4.15, 200))
    table["timestamp"] = 1_800_000_000 + (table.user % 200 * 2 + table.user // 200) * 864
    summary = summary_of(table)
    users, days = summary["remaining"]["users"], summary["remaining"]["days"]
    assert days == pytest.approx(users / 100, rel=0.01)
    assert f"Keep running, for roughly {np.ceil(days):.0f} days" in summary["conclusion"]
    n = 200 + users // 2
    assert summary_of(table_of(a=bell(4, n), b=bell(4.15, n)))["winner"] == "b"
    assert summary_of(table_of(a=bell(4, n // 2), b=bell(4.15, n // 2)))["winner"] is None


def test_equal_variants_run_to_the_planned_size_and_no_further():
    early = summary_of(table_of(a=bell(4, 250), b=bell(4, 250)))
    assert early["remaining"]["users"] == 1500
    late = summary_of(table_of(a=bell(4, 1000), b=bell(4, 1000)))
    assert late["conclusion"].startswith("No difference so far. Keep the control")


def test_a_small_fixed_p_is_explained():
    summary = summary_of(table_of(a=bell(4), b=bell(4.15)))
    assert summary["winner"] is None
    assert "The fixed p of 0.018 counts only if" in summary["reasons"][1]


def test_ruling_out_the_smallest_gain_that_matters_keeps_the_control():
    metrics = {"y": HIGHER | {"min_effect": "10%"}}
    summary = summary_of(table_of(a=bell(4), b=bell(4)), metrics=metrics)
    assert summary["decision"] == "keep_control"


@pytest.mark.parametrize(
    ("table", "words"),
    [
        (pd.DataFrame(), "Not enough data."),
        (table_of(a=[], b=[]), "Not enough data."),
        (table_of(a=[1]), "Not enough data."),
        (table_of(a=[1], b=[2]), "Not enough data."),
        (table_of(a=[None] * 200, b=[None] * 200), "Not enough data."),
        (table_of(a=[0] * 200, b=[0] * 200), "No difference"),
        (table_of(a=[0.1] * 200, b=[0.1] * 190), "No difference"),
    ],
)
def test_empty_tiny_and_constant_data_give_plain_words(table, words):
    summary = summary_of(table)
    assert summary["conclusion"].startswith(words)
    assert (summary["winner"], summary["split"]["ok"]) == (None, True)
    assert summary["results"][0]["p"] in (None, 1)
