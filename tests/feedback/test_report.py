import json
from pathlib import Path

import pytest
from statsmodels.stats.proportion import confint_proportions_2indep, proportion_confint

from evalcore.feedback.analysis.phrases import classes_by_phrases
from evalcore.feedback.analysis.priority import priority_of
from tests.support.endpoint import error
from tests.support.feedback import (
    add_suite,
    configure,
    correction,
    feedback,
    give,
    item,
    listed,
    praise,
)
from tests.support.webhook import Webhook

MONDAY, EARLIER = "2026-03-02", "2026-02-25"


def complaint(comment, **fields):
    return item("negative", comment=comment, **{"timestamp": MONDAY} | fields)


def report():
    return feedback("report", "--week", "2026-03-04")


def class_counts(summary):
    classes = summary["complaints"]["classes"]
    return {name: each["count"] for name, each in classes.items() if each["count"]}


@pytest.mark.parametrize(
    ("comment", "classes"),
    [
        ("没有错误，只是太慢", ""),
        ("有错误，而且不完整", "inaccurate incomplete"),
        ("还不错", ""),
        ("不是不准确，是态度不好", "unfriendly"),
        ("回答很准确，但是不够清楚", "unclear"),
        ("不仅错了而且很敷衍", "inaccurate unfriendly"),
        ("你们发错货了", ""),
        ("It isn’t wrong, just slow", ""),
        ("Not rude or confusing", ""),
        ("not only wrong but also rude", "inaccurate unfriendly"),
        ("Polite, but it wasnt accurate and didn't mention the fee", "inaccurate incomplete"),
        ("I can't understand it", "unclear"),
        ("The alright-looking category", ""),
    ],
)
def test_phrases_and_negation(comment, classes):
    assert classes_by_phrases(comment) == set(classes.split())


@pytest.mark.parametrize(
    ("comment", "rating", "tags", "priority"),
    [
        ("We need this urgently", None, [], "high"),
        ("Not urgent, but add it", None, [], "low"),
        ("不着急，有空加一下", None, [], "low"),
        ("请尽快支持", None, [], "high"),
        ("Add it", 1, [], "high"),
        ("You must add it", None, ["Low"], "low"),
        ("Add it", 4, [], "medium"),
    ],
)
def test_priority(comment, rating, tags, priority):
    assert priority_of(comment, rating, tags) == priority


def test_a_week_covers_that_week_only(any_store):
    configure(timezone="Asia/Shanghai")
    give(
        *[item(timestamp="2026-03-01T16:00:00Z")] * 5,
        item("neutral", rating=4, timestamp="2026-03-08 23:59:59"),
        item("positive", rating=3, timestamp=MONDAY),
        item("neutral", timestamp=MONDAY),
        *[complaint(None)] * 2,
        item("suggestion", timestamp=MONDAY),
        correction("c", "Q?", "A.", "B.", timestamp=MONDAY),
        *[item("negative", timestamp="2026-03-01T15:59:59Z")] * 19,
        praise("Q?", "A.", timestamp=EARLIER),
        item(timestamp="2026-03-09"),
    )
    summary = report()
    assert (summary["first"], summary["last"], summary["total"]) == (MONDAY, "2026-03-08", 12)
    assert list(summary["types"].values()) == [6, 2, 2, 1, 1]
    assert summary["ratings"] == {"1": 0, "2": 0, "3": 1, "4": 1, "5": 0}
    satisfaction, change = summary["satisfaction"], summary["change"]
    assert (satisfaction["satisfied"], satisfaction["n"]) == (6, 10)
    wilson = proportion_confint(6, 10, method="wilson")
    assert (satisfaction["low"], satisfaction["high"]) == pytest.approx(wilson)
    newcombe = confint_proportions_2indep(6, 10, 1, 20, method="newcomb")
    assert (change["low"], change["high"]) == pytest.approx(newcombe)
    assert summary["training"]["praised"] == {"all": 1, "new": 0}
    assert "Up from 5% in the week before" in Path(summary["report"]).read_text()


def test_one_user_is_one_observation():
    configure()
    give(*(item(question=f"{n}?", user="ann", timestamp=MONDAY) for n in range(50)))
    satisfaction = report()["satisfaction"]
    assert satisfaction["n"] == 50
    assert satisfaction["low"] == pytest.approx(proportion_confint(1, 1, method="wilson")[0])


def test_an_empty_week_is_a_report(evalcore):
    outcome = evalcore("feedback", "report", "--html", "week.html")
    assert outcome.status == 0 and "No feedback came in this week." in outcome.stdout
    assert "No feedback came in this week." in Path("week.html").read_text()
    assert report()["satisfaction"]["rate"] is None


def test_themes_and_suggestions(site):
    configure()
    suggestions = ["Add a dark mode", "Dark mode please", "语音输入", "Order tracking is urgent"]
    give(
        *map(
            complaint, ["Wrong return period", "The return period is wrong", "return period wrong"]
        ),
        *map(
            complaint, ["回复太慢了", "回复速度太慢", "Rude <script>x</script>, call 13812345678"]
        ),
        *[item("suggestion", comment=text, timestamp=MONDAY) for text in suggestions],
        item(
            comment="Lovely and quick as always, although the last step was confusing.",
            timestamp=MONDAY,
        ),
        item(
            comment="Lovely and quick as always, and nothing about it was confusing.",
            timestamp=MONDAY,
        ),
    )
    summary = report()
    assert class_counts(summary) == {"inaccurate": 3, "unclear": 1, "unfriendly": 1, "other": 2}
    assert [(each["count"], each["classes"]) for each in summary["themes"]] == [
        (3, ["inaccurate"]),
        (2, ["other"]),
    ]
    ranked = [(each["priority"], each["count"]) for each in summary["suggestions"]]
    assert ranked == [("high", 1), ("medium", 2), ("medium", 1)]
    assert listed("--state", "queued") == []
    owner = site.client("owner")
    assert "2026-03-02 to 2026-03-08" in owner.get("/feedback/reports").text
    assert "Wrong return period" in owner.get("/feedback/reports/2026-03-02_2026-03-08").text
    assert owner.get("/feedback/reports/format").status_code == 404


