"""Replies as Arrow columns, and back."""

import json
from collections.abc import Sequence

import pyarrow as pa

from evalcore.models.reply import Reply, storable

REPLY_SCHEMA = pa.schema(
    {
        "output": pa.string(),
        "context": pa.list_(pa.string()),
        "status": pa.string(),
        "error": pa.string(),
        "reasoning": pa.string(),
        "tool_calls": pa.string(),
        "latency": pa.float64(),
        "first_token": pa.float64(),
        "input_tokens": pa.int64(),
        "output_tokens": pa.int64(),
        "cost": pa.float64(),
        "model": pa.string(),
    }
)


def to_table(replies: Sequence[Reply]) -> pa.Table:
    columns = {name: [getattr(reply, name) for reply in replies] for name in REPLY_SCHEMA.names}
    columns["tool_calls"] = [
        calls and storable(json.dumps(calls, ensure_ascii=False)) for calls in columns["tool_calls"]
    ]
    return pa.table(columns, schema=REPLY_SCHEMA)


def from_table(table: pa.Table) -> list[Reply]:
    rows = table.select(REPLY_SCHEMA.names).to_pylist()
    return [Reply(**row | {"tool_calls": json.loads(row["tool_calls"] or "null")}) for row in rows]
