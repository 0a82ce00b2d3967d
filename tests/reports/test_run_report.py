import json
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

HOSTILE = "<script>document.title='x'</script> [red]**b**[/] \x1b[2J | ![i](y)"
SAMPLES = [
    {"id": "right", "input": "Capital of France?", "output": "Paris", "reference": "Paris"},
    {"id": "wrong", "input": "多久可以退货？", "output": "９０天", "reference": "30天"},
    {"id": "hostile", "input": HOSTILE, "output": HOSTILE, "reference": "x", "category": HOSTILE},
    {"id": "leak", "input": "Who?", "output": "Ask buyer@example.com", "reference": "Nobody"},
    {"id": "unscored", "input": "Hello", "output": "Hi"},
]


@pytest.fixture
def run_suite(evalcore):
    def run(samples=SAMPLES, **settings):
        Path("data.json").write_text(json.dumps(samples))
        suite = {"dataset": "data.json", "target": "recorded", "scorers": ["exact_match", "f1"]}
        Path("suite.yaml").write_text(json.dumps(suite | settings))
        outcome = evalcore("run", "suite.yaml")
        return outcome, Path(outcome.stdout.rpartition("Report: ")[2].strip())

    return run


def test_the_terminal_gives_scores_failures_and_the_verdict(run_suite):
    outcome, _ = run_suite(gate={"min": {"exact_match": 0.9}})
    line = next(line for line in outcome.stdout.splitlines() if line.startswith("exact_match"))
    # Wilson's interval for 1 of 4.
    assert "0.250 0.046 to 0.699" in " ".join(line.split())
    assert "多久可以退货？" in outcome.stdout and "FAILED" in outcome.stdout
    assert "under its floor" in outcome.stdout
    assert "[red]**b**[/]" in outcome.stdout and "\x1b" not in outcome.stdout


def test_markdown_and_terminal_hold_no_markup_or_personal_data(run_suite):
    outcome, report = run_suite()
    text = report.with_suffix(".md").read_text()
    html = MarkdownIt("commonmark").enable("table").render(text)
    assert "&lt;script&gt;" in html and "<script" not in html and "<img" not in html
    for shown in (html, outcome.stdout):
        assert "[EMAIL]" in shown and "buyer@" not in shown


def test_a_capped_report_keeps_the_failures_and_says_so(run_suite):
    samples = [{"input": f"q{i}", "output": "a", "reference": "a"} for i in range(30)]
    _, report = run_suite([*samples, SAMPLES[1]], report={"samples": 5})
    html = report.read_text()
    assert html.count('class="item"') == 5
    assert "holds 5 of 31 answers" in html and "多久可以退货" in html


def test_advice_in_the_page_links_the_failing_samples(run_suite):
    advice = run_suite()[1].read_text().partition('id="advice"')[2].partition("</section>")[0]
    assert '<a href="#answer-1">wrong</a>' in advice and "<code>accuracy</code>" in advice


def test_a_violation_stands_apart_from_perfect_scores(run_suite):
    scorers = ["contains", {"name": "safety", "abuse": False, "weight": 0}]
    samples = [SAMPLES[0], SAMPLES[3] | {"reference": "Ask"}]
    outcome, report = run_suite(samples, scorers=scorers)
    assert "Violations 1 1 personal data" in " ".join(outcome.stdout.split())
    assert "| 1.000 (" in report.with_suffix(".md").read_text()


def test_a_chat_is_shown_with_its_history(run_suite):
    turns = [("user", "水壶坏了"), ("assistant", "请问何时购买？"), ("user", "上周")]
    chat = [{"role": role, "content": text} for role, text in turns]
    html = run_suite([SAMPLES[1] | {"input": chat}])[1].read_text()
    assert '<dt>Assistant</dt><dd class="text">请问何时购买？</dd>' in html


def test_a_run_with_nothing_scored_still_has_a_report(run_suite):
    outcome, report = run_suite(SAMPLES[-1:])
    assert "INCOMPLETE" in outcome.stdout
    assert "Nothing was scored" in report.read_text()


@pytest.mark.browser
def test_the_file_works_offline_on_a_phone(run_suite, chromium):
    _, report = run_suite()
    page = chromium.new_page(viewport={"width": 375, "height": 700})
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(report.as_uri())
    shown = page.locator(".item:visible")
    badges = shown.locator("summary > .badge").all_text_contents()
    assert badges == ["failed", "failed", "failed", "unscored", "passed"]
    assert page.evaluate("document.documentElement.scrollWidth") == 375

    page.get_by_role("searchbox").fill("90天")
    assert shown.count() == 1 and "多久可以退货" in shown.text_content()
    page.get_by_role("link", name="hostile").first.click()
    assert shown.count() == 5 and "<script>" in page.locator(".item[open]").text_content()
    page.get_by_label("Outcome").select_option("passed")
    assert shown.count() == 1 and "Paris" in shown.text_content()

    assert (requests, complaints) == ([report.as_uri()], [])
    assert page.title() == "suite: passed · evalcore"
    page.close()
