import asyncio
import logging
import time

import pytest
from aiohttp import web

from evalcore.errors import IncompleteError, InputError
from evalcore.store.cache import Cache
from tests.support.command import free_port
from tests.support.endpoint import DROP, completion, echo, error, in_turn

PASSING_FAULTS = {
    "429": lambda: error(429, code="rate_limit_exceeded"),
    "429 with a wait": lambda: error(429, headers={"retry-after-ms": "20"}),
    "per-minute quota": lambda: error(429, code="insufficient_quota"),
    "500": lambda: error(500),
    "503": lambda: error(503),
    "dropped": DROP,
    "half a body": lambda: web.Response(
        text='{"choices": [{"mess', content_type="application/json"
    ),
    "a web page": lambda: web.Response(text="<html>Gateway</html>", content_type="text/html"),
    "an error with 200": {"error": {"message": "upstream failed"}},
    "no choices": {"choices": []},
    "out of resources": completion("par", finish="insufficient_system_resource"),
}


@pytest.mark.parametrize("fault", PASSING_FAULTS)
def test_a_passing_fault_is_retried_visibly(endpoint, gateway, ask, fault, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("evalcore"), "propagate", True)
    caplog.set_level(logging.INFO, "evalcore")
    endpoint.script = in_turn(PASSING_FAULTS[fault], "fine")
    assert ask()[0].output == "fine"
    assert gateway.activity.retries == 1
    assert "Retrying in" in caplog.text


def test_a_failure_is_never_cached_and_an_answer_always(endpoint, ask, store):
    endpoint.script = in_turn({"error": {"message": "upstream failed"}}, "fine")
    [failed] = ask(cache=Cache(store), retries=0)
    assert (failed.status, "upstream failed" in failed.error) == ("error", True)
    for _ in range(2):
        assert [reply.output for reply in ask("hi", "hi", cache=Cache(store))] == ["fine"] * 2
    assert len(endpoint.requests) == 2


def test_retry_after_delays_only_the_refused_request(endpoint, ask):
    seen = []

    def refuse_first(body):
        seen.append((echo(body), time.monotonic()))
        return error(429, headers={"Retry-After": "1"}) if len(seen) == 1 else echo(body)

    endpoint.script = refuse_first
    ask(*map(str, range(10)), concurrency=1)
    assert [text for text, _ in seen] == [*map(str, range(10)), "0"]
    assert seen[-1][1] - seen[0][1] >= 1


@pytest.mark.parametrize(
    ("fault", "raised", "cause"),
    [
        (lambda: error(401, "Incorrect API key"), InputError, "did not accept the key"),
        (lambda: error(404, "The model `m` does not exist"), InputError, "does not know the model"),
        (lambda: web.Response(status=404), InputError, "rejects every request"),
        (lambda: error(403, "Region not supported"), InputError, "Region not supported"),
        (lambda: web.Response(status=308, headers={"Location": "/v2"}), InputError, "redirects"),
        (lambda: error(429, code="credit_balance_exhausted"), IncompleteError, "out of credit"),
        (lambda: error(402, "Insufficient Balance"), IncompleteError, "out of credit"),
        (lambda: error(429, headers={"Retry-After": "3600"}), IncompleteError, "3600 s"),
    ],
)
def test_what_dooms_every_request_stops_them_all(endpoint, ask, fault, raised, cause):
    endpoint.script = in_turn(fault)
    with pytest.raises(raised, match=cause):
        ask(*map(str, range(500)))
    assert len(endpoint.requests) < 20


def test_nothing_listening(ask):
    with pytest.raises(IncompleteError, match="cannot connect"):
        ask(*"abc", base_url=f"http://127.0.0.1:{free_port()}/v1")


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        (
            "max_tokens",
            {"message": "Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens'."},
        ),
        ("temperature", {"message": "Only the default (1) is supported.", "param": "temperature"}),
    ],
)
def test_an_unsupported_parameter_names_the_key(endpoint, ask, name, fields):
    endpoint.script = lambda _: error(400, **fields)
    with pytest.raises(InputError, match=f"Change or remove `{name}`") as raised:
        ask(params={"max_tokens": 5, "temperature": 0})
    assert fields["message"] in str(raised.value)


