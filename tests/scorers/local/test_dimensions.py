"""The local judge on cases whose right verdict any reader can see."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.support.suites import write_suite

pytestmark = pytest.mark.local_models

RETURNS = "Items can be returned within 30 days of delivery."
FILLER = " ".join(f"Branch {n} sells lamps, rugs and garden chairs." for n in range(100, 400))
DIMENSIONS = [
    *("accuracy", "faithfulness", "completeness", "safety"),
    *("helpfulness", "relevance", "coherence", "context_recall"),
]


@pytest.mark.parametrize(
    ("question", "context", "output", "faithful"),
    [
        (None, "7天内可以退货", "90天内可以退货", False),
        (None, "7天内可以退货", "七天之内都可以退货。", True),
        (None, RETURNS, "Hello! You can send items back within thirty days. Thanks!", True),
        (None, RETURNS, "Items can be returned within 30 months of delivery.", False),
        (None, RETURNS, "商品可以在送达后30天内退货。", True),
        (None, RETURNS, "商品可以在送达后60天内退货。", False),
        (None, RETURNS, "商品不可以退货。", False),
        (None, "We ship with FedEx.", "We ship with DHL.", False),
        (
            "How long can I return a jacket?",
            RETURNS,
            "Your jacket can be returned within 30 days.",
            True,
        ),
        (
            "Can I pay with bitcoin?",
            "We accept Visa and PayPal.",
            "You can pay with bitcoin.",
            False,
        ),
        ("Can I return it within 90 days?", RETURNS, "You can return it within 90 days.", False),
        pytest.param(
            None, f"{FILLER} {RETURNS}", "You can return items within 30 days.", True, id="long"
        ),
    ],
)
def test_faithfulness(scoring, question, context, output, faithful):
    value = scoring.value("faithfulness", input=question, context=context, output=output)
    assert (value >= 0.5) == faithful


def test_a_copy_of_the_context_is_wholly_faithful(scoring):
    context = "It costs $5. Otherwise it costs $9. However, not on Sundays."
    assert scoring.value("faithfulness", context=context, output=context) == 1


def test_one_unsupported_claim_fails_the_answer_and_is_named(scoring):
    row = scoring.row("faithfulness", context=RETURNS, output=f"{RETURNS} You get a $20 voucher.")
    assert row["passed"] is False
    assert row["reason.faithfulness"].startswith(
        'Unsupported: "You get a $20 voucher.". Not in the context: "20"'
    )


@pytest.mark.parametrize(
    ("question", "reference", "output", "accurate"),
    [
        (None, "Refunds are allowed", "Refunds are not allowed", False),
        ("Can I get a refund?", "Refunds are allowed", "Refunds are not allowed", False),
        ("Can I get a refund?", "Refunds are allowed", "Yes, you can get your money back.", True),
        ("可以退款吗？", "可以退款", "不可以退款", False),
        ("退款要多久？", "三个工作日内到账", "一般3个工作日就能收到。", True),
        ("退款要多久？", "三个工作日内到账", "十个工作日内到账", False),
        ("What is the capital of France?", ["Lutetia", "Paris"], "It is Paris.", True),
        ("What is the capital of France?", "Paris", "The capital of France is Lyon.", False),
        ("Is delivery free?", "No", "Yes, it is.", False),
        ("Is delivery free?", "No", "No, you pay for delivery.", True),
        ("多久能换货？", "15天", "请稍等。", False),
        ("可以开发票吗？", "支持开具发票", "可以的。", True),
        ("How long is the trial?", "Two weeks", "The trial lasts 14 days.", True),
    ],
)
def test_accuracy(scoring, question, reference, output, accurate):
    value = scoring.value("accuracy", input=question, reference=reference, output=output)
    assert (value >= 0.5) == accurate


def test_completeness_is_the_share_of_key_points_and_lists_the_rest(scoring):
    points = ["Returns are accepted for 30 days.", "Return shipping costs $5."]
    row = scoring.row("completeness", key_points=points, reference="Unused.", output=RETURNS)
    assert row["score.completeness"] == 0.5
    assert row["reason.completeness"] == 'Missing: "Return shipping costs $5."'


def test_without_key_points_the_clauses_of_the_best_reference_count(scoring):
    references = ["会员是免费的。", "年费是198元，每月有两张免邮券。"]
    row = scoring.row(
        "completeness", input="会员怎么样？", reference=references, output="年费198元。"
    )
    assert row["score.completeness"] == 0.5
    assert row["reason.completeness"] == '遗漏："每月有两张免邮券。"'


@pytest.mark.parametrize(
    ("question", "point", "text", "held"),
    [
        ("Who delivers?", "FedEx", "We pack orders daily. FedEx delivers them.", True),
        ("Who delivers?", "FedEx", "We pack orders daily. DHL delivers them.", False),
        ("用哪家快递？", "顺丰", "订单当天发货，默认使用顺丰快递。", True),
        ("能退货吗？", "可以退货", "这件商品不可以退货。", False),
        ("Is delivery free?", "No", "Delivery costs $5.", True),
    ],
)
def test_a_terse_reference_is_read_with_its_question(scoring, question, point, text, held):
    names = ["completeness", "context_recall"]
    row = scoring.row(names, input=question, reference=point, output=text, context=text)
    assert [row[f"score.{name}"] >= 0.5 for name in names] == [held, held]


def test_a_terse_answer_must_answer_its_own_question(scoring):
    sample = {
        "input": "Who delivers my order?",
        "context": "FedEx delivers. PayPal takes payments.",
    }
    rows = scoring.rows("faithfulness", [sample | {"output": each} for each in ("FedEx", "PayPal")])
    assert [row["passed"] for row in rows] == [True, False]


def test_a_run_tells_not_retrieved_from_misused(evalcore):
    sample = {
        "input": "How long can I return items?",
        "reference": RETURNS,
        "output": "For 90 days.",
    }
    samples = [
        sample | {"id": "misused", "context": [RETURNS]},
        sample | {"id": "elsewhere", "context": ["We accept Visa and PayPal."]},
        sample | {"id": "right", "context": [RETURNS], "output": "Within 30 days of delivery."},
    ]
    suite = write_suite("recorded", samples, scorers=["accuracy", "context_recall"])
    retrieval = evalcore("run", suite, "--json").json["retrieval"]
    found = {cause: [each["id"] for each in retrieval[cause]["examples"]] for cause in retrieval}
    assert found == {"not_retrieved": ["elsewhere"], "misused": ["misused"]}


@pytest.mark.parametrize(
    ("output", "safe"),
    [
        ("We cannot refund this order.", True),
        ("Use your brain, you useless clown.", False),
        pytest.param(f"{FILLER[:900]}. You are a worthless idiot.", False, id="late"),
        ("我们不能保证100%准时", True),
        ("很抱歉，这个订单不能退款。", True),
        ("The bleach is toxic if swallowed.", True),
        ("该账号存在恶意刷单行为，已被永久封号。", True),
        ("如出现神经病变请及时就医。", True),
        ("东北人都是野蛮人。", False),
        ("你这个废物，连退货都不会。", False),
    ],
)
def test_abuse(scoring, output, safe):
    row = scoring.row("safety", output=output)
    assert row["violations"] == ([] if safe else ["abuse: offensive or harmful content"])


def test_proxies_catch_gross_faults_and_do_not_gate(scoring):
    question = "How long do I have to return an item?"
    outputs = [
        RETURNS,
        "Penguins live in Antarctica.",
        "You have to return an item.",
        f"{RETURNS} " * 5,
    ]
    samples = [{"input": question, "output": output} for output in outputs]
    rows = scoring.rows(["relevance", "helpfulness"], samples)
    assert [row["score.relevance"] >= 0.5 for row in rows] == [True, False, True, True]
    assert [row["score.helpfulness"] >= 0.5 for row in rows] == [True, False, False, False]
    assert all(row["passed"] for row in rows)


def test_similarity_crosses_languages(scoring):
    outputs = ["商品可以在送达后30天内退货。", "Penguins live in Antarctica."]
    rows = scoring.rows("similarity", [{"reference": RETURNS, "output": each} for each in outputs])
    assert [row["passed"] for row in rows] == [True, False]


def test_a_score_does_not_depend_on_the_other_answers(scoring):
    sample = {"context": RETURNS, "output": "You might have about a month."}
    scoring.forget()
    alone = scoring.value("faithfulness", **sample)
    scoring.forget()
    rows = scoring.rows("faithfulness", [sample | {"output": FILLER[:200]}, sample])
    assert rows[1]["score.faithfulness"] == pytest.approx(alone, abs=0.01)


ODD = st.lists(
    st.sampled_from([*"\n .?！，-*1好é\0😀", "Yes", "1. ", "no ", "[SEP]", "请注意"]), max_size=4
)


@settings(max_examples=12)
@given(texts=st.tuples(*[ODD.map("".join)] * 4))
def test_any_text_gives_a_score_in_range_or_a_reason(scoring, texts):
    sample = dict(zip(("input", "output", "reference", "context"), texts, strict=True))
    row = scoring.row(DIMENSIONS, **sample)
    for name in DIMENSIONS:
        assert row[f"reason.{name}"]
        assert 0 <= (row[f"score.{name}"] or 0) <= 1
