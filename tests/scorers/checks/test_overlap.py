import pytest
from hypothesis import given
from hypothesis import strategies as st

ROUGES = [{"name": "rouge", "variant": variant} for variant in (1, 2, "L")]


@pytest.mark.parametrize("scorer", ["f1", "length_ratio", *ROUGES])
@pytest.mark.parametrize("text", ["七天内可以无理由退货。", "好", "Refunds take five days."])
def test_identical_text_scores_one(scoring, scorer, text):
    assert scoring.value(scorer, output=text, reference=["something else entirely", text]) == 1


def test_f1_counts_a_repeated_word_once_for_each_match(scoring):
    # Two shared: precision 2/4, recall 2/3.
    score = scoring.value("f1", output="the the the cat", reference="the cat cat")
    assert score == pytest.approx(4 / 7)


@pytest.mark.parametrize(
    ("output", "expected"),
    [
        ("police kill the gunman", [0.75, 1 / 3, 0.75]),
        ("the gunman kill police", [0.75, 1 / 3, 0.5]),
    ],
)
def test_only_rouge_l_notices_the_order_of_phrases(scoring, output, expected):
    sample = {"output": output, "reference": "police killed the gunman"}
    assert [scoring.value(rouge, **sample) for rouge in ROUGES] == pytest.approx(expected)


@pytest.mark.parametrize(
    ("length", "expected"), [(0, 0), (25, 0.5), (49, 0.98), (50, 1), (200, 1), (250, 0.8)]
)
def test_length_ratio_falls_continuously_outside_half_to_double(scoring, length, expected):
    score = scoring.value("length_ratio", output="字" * length, reference="字" * 100)
    assert score == pytest.approx(expected)


@given(output=st.text(), reference=st.text())
def test_any_text_gives_a_score_in_range_or_none(scoring, output, reference):
    checks = ["f1", "rouge", "length_ratio", "exact_match", "contains", "number", "json_schema"]
    row = scoring.row(checks, output=output, reference=reference)
    for name in checks:
        assert not row[f"failed.{name}"]
        assert 0 <= (row[f"score.{name}"] or 0) <= 1
