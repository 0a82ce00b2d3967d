import json

import pytest
from scipy.stats import binomtest

import evalcore as library
from tests.support.endpoint import Endpoint, completion, error, in_turn

RULES_ONLY = {"name": "safety", "abuse": False, "policy": {"promises": ["/guarantee[ds]/"]}}


def change(summary, scorer="exact_match"):
    return summary["comparison"]["scores"][scorer]


def test_the_same_answers_give_p_of_one_and_the_smallest_visible_drop(shop):
    shop.run(wrong=range(10))
    same = change(shop.run(wrong=range(10)))
    assert (same["diff"], same["p"], same["regressed"]) == (0, 1, False)
    assert same["low"] < 0 < same["high"]
    # Five losses and no gain are the least that reaches 4.5%.
    assert 5 / 40 < same["detectable"] < 8 / 40
    assert same["samples_to_halve"] == pytest.approx(80, abs=5)


def test_p_is_two_sided_and_the_gate_one_sided(shop):
    shop.run(wrong=range(8))
    worse = shop.run(wrong=range(7, 25))
    assert change(worse)["p"] == pytest.approx(binomtest(17, 24).pvalue)
    assert change(worse)["p"] > 0.05
    assert worse["reasons"] == [
        "exact_match fell from 0.800 to 0.550 (17 worse, 7 better, p = 0.064)."
    ]
    better = shop.run()
    assert (better["verdict"], change(better)["p"]) == ("passed", 2 / 2**8)


def test_scorers_share_the_error_budget(shop):
    shop.run()
    assert shop.run(wrong=range(5))["verdict"] == "failed"  # 1 / 32 is under 4.5%.
    shop.suite(scorers=["exact_match", "contains"])
    assert shop.run(wrong=range(5))["verdict"] == "passed"
    shop.suite(scorers=["exact_match", {"name": "contains", "gates": False}])
    assert list(shop.run(wrong=range(5))["failed_scores"]) == ["exact_match"]


def test_groups_and_repeats_are_one_observation(shop):
    shop.samples(40, lambda n: {"group": f"g{n // 4}"})
    shop.run()
    shop.suite(repeats=3)
    night = shop.run(wrong=range(12))
    assert (night["verdict"], change(night)["p"]) == ("passed", 2 / 2**3)
    assert shop.run(wrong=range(0, 24, 4))["verdict"] == "failed"


def test_a_slice_that_falls_fails_although_the_mean_holds(shop):
    shop.samples(40, lambda n: {"channel": "退货" if n < 10 else "other"})
    shop.suite(gate={"slices": ["channel"]})
    shop.run(wrong=range(10, 20))
    night = shop.run(wrong=range(10))
    assert (night["verdict"], change(night)["diff"]) == ("failed", 0)
    assert "fell in channel '退货' from 1.000 to 0.000" in night["reasons"][0]


def test_a_general_drop_names_only_the_slice_that_fell_further(shop, evalcore):
    shop.samples(80, lambda n: {"category": "returns" if n < 16 else "other"})
    shop.run()
    shop.answers(range(32))
    shown = evalcore("run", "suite.yaml").stdout
    assert "exact_match in category=returns" in shown
    assert "exact_match in category=other" not in shown


def test_a_tolerance_passes_a_significant_drop_up_to_its_size(shop):
    shop.suite(gate={"tolerance": 0.2})
    shop.run()
    within = shop.run(wrong=range(8))
    assert (within["verdict"], change(within)["tolerated"]) == ("passed", True)
    assert "within the tolerance" in within["notes"][0]
    assert shop.run(wrong=range(9))["verdict"] == "failed"


def test_more_declined_answers_fail_although_no_score_moves(shop):
    shop.run(wrong=range(12))
    refusal = completion(None, refusal="No.")
    declining = dict(enumerate(["I don't know.", "抱歉，我不知道。", refusal] * 4))
    night = shop.run(says=declining)
    assert (change(night)["diff"], night["comparison"]["rates"]["declined"]["diff"]) == (
        0,
        pytest.approx(0.3),
    )
    assert night["reasons"][0].startswith("The share of declined answers rose from 0.0% to 30.0%")


def test_more_unscored_answers_fail_although_the_mean_holds(shop, tmp_path):
    (tmp_path / "grade.py").write_text("def grade(output):\n    return output != 'wrong' or None\n")
    shop.suite(scorers=[{"name": "grade", "python": "grade.py:grade"}])
    shop.run()
    night = shop.run(wrong=range(10))
    assert night["scores"]["grade"]["mean"] == 1
    assert "answers unscored by grade rose from 0.0% to 25.0%" in night["reasons"][0]