def test_a_prompt_that_is_too_long_fails_alone(endpoint, ask):
    too_long = "This model's maximum context length is 8 tokens; lower max_tokens."
    endpoint.script = lambda body: error(400, too_long) if echo(body) == "long" else "ok"
    long, short = ask("long", "short", params={"max_tokens": 5})
    assert (long.status, short.status, len(endpoint.requests)) == ("error", "ok", 2)


def test_a_trickling_reply_meets_a_deadline(endpoint, ask):
    async def trickle(_, request):
        response = web.StreamResponse()
        await response.prepare(request)
        for _ in range(600):
            await response.write(b" ")
            await asyncio.sleep(0.05)

    endpoint.script = trickle
    [got] = ask(timeout=0.3, retries=0)
    assert got.error == "no complete reply within the `timeout` of 0.3 s"


def test_waiting_for_a_turn_is_neither_latency_nor_timeout(endpoint, ask):
    async def slow(_):
        await asyncio.sleep(0.05)
        return "ok"

    endpoint.script = slow
    started = time.monotonic()
    replies = ask(*map(str, range(24)), concurrency=1, timeout=1, retries=0)
    assert {reply.status for reply in replies} == {"ok"}
    assert sum(reply.latency for reply in replies) <= time.monotonic() - started


def test_a_key_that_the_server_echoes_is_hidden(endpoint, ask, monkeypatch):
    monkeypatch.setenv("MY_KEY", "sk-very-secret")
    endpoint.script = lambda _, request: error(401, f"Bad: {request.headers['Authorization']}")
    with pytest.raises(InputError, match=r"Bad: Bearer \*\*\*"):
        ask(api_key_env="MY_KEY")


@pytest.mark.parametrize(
    "message",
    [
        "Could not finish the message because max_tokens or model output limit was reached.",
        "The vacuum model X200 was not found.",
        "Invalid image.",
    ],
)
def test_quick_rejections_of_some_samples_do_not_doom_the_slower_rest(endpoint, ask, message):
    async def script(body):
        if int(echo(body)) < 12:
            return error(400, message)
        await asyncio.sleep(0.3)
        return "ok"

    endpoint.script = script
    replies = ask(*map(str, range(30)), params={"max_tokens": 5}, concurrency=16)
    assert [reply.status for reply in replies] == ["error"] * 12 + ["ok"] * 18


def test_the_one_request_that_the_cache_lacks_may_be_rejected(endpoint, ask, store):
    endpoint.script = lambda body: error(400, "Invalid image.") if echo(body) == "bad" else "ok"
    ask("good", cache=Cache(store))
    in_a_later_run = ask("good", "bad", cache=Cache(store), retries=1)
    assert [reply.status for reply in in_a_later_run] == ["ok", "error"]


def test_a_server_that_never_answers_stops_the_calls(endpoint, ask):
    endpoint.script = lambda _: asyncio.sleep(60)
    with pytest.raises(IncompleteError, match="not answering"):
        ask(*map(str, range(15)), timeout=0.1)
    assert len(endpoint.requests) < 15


def test_a_long_stretch_of_failing_samples_is_not_an_outage(endpoint, ask):
    endpoint.script = lambda body: error(500) if int(echo(body)) < 60 else "ok"
    replies = ask(*map(str, range(1000)), retries=0)
    assert [reply.status for reply in replies] == ["error"] * 60 + ["ok"] * 940
    order = [int(echo(body)) for body in endpoint.requests]
    assert max(order[:40]) >= 60


def test_thoughts_that_only_the_total_counts_are_output(endpoint, ask):
    usage = {"prompt_tokens": 32, "completion_tokens": 9, "total_tokens": 135}  # As xAI reports.
    endpoint.script = lambda _: completion("a") | {"usage": usage}
    assert ask()[0].output_tokens == 103
