"""Answers that the dataset already holds."""

import json

import pyarrow as pa
import pyarrow.compute as pc

from evalcore.errors import InputError
from evalcore.models.completions import read_tool_calls, without_thoughts
from evalcore.models.faults import Rejection
from evalcore.tables.reader import Field, matching, read_table
from evalcore.targets.replies import REPLY_SCHEMA

_FIGURES = ("latency", "first_token", "input_tokens", "output_tokens", "cost", "model")


def recorded_replies(samples: pa.Table) -> pa.Table:
    """Return the replies, with the latency, tokens and tool calls of any columns so named."""
    rows = samples.num_rows
    columns = {field.name: pa.nulls(rows, field.type) for field in REPLY_SCHEMA}
    columns |= _figures(samples)
    if "tool_calls" in samples.column_names:
        columns["tool_calls"] = pa.array(
            map(_tool_calls, samples["tool_calls"].to_pylist()), pa.string()
        )
    output = samples["output"]
    if pc.any(pc.match_substring(output, "think>")).as_py():
        split = [without_thoughts(text) if text else (text, None) for text in output.to_pylist()]
        output, columns["reasoning"] = (
            pa.array(texts, pa.string()) for texts in zip(*split, strict=True)
        )
    called = pc.is_valid(columns["tool_calls"])
    output = pc.if_else(called, pc.fill_null(output, ""), output)
    blank = pc.and_not(pc.equal(pc.utf8_trim_whitespace(output), ""), called)
    columns["output"] = output
    columns["status"] = pc.fill_null(pc.if_else(blank, "empty", "ok"), "error")
    columns["error"] = pc.if_else(pc.is_null(output), "the dataset records no output", None)
    return pa.table(columns, schema=REPLY_SCHEMA)


def _figures(samples: pa.Table) -> dict[str, pa.ChunkedArray]:
    if not matching(samples.column_names, _FIGURES):
        return {}
    fields = {name: Field("text" if name == "model" else "number") for name in _FIGURES}
    source = samples.select(["id", *matching(samples.column_names, _FIGURES)])
    table = pa.concat_tables(batch.table for batch in read_table(source, fields))
    return {name: table[name].cast(REPLY_SCHEMA.field(name).type, safe=False) for name in _FIGURES}


def _tool_calls(cell: str | None) -> str | None:
    try:
        calls = read_tool_calls(json.loads(cell)) if cell else None
    except (ValueError, AttributeError, TypeError, RecursionError, Rejection):
        raise InputError(
            "The dataset's column 'tool_calls' should hold JSON lists of {name, arguments}, "
            f"not {str(cell)[:80]}"
        ) from None
    return json.dumps(calls, ensure_ascii=False) if calls else None
