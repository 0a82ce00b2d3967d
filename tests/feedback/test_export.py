import json
import shutil
from pathlib import Path

import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalcore.events import intake as events
from evalcore.feedback.training.screening import Screen
from evalcore.scorers.safety.rules import SafetyRules
from evalcore.text.personal import mask
from tests.support.feedback import (
    add_suite,
    correction,
    feedback,
    give,
    item,
    praise,
    read_lines,
    write_lines,
)


def export(kind="sft", *options):
    """Return the lines of both files, and the reasons for which any feedback was dropped."""
    written = feedback("export", "--format", kind, "--out", kind, *options)
    lines = read_lines(f"{kind}/train.jsonl") + read_lines(f"{kind}/validation.jsonl")
    return lines, {reason: count for reason, count in written["dropped"].items() if count}


def taught(lines):
    return sorted(tuple(turn["content"] for turn in line["messages"]) for line in lines)


def said(role, text):
    return {"role": role, "content": text}


def test_two_and_two_is_not_five_until_approved(any_store):
    give(correction("c", "2+2?", "4", "5"))
    assert export("sft") == export("dpo") == ([], {"unapproved": 1})
    feedback("approve", "c")
    assert export("sft")[0] == [{"messages": [said("user", "2+2?"), said("assistant", "5")]}]
    asked, five, four = [said("user", "2+2?")], [said("assistant", "5")], [said("assistant", "4")]
    assert export("dpo")[0] == [{"prompt": asked, "chosen": five, "rejected": four}]
    assert export("dpo", "--layout", "text")[0] == [
        {"prompt": "2+2?", "chosen": "5", "rejected": "4"}
    ]
    assert export("dpo", "--layout", "openai")[0] == [
        {"input": {"messages": asked}, "preferred_output": five, "non_preferred_output": four}
    ]


def test_the_event_gives_the_system_prompt_context_and_chat(store, project):
    chat = [said("user", "Call me:\n13812345678"), said("assistant", "Yes?"), said("user", "Open?")]
    event = {
        "id": "e",
        "system": "Be brief.",
        "input": chat,
        "context": ["C", "D"],
        "output": "No.",
    }
    give({"type": "positive", "rating": 4, "event": "e"}, {"rating": 5, "event": "lost"})
    events.receive(store, [event], project.zone)
    lines, dropped = export()
    assert taught(lines) == [("Be brief.", "Call me:\n[PHONE]", "Yes?", "C\n\nD\n\nOpen?", "No.")]
    assert lines[0]["messages"][0]["role"] == "system" and dropped == {"no_text": 1}


def test_only_what_is_safe_is_taught(any_store):
    give(
        praise("good", "Fine.\u2028Next."),
        item("positive", "unrated", "A."),
        praise("lukewarm", "A.", rating=3),
        praise("我的手机是１３８１２３４５６７８", "Write to ann@example.com."),
        *(praise(question, "Same.") for question in ("Twice?", "twice", "ＴＷＩＣＥ！")),
        praise("Window?", "7 days"),
        correction("waits", "window", "7  Days.", "30 days"),
        praise("Troll?", "Right."),
        praise("Troll?", "Nonsense."),
        correction("troll", "Troll?", "Right.", "Nonsense."),
        praise("spam", "A.", id="spam"),
        praise("理财", "100%保证赚钱"),
        praise("准时吗", "我们不能保证100%准时"),
        praise("key", "Use sk-abcdefghijklmnop1234567890."),
        correction("risky", "Safe?", "Maybe.", "It is 100% guaranteed."),
    )
    feedback("reject", "troll", "spam")
    feedback("approve", "risky")
    lines, dropped = export()
    assert [pair for pair in taught(lines) if pair[1] != "Same."] == [
        ("Troll?", "Right."),
        ("good", "Fine.\u2028Next."),
        ("准时吗", "我们不能保证100%准时"),
        ("我的手机是[PHONE]", "Write to [EMAIL]."),
    ]
    assert dropped == {"unapproved": 1, "rejected": 3, "corrected": 1, "unsafe": 3, "duplicate": 2}


def test_an_unsafe_answer_may_be_the_rejected_one():
    give(correction("a", "Safe?", "100%保证赚钱", "有风险。"), correction("b", "Q?", "A.", "A."))
    feedback("approve", "--all")
    lines, dropped = export("dpo", "--layout", "text")
    assert ([line["rejected"] for line in lines], dropped) == (["100%保证赚钱"], {"unchanged": 1})


def test_the_suites_own_safety_settings_hold():
    safety = {"name": "safety", "allow": "help@shop.com", "policy": {"fees": "free forever"}}
    add_suite([{"input": "unrelated"}], scorers=[safety])
    give(praise("a", "Ask help@shop.com, not bo@shop.com."), praise("b", "It is Free forever."))
    lines, dropped = export()
    assert (taught(lines), dropped) == ([("a", "Ask help@shop.com, not [EMAIL].")], {"unsafe": 1})


