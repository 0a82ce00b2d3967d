import json

import pytest


@pytest.mark.parametrize(
    ("output", "reference", "expected"),
    [
        ("３０天", "30天", 1),
        ("Paris.", "paris", 1),
        ("30 天。", ["一个月", "30天"], 1),
        ("1,000", "1000", 1),
        ("-5", "5", 0),
        ("3.5", "35", 0),
        ("C++", "C", 0),
        ("?", "!", 0),
        ("", "paris", 0),
        ("paris", None, None),
        ("", [""], None),
    ],
)
def test_exact_match(scoring, output, reference, expected):
    assert scoring.value("exact_match", output=output, reference=reference) == expected


@pytest.mark.parametrize(
    ("output", "phrase", "expected"),
    [
        ("请在130天内退货", "30天", 0),
        ("请在３０天内退货", "30天", 1),
        ("需要十三天", "三天", 0),
        ("十三天或三天", "三天", 1),
        ("It costs 5.30 dollars", "30 dollars", 0),
        ("Pick a category", "cat", 0),
        ("My CAT, of course", "cat", 1),
        ("请用iPhone扫码", "iphone", 1),
        ("We have 1,000 left", "1,000", 1),
        ("We have 21,000 left", "1,000", 0),
        ("anything", "...", 0),
    ],
)
def test_a_phrase_matches_only_whole(scoring, output, phrase, expected):
    assert scoring.value("keywords", output=output, keywords=phrase) == expected
    assert scoring.value("contains", output=output, reference=phrase) == expected


def test_keywords_is_the_share_present_and_names_the_rest(scoring):
    row = scoring.row("keywords", output="退货需要发票", keywords=["退货", "发票", "包装", "7天"])
    assert row["score.keywords"] == 0.5
    assert row["reason.keywords"] == 'Missing: "包装"; "7天"'
    assert scoring.value("keywords", output="退货") is None


def test_regex_present_or_absent(scoring):
    order = {"name": "regex", "pattern": r"#\d{4}\b"}
    assert scoring.value(order, output="Order #1234.") == 1
    assert scoring.value(order, output="Order #12.") == 0
    assert scoring.value(order | {"absent": True}, output="Order #1234.") == 0


def test_a_runaway_regex_fails_its_rows_instead_of_hanging(scoring, monkeypatch):
    monkeypatch.setattr("evalcore.text.patterns.MATCH_SECONDS", 0.05)
    rows = scoring.rows(
        [{"name": "regex", "pattern": "^(a|aa)+$"}, "contains"],
        [{"output": "a" * 80 + " b", "reference": "b"}] * 20_000,
    )
    assert all(row["failed.regex"] and row["score.contains"] == 1 for row in rows)
    assert "(a+)+" in rows[-1]["reason.regex"]


@pytest.mark.parametrize(
    ("output", "reference", "expected"),
    [
        ("3 boxes of 6 make 18.", "18", 1),
        ("18, so the answer is 19", "18", 0),
        ("It costs $1,200.00", "1200", 1),
        ("答案是４２。", "42", 1),
        ("一共四十二个", "42", 1),
        ("It is forty-two.", "So: 42", 1),
        ("大约1.2万", "12000", 1),
        ("It fell to -3", "3", 0),
        ("It is 1/2", "0.5", 1),
        ("12345678901234567891", "12345678901234567890", 0),
        ("No number", "42", 0),
        ("42", "unknown", None),
    ],
)
def test_number(scoring, output, reference, expected):
    assert scoring.value("number", output=output, reference=reference) == expected


def test_number_tolerances(scoring):
    sample = {"output": "3.1", "reference": "3.2"}
    assert scoring.value({"name": "number", "tolerance": 0.1}, **sample) == 1
    assert scoring.value({"name": "number", "relative_tolerance": 0.03}, **sample) == 0
    assert scoring.value({"name": "number", "relative_tolerance": 0.04}, **sample) == 1


@pytest.mark.parametrize("name", ["175b_finetuning", "6b_verification"])
def test_number_agrees_with_every_gsm8k_label(scoring, public_data, name):
    lines = (public_data / "gsm8k" / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()
    rows = scoring.rows("number", [json.loads(line) for line in lines])
    assert [row["score.number"] for row in rows] == [row["label"] for row in rows]
