from pathlib import Path

import pytest
from click.testing import CliRunner

from evalcore.cli.main import main
from tests.support.feedback import (
    add_suite,
    configure,
    correction,
    feedback,
    give,
    item,
    listed,
    read_lines,
)
from tests.support.site import serve

KNOWN = {"id": "k", "input": "Open today?", "reference": "Yes.", "output": "Yes."}
RETURNS = correction("c/1", "How long can I return it?", "Within 7 days.", "Within 30 days.")
APP = 'def answer(question):\n    return "Yes." if "Open" in question else "Within 7 days."\n'


def golden():
    return read_lines("data/support.jsonl")[1:]


@pytest.mark.browser
def test_a_correction_goes_from_http_through_the_inbox_and_fails_the_next_run(
    evalcore, open_page, tmp_path
):
    Path("app.py").write_text(APP)
    suite = add_suite([KNOWN], target={"python": "../app.py:answer"})
    assert evalcore("run", suite).status == 0
    with serve(tmp_path) as site:
        sent = RETURNS | {"comment": "<script>alert(1)</script>", "user": "ann"}
        assert site.client("application").post("/v1/feedback", json=sent).status_code == 200
        page = open_page(site.owner_link)
        page.get_by_role("link", name="Feedback", exact=True).click()
        page.get_by_role("link", name="How long can I return it?").click()
        assert (page.inner_text("del"), page.inner_text("ins")) == ("7", "30")
        assert "<script>alert(1)</script>" in page.inner_text(".reading")
        page.fill("textarea[name=answer]", "Within 30 days of delivery.")
        page.get_by_role("button", name="Approve as golden sample").click()
        assert "critical samples of data/support.jsonl" in page.inner_text(".flash")
        assert "No correction waits" in page.inner_text("main")
    [sample] = golden()
    assert (sample["reference"], sample["critical"]) == ("Within 30 days of delivery.", True)
    failed = evalcore("run", suite, "--json")
    assert failed.status == 1
    assert f"critical sample {sample['id']} failed" in failed.json["reasons"][0]
    Path("app.py").write_text(APP.replace("7 days", "30 days of delivery"))
    assert evalcore("run", suite).status == 0


def test_the_page_keeps_an_edit_that_it_cannot_save(site):
    add_suite([KNOWN])
    give(RETURNS)
    owner, address = site.client("owner"), "/feedback/item?id=c/1"
    form = {"seen": "pending", "decision": "golden", "answer": "My own words."}
    elsewhere = owner.post(address, data=form | {"dataset": "../elsewhere.jsonl"})
    assert elsewhere.status_code == 400 and "My own words." in elsewhere.text
    feedback("reject", "c/1", "--reviewer", "bo")
    stale = owner.post(address, data=form)
    assert stale.status_code == 400 and "rejected by bo meanwhile" in stale.text
    assert golden() == []
    assert "return it?" in owner.get("/feedback/all?state=rejected&since=2020-01-01").text
    assert "return it?" not in owner.get("/feedback/all?state=pending").text
    assert owner.get("/feedback/all?since=soon").status_code == 400
    assert owner.get("/feedback/item?id=none").status_code == 404


def test_a_later_decision_replaces_an_earlier_one(any_store):
    add_suite([KNOWN])
    give(RETURNS | {"question": "I am ann@example.com. How long can I return it?"})
    for _ in range(2):
        feedback("approve", "c/1", "--to", "golden")
    [sample] = golden()
    assert sample["input"] == "I am [EMAIL]. How long can I return it?"
    assert sample["output"] == "Within 7 days."  # So that a recorded suite fails on it too.
    assert feedback("export")["train"] == 0
    assert "taken out of data/support.jsonl" in feedback("approve", "c/1")["warnings"][0]
    assert (golden(), feedback("export")["train"]) == ([], 1)
    feedback("reject", "c/1", "--reason", "No.")
    assert (feedback("show", "c/1")["reason"], feedback("export")["train"]) == ("No.", 0)


def test_all_leaves_what_was_decided_and_what_has_no_answer(evalcore, any_store):
    give(
        *(correction(name, f"{name}?", "A.", "B.", user=name) for name in "abc"),
        item("correction", id="wordless", comment="That is wrong."),
        item(id="untouched", corrected_answer="A."),
    )
    assert feedback("reject", "--all", "--user", "a")["count"] == 1
    decided = feedback("approve", "--all")
    assert (decided["count"], decided["left"]) == (2, 1)
    assert listed("--state", "approved") == ["b", "c"]
    assert "--answer" in evalcore("feedback", "approve", "a", "wordless").stderr
    assert listed("--state", "rejected") == ["a"]
    assert feedback("approve", "wordless", "--answer", "C.")["count"] == 1
    for arguments in (["approve"], ["approve", "a", "--all"], ["reject", "none"]):
        assert evalcore("feedback", *arguments).status == 2


def test_the_golden_dataset_must_be_plain(evalcore):
    add_suite([KNOWN])
    add_suite([KNOWN], name="other")
    give(RETURNS)
    outcome = evalcore("feedback", "approve", "--all", "--to", "golden")
    assert outcome.status == 2 and "data/other.jsonl, data/support.jsonl" in outcome.stderr
    assert listed("--state", "pending") == ["c/1"]
    configure(feedback={"golden": "data/support.jsonl"})
    assert feedback("approve", "--all", "--to", "golden")["warnings"] == []
    assert len(golden()) == 1


def test_a_suite_that_takes_one_category_still_gets_the_sample(evalcore):
    dataset = {"path": "../data/support.jsonl", "where": {"category": "returns"}}
    suite = add_suite([KNOWN | {"category": "returns"}], dataset=dataset)
    give(RETURNS)
    feedback("approve", "c/1", "--to", "golden")
    assert evalcore("run", suite).status == 1


@pytest.mark.parametrize(
    ("settings", "warning"),
    [
        ({"scorers": ["keywords"]}, "again with keywords"),
        ({"scorers": ["f1"]}, "would pass the wrong answer"),
        ({"scorers": ["json_schema"]}, "fails even the corrected answer"),
        ({"dataset": {"path": "../data/support.jsonl", "where": {"language": "zh"}}}, "selects"),
        ({"dataset": {"path": "../data/support.jsonl", "version": "v1"}}, "is pinned"),
    ],
)
def test_a_sample_that_guards_nothing_is_pointed_out(settings, warning):
    add_suite([KNOWN], **settings)
    give(RETURNS)
    assert warning in " ".join(feedback("approve", "c/1", "--to", "golden")["warnings"])


def test_keywords_close_the_gap(evalcore):
    suite = add_suite([KNOWN], scorers=["f1", "keywords"])
    give(RETURNS)
    assert feedback("approve", "c/1", "--to", "golden", "--keyword", "30 days")["warnings"] == []
    assert evalcore("run", suite).status == 1


def test_the_inbox_in_the_terminal(monkeypatch):
    monkeypatch.setenv("VISUAL", "sed -i s/30/31/")
    give(*(RETURNS | {"id": name, "timestamp": f"2026-03-0{name}"} for name in "1234"))
    result = CliRunner().invoke(main, ["feedback", "inbox"], input="s\ng\nr\ne\na\nq\n")
    assert "Within [-7-]{+30+} days." in result.stdout
    assert "No suite exists" in result.stderr
    states = {each["id"]: (each["state"], each["approved_answer"]) for each in feedback("list")}
    assert states == {
        "1": ("pending", None),
        "2": ("rejected", None),
        "3": ("approved", "Within 31 days."),
        "4": ("pending", None),
    }
