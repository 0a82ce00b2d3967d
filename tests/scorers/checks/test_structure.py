import json

import pytest

from evalcore.errors import InputError
from tests.support.endpoint import Endpoint

ORDER = {
    "type": "object",
    "properties": {"id": {"$ref": "#/$defs/id"}, "day": {"type": "string", "format": "date"}},
    "required": ["id"],
    "$defs": {"id": {"type": "integer"}},
}


@pytest.mark.parametrize(
    ("output", "expected", "reason"),
    [
        ('{"id": 7}', 1, "Valid"),
        ('```json\n{"id": 7}\n```', 1, "Valid"),
        ('{"id": "7"}', 0, "At id"),
        ('{"id": 7, "day": "soon"}', 0, "At day"),
        ('{"id": NaN}', 0, "Not valid JSON"),
        ('Here: {"id": 7}', 0, "Not valid JSON"),
        pytest.param("[" * 100_000, 0, "Not valid JSON", id="deep"),
    ],
)
def test_json_schema(scoring, output, expected, reason):
    row = scoring.row({"name": "json_schema", "schema": ORDER}, output=output)
    assert row["score.json_schema"] == expected
    assert reason in row["reason.json_schema"]


def test_a_schema_file_is_signed_by_its_content(scoring, tmp_path):
    (tmp_path / "order.json").write_text(json.dumps(ORDER))
    from_file = scoring.panel({"name": "json_schema", "schema_file": "order.json"})
    inline = scoring.panel({"name": "json_schema", "schema": ORDER})
    assert from_file.descriptions == inline.descriptions


def test_a_reference_outside_the_schema_is_refused_and_never_fetched(scoring, tmp_path):
    (tmp_path / "other.json").write_text("{}")
    with Endpoint(lambda _body: {}) as server:
        for target in (f"{server.url}/schema.json", (tmp_path / "other.json").as_uri()):
            with pytest.raises(InputError, match="must point inside"):
                scoring.panel({"name": "json_schema", "schema": {"$ref": target}}).check()
        assert server.received == []


def test_a_broken_schema_is_refused_before_scoring(scoring):
    with pytest.raises(InputError, match="cannot be used"):
        scoring.panel({"name": "json_schema", "schema": {"type": "strng"}}).check()


@pytest.mark.parametrize("pattern", ["^(a+)+$", r"^(a|aa)+\1$"])
def test_a_runaway_pattern_in_a_schema_ends(scoring, pattern):
    text = "a" * 80 + "b"
    as_key = {"patternProperties": {pattern: {}}, "additionalProperties": False}
    for schema, document in (({"pattern": pattern}, text), (as_key, {text: 1})):
        row = scoring.row({"name": "json_schema", "schema": schema}, output=json.dumps(document))
        assert not row["score.json_schema"]


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


FIND, REFUND = call("find", id=7), call("refund", id=7, full=True)


@pytest.mark.parametrize(
    ("expected", "made", "options", "score"),
    [
        ([FIND, REFUND], [REFUND, FIND], {}, 1),
        ([FIND, REFUND], [REFUND, FIND], {"ordered": True}, 0.5),
        ([FIND], [FIND, REFUND], {}, 0.5),
        ([FIND], [call("find", id=8)], {}, 0),
        ([FIND], [call("find", id=8)], {"arguments": "ignore"}, 1),
        ([call("refund", id=7)], [REFUND], {}, 1),
        ([call("refund", id=7)], [REFUND], {"arguments": "exact"}, 0),
        ([call("refund", full=1)], [REFUND], {}, 0),
        (["find", FIND], [FIND, call("find", id=8)], {}, 1),
        ([{"function": {"name": "find", "arguments": '{"id": 7}'}}], [FIND], {}, 1),
        ([], None, {}, 1),
        ([], [FIND], {}, 0),
        ([FIND], None, {}, 0),
    ],
)
def test_tool_calls(scoring, expected, made, options, score):
    sample = {"expected_tool_calls": json.dumps(expected), "tool_calls": made and json.dumps(made)}
    assert scoring.value({"name": "tool_calls", **options}, output="", **sample) == score


def test_tool_calls_without_a_usable_expectation(scoring):
    assert scoring.value("tool_calls", output="", tool_calls=json.dumps([FIND])) is None
    assert scoring.row("tool_calls", output="", expected_tool_calls="[{find")["failed.tool_calls"]
