import pytest

from evalcore import Dataset

ASK = "How long do I have to return an opened item?"


def problems(save, *rows, **options):
    named = [
        {"id": "abcdef"[n], "input": ASK, "reference": "30 days"} | r for n, r in enumerate(rows)
    ]
    report = Dataset(save("a.jsonl", named)).check(**{"models": False} | options)
    return [(p["id"], p["kind"], p["drop"]) for p in report["problems"] if p["id"]]


@pytest.mark.parametrize(
    ("row", "kind"),
    [
        ({"input": " "}, "empty_input"),
        ({"input": "Hi"}, "short_input"),
        ({"input": "退货"}, "short_input"),
        ({"input": "怎么退货"}, None),
        ({"input": "2+2?", "reference": "4"}, None),
        ({"reference": None}, "empty_reference"),
        ({"reference": None, "answerable": False}, None),
        ({"reference": None, "keywords": ["30 days"]}, None),
        ({"reference": "?"}, "short_reference"),
        ({"reference": "是"}, None),
        ({"reference": "No."}, None),
        ({"quality": 0.69}, "low_quality"),
        ({"quality": 0.7}, None),
    ],
)
def test_weak_samples(save, row, kind):
    found = problems(save, row, {"input": "Do you ship abroad?"})
    assert [problem[:2] for problem in found] == ([("a", kind)] if kind else [])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ({}, {"input": ASK.upper()}, [("b", "duplicate", True)]),
        ({"quality": 0.8}, {"quality": 0.9}, [("a", "duplicate", True)]),
        ({"output": "x"}, {"output": "y"}, [("b", "duplicate", False)]),
        ({"context": "x"}, {"context": "y", "reference": "7 days"}, []),
        ({}, {"input": f"Hi, {ASK}"}, [("b", "near_duplicate", True)]),
        (
            {"input": "退货期限是多久？"},
            {"input": "请问退货期限是多久"},
            [("b", "near_duplicate", True)],
        ),
        (
            {},
            {"input": ASK.replace("op", "unop"), "reference": "90"},
            [("b", "near_duplicate", False)],
        ),
        ({"group": "g"}, {"group": "g", "input": f"Hi, {ASK}"}, []),
        (
            {"output": "x"},
            {"output": "y", "reference": "7 days"},
            [("a", "conflict", True), ("b", "conflict", True)],
        ),
        (
            {},
            {"input": "Deadline for returns?", "reference": "7 days", "variant_of": "a"},
            [("b", "stale_rewording", False)],
        ),
    ],
)
def test_pairs(save, first, second, expected):
    assert problems(save, first, second) == expected


def test_thin_slices_are_named(save):
    rows = [{"input": f"What is {n} doubled?", "category": "ab"[n >= 10]} for n in range(13)]
    [problem] = Dataset(save("a.jsonl", rows)).check(models=False)["problems"]
    assert problem["kind"] == "thin_slice"
    assert problem["message"].endswith("by category: b (3).")


def test_fix_writes_a_cleaned_copy_and_lists_what_it_dropped(evalcore, save, tmp_path):
    kept = f"编号;问题;答案;quality\na;{ASK};30 days;0,9\n"
    text = f"{kept}b;{ASK};30 days;\nc;;x;\nd;Do you ship abroad?;Yes;0,2\n"
    save("a.csv", text)
    assert evalcore("dataset", "check", "a.csv", "--no-models").status == 1
    fixed = evalcore("dataset", "check", "a.csv", "--no-models", "--fix")
    assert fixed.status == 0
    assert "without 3 samples: c, b, d" in " ".join(fixed.stdout.split())
    assert [(tmp_path / n).read_text() for n in ("a.csv", "a.clean.csv")] == [text, kept]
    assert evalcore("dataset", "check", "a.clean.csv", "--no-models").status == 0
    evalcore("dataset", "check", "a.csv", "--no-models", "--out", "b.xlsx")
    assert Dataset("b.xlsx").samples() == Dataset("a.clean.csv").samples()


@pytest.mark.local_models
def test_references_that_are_unrelated_or_unsupported(save):
    pytest.importorskip("transformers")
    found = problems(
        save,
        {
            "reference": "You have 30 days to return an opened item.",
            "context": "Return within 30 days.",
        },
        {"input": "运费是多少钱？", "reference": "我们的吉祥物是一只爱吃竹子的熊猫。"},
        {"input": "退货期限是多久？", "reference": "90天内可以退货", "context": "7天内可以退货"},
        {"input": "Who founded the shop?", "reference": "Ada Lovelace"},
        {"input": "How much is express shipping?", "reference": "It is $12.99 for each order."},
        {"input": "刻了字的刀能退吗？", "reference": "不能，刻字商品不能退货。"},
        models=True,
    )
    assert found == [("b", "unrelated_reference", False), ("c", "unsupported_reference", False)]
