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


def stream(text, kind="text/event-stream"):
    return lambda *_: web.Response(text=text, content_type=kind)


@pytest.mark.parametrize(
    "fault",
    [
        stream("data: hal\n\nevent: error\ndata: model overloaded\n\n"),
        stream('data: {"answer": "hal"}\n\ndata: {"event": "error", "message": "quota"}\n\n'),
        {"answer": "", "error": "busy"},
    ],
)
def test_an_error_is_not_taken_for_an_answer(endpoint, fault):
    endpoint.script = in_turn(fault, {"answer": "q0"})
    assert run(endpoint).results.output[0] == "q0"


@pytest.mark.parametrize(
    ("text", "kind", "answer"),
    [
        ('data: {"delta": "a"}\n\ndata: {"delta": "b"}\n\ndata: {"answer": "ab"}\n\n', None, "ab"),
        ("".join(f'data: {{"text": "{each}"}}\n\n' for each in ("a", "ab", "abc")), None, "abc"),
        ("data: 哈\n\ndata: 哈\n\ndata: 哈哈\n\n", None, "哈哈哈哈"),
        ("event: ping\ndata: ping\n\ndata: a\n\nevent: end\ndata: Stream ended\n\n", None, "a"),
        ("data: Dear \n\ndata: {name}\n\n", None, "Dear {name}"),
        ("\ufeffdata: a\n\ndata: b\n\n", None, "ab"),
        ('{\n  "answer": "a"\n}\n', "application/json", "a"),
    ],
)
def test_streams_as_applications_really_send_them(endpoint, text, kind, answer):
    endpoint.script = stream(text, kind or "text/event-stream")
    assert run(endpoint, stream=True).results.output[0] == answer


@pytest.mark.parametrize(
    ("text", "kind"), [("七天", "text/plain"), ('{"answer": "七天"}', "application/json")]
)
def test_a_reply_in_its_declared_encoding(endpoint, text, kind):
    endpoint.script = lambda _: web.Response(text=text, content_type=kind, charset="gbk")
    assert run(endpoint).results.output[0] == "七天"


def test_a_get_sends_its_body_beside_a_templated_address(endpoint):
    endpoint.script = lambda _: {"answer": "a"}
    run(endpoint, url=endpoint.url + "/{{ id }}", method="GET", body={"q": "{{ input }}"})
    assert (endpoint.received[0].path, endpoint.received[0].query) == ("/v1/s0", {"q": "q0"})


@pytest.mark.parametrize(
    "http",
    [
        {"headers": {"X-Note": "two\nlines"}},
        {"headers": {"Bad Name\n": "a"}},
        {"url": "http://${APP_HOST}/chat"},
    ],
)
def test_a_request_that_cannot_be_sent(endpoint, monkeypatch, http):
    monkeypatch.setenv("APP_HOST", "127.0.0.1:port")
    with pytest.raises(evalcore.InputError, match=r"target\.http"):
        run(endpoint, **http)


def test_another_host_in_a_variable_is_another_target(endpoint, monkeypatch):
    endpoint.script = lambda _, request: {"answer": request.path}
    suite = write_suite({"http": {"url": endpoint.origin + "/${STAGE}"}}, 1)
    for stage in ("staging", "live"):
        monkeypatch.setenv("STAGE", stage)
        assert evalcore.evaluate(suite, reuse=True).results.output[0] == f"/{stage}"