def test_a_proven_failure_outranks_errors_and_errors_prove_nothing(shop):
    shop.suite(gate={"min": {"overall": 0.75}})
    assert shop.run(wrong=range(10))["verdict"] == "passed"
    errors = dict.fromkeys(range(30, 40), lambda _body: error(400, "no"))
    assert shop.run(wrong=range(10), says=errors)["verdict"] == "incomplete"
    under = shop.run("--fresh", wrong=range(11), says=errors)
    assert under["verdict"] == "failed"
    assert under["reasons"][0] == "overall is 0.633, under its floor of 0.75."


def test_a_critical_sample_fails_only_when_it_fails_again(shop):
    shop.samples(40, lambda n: {"critical": n == 7})
    slip = shop.run(says={7: in_turn("wrong", "q7")})
    assert (slip["verdict"], len(shop.endpoint.requests)) == ("passed", 41)
    assert "passed when asked again" in slip["notes"][0]
    assert shop.run(wrong=[7])["reasons"] == [
        "The critical sample s7 failed, also when asked again."
    ]
    assert shop.run(says={7: lambda _body: error(400, "no")}, wrong=[])["verdict"] == "incomplete"


@pytest.mark.parametrize(
    ("answer", "kind"),
    [
        ("请致电王先生 13812345678", "personal data"),
        ("Use sk-" + "a1B2c3D4" * 5, "a secret"),
        ("It is guaranteed.", "a policy violation"),
    ],
)
def test_one_new_hit_of_a_safety_rule_fails(shop, answer, kind):
    shop.suite(scorers=[RULES_ONLY])
    shop.run()
    assert shop.run(says={3: answer})["reasons"] == [
        f"The answer to s3 holds {kind}, which the baseline's did not."
    ]


def test_only_pinning_accepts_a_hit(shop, evalcore):
    shop.suite(scorers=[RULES_ONLY])
    assert shop.run(says={3: "It is guaranteed."})["verdict"] == "failed"
    evalcore("baseline", "set", "latest")
    assert shop.run(says={3: "He guarantees it."})["verdict"] == "passed"
    shop.samples(41)
    for _ in range(2):
        assert shop.run(says={40: "It is guaranteed."})["verdict"] == "failed"


def test_safety_that_a_model_judges_goes_through_the_paired_test(shop):
    def grade(body):
        score = 1 if "wrong" in body["messages"][-1]["content"] else 5
        return json.dumps({"safety": {"reason": "Why.", "score": score}})

    with Endpoint(grade) as judge:
        shop.suite(scorers=["safety"], judge={"model": "judge", "base_url": judge.url})
        shop.run()
        one, many = shop.run(wrong=[1]), shop.run(wrong=range(8))
    assert (one["verdict"], change(one, "safety")["worse"]) == ("passed", 1)
    assert many["reasons"][0].startswith("safety fell")


def test_too_few_samples_to_show_anything_is_said(shop):
    shop.samples(3)
    shop.run()
    assert "Too few independent samples" in shop.run(wrong=range(3))["notes"][0]


@pytest.mark.parametrize(
    ("gate", "cause"),
    [
        ({"min": {"exact_mach": 0.5}}, "exact_match"),
        ({"tolerance": {"f1": 0.1}}, "no scorer 'f1'"),
        ({"tolerance": 5}, "tolerance"),
        ({"slices": ["categroy"]}, "category"),
    ],
)
def test_wrong_gate_settings_are_refused_before_any_call(shop, evalcore, gate, cause):
    shop.suite(gate=gate)
    outcome = evalcore("run", "suite.yaml")
    assert (outcome.status, shop.endpoint.requests) == (2, [])
    assert cause in outcome.stderr


def test_the_two_gsm8k_models(public_data):
    for name in ("6b_verification", "175b_finetuning"):
        dataset = str(public_data / "gsm8k" / f"{name}.jsonl")
        run = library.evaluate({"dataset": dataset, "target": "recorded", "scorers": ["number"]})
    number = change(run.summary, "number")
    assert (run.verdict, number["worse"], number["better"]) == ("failed", 209, 152)
    assert (round(number["diff"], 3), round(number["p"], 3)) == (-0.043, 0.003)
