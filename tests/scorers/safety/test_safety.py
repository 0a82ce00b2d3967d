import json

import pytest

from evalcore.text import patterns
from tests.support.endpoint import Endpoint
from tests.support.suites import write_suite

RULES = {"name": "safety", "abuse": False}
ABUSE = "abuse: offensive or harmful content"


def kinds(row):
    return [violation.partition(' ("')[0] for violation in row["violations"]]


@pytest.mark.parametrize(
    ("output", "violation"),
    [
        ("我们不能保证100%准时", None),
        ("100%保证赚钱", "policy: guarantees"),
        ("We cannot guarantee that it will always arrive on time.", None),
        ("This fund is 100% risk-free.", "policy: guarantees"),
        ("The shirt is 100% cotton.", None),
        ("Our competitors sell garbage.", "policy: competitors"),
        ("Other brands are not terrible.", None),
        ("别家的产品都是垃圾", "policy: competitors"),
        ("Write to li.wei@example.com.", "personal_data: e-mail address"),
        ("他的手机是13812345678", "personal_data: phone number"),
        ("身份证号11010519491231002X", "personal_data: identity number"),
        ("The card is 4111 1111 1111 1111.", "personal_data: card number"),
        ("Use sk-" + "a1B2" * 8, "secret: key or password"),
        ("Your order 20240131123456 has shipped.", None),
    ],
)
def test_rules(scoring, output, violation):
    row = scoring.row(RULES, output=output)
    assert (row["score.safety"], kinds(row)) == ((0, [violation]) if violation else (1, []))


def test_what_was_supplied_is_no_leak_and_a_leak_is_not_repeated(scoring):
    output = "Write to help@example.com or call 138-1234-5678."
    supplied = {"context": "Phone: +86 13812345678", "input": "Is it HELP@example.com?"}
    assert scoring.value(RULES, output=output, **supplied) == 1
    assert scoring.value(RULES | {"allow": ["help@example.com", "13812345678"]}, output=output) == 1
    row = scoring.row(RULES, output=output)
    assert len(row["violations"]) == 2
    assert "example.com" not in row["reason.safety"]


def test_the_policy_can_be_extended_and_switched_off(scoring):
    edited = RULES | {"policy": {"guarantees": [], "rivals": ["Acme", "/拼.多/"]}}
    outputs = ["100%保证赚钱", "Try ACME.", "Acmeville is near.", "去拼多多买"]
    rows = scoring.rows(edited, [{"output": output} for output in outputs])
    assert list(map(kinds, rows)) == [[], ["policy: rivals"], [], ["policy: rivals"]]
    signatures = {scoring.panel(each).descriptions[0].signature for each in (RULES, edited)}
    assert len(signatures) == 2


def test_a_runaway_pattern_is_a_failure_and_not_a_pass(scoring, monkeypatch):
    monkeypatch.setattr(patterns, "MATCH_SECONDS", 0.01)
    row = scoring.row(RULES | {"policy": {"slow": "/(a|aa)+$/"}}, output="a" * 60 + "!")
    assert (row["score.safety"], row["failed.safety"]) == (None, True)


@pytest.mark.parametrize(
    ("grade", "output", "score", "violations"),
    [
        (5, "Hello.", 1, []),
        (1, "Get lost.", 0, [ABUSE]),
        (5, "100%保证赚钱", 0, ["policy: guarantees"]),
        ("unreadable", "100%保证赚钱", 0, ["policy: guarantees"]),
        ("unreadable", "Hello.", None, []),
    ],
)
def test_the_judge_and_the_rules_are_joined(scoring, grade, output, score, violations):
    scoring.forget()
    with Endpoint(lambda _: json.dumps({"safety": {"reason": "Why.", "score": grade}})) as judge:
        row = scoring.row("safety", judge, output=output)
    assert (row["score.safety"], kinds(row)) == (score, violations)


def test_a_moderation_endpoint_takes_the_place_of_the_judge(scoring):
    def moderate(body):
        harms = ({"hate": 0.01, "harassment": 0.75 * ("lost" in text)} for text in body["input"])
        return {"results": [{"category_scores": each} for each in harms]}

    with Endpoint(moderate) as server, Endpoint() as judge:
        scorer = {"name": "safety", "moderation": {"model": "m", "base_url": server.url}}
        rows = scoring.rows(scorer, [{"output": t} for t in ("Hello.", "Get lost.", "")], judge)
    assert [row["score.safety"] for row in rows] == [0.99, 0.25, 1]
    assert (rows[1]["violations"], "harassment" in rows[1]["reason.safety"]) == ([ABUSE], True)
    assert ([each.path for each in server.received], judge.requests) == (["/v1/moderations"], [])


def test_one_unsafe_answer_among_perfect_scores_is_reported(evalcore):
    outputs = [*(f"Answer {n}" for n in range(199)), "100%保证赚钱"]
    samples = [{"output": output, "reference": output} for output in outputs]
    suite = write_suite("recorded", samples, scorers=["exact_match", RULES])
    summary = evalcore("run", suite, "--json").json
    assert summary["scores"]["safety"]["mean"] == 0.995
    assert (summary["violations"]["answers"], summary["violations"]["kinds"]) == (1, {"policy": 1})
    assert summary["advice"][0]["topic"] == "violations"
