from collections import Counter
from pathlib import Path

import pytest

from evalcore import Dataset
from evalcore.events.intake import receive


def traffic(**sizes):
    return [
        {"user_query": f"Where is {category} parcel {number}?", "category": category}
        for category, size in sizes.items()
        for number in range(size)
    ]


def test_a_hundred_are_drawn_by_share_with_one_of_each_stratum(evalcore, save, shown):
    save("log.jsonl", traffic(northern=1500, overseas=500, rare=1))
    outcome = evalcore("dataset", "sample", "log.jsonl", "--out", "a.csv")
    assert "Added 100 samples to a.csv. For an expert to answer: 100" in outcome.stdout
    counts = Counter(category for [category] in shown("a.csv", "category"))
    assert counts == {"northern": 74, "overseas": 25, "rare": 1}


def test_the_seed_alone_decides_the_draw(save):
    rows = traffic(northern=200)

    def drawn(name, rows, seed):
        samples = Dataset(f"{name}.csv").sample(save(f"{name}.jsonl", rows), count=5, seed=seed)
        return [sample["input"] for sample in samples]

    assert drawn("a", rows, 1) == drawn("b", rows[::-1] * 2, 1) != drawn("c", rows, 2)


def test_duplicates_and_known_questions_are_left_out(evalcore, save, shown):
    asked = [
        "Do you ship to Canada?",
        "do you ship to canada",
        "请问退货期限是多久",
        "Gift wrap?",
        "?",
    ]
    save("log.csv", "\n".join(["user_query", *asked]))
    save("a.csv", "input\n退货期限是多久？\n")
    command = ["dataset", "sample", "log.csv", "--out", "a.csv"]
    command += ["--exclude", save("b.csv", "input\nGift wrap\n")]
    assert "Added 1 sample to a.csv. No other question was new." in evalcore(*command).stdout
    assert "Added 0 samples" in evalcore(*command).stdout
    assert shown("a.csv", "input") == [["退货期限是多久？"], [asked[0]]]


def test_fields_are_understood_and_personal_data_is_masked(save):
    row = {
        "user_query": "我的手机13812345678能改吗？",
        "expert_answer": "Write to li@example.com",
        "answer": "已发给 wang@example.com",
        "retrieved_docs": [{"page_content": "Card 4111 1111 1111 1111"}],
        "plan": "gold",
        "user_id": "someone",
    }
    dataset = Dataset("a.jsonl")
    dataset.sample(save("log.jsonl", [row]), by="plan")
    [sample] = dataset.samples()
    assert [sample[f] for f in ("input", "reference", "output", "context", "tags", "plan")] == [
        *("我的手机[PHONE]能改吗？", ["Write to [EMAIL]"], "已发给 [EMAIL]"),
        *(["Card [CARD]"], ["production"], "gold"),
    ]
    assert "someone" not in Path("a.jsonl").read_text()


def test_a_follow_up_keeps_its_history(save):
    turns = [("system", "Secret prompt"), ("user", "I am a@example.com"), ("assistant", "Hello")]
    turns += [("user", "And the fee?"), ("assistant", "$5")]
    chat = [{"role": role, "content": content} for role, content in turns]
    [sample] = Dataset("a.csv").sample(save("log.jsonl", [{"messages": chat}]))
    assert [turn["content"] for turn in sample["input"]] == [
        "I am [EMAIL]",
        "Hello",
        "And the fee?",
    ]
    assert (sample["output"], sample["tags"]) == ("$5", ["production", "needs-reference"])


def test_stored_events_are_drawn_from(evalcore, project, store, shown):
    old = {"timestamp": "2024-01-01T00:00:00Z", "user_query": "An old question"}
    new = {"user_query": "Do you ship abroad?", "expert_answer": "Yes", "category": "shipping"}
    receive(store, [old, new | {"retrieved_docs": ["We ship anywhere."]}], project.zone)
    evalcore("dataset", "sample", "--out", "a.xlsx", "--since", "2024-06-01")
    assert shown("a.xlsx", "input reference context category") == [
        ["Do you ship abroad?", ["Yes"], ["We ship anywhere."], "shipping"]
    ]


def test_broken_lines_of_a_log_are_counted(evalcore, save):
    save("log.jsonl", '{"user_query": "Do you ship abroad?"}\n{"user_qu\n')
    outcome = evalcore("dataset", "sample", "log.jsonl", "--out", "a.csv")
    assert (outcome.status, "left out 1 broken" in outcome.stderr) == (0, True)


@pytest.mark.parametrize(
    ("log", "options", "cause"),
    [("text\nHello\n", [], "--column input=NAME"), ("query\nHello\n", ["--by", "plan"], "'plan'")],
)
def test_a_log_without_the_columns_is_refused(save, refusal, log, options, cause):
    assert cause in refusal("sample", save("log.csv", log), "--out", "a.csv", *options)
    assert not Path("a.csv").exists()
