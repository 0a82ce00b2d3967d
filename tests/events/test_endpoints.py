"""POST /v1/events and /v1/traces, on the real server."""

import gzip
import json

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import StatusCode

from evalcore.events.columns import records_of
from evalcore.events.reading import scan_events
from evalcore.events.upkeep import journal_bytes
from evalcore.web.routes import events as route
from tests.support.prefect_server import wait_for
from tests.support.site import serve_in_process_of_its_own

NOON = 1_741_003_200 * 10**9


def stored(store):
    return [event for table in scan_events(store) for event in records_of(table)]


def test_events_are_taken_in_every_usual_form_and_a_repeat_counts_once(site, store):
    post = site.client("application").post
    first = post(
        "/v1/events", json=[{"id": "a"}, {"id": "b", "latency": "slow"}, {"id": "a"}]
    ).json()
    assert (first["accepted"], first["duplicates"], first["rejected"][0]["index"]) == (1, 1, 1)
    post("/v1/events", json={"events": [{"id": "b"}]})
    post("/v1/events", json={"id": "c"})
    headers = {"Content-Type": "application/x-ndjson", "Content-Encoding": "gzip"}
    post("/v1/events", content=gzip.compress(b'{"id": "d"}\n{"id": "a"}\n'), headers=headers)
    assert [event["id"] for event in stored(store)] == ["a", "b", "c", "d"]


def test_what_cannot_be_taken_is_refused_with_its_cause(site, store):
    post, packed = site.client("application").post, {"Content-Encoding": "gzip"}
    assert site.client().post("/v1/events", json=[{}]).status_code == 401
    assert site.client().post("/v1/traces", content=b"").status_code == 401
    refusals = [
        (post("/v1/events", content=b"[{"), 400, "cannot be read as JSON"),
        (post("/v1/events", json=5), 400, "JSON array"),
        (post("/v1/events", json=[{}] * 10_001), 400, "10,000 events at most"),
        (post("/v1/events", content=gzip.compress(b"[{}]")[:-9], headers=packed), 400, "whole"),
        (
            post("/v1/events", content=gzip.compress(b" " * 21_000_000), headers=packed),
            413,
            "20 MB",
        ),
        (post("/v1/traces", content=b"\xff\xff"), 400, "not an OTLP"),
        (post("/v1/traces", json=[1]), 400, "not an OTLP"),
    ]
    for reply, status, cause in refusals:
        assert (reply.status_code, cause in reply.json()["error"]) == (status, True), cause
    assert stored(store) == []


def test_an_acknowledged_event_survives_a_kill(tmp_path, store):
    with serve_in_process_of_its_own(tmp_path) as site:
        reply = site.client("application").post("/v1/events", json=[{"latency": 1}] * 500)
        site.process.kill()
    assert reply.json()["accepted"] == len(stored(store)) == 500


def test_the_service_moves_its_journal_to_parquet_by_itself(site, store, monkeypatch):
    monkeypatch.setattr(route, "UPKEEP_SECONDS", 0)
    site.client("application").post("/v1/events", json=[{"id": "a"}])
    wait_for(lambda: not journal_bytes(store))
    assert len(stored(store)) == 1


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip])
def test_spans_of_the_opentelemetry_sdk_become_events(site, store, compression):
    headers = {"Authorization": f"Bearer {site.token('application')}"}
    exporter = OTLPSpanExporter(f"{site.url}/v1/traces", headers=headers, compression=compression)
    provider = TracerProvider(resource=Resource({"service.name": "shop"}), shutdown_on_exit=False)
    provider.add_span_processor(BatchSpanProcessor(exporter))
    tracer = provider.get_tracer("test")
    messages = [
        {"role": "user", "parts": [{"type": "text", "content": "Hello"}]},
        {"role": "assistant", "parts": [{"type": "text", "content": "Hi"}]},
        {"role": "user", "parts": [{"type": "text", "content": "退货要多久？"}]},
    ]
    parts = [{"type": "reasoning", "content": "Hmm"}, {"type": "text", "content": "五天"}]
    chat = {"gen_ai.operation.name": "chat", "gen_ai.request.model": "qwen-plus"}
    details = {
        "gen_ai.usage.input_tokens": 30,
        "gen_ai.usage.output_tokens": 12,
        "gen_ai.conversation.id": "c1",
        "gen_ai.system_instructions": '[{"type": "text", "content": "Be brief."}]',
        "gen_ai.input.messages": json.dumps(messages),
        "gen_ai.output.messages": json.dumps([{"role": "assistant", "parts": parts}]),
        "user.id": "u1",
        "context": ["退货需要五天。"],
        "plan": "pro",
    }
    answered = tracer.start_span("chat", attributes=chat | details, start_time=NOON)
    answered.end(NOON + 1_500_000_000)
    failed = tracer.start_span("chat", attributes=chat | {"error.type": "timeout"}, start_time=NOON)
    failed.set_status(StatusCode.ERROR)
    failed.end(NOON + 2 * 10**9)
    tracer.start_span("GET /").end()
    tracer.start_span("embed", attributes=chat | {"gen_ai.operation.name": "embeddings"}).end()
    provider.shutdown()
    one, other = stored(store)
    own = answered.get_span_context()
    assert one.pop("timestamp").isoformat() == "2025-03-03T12:00:01.500000+00:00"
    assert one == {
        "id": f"{own.trace_id:032x}-{own.span_id:016x}",
        "user": "u1",
        "conversation": "c1",
        "model": "qwen-plus",
        "system": "Be brief.",
        "input": "退货要多久？",
        "output": "五天",
        "context": ["退货需要五天。"],
        "latency": 1.5,
        "tokens": 42,
        "input_tokens": 30,
        "output_tokens": 12,
        "service": "shop",
        "plan": "pro",
        "gen_ai.operation.name": "chat",
    }
    assert (other["error"], other["latency"]) == ("timeout", 2)


def test_otlp_in_json_with_the_older_attributes_is_taken_once(site, store):
    attributes = {
        "gen_ai.request.model": {"stringValue": "m"},
        "gen_ai.usage.prompt_tokens": {"intValue": "7"},
        "gen_ai.prompt.0.role": {"stringValue": "system"},
        "gen_ai.prompt.0.content": {"stringValue": "Be brief."},
        "gen_ai.prompt.1.role": {"stringValue": "user"},
        "gen_ai.prompt.1.content": {"stringValue": "[1] or [2]?"},
        "gen_ai.completion.0.content": {"stringValue": "[1]"},
    }
    span = {
        "traceId": "5B8EFFF798038103D269B633813FC60C",
        "spanId": "EEE19B7EC3C1B174",
        "startTimeUnixNano": str(NOON),
        "endTimeUnixNano": str(NOON + 10**9),
        "status": {"code": 2, "message": "cut off"},
        "attributes": [{"key": key, "value": value} for key, value in attributes.items()],
    }
    for _ in range(2):
        body = {"resourceSpans": [{"scopeSpans": [{"spans": [span]}]}]}
        assert site.client("application").post("/v1/traces", json=body).json() == {}
    (event,) = stored(store)
    assert event["id"] == "5b8efff798038103d269b633813fc60c-eee19b7ec3c1b174"
    assert (event["system"], event["input"], event["output"]) == ("Be brief.", "[1] or [2]?", "[1]")
    assert (event["tokens"], event["error"]) == (7, "cut off")