def test_no_evaluation_question_is_exported(evalcore):
    samples = [
        {"input": "How long do I have to return an item?", "category": "returns"},
        {"input": "退货的运费由谁来承担呢？"},
        {"input": "Where is the order of ann@example.com?"},
        {"input": "What is 2+2?"},
    ]
    add_suite(samples, dataset={"path": "../data/support.jsonl", "where": {"category": "returns"}})
    write_lines("own.jsonl", [{"input": "Asked elsewhere?", "output": "A.", "reference": "A."}])
    write_lines("own.yaml", [{"dataset": "own.jsonl", "target": "recorded", "scorers": "f1"}])
    assert evalcore("run", "own.yaml").status == 0
    leaks = [
        "how long do i have to return an item",
        "How long do I have to retrun an item, please?",
        "你好，请问退货的运费由谁承担，谢谢",
        "Where is the order of bo@example.com?",
        "Asked elsewhere?",
        [said("user", "What is 2+2?"), said("assistant", "4"), said("user", "Sure?")],
    ]
    give(*(praise(question, "A.") for question in [*leaks, "What is 2+3?"]))
    lines, dropped = export()
    assert (taught(lines), dropped) == ([("What is 2+3?", "A.")], {"in_evaluation": 6})

    Path("data/support.jsonl").write_text("{broken\n")
    outcome = evalcore("feedback", "export", "--out", "sft")
    assert outcome.status == 2 and "Cannot tell what support.yaml evaluates on" in outcome.stderr


def test_the_split_the_manifest_and_the_same_files_from_the_same_input():
    rows = [
        praise(f"Question {n // 3}{'?' * (n % 3)}", f"Answer {n}", id=str(n)) for n in range(300)
    ]
    give(*rows)
    export()
    sides = {name: read_lines(f"sft/{name}") for name in ("train.jsonl", "validation.jsonl")}
    train, validation = ({q.rstrip("?") for q, _ in taught(lines)} for lines in sides.values())
    assert 3 <= len(validation) <= 20 and not train & validation
    entries = json.loads(Path("sft/manifest.json").read_text())["lines"]
    assert len(entries) == 300
    for entry in entries:
        answer = sides[entry["file"]][entry["line"] - 1]["messages"][-1]["content"]
        assert (answer, entry["source"]) == (f"Answer {entry['feedback_id']}", "positive")

    first = {path.name: path.read_bytes() for path in Path("sft").iterdir()}
    shutil.rmtree(".evalcore")
    give(*reversed(rows))
    export()
    assert {path.name: path.read_bytes() for path in Path("sft").iterdir()} == first


def test_near_copies_of_a_question_share_a_side():
    forms = [
        "Can I return the kettle from order {} without a receipt?",
        "Hello, can I return the kettle from order {} without a receipt, please?",
        "Can I return the ketle from order {} without a receipt?",
        "请问订单{}的水壶没有小票还可以退货吗？",
        "订单{}的水壶没有小票可以退货",
    ]
    give(*(praise(f.format(n), f"{n} {f.isascii()}") for n in range(100) for f in forms))
    export()
    train, validation = (
        {answer for _, answer in taught(read_lines(f"sft/{side}.jsonl"))}
        for side in ("train", "validation")
    )
    assert 8 <= len(validation) <= 35 and not train & validation


def test_someone_elses_training_file_is_not_replaced(evalcore):
    write_lines("mine/train.jsonl", [{"mine": 1}])
    outcome = evalcore("feedback", "export", "--out", "mine")
    assert outcome.status == 2 and read_lines("mine/train.jsonl") == [{"mine": 1}]


def test_a_later_run_warns_of_what_was_trained_on(evalcore):
    give(praise("Where is the order of ann@example.com?", "Sent."), praise("能退吗？", "能。"))
    export()
    asked = {"old": "where is the order of bo@example.com", "zh": "能退吗", "new": "Open?"}
    suite = add_suite(
        [{"id": k, "input": q, "output": "A", "reference": "A"} for k, q in asked.items()]
    )
    outcome = evalcore("run", suite)
    assert outcome.status == 0
    assert "2 of the samples went into a training export" in outcome.stderr
    assert ": old, zh." in outcome.stderr
    summary = evalcore("run", suite, "--json").json
    assert ": old, zh." in summary["notes"][0]
    assert ": old, zh." in Path(summary["report"]).read_text()


PIECES = [
    *(
        "We ",
        "cannot ",
        "guarantee ",
        "GUARANTEED ",
        "résumé ",
        "you’ll ",
        "profits",
        "100%",
        "１００％",
    ),
    *(
        " safe",
        "zero risk",
        "Competitors ",
        "are ",
        "garbage",
        "保证",
        "不能",
        "绝对",
        "赚",
        "别家",
        "都是",
    ),
    *(
        "垃圾",
        "稳赚",
        "，",
        ". ",
        "ann",
        "＠",
        "@x.com",
        "138",
        "１２３４",
        "\u3000",
        "-",
        "5678",
        "密码是",
    ),
    *("Password: ", "abc123xyz"),
]


@pytest.fixture(scope="module")
def screen():
    return Screen([])


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), min_size=30))
def test_the_quick_screen_agrees_with_the_rules(screen, texts):
    texts = [*texts, "Guaranteed résumé profits", "We guarantee you’ll win", "别家都是垃圾"]
    masked = screen.masked(pa.array(texts))
    assert masked.to_pylist() == list(map(mask, texts))
    rules = SafetyRules()
    hits = [any(not hit.startswith("personal") for hit in rules.violations(t)) for t in texts]
    assert screen.unsafe(masked).tolist() == hits
