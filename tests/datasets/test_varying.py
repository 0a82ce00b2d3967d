import json
from pathlib import Path

import pytest

from evalcore import Dataset
from tests.support.endpoint import error, in_turn
from tests.support.suites import model, write_suite

QUESTION = "Can I return a kettle after 20 days?"
GOOD = [
    "Is a kettle still returnable 20 days later?",
    "After 20 days, may I send a kettle back?",
    "I got a kettle 20 days ago: will you take it back?",
]
GOLDEN = f"Question;Answer;category;critical;shop\n{QUESTION};Certainly;returns;yes;north\n"


def reply(*texts):
    return json.dumps({"rewordings": texts})


@pytest.fixture
def vary(evalcore, endpoint, save):
    save("a.csv", GOLDEN)
    command = ["dataset", "vary", "a.csv", "--model", "m", "--base-url", endpoint.url]
    return lambda *options: evalcore(*command, "--no-models", *options)


def test_rewordings_inherit_the_reference_and_are_marked(vary, endpoint, shown):
    [[parent]] = shown("a.csv", "id")
    endpoint.script = in_turn(f"```json\n{reply(*GOOD, 'And a spare for 20 days?')}\n```")
    assert vary().stdout.startswith("Added 3 samples.")
    assert shown("a.csv", "id input reference group tags annotator critical shop") == [
        [parent, QUESTION, ["Certainly"], parent, None, None, True, "north"],
        *(
            [
                f"{parent}-v{n}",
                text,
                ["Certainly"],
                parent,
                ["model-written"],
                "model:m",
                False,
                "north",
            ]
            for n, text in enumerate(GOOD, 1)
        ),
    ]
    assert Path("a.csv").read_text().startswith("Question;Answer;category;critical;shop;")
    assert (vary("--json").json["added"], len(endpoint.requests)) == ([], 1)


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        (QUESTION.upper(), "duplicate"),
        ("Can I return a kettle after 30 days?", "numbers changed"),
        ("水壶20天后还能退吗？", "language changed"),
        ("20?", "length changed"),
        ("I can certainly return a kettle after 20 days?", "gives the answer away"),
    ],
)
def test_a_bad_rewording_is_rejected_and_another_asked_for(vary, endpoint, shown, text, fault):
    endpoint.script = in_turn(reply(text), f"1. {GOOD[0]}")
    assert vary("-n", 1, "--json").json["rejected"] == {fault: 1}
    assert shown("a.csv", "input") == [[QUESTION], [GOOD[0]]]
    assert json.loads(endpoint.requests[1]["messages"][1]["content"])["tried"] == [text]


def test_a_model_that_will_not_reword_is_reported(vary, endpoint):
    endpoint.script = in_turn("Yes, you can.")
    assert "Too few good rewordings for 1 sample" in vary().stdout
    assert (Path("a.csv").read_text(), len(endpoint.requests)) == (GOLDEN, 2)


def test_chinese_chats_are_reworded_into_a_copy(endpoint, save):
    chat = [
        {"role": "system", "content": "你是客服"},
        {"role": "user", "content": "七天内能退货吗？"},
    ]
    source = Dataset(save("a.jsonl", [{"id": "a", "input": chat, "reference": "可以"}]))
    endpoint.script = in_turn(reply("十天内能退货吗？", "收货7天以内，还能不能退？"))
    source.vary(model(endpoint), count=1, out="b.yaml", models=False)
    reworded = [chat[0], {"role": "user", "content": "收货7天以内，还能不能退？"}]
    assert [sample["input"] for sample in Dataset("b.yaml").samples()] == [chat, reworded]
    assert len(source.samples()) == 1


def test_nothing_is_paid_for_a_file_that_cannot_be_written(vary, endpoint):
    assert vary("--out", "b.docx").status == 2
    Path("a.csv").chmod(0o444)
    assert (vary().status, endpoint.requests) == (2, [])


def test_a_wrong_key_changes_nothing(vary, endpoint):
    endpoint.script = lambda _: error(401)
    assert (vary().status, Path("a.csv").read_text()) == (2, GOLDEN)


def test_reports_then_show_how_robust_answers_are_to_wording(vary, endpoint, evalcore):
    endpoint.script = in_turn(reply(*GOOD))
    vary()
    endpoint.script = lambda body: "No" if GOOD[1] in str(body) else "Certainly"
    suite = write_suite(model(endpoint), dataset="a.csv")
    summary = evalcore("run", suite, "--json").json
    assert (summary["robustness"]["groups"], summary["robustness"]["consistency"]["mean"]) == (1, 0)
    assert "Robustness to wording is 0" in Path(summary["report"]).read_text()
    assert "wordings" in evalcore("run", suite).stdout


@pytest.mark.local_models
def test_a_rewording_about_something_else_is_rejected(endpoint, save):
    pytest.importorskip("transformers")
    endpoint.script = in_turn(reply("Which team won the cup 20 years ago?", *GOOD))
    result = Dataset(save("a.csv", GOLDEN)).vary(model(endpoint))
    assert (len(result["added"]), result["rejected"]) == (3, {"meaning changed": 1})
