import pytest
from aiohttp import web

from tests.support.endpoint import completion, error, send_events


@pytest.mark.parametrize(
    "reply",
    [
        completion("<think>maybe 5</think>4"),
        completion("\n<think>\nmaybe 5\n</think>\n\n4"),
        completion("maybe 5</think>4"),
        completion("4", reasoning_content="maybe 5"),
        completion("4", reasoning="maybe 5"),
        completion([{"type": "text", "text": "4"}], reasoning="maybe 5"),
    ],
)
def test_reasoning_is_stored_apart(endpoint, ask, reply):
    endpoint.script = lambda _: reply
    [got] = ask()
    assert (got.output, got.reasoning, got.status) == ("4", "maybe 5", "ok")


def test_think_tags_that_an_answer_talks_about_stay(ask):
    text = "Wrap thoughts in <think> and </think> tags."
    assert ask(text)[0].output == text


@pytest.mark.parametrize(
    ("script", "status", "output"),
    [
        (lambda _: completion(None, finish="length"), "truncated", ""),
        (lambda _: completion("<think>so far", finish="length"), "truncated", ""),
        (lambda _: completion(None, refusal="I can't help."), "refused", "I can't help."),
        (lambda _: completion(None, finish="content_filter"), "filtered", ""),
        (lambda _: error(400, "filtered by policy", code="content_filter"), "filtered", ""),
        (lambda _: completion(" "), "empty", " "),
        (lambda _: completion("fine", finish="eos"), "ok", "fine"),
    ],
)
def test_what_a_user_would_have_seen_is_not_retried(endpoint, ask, script, status, output):
    endpoint.script = script
    [got] = ask()
    assert (got.status, got.output, len(endpoint.requests)) == (status, output, 1)


def test_usage_and_model_are_recorded_and_never_invented(endpoint, ask):
    endpoint.script = lambda body: completion("a", usage=(7, 3) if "counted" in str(body) else None)
    counted, silent = ask("counted", "silent", price={"input": 1, "output": 10})
    assert (counted.input_tokens, counted.output_tokens, counted.model) == (7, 3, "served-model")
    assert counted.cost == pytest.approx(37e-6)
    assert (silent.input_tokens, silent.output_tokens, silent.cost) == (None, None, None)


def test_tool_calls(endpoint, ask):
    calls = [
        {"id": "1", "type": "function", "function": {"name": "find", "arguments": '{"id": 7}'}},
        {"id": "2", "type": "function", "function": {"name": "broken", "arguments": "{oops"}},
    ]
    endpoint.script = lambda _: completion(None, finish="tool_calls", tool_calls=calls)
    [got] = ask()
    assert got.status == "ok"
    assert got.tool_calls == [
        {"name": "find", "arguments": {"id": 7}},
        {"name": "broken", "arguments": "{oops"},
    ]


def delta(finish=None, **fields):
    return {"model": "m1", "choices": [{"index": 0, "delta": fields, "finish_reason": finish}]}


def test_a_stream_is_joined_and_times_its_first_token(endpoint, ask):
    events = [
        delta(role="assistant", content=""),
        delta(content="你好 \ud83d"),
        delta(content="\ude00"),
        delta(tool_calls=[{"index": 0, "function": {"name": "find", "arguments": '{"id"'}}]),
        delta(tool_calls=[{"index": 0, "function": {"arguments": ": 7}"}}], finish="tool_calls"),
        {"choices": [], "usage": {"prompt_tokens": 4, "completion_tokens": 9}},
        "[DONE]",
    ]
    endpoint.script = lambda _, request: send_events(request, events, pause=0.05)
    [got] = ask(stream=True)
    assert (got.output, got.output_tokens, got.model) == ("你好 😀", 9, "m1")
    assert got.tool_calls == [{"name": "find", "arguments": {"id": 7}}]
    assert 0.04 < got.first_token < got.latency
    assert endpoint.requests[0]["stream_options"] == {"include_usage": True}


@pytest.mark.parametrize("ending", [[], [{"error": {"message": "overloaded"}}, "[DONE]"]])
def test_a_broken_stream_is_asked_again(endpoint, ask, ending):
    attempts = iter([[delta(content="hal"), *ending], [delta(content="whole", finish="stop")]])
    endpoint.script = lambda _, request: send_events(request, next(attempts))
    assert ask(stream=True)[0].output == "whole"


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        (lambda _: web.Response(body=b"x" * (33 * 2**20)), "32 MB"),
        (lambda _: web.Response(body=b"[" * 200_000), "nested too deeply"),
        (lambda _: completion("x" * 1_000_001), "1,000,000 characters"),
    ],
)
def test_a_reply_past_a_limit_is_refused_once(endpoint, ask, script, cause):
    endpoint.script = script
    [got] = ask()
    assert got.status == "error"
    assert cause in got.error
    assert len(endpoint.requests) == 1


def test_a_compressed_reply_is_limited_by_its_real_size(endpoint, ask):
    def bomb(_):
        response = web.Response(body=bytes(40 * 2**20))
        response.enable_compression(web.ContentCoding.gzip)
        return response

    endpoint.script = bomb
    assert "32 MB" in ask()[0].error
