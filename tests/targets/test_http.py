import pytest
from aiohttp import web

import evalcore
from tests.support.endpoint import error, in_turn, send_events
from tests.support.suites import stored_bytes, write_suite


def run(endpoint, samples=1, **http):
    return evalcore.evaluate(write_suite({"http": {"url": endpoint.url, **http}}, samples))


def test_the_request_and_the_reply(endpoint, monkeypatch):
    monkeypatch.setenv("APP_TOKEN", "token-from-env")
    endpoint.script = lambda body: {
        "data": [{"回答": body["q"]}],
        "hits": [{"body": "p1"}, {"body": "p2"}],
    }
    text = 'say "hi"\n${APP_TOKEN} {{ id }}'
    evaluation = run(
        endpoint,
        [{"input": text, "tags": ["a", "b"]}, {"input": "second"}],
        headers={
            "Authorization": "Bearer ${APP_TOKEN}",
            "X-Api-Key": "written-out",
            "X-Q": "{{ input }}",
        },
        body={
            "q": "{{ input }}",
            "tags": "{{ tags }}",
            "session": "c-{{ conversation_id }}",
            "k": 3,
        },
        output="data.0.回答",
        context="hits[*].body",
    )
    first, second = sorted(endpoint.received, key=lambda each: each.body["q"])
    assert (first.body["q"], first.body["tags"], first.body["k"]) == (text, ["a", "b"], 3)
    assert first.body["session"] != second.body["session"]
    assert (first.headers["authorization"], first.headers["x-api-key"]) == (
        "Bearer token-from-env",
        "written-out",
    )
    assert "token-from-env" not in first.headers["x-q"]
    assert (evaluation.results.output[0], list(evaluation.results.context[0])) == (
        text,
        ["p1", "p2"],
    )
    assert b"token-from-env" not in stored_bytes()
    assert b"written-out" not in stored_bytes()


def test_text_in_an_address_stays_text(endpoint):
    endpoint.script = lambda _, request: web.Response(text=request.query["q"])
    text = "a&admin=1#/../退货"
    evaluation = run(endpoint, [{"input": text}], url=endpoint.url + "?q={{ input }}", method="GET")
    assert (endpoint.received[0].query, evaluation.results.output[0]) == ({"q": text}, text)


@pytest.mark.parametrize(
    "events",
    [[{"delta": "q"}, {"delta": "0", "context": ["p"]}, "[DONE]"], [{"context": "p"}, "q", "0"]],
)
def test_a_streamed_reply(endpoint, events):
    endpoint.script = lambda _, request: send_events(request, events, pause=0.03)
    row = run(endpoint, stream=True).results.iloc[0]
    assert (row.output, list(row.context)) == ("q0", ["p"])
    assert 0 < row.first_token < row.latency


def test_json_lines(endpoint):
    body = '{"message": {"content": "q"}}\n\n{"message": {"content": "0"}}\n'
    endpoint.script = lambda _: web.Response(text=body, content_type="application/x-ndjson")
    assert run(endpoint, output="message.content").results.output[0] == "q0"


@pytest.mark.parametrize(
    "fault",
    [
        lambda: error(502),
        {"error": "busy"},
        lambda: web.Response(text="<html>Login</html>", content_type="text/html"),
    ],
)
def test_faults_are_retried(endpoint, fault):
    endpoint.script = in_turn(fault, {"answer": "q0"})
    assert run(endpoint).results.output[0] == "q0"


def test_cookies_do_not_tie_samples_together(endpoint):
    endpoint.script = lambda _: web.json_response({"answer": "a"}, headers={"Set-Cookie": "s=1"})
    run(endpoint, 12, url=endpoint.url.replace("127.0.0.1", "localhost"))
    assert not any("cookie" in each.headers for each in endpoint.received)


def test_a_wrong_output_path_shows_the_reply(endpoint):
    endpoint.script = lambda _: {"data": {"text": "a"}}
    with pytest.raises(evalcore.InputError, match=r'finds no answer in {"data"'):
        run(endpoint, 50, output="data.answer")
    assert len(endpoint.requests) < 20


def test_a_missing_variable(endpoint):
    with pytest.raises(evalcore.InputError, match="APP_TOKEN is not set"):
        run(endpoint, headers={"Authorization": "${APP_TOKEN}"})
