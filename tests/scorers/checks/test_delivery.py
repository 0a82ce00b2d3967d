import pytest


def test_latency_passes_only_within_the_limit(scoring):
    samples = [{"output": "a", "latency": taken} for taken in (0.0, 2.0, 2.5, None)]
    rows = scoring.rows({"name": "latency", "seconds": 2}, samples)
    assert [row["score.latency"] for row in rows] == [1, 1, 0.8, None]
    assert [row["passed"] for row in rows] == [True, True, False, None]


@pytest.mark.parametrize(
    ("question", "output", "language", "expected"),
    [
        ("怎么退货？", "请在 App 里申请退货。", None, 1),
        ("怎么退货？", "Please use the app.", None, 0),
        ("How do I return it?", "请在应用里申请。", "en", 0),
        ("Answer in Chinese: how do I return it?", "请在应用里申请。", "zh-CN", 1),
        ("How many days?", "30", None, None),
        (None, "Hello", None, None),
    ],
)
def test_language_match(scoring, question, output, language, expected):
    sample = {"input": question, "output": output, "language": language}
    assert scoring.value("language_match", **sample) == expected
