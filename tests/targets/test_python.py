import asyncio
import gc
import threading
from pathlib import Path

import pytest

import evalcore
from tests.support.suites import write_samples, write_suite


def run(function, samples=2, **settings):
    suite = {"dataset": write_samples(samples), "scorers": ["exact_match"]}
    return evalcore.evaluate(suite | {"target": {"python": function, **settings}})


async def async_echo(question):
    await asyncio.sleep(0)
    return question


def streaming_echo(question):
    yield from question


async def async_streaming_echo(question):
    for character in question:
        yield character


@pytest.mark.parametrize(
    "function",
    [
        lambda q: q,
        async_echo,
        streaming_echo,
        async_streaming_echo,
        lambda q: {"answer": q},
        lambda sample: sample["input"],
    ],
)
def test_kinds_of_function(function):
    assert run(function).results.output.tolist() == ["q0", "q1"]


def test_it_works_inside_a_running_event_loop():
    async def notebook():
        return run(async_echo).verdict

    assert asyncio.run(notebook()) == "passed"


def test_columns_arrive_by_name_and_retrieved_context_replaces_the_dataset_s():
    def answer(question, context, plan="free"):
        return {
            "output": f"{question} {context[0]} {plan}",
            "context": [{"text": "found"}],
            "input_tokens": 3,
        }

    row = run(answer, [{"input": "Q", "context": ["given"], "plan": "pro"}]).results.iloc[0]
    assert (row.output, list(row.context), list(row.reference_context)) == (
        "Q given pro",
        ["found"],
        ["given"],
    )
    assert row.input_tokens == 3


def test_any_other_mapping_is_the_answer_as_json():
    assert run(lambda _: {"城市": "上海"}, 1).results.output[0] == '{"城市": "上海"}'


def test_an_exception_or_a_hang_is_that_sample_s_error():
    release = threading.Event()

    def fragile(question):
        if question == "q0":
            raise KeyError("index")
        if question == "q1":
            release.wait()
        return question

    evaluation = run(fragile, 3, retries=0, timeout=0.5)
    release.set()
    assert evaluation.results.status.tolist() == ["error", "error", "ok"]
    assert evaluation.results.error[0] == "KeyError: 'index'"
    assert evaluation.verdict == "incomplete"


def test_a_file_s_prints_stay_out_of_the_json(evalcore):
    Path("helper.py").write_text("def same(text): return text")
    Path("app.py").write_text(
        "from helper import same\nprint('up')\ndef answer(q):\n print(q)\n return same(q)"
    )
    suite = write_suite({"python": "app.py:answer"}, 2)
    assert evalcore("run", suite, "--dry-run", "--json").json["samples"] == 2
    outcome = evalcore("run", suite, "--json")
    assert (outcome.status, outcome.json["scores"]["exact_match"]["mean"]) == (0, 1)


@pytest.mark.parametrize(
    ("reference", "cause"),
    [
        ("app.py:nothing", "no function named 'nothing'"),
        ("app.py:needs", "needs 'account'"),
        ("broken.py:answer", "ZeroDivisionError"),
        (r"C:\app\bot.py:answer", r"bot.py does not exist"),
        ("app.py", "FILE.py:FUNCTION"),
    ],
)
def test_a_bad_function_is_refused(evalcore, reference, cause):
    Path("app.py").write_text("def needs(q, account): ...")
    Path("broken.py").write_text("1 / 0")
    outcome = evalcore("run", write_suite({"python": reference}, 1))
    assert outcome.status == 2
    assert cause in outcome.stderr


async def cancelled(_question):
    raise asyncio.CancelledError


def interrupted(_question):
    raise KeyboardInterrupt


async def exiting(_question):
    raise SystemExit(0)


def circular(_question):
    answer = {}
    answer["self"] = answer
    return answer


@pytest.mark.parametrize("function", [cancelled, interrupted, exiting, circular])
def test_whatever_a_function_raises_or_returns_is_only_an_error(function):
    assert run(function, retries=0).results.status.tolist() == ["error", "error"]


def test_an_async_function_that_blocks_meets_its_timeout():
    release = threading.Event()

    async def blocking(_question):
        release.wait(20)
        return "late"

    evaluation = run(blocking, 1, retries=0, timeout=0.2)
    release.set()
    assert "`timeout`" in evaluation.results.error[0]


def test_async_functions_keep_one_loop_so_that_their_clients_outlive_a_run():
    loops = set()

    async def answer(question):
        loops.add(asyncio.get_running_loop())
        return question

    run(answer), run(answer)
    assert [loop.is_closed() for loop in loops] == [False]


def test_a_new_closure_never_gets_the_answers_of_a_dead_one():
    def application(prompt):
        return lambda _: prompt

    suite = {"dataset": write_samples(1), "scorers": ["exact_match"]}
    for prompt in "abcd":
        results = evalcore.evaluate(
            suite | {"target": {"python": application(prompt)}}, reuse=True
        ).results
        assert results.output[0] == prompt
        gc.collect()


def test_tool_calls_in_langchain_s_layout():
    row = run(lambda _: {"tool_calls": [{"name": "find", "args": {"id": 7}}]}, 1).results.iloc[0]
    assert row.tool_calls == '[{"name": "find", "arguments": {"id": 7}}]'
