import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from tests.support.endpoint import error, in_turn

HOSTILE = "<script>alert(1)</script> ]]> \x00 **七天** | mail li@example.com"


def commit():
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com"]
    for command in (["init"], ["add", "system.md"], [*identity, "commit", "-m", "Edit"]):
        subprocess.run(["git", *command], check=True, capture_output=True)
    return subprocess.check_output(["git", "rev-parse", "--short=12", "HEAD"], text=True).strip()


def test_the_report_says_what_changed_and_shows_both_answers(shop):
    Path("system.md").write_text("Be brief.\n只根据政策回答。\n")
    shop.suite({"system_file": "system.md", "params": {"temperature": 0}})
    old = commit()
    shop.run(wrong=[39])
    Path("system.md").write_text("Be brief.\n随便回答。\n")
    changed = {"model": "m2", "params": {"temperature": 1}, "concurrency": 8}
    shop.suite({"system_file": "system.md", **changed})
    shop.samples(41)
    new = commit()
    night = shop.run("--markdown", "out/summary.md", wrong=range(10), says={0: HOSTILE})

    changes = {c["name"]: (c["before"], c["after"]) for c in night["comparison"]["changes"]}
    assert changes.pop("dataset")[1].endswith("41 samples")
    assert changes == {
        "system prompt": ("Be brief.\n只根据政策回答。\n", "Be brief.\n随便回答。\n"),
        "model": ("m", "m2"),
        "params.temperature": ("0", "1"),
        "git commit": (old, new),
    }
    page = Path(night["report"]).read_text()
    section = page[page.index('id="comparison"') :].partition("</section>")[0]
    for text in (
        "10 samples got worse",
        "1 sample got better",
        "<del>只根据政策",
        "&lt;script&gt;",
    ):
        assert text in section
    assert "<script>alert" not in page
    markdown = Path("out/summary.md").read_text()
    assert "-只根据政策回答。\n+随便回答。" in markdown
    assert "samples would halve it" in markdown
    assert "li@example.com" not in markdown
    assert "<script>" not in MarkdownIt("gfm-like", {"linkify": False}).render(markdown)


def test_flaky_samples_went_there_and_back_and_the_trend_needs_three_runs(shop):
    nights = [shop.run(wrong=wrong) for wrong in ([], [1, 2], [2])]
    assert [night["flaky"]["count"] for night in nights] == [0, 0, 1]
    assert nights[2]["flaky"]["samples"] == [{"id": "s1", "row": 1, "passed": 2, "answers": 3}]
    pages = [Path(night["report"]).read_text() for night in nights]
    assert [('id="trend"' in page, 'id="flaky"' in page) for page in pages[1:]] == [
        (False, False),
        (True, True),
    ]
    shop.suite(repeats=2)
    flaky = shop.run(says={5: in_turn("wrong", "q5")})["flaky"]
    assert (flaky["runs"], [each["id"] for each in flaky["samples"]]) == (1, ["s5"])


@pytest.mark.parametrize(
    ("says", "marks"),
    [
        ({0: HOSTILE}, {}),
        (dict.fromkeys(range(9), HOSTILE), {"gate": "failure", "exact_match": "failure"}),
        (dict.fromkeys(range(35, 40), lambda _body: error(400, "no")), {"gate": "error"}),
    ],
)
def test_junit_is_red_exactly_when_the_status_is(shop, says, marks):
    shop.run()
    shop.run("--junit", "out/junit.xml", says=says)
    suite = ElementTree.parse("out/junit.xml").getroot().find("testsuite")
    found = {
        case.get("name"): mark.tag for case in suite for mark in case if mark.tag != "system-out"
    }
    assert found == marks
    assert int(suite.get("failures")) + int(suite.get("errors")) == len(marks)
    text = "".join(suite.itertext())
    assert ("<script>alert(1)</script>" in text) == (HOSTILE in says.values())
    assert "li@example.com" not in text


def test_reports_give_the_question_of_a_sample_that_a_reason_names(shop, evalcore):
    question = "能退货吗？ <b>li@example.com</b> q39"
    shop.samples(40, lambda n: {"id": None, "input": question, "critical": True} if n == 39 else {})
    shop.answers(wrong=range(40))
    shown = evalcore("run", "suite.yaml", "--junit", "junit.xml", "--markdown", "summary.md").stdout
    summary = shop.run(wrong=range(40))
    [named] = summary["named_samples"]
    assert (named["row"], named["id"] in summary["reasons"][0]) == (39, True)
    assert "退货" not in str(summary)
    failure = ElementTree.parse("junit.xml").find("testsuite/testcase/failure").text
    for text in (shown, failure, Path("summary.md").read_text()):
        assert f"{named['id']}: 能退货吗" in text
        assert "li@example.com" not in text
    assert f"{named['id']}</a> 能退货吗？ &lt;b&gt;" in Path(summary["report"]).read_text()