def test_quotes_are_masked_and_stay_text():
    configure()
    give(*[complaint("<script>x</script> rude, call 13812345678", question="ann@example.com?")] * 2)
    page = Path(report()["report"]).read_text()
    assert "&lt;script&gt;x&lt;/script&gt; rude, call [PHONE]" in page
    assert "13812345678" not in page and "ann@" not in page


def test_many_comments_are_sampled():
    configure(feedback={"max_comments": 10})
    give(*(complaint(f"wrong {n}") for n in range(30)))
    summary = report()
    assert (summary["complaints"]["comments"], summary["complaints"]["n"]) == (30, 10)
    assert "a random 10 of 30 comments" in Path(summary["report"]).read_text()


def use_judge(endpoint):
    configure(judge={"model": "m", "base_url": endpoint.url}, feedback={"use_models": True})


def test_the_judge_sees_masked_comments_once(endpoint):
    def judge(body):
        if "garbled" in body["messages"][1]["content"]:
            return "I would rather not."
        verdict = {"reason": "", "faults": ["inaccurate", "unclear"], "topic": "return period"}
        return json.dumps({"comment": verdict})

    endpoint.script = judge
    use_judge(endpoint)
    give(*map(complaint, ["It is 30 days. ann@example.com", "明明是三十天", "garbled"]))
    summary = report()
    assert class_counts(summary) == {"inaccurate": 2, "unclear": 2}
    assert summary["complaints"]["unreadable"] == 1
    assert [(each["title"], each["count"]) for each in summary["themes"]] == [("return period", 2)]
    assert "ann@" not in json.dumps(endpoint.requests)
    calls = len(endpoint.requests)
    report()
    assert len(endpoint.requests) == calls


def test_a_report_outlives_its_judge_and_says_so(evalcore, endpoint):
    endpoint.script = lambda _: error(401, "bad key")
    use_judge(endpoint)
    give(complaint("This is wrong, and here are more than fifty characters to say so."))
    assert evalcore("feedback", "analyze").status == 2
    assert len(listed("--state", "queued")) == 1
    summary = report()
    assert class_counts(summary) == {"inaccurate": 1}
    assert summary["classed_by"] == "phrases" and "wording alone" in summary["notes"][0]


def test_analyze_works_off_the_queue(evalcore):
    configure()
    give(complaint("This is wrong, and here are more than fifty characters to say so.", id="long"))
    assert "Analysed: 1. Complaints: 1. Still queued: 0." in evalcore("feedback", "analyze").stdout
    assert feedback("show", "long")["classes"] == ["inaccurate"]


@pytest.mark.local_models
def test_the_local_model_reads_what_no_phrase_says_and_groups_across_languages():
    give(*map(complaint, ["It treats me like a fool", "The replies are too slow", "回复太慢了"]))
    summary = report()
    assert class_counts(summary) == {"unfriendly": 1, "other": 2}
    assert [each["count"] for each in summary["themes"]] == [2]


@pytest.mark.parametrize("engine", ["--no-prefect", pytest.param(None, marks=pytest.mark.prefect)])
def test_the_weekly_flow(request, tmp_path, engine):
    prefect = None if engine else request.getfixturevalue("prefect")
    configure()
    give(praise("Q?", "A.", timestamp=MONDAY), *[complaint("quokka is wrong")] * 2)
    with Webhook() as hook:
        configure(notify=hook.url.replace("http", "json"))
        summary = feedback("weekly", "--week", MONDAY, *filter(None, [engine]))
        feedback("weekly", "--week", MONDAY, "--no-prefect")
    [message] = hook.messages
    assert "Satisfaction is 33.3%: 1 of 3 opinions" in message["message"]
    assert "1 praised answer" in message["message"] and "quokka" not in message["message"]
    assert [(each["format"], each["train"]) for each in summary["exports"]] == [
        ("sft", 1),
        ("dpo", 0),
    ]
    if prefect:
        weekly, sft, _ = runs = prefect.flow_runs(tmp_path)
        assert {run["state_name"] for run in runs} == {"Completed"}
        steps = [task["name"] for task in prefect.task_runs(sft, at_least=4)]
        assert steps == ["select", "clean", "split", "write"]
        [artifact] = prefect.artifacts(weekly)
        assert "33.3%" in artifact["data"] and "quokka" not in artifact["data"]


def test_the_weekly_flow_is_deployed(evalcore):
    add_suite([{"input": "Q?"}])
    assert evalcore("deploy", "--yaml", "prefect.yaml").status == 0
    entry = Path("prefect.yaml").read_text().partition("flows.feedback.weekly_flow")[2]
    assert "cron: 0 6 * * 1" in entry.partition("- name")[0]
