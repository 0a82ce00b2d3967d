import pytest

from evalcore.errors import InputError


@pytest.fixture
def scorer(tmp_path):
    def write(code, **settings):
        (tmp_path / "mine.py").write_text(code)
        return {"name": "mine", "python": "mine.py:judge", **settings}

    return write


@pytest.mark.parametrize(
    ("returned", "score", "failed"),
    [
        ("True", 1, False),
        ("0.25, 'why'", 0.25, False),
        ("{'score': 0, 'reason': 'why'}", 0, False),
        ("None", None, False),
        ("5", None, True),
        ("float('nan')", None, True),
        ("'yes'", None, True),
        ("1 / 0", None, True),
        ("exit()", None, True),
    ],
)
def test_what_a_function_may_return(scoring, scorer, returned, score, failed):
    code = f"from sys import exit\ndef judge(output): return {returned}"
    row = scoring.row(scorer(code), output="a")
    assert (row["score.mine"], row["failed.mine"]) == (score, failed)
    assert row["reason.mine"]


def test_parameters_are_filled_by_name(scoring, scorer):
    code = "async def judge(plan, sample, top): return plan / top, sample['output']"
    row = scoring.row(scorer(code, params={"top": 4}), output="hello", plan=3)
    assert (row["score.mine"], row["reason.mine"]) == (0.75, "hello")


def test_an_unknown_parameter_is_named(scoring, scorer):
    with pytest.raises(InputError, match="Did you mean 'output'"):
        scoring.row(scorer("def judge(outputs): return 1"), output="a")


def test_a_scorer_class_takes_the_route_of_the_built_in_ones(scoring, scorer):
    code = """
from evalcore.scorers.scorer import Check, Score
class judge(Check):
    reads, threshold = ("output",), 0.9
    def judge(self, output): return Score(len(output) / 10, "Length.")
"""
    row = scoring.row(scorer(code), output="12345678")
    assert (row["score.mine"], row["passed"]) == (0.8, False)


def test_editing_the_function_changes_its_signature(scoring, scorer):
    first = scoring.panel(scorer("def judge(output): return 1")).descriptions
    assert scoring.panel(scorer("def judge(output): return 0")).descriptions != first
