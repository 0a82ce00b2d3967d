import subprocess
import sys

import pytest

from evalcore.errors import InputError
from evalcore.scorers.registry import BUILT_IN
from evalcore.settings.scorers import KINDS
from tests.support.scoring import as_table


def test_overall_weighs_only_what_was_scored(scoring):
    rows = scoring.rows(
        [{"name": "contains", "weight": 3}, "keywords"],
        [
            {"output": "a", "reference": "a", "keywords": "b"},
            {"output": "a", "keywords": "a"},
            {"output": "a"},
        ],
    )
    assert [row["score.overall"] for row in rows] == [0.75, 1, None]
    assert [row["passed"] for row in rows] == [False, True, None]


def test_a_scorer_that_does_not_gate_cannot_fail_a_sample(scoring):
    scorers = ["contains", {"name": "exact_match", "gates": False}]
    assert scoring.row(scorers, output="a b", reference="a")["passed"]


def test_only_an_error_goes_unscored(scoring):
    statuses = ["error", "empty", "truncated", "refused", "filtered"]
    samples = [{"output": None, "status": status, "reference": "a"} for status in statuses]
    rows = scoring.rows("contains", samples)
    assert [row["score.contains"] for row in rows] == [None, 0, 0, 0, 0]
    assert not any(row["failed.contains"] for row in rows)
    assert [row["declined"] for row in rows] == [False, False, False, True, False]


def test_every_chunk_has_the_same_schema(scoring):
    panel = scoring.panel(["f1", {"name": "safety", "abuse": False}])
    table = as_table(
        [{"output": "稳赚", "status": "ok", "reference": "a"}, {"output": None, "status": "error"}]
    )
    chunks = [table, table.slice(1), table.slice(0, 0), panel.score(table)]
    assert len({panel.score(chunk).schema for chunk in chunks}) == 1


def test_declined_marks_only_answers_that_assert_nothing(scoring):
    outputs = [
        "我不知道",
        "Hi! I DON'T know.",
        "Hello.\nNo idea",
        "I'm not sure, but it takes 5 days.",
    ]
    rows = scoring.rows("f1", [{"output": output} for output in outputs])
    assert [row["declined"] for row in rows] == [True, True, True, False]


def test_the_signature_follows_only_what_decides_a_score(scoring):
    def signature(**settings):
        scorer = {"name": "regex", "pattern": "a", **settings}
        return scoring.panel(scorer).descriptions[0].signature

    assert signature() == signature(name="mine", kind="regex", weight=2, threshold=0.9)
    assert signature() != signature(pattern="b")


def test_a_rubric_needs_an_llm_judge(scoring):
    with pytest.raises(InputError, match="judge:"):
        scoring.panel({"name": "polite", "criterion": "Is it polite?"})


def test_every_kind_has_code():
    assert set(KINDS) == {*BUILT_IN, "python", "rubric"}


def test_without_the_local_extra_checks_work_and_dimensions_say_what_to_do(tmp_path):
    program = """
import sys
sys.modules.update(torch=None, transformers=None, huggingface_hub=None)
from tests.support.scoring import Scoring
scoring = Scoring(None, None)
print(scoring.value(["f1", {"name": "safety", "abuse": False}], output="a", reference="a"))
scoring.panel("faithfulness").check()
"""
    program = f"import sys; sys.path[:] = {sys.path!r}\n{program}"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert done.stdout == "1.0\n"
    message = done.stderr.splitlines()[-1]
    assert 'pip install ".[local]"' in message
    assert "judge:" in message
