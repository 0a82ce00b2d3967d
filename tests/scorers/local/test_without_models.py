"""The parts of the local judge that load no model."""

import pytest

from evalcore.scorers.local import facts
from evalcore.scorers.local.coverage import points_in
from evalcore.scorers.local.evidence import choose_evidence, read_source
from evalcore.scorers.local.questions import expects_yes_or_no
from evalcore.scorers.local.wording import wording
from tests.support.scoring import as_table


def scores(scoring, names, **sample):
    [row] = scoring.panel(names).score(as_table([sample])).to_pylist()
    assert all(row[f"reason.{name}"] and not row[f"failed.{name}"] for name in names)
    return [row[f"score.{name}"] for name in names]


@pytest.mark.parametrize("lacking", [{}, {"context": [""], "reference": [" "]}])
def test_a_sample_that_lacks_what_is_needed_is_unscored(scoring, lacking):
    names = ["faithfulness", "accuracy", "completeness", "context_recall"]
    assert scores(scoring, names, output="Five days.", **lacking) == [None] * 4


@pytest.mark.parametrize(
    ("output", "answerable", "expected"),
    [
        ("我不知道", True, [None, 0, 0]),
        ("我不知道", False, [None, 1, 1]),
        ("Please ask our support team in the chat.", False, [None, 1, 1]),
        ("", True, [None, 0, 0]),
    ],
)
def test_declining_is_right_only_without_an_answer(scoring, output, answerable, expected):
    sample = {"input": "几天？", "reference": "五天", "context": "五天。", "answerable": answerable}
    names = ["faithfulness", "accuracy", "helpfulness"]
    assert scores(scoring, names, output=output, **sample) == expected


def test_inventing_an_answer_that_does_not_exist_is_wrong(scoring):
    sample = {"input": "Who is the CEO?", "output": "Bob is.", "answerable": False}
    assert scores(scoring, ["accuracy", "completeness", "helpfulness"], **sample) == [0, 0, 0]


def test_a_copy_of_the_reference_is_accurate(scoring):
    assert scores(scoring, ["accuracy"], output="３０天。", reference="30天") == [1]


@pytest.mark.parametrize(
    ("output", "coherent"),
    [
        ("Standard delivery takes 5 days. Express delivery takes 2 days.", True),
        ("A 1 kg parcel costs $5. A 2 kg parcel costs $9.", True),
        ("Refunds are allowed. Refunds are not allowed.", False),
        ("退款需要3天。退款需要10天。", False),
        ("可以退货。不可以退货。", False),
        ("Please restart the router and wait. " * 4, False),
        ("Open the settings and choose the", False),
    ],
)
def test_coherence(scoring, output, coherent):
    assert (scoring.value("coherence", output=output) >= 0.5) == coherent


@pytest.mark.parametrize(
    ("claim", "evidence", "right"),
    [
        ("It takes 90 days.", "It takes seven days.", [7]),
        ("It takes two weeks.", "It takes 14 days.", []),
        ("It takes 30 months.", "It takes 30 days.", [30]),
        ("It costs $5.", "It takes 7 days.", []),
        ("It opened in 1999.", "It opened in 1987.", [1987]),
        ("It costs about $50.", "It costs $49.99.", []),
        ("It costs $1,000.", "It costs $ 1, 000.", []),
        ("享八折。", "享九折。", [9]),
    ],
)
def test_conflicting_numbers(claim, evidence, right):
    assert facts.conflicting_numbers(claim, evidence) == right


def test_dates_times_and_names_are_found_however_written():
    assert facts.missing_numbers("12月25日18:00关门", "We close at 6 pm on 25 December.") == []
    assert facts.missing_numbers("We close on 25 March.", "We close on 25 December.") == [3]
    assert facts.missing_names("We take Visa and Amex.", wording("we accept visa")) == ["Amex"]


def test_evidence_is_chosen_from_anywhere_in_a_long_context():
    filler = [f"Branch {n} sells lamps and rugs." for n in range(500)]
    source = read_source(" ".join([*filler, "We sell gift cards. They never expire.", *filler]))
    [premise] = choose_evidence([(wording("Gift cards never expire."), source)], None)
    assert premise == "We sell gift cards. They never expire."


@pytest.mark.parametrize(
    ("reference", "count"),
    [
        ("Paris", 1),
        ("Yes", 1),
        ("We ship to Canada, and delivery takes a week.", 2),
        ("We take Visa, PayPal, and cash.", 1),
        ("如果商品已经拆封，就不能再退货了。", 1),
        ("年费是198元，每月有两张免邮券。可以随时取消。", 3),
    ],
)
def test_a_reference_is_split_only_into_points_that_stand_alone(reference, count):
    assert len(points_in(reference)) == count


def test_questions_that_expect_yes_or_no():
    closed = ["Can I pay by card?", "Hi, is it free?", "It is free, right?", "能不能退？", "包邮吗"]
    open_ended = ["How can I pay?", "Can you tell me the price?", "多久能退？"]
    assert all(map(expects_yes_or_no, closed))
    assert not any(map(expects_yes_or_no, open_ended))
