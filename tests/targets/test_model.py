from pathlib import Path

import pytest

import evalcore
from tests.support.endpoint import completion
from tests.support.suites import model, write_suite


def sent(endpoint, sample, **settings):
    evalcore.evaluate(write_suite(model(endpoint, **settings), [sample]))
    return [(message["role"], message["content"]) for message in endpoint.requests[-1]["messages"]]


def test_the_default_prompt_is_the_context_then_the_input(endpoint):
    assert sent(endpoint, {"input": "Q?", "context": ["A.", "B."]}) == [("user", "A.\n\nB.\n\nQ?")]


@pytest.mark.parametrize("text", ["{{ secret }}", "{# x", "{% for %}", "${HOME}"])
def test_data_is_never_rendered(endpoint, text):
    assert sent(endpoint, {"input": text}, prompt="<{{ input }}>") == [("user", f"<{text}>")]


def test_templates_see_every_column(endpoint):
    Path("system.md").write_text("你是{{ shop.name }}的客服。{{ notes }}\n{{ context }}\n", "gbk")
    sample = {"input": "Q", "shop": {"name": "小店"}, "context": ["A", "B"]}
    assert sent(endpoint, sample, system_file="system.md") == [
        ("system", "你是小店的客服。\nA\n\nB"),
        ("user", "Q"),
    ]


def test_a_chat_keeps_its_history(endpoint):
    chat = [("system", "S"), ("user", "one"), ("assistant", "two"), ("user", "three")]
    sample = {"input": [{"role": role, "content": text} for role, text in chat]}
    got = sent(endpoint, sample, system="T", prompt="[{{ input }}]")
    assert got == [("system", "T\n\nS"), *chat[1:3], ("user", "[three]")]


@pytest.mark.parametrize(
    ("prompt", "cause"),
    [
        ("{{ inptu }}", "uses 'inptu', which is not a column of the dataset. Did you mean 'input'"),
        ("a\n{{ input", "line 2"),
        ("{{ shop.name }}", "for sample 'b'"),
        ("{{ input.__class__.__mro__ }}", "unsafe"),
    ],
)
def test_a_bad_template_stops_before_any_call(endpoint, prompt, cause):
    samples = [
        {"id": "a", "input": "x", "shop": {"name": "n"}},
        {"id": "b", "input": "y", "shop": {}},
    ]
    with pytest.raises(evalcore.InputError, match=cause):
        evalcore.evaluate(write_suite(model(endpoint, prompt=prompt), samples))
    assert not endpoint.requests


def test_tools_are_offered_and_their_calls_scored(endpoint):
    call = {"function": {"name": "find_order", "arguments": '{"id": 7}'}}
    endpoint.script = lambda _: completion(None, finish="tool_calls", tool_calls=[call])
    sample = {
        "input": "Order 7?",
        "expected_tool_calls": [{"name": "find_order", "arguments": {"id": 7}}],
    }
    target = model(endpoint, tools=[{"name": "find_order"}])
    run = evalcore.evaluate(write_suite(target, [sample], scorers=["tool_calls"]))
    assert endpoint.requests[0]["tools"] == [
        {"type": "function", "function": {"name": "find_order"}}
    ]
    assert run.summary["scores"]["tool_calls"]["mean"] == 1


def test_surrogates_and_nul_are_stored_and_shown(endpoint, any_store):
    endpoint.script = lambda _: "a\ud800b\x00c"
    run = evalcore.evaluate(write_suite(model(endpoint), 1))
    assert run.results.output[0] == "a\ufffdb\x00c"
    assert "a\ufffdb" in Path(run.summary["report"]).read_text("utf-8")


@pytest.mark.local_models
def test_a_local_model_answers_in_batches():
    pytest.importorskip("transformers")
    samples = [
        {"input": "What is the capital of France?", "reference": "Paris"},
        {
            "input": "Which colour is the door?",
            "context": "The door is green.",
            "reference": "green",
        },
        {"input": "word " * 9000},
    ]
    target = {"local": "HuggingFaceTB/SmolLM2-135M-Instruct", "params": {"max_tokens": 12}}
    results = evalcore.evaluate(write_suite(target, samples, scorers=["contains"])).results
    assert results["score.contains"][:2].tolist() == [1, 1]
    assert results.latency[0] == results.latency[1]
    assert "no room" in results.error[2]


def test_an_escaped_emoji_and_a_date_in_the_settings_are_sent_as_written(evalcore, endpoint):
    suite = write_suite(model(endpoint, system="😀", params={"since": "DAY"}), 1)
    Path(suite).write_text(Path(suite).read_text().replace('"DAY"', "2025-01-31"))
    assert evalcore("run", suite).status == 0
    [sent] = endpoint.requests
    assert (sent["messages"][0]["content"], sent["since"]) == ("😀", "2025-01-31")
