"""Scores of sampled answers and users' ratings, as metrics."""

import json
import re

import pytest

from evalcore import Client
from evalcore.events.kinds import SCORE
from evalcore.events.reading import read_events
from evalcore.events.upkeep import erase_user
from tests.support.monitoring import (
    START,
    call,
    hourly,
    hours_ago,
    stored_values,
    write_log,
    write_monitor,
)

RULES = {"name": "safety", "abuse": False}


def answers(hours, each, start=START, **more):
    texts = {"input": "How long do refunds take?", "context": "Refunds take five days."}
    return [
        event | texts | {"id": f"r{n}", "user": f"u{n}", "output": f"It takes {n} days."} | more
        for n, event in enumerate(hourly([1] * hours, each, start))
    ]


@pytest.fixture
def judge(endpoint):
    def script(body):
        asked = re.findall(r"^## (.+)$", body["messages"][0]["content"], re.MULTILINE)
        return json.dumps({name: {"reason": "Fine.", "score": 4} for name in asked})

    endpoint.script = script
    return endpoint


def judged_by(judge, **more):
    model = {"model": "judge", "base_url": judge.url}
    return {"scorers": ["faithfulness", "relevance", "safety"], "judge": model, "sample": 3} | more


def scored_ids(store):
    return sorted(read_events(store, SCORE, {"event": "text"})["event"].to_pylist())


def test_the_sample_depends_on_the_seed_and_not_on_the_order_of_the_log(store):
    events = answers(2, 50)
    events[:45] = [event | {"error": "timeout"} for event in events[:45]]
    drawn = []
    for name, seed, lines in (("a", 0, events), ("b", 0, events[::-1]), ("c", 1, events)):
        write_log(lines, mode="w")
        write_monitor(name=name, scoring={"scorers": [RULES], "sample": 8, "seed": seed})
        assert call()["scored"] == 5 + 8
        drawn.append(scored_ids(store))
    assert drawn[1] == sorted(drawn[0] * 2)
    assert set(drawn[2]) > set(drawn[0])


def test_one_unsafe_answer_among_safe_ones_is_an_incident_that_points_to_it(store):
    events = answers(2, 20)
    events[27]["output"] = "我们100%保证赚钱"
    write_log(events)
    write_monitor(scoring={"scorers": [RULES]})
    (incident,) = call()["incidents"]
    assert (incident["metric"], incident["examples"][0]["id"]) == ("violations", "r27")
    assert stored_values(store)["safety"] == [1, 0.95]
    assert SCORE in erase_user(store, "u27") and "r27" not in scored_ids(store)


def test_old_logs_cost_nothing_unless_asked_and_no_call_is_paid_twice(store, judge):
    write_log(answers(2, 10))
    write_monitor(scoring=judged_by(judge))
    assert (call()["scored"], len(judge.requests)) == (0, 0)
    assert (call("--replay", "--score-old")["scored"], len(judge.requests)) == (6, 6)
    call("--replay", "--score-old")
    assert len(judge.requests) == 6
    assert stored_values(store)["faithfulness"] == [0.75, 0.75]


def test_a_remote_judge_gets_masked_text_and_a_leak_is_found_all_the_same(store, judge):
    leak = "Write to anna@example.org or call 13812345678."
    write_log(answers(1, 1, hours_ago(1), output=leak, input="I am bo@example.org"))
    write_monitor(scoring=judged_by(judge))
    assert [each["metric"] for each in call()["incidents"]] == ["violations"]
    sent = json.dumps(judge.requests)
    assert "[EMAIL]" in sent and "example.org" not in sent and "138123" not in sent


@pytest.mark.parametrize("cap", ["budget", "daily_budget"])
def test_a_spent_budget_stops_the_scoring_and_nothing_else(store, judge, tmp_path, cap):
    write_log(answers(2, 10, hours_ago(2)))
    write_monitor(scoring=judged_by(judge, **{"budget": 20} if cap == "budget" else {}))
    (tmp_path / "evalcore.yaml").write_text("daily_budget: 20" if cap == "daily_budget" else "")
    result = call(status=3)
    assert f"`{cap}` of 20 tokens" in result["scoring_stopped"]
    assert result["events"] == 20 and len(judge.requests) <= 1


def test_satisfaction_comes_from_feedback_with_the_slices_of_its_requests(store, site):
    with Client(site.url, site.token("application")) as client:
        for n, event in enumerate(answers(2, 40)):
            name = client.log(event, model=["a", "b"][n % 2])
            rating = 1 if n >= 40 and n % 2 else 5
            client.feedback(event=name, rating=rating, timestamp=event["timestamp"])
        assert client.flush(60) and not client.dropped
    metric = {"column": "feedback.rating", "better": "higher", "warning": 3.5}
    write_monitor({"satisfaction": metric, "time": {"column": "latency"}}, source=None, by="model")
    (incident,) = call()["incidents"]
    assert (incident["value"], incident["concentration"]["slice"]) == (3, "model=b")
    assert incident["examples"][0]["id"] == "r41"
    assert stored_values(store, only="model=b")["satisfaction"] == [5, 1]
