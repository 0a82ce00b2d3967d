"""Whatever a server sends is an answer, a fault or a rejection, within bounded memory."""

import json
import random
import sys

import pandas as pd
import pytest
from aiohttp import web

from evalcore.models.completions import read_response
from evalcore.models.faults import Fault, Rejection, classify
from evalcore.models.reply import Reply
from evalcore.models.wire import Response
from evalcore.settings.targets import HttpApplication
from evalcore.targets.http_replies import ReplyReader
from evalcore.targets.replies import from_table, to_table
from tests.support.endpoint import completion, echo
from tests.support.mishaps import cap_memory, run_with
from tests.support.suites import model, write_suite

CALL = {"index": 0, "id": "c", "function": {"name": "find", "arguments": '{"id": 7}'}}
USAGE = {
    "prompt_tokens": 3,
    "completion_tokens": 2,
    "total_tokens": 5,
    "prompt_tokens_details": {"cached_tokens": 1},
}
CHAT = completion("<think>a</think>好", tool_calls=[CALL], refusal=None, reasoning="b") | {
    "usage": USAGE
}
DELTA = {"content": "好", "refusal": None, "reasoning": "b", "tool_calls": [CALL]}
CHUNK = {
    "model": "m",
    "usage": USAGE,
    "choices": [{"index": 0, "delta": DELTA, "finish_reason": "stop"}],
}
APPLICATION = {
    "answer": "好",
    "type": "token",
    "error": None,
    "context": [{"text": "p", "rank": 1}, {"text": "q", "rank": 2}],
    "tool_calls": [CALL],
    "usage": USAGE,
    "cost": 0.1,
    "model": "m",
}
ERROR = {"error": {"message": "max_tokens is wrong", "code": "x", "param": "max_tokens"}}
ODD = [None, True, 0, -1, 10**400, 1e308, float("nan"), float("inf"), "", "\0", "\ud83d", "{"]
ODD += [[], {}, [None], [[]], {"\udc00": {}}, json.loads("[" * 150 + "]" * 150), "[" * 2000]
KINDS = ["application/json", "text/plain", "application/x-ndjson", "text/plain; charset=utf-16"]


def mutated(node, draw):
    if draw.random() < 0.06:
        return draw.choice(ODD)
    if isinstance(node, dict):
        return {key: mutated(value, draw) for key, value in node.items() if draw.random() > 0.03}
    return [mutated(item, draw) for item in node] if isinstance(node, list) else node


def responses(document, *, streamed, count=1500):
    draw = random.Random(0)
    for _ in range(count):
        parts = [json.dumps(mutated(document, draw)) for _ in range(2 if streamed else 1)]
        body = "".join(f"data: {part}\n\n" if streamed else part for part in parts).encode()
        if draw.random() < 0.2:
            at = draw.randrange(len(body))
            junk = draw.choice([b"", b"\xff", b"\r", b"\n\n", b"\nevent: \xe4\n", b'"'])
            body = body[:at] + junk + body[at + draw.choice([0, 1, 9999]) :]
        kind = "text/event-stream" if streamed else draw.choice(KINDS)
        yield Response(200, {"content-type": kind}, body, [(len(body), 0.1)] if body else [], 0.1)


def application(**settings):
    return ReplyReader(HttpApplication(url="http://localhost", **settings)).read


@pytest.mark.parametrize(
    ("read", "document", "streamed"),
    [
        (lambda response: read_response(response).reply, CHAT, False),
        (lambda response: read_response(response).reply, CHUNK, True),
        (application(stream=True), APPLICATION, False),
        (application(), APPLICATION, True),
        (application(output="answer", context="context[?rank > `1`].text"), APPLICATION, False),
    ],
)
def test_a_damaged_reply_can_be_stored_or_is_refused(read, document, streamed):
    replies = []
    for response in responses(document, streamed=streamed):
        try:
            replies.append(read(response))
        except (Fault, Rejection) as failure:
            replies.append(Reply.failure(failure.message))
    stored = from_table(to_table([Reply.decode(reply.encode()) for reply in replies]))
    assert [reply.output for reply in stored] == [reply.output for reply in replies]
    assert {"ok", "error"} <= {reply.status for reply in stored}


def test_a_damaged_error_is_still_classified():
    draw = random.Random(0)
    waits = ["", "-1", "1e9", "٣", "Wed, 99 Oct 2015 07:28:00 GMT", "1 Jan 99999999999 00:00 +9999"]
    for response in responses(ERROR, streamed=False):
        headers = {"retry-after": draw.choice(waits)}
        status = draw.choice([302, 400, 401, 404, 429, 500])
        error = classify("it", status, headers, response.body, parameters=["max_tokens"])
        assert f"{status}".encode() in str(error).encode() or status == 302


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_oversized_endless_and_nested_replies_under_a_memory_cap(endpoint):
    async def endless(request):
        response = web.StreamResponse()
        await response.prepare(request)
        while True:
            await response.write(bytes(2**20))

    bodies = {
        "objects": (b"[" + b"{}," * 10**7 + b"{}]", "application/json"),
        "lines": (b"\n" * 30 * 10**6, "text/event-stream"),
        "nested": (b'{"a":' * 10**5, "application/json"),
        "call": (
            json.dumps(
                completion(None, tool_calls=[{"arguments": "[" * 900 + "]" * 900}])
            ).encode(),
            "application/json",
        ),
    }

    def script(body, request):
        if found := bodies.get(echo(body)):
            return web.Response(body=found[0], content_type=found[1])
        return endless(request) if echo(body) == "endless" else "fine"

    endpoint.script = script
    asked = ["plain", *bodies, *["endless"] * 24]
    suite = write_suite(model(endpoint, concurrency=2), [{"input": each} for each in asked])
    outcome, _ = run_with(cap_memory, ("flush", 0), "run", suite, "--json")
    assert (outcome.status, len(endpoint.requests)) == (3, len(asked))
    errors = pd.read_parquet(outcome.json["results"]).error.tolist()[1:]
    causes = ["1,000,000 objects", "1,000,000 lines", "too deeply", "too deeply", *["32 MB"] * 24]
    assert [cause in error for cause, error in zip(causes, errors, strict=True)] == [True] * 28
