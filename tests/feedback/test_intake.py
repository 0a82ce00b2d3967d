from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from evalcore import Client
from evalcore.events import intake as events
from evalcore.events.kinds import RATING
from evalcore.events.reading import read_events
from evalcore.feedback.intake import receive
from tests.support.feedback import configure, correction, feedback, give, item, listed, write_lines
from tests.support.site import serve_in_process_of_its_own


def ratings(store):
    return read_events(store, RATING, {"user": "text", "rating": "number"}).to_pylist()


@pytest.mark.parametrize(
    ("fields", "kind", "rating"),
    [
        ({"feedback_type": "thumbs_up"}, "positive", None),
        ({"type": "Thumbs Down"}, "negative", None),
        ({"type": "👍🏽"}, "positive", None),
        ({"type": "FeedbackType.NEGATIVE"}, "negative", None),
        ({"type": -1}, "negative", None),
        ({"类型": "建议"}, "suggestion", None),
        ({"thumbs_up": False}, "negative", None),
        ({"thumbs_up": 0, "thumbs_down": 0}, "neutral", None),
        ({"thumbs_up": 0, "thumbs_down": 1}, "negative", None),
        ({"rating": "down"}, "negative", None),
        ({"rating": "4/5"}, "positive", 4),
        ({"stars": "★★☆☆☆"}, "negative", 2),
        ({"rating": 3.0}, "neutral", 3),
        ({"correction": "B."}, "correction", None),
    ],
)
def test_spellings(store, project, fields, kind, rating):
    receive(store, project, [{"question": "Q?", "answer": "A.", **fields}])
    [stored] = feedback("list")
    assert (stored["type"], stored["rating"]) == (kind, rating)


def test_a_spreadsheet_as_people_save_it_equals_the_clean_file():
    configure(timezone="Asia/Shanghai")
    Path("export.csv").write_bytes(
        "本周的用户反馈\n\n Feedback Type ;User ID;session_id;问题;回答;评分;标签;时间\n"
        "点踩;007;s1;可以退货吗？;不可以退货。;2;退货，网页;2026/3/2 8:00\n\n".encode("gbk")
    )
    assert feedback("import", "export.csv")["added"] == 1
    [stored] = feedback("list")
    assert (stored["user"], stored["conversation"]) == ("007", "s1")
    assert (stored["tags"], stored["timestamp"]) == (["退货", "网页"], "2026-03-02T00:00:00Z")
    clean = item(
        "negative", "可以退货吗？", "不可以退货。", user="007", conversation="s1", rating=2
    )
    assert give(clean | {"timestamp": 1772409600})["duplicates"] == 1


def test_importing_twice_adds_nothing(any_store):
    rows = [item(), item(), item(user="a", rating=4), item(user="a", rating=4), item(id="x\0")]
    assert give(*rows)["added"] == 4  # Two anonymous thumbs may be two people's.
    again = give(*rows)
    assert (again["added"], again["duplicates"]) == (0, 5)
    assert ratings(any_store) == [{"user": "a", "rating": 4}]


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (item(rating=6), "'6' in column 'rating' is not a whole number from 1 to 5"),
        (item(rating=0), "not a whole number from 1 to 5"),
        (item("angry"), "'angry' in column 'type' is not one of positive"),
        ({"question": "Q?", "answer": "A."}, "needs a `type`"),
        ({"type": "positive", "question": "Q?"}, "no `answer`"),
        (item(timestamp="soon"), "not a time"),
        (item(timestamp="0001-01-01T00:00:00Z"), "not between 1970"),
        (item(id="x" * 501), "over 500 characters"),
    ],
)
def test_one_invalid_row_imports_nothing(evalcore, row, cause):
    file = write_lines("bad.jsonl", [item(), row])
    outcome = evalcore("feedback", "import", file)
    assert outcome.status == 2
    assert "bad.jsonl, line 2" in outcome.stderr and cause in outcome.stderr
    assert listed() == []
    skipping = feedback("import", file, "--skip-invalid")
    assert (skipping["added"], len(skipping["refused"])) == (1, 1)


def test_an_id_that_stands_for_other_feedback_is_not_passed_over(evalcore):
    give(item(id="1"))
    file = write_lines("more.jsonl", [item("negative", id="1"), item(id="2")])
    outcome = evalcore("feedback", "import", file)
    assert outcome.status == 2 and "line 1: its id already stands for" in outcome.stderr
    assert listed("--type", "positive") == ["1", "2"]


def test_an_unused_column_is_named_and_can_be_assigned(evalcore):
    file = write_lines("own.jsonl", [item(id="1", better="B.")])
    assert "not used: better" in evalcore("feedback", "import", file).stderr
    write_lines(file, [item(id="2", better="B.")])
    assert feedback("import", file, "--column", "corrected_answer=better")["corrections"] == 1


def test_filters(any_store):
    configure(timezone="Asia/Shanghai")
    give(
        item(id="a", user="ann", tags=["Web", "100%"], timestamp="2026-03-01T15:59:59Z"),
        item("negative", id="b", user="bo", tags="webshop", timestamp="2026-03-01T16:00:00Z"),
        correction("c", "Q?", "A.", "B.", user="ann", comment="x" * 51, timestamp="2026-03-03"),
        item(id="d", rating=2, comment="x" * 50, timestamp="2026-03-04"),
    )
    assert listed("--type", "negative", "--type", "correction") == ["b", "c"]
    assert listed("--type", "unhappy") == ["b", "d"]
    assert listed("--user", "ann", "--type", "positive") == ["a"]
    assert listed("--tag", "web") == listed("--tag", "100%") == ["a"]
    assert listed("--state", "pending") == listed("--state", "queued") == ["c"]
    assert listed("--since", "2026-03-02", "--until", "2026-03-03") == ["b", "c"]
    assert listed("--limit", "1") == ["d"]


def test_an_event_completes_feedback_whichever_comes_first(any_store, project):
    chat = [{"role": "user", "content": "Hi"}, {"role": "user", "content": "Open?"}]
    event = {"user": "ann", "input": chat, "output": "Yes.", "system": "S", "context": ["C", "D"]}
    events.receive(any_store, [event | {"id": "early"}], project.zone)
    added = give(*({"id": name, "event_id": name, "rating": 5} for name in ("early", "late")))
    assert (added["added"], added["unlinked"]) == (2, 1)
    events.receive(any_store, [event | {"id": "late"}], project.zone)
    for name in ("early", "late", "late"):
        shown = feedback("show", name)
        assert (shown["user"], shown["question"], shown["answer"]) == ("ann", "Open?", "Yes.")
        assert (shown["messages"], shown["system"], shown["context"]) == (chat, "S", ["C", "D"])
    assert ratings(any_store) == [{"user": "ann", "rating": 5}] * 2


ODD = st.sampled_from(
    [
        *(
            None,
            "",
            " ",
            4,
            -1.5,
            10**30,
            True,
            "\ud83d",
            "a\0b",
            "[1, 2]",
            [],
            [1, None],
            {"a": {}},
        ),
        [{"role": "user"}],
        [
            {"role": "assistant", "tool_calls": []},
            {"role": "user", "content": [{"text": "a\0"}, 3]},
        ],
    ]
)
FIELDS = ["id", "user", "event", "question", "answer", "correction", "comment", "tags", "context"]


@settings(max_examples=5, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.dictionaries(st.sampled_from(FIELDS), ODD, max_size=3), min_size=40))
def test_odd_values_are_stored_or_refused_and_break_no_export(any_store, project, oddities):
    receipt = receive(any_store, project, [item(rating=5) | odd for odd in oddities])
    assert receipt.accepted + receipt.duplicates + len(receipt.rejected) == len(oddities)
    assert set(filter(None, receipt.ids)) <= set(listed())
    feedback("approve", "--all")
    feedback("export")
    feedback("export", "--format", "dpo", "--layout", "text")


def test_http(site):
    application = site.client("application")
    assert site.client().post("/v1/feedback", json=item()).status_code == 401
    assert application.get("/feedback").status_code == 403
    refused = application.post("/v1/feedback", json=item(rating=9))
    assert refused.status_code == 400 and "from 1 to 5" in refused.json()["error"]
    assert application.post("/v1/feedback", json="yes").status_code == 400
    batch = [item(id="a"), item("angry"), 7, item(id="a"), item("negative", id="a")]
    receipt = application.post("/v1/feedback", json=batch).json()
    assert (receipt["accepted"], receipt["duplicates"]) == (1, 1)
    assert [each["index"] for each in receipt["rejected"]] == [1, 2, 4]
    assert receipt["ids"] == ["a", None, None, "a", None]
    assert application.post("/v1/feedback", json=[]).json()["accepted"] == 0


def test_what_the_client_sent_survives_a_killed_server(tmp_path):
    with serve_in_process_of_its_own(tmp_path) as site:
        client = Client(site.url, site.token("application"))
        event = client.log(input="Q?", output="A.", user="ann")
        name = client.feedback(type="thumbs_down", event=event)
        assert client.flush(60) and client.dropped == 0
        site.process.kill()
    shown = feedback("show", name)
    assert (shown["type"], shown["question"], shown["user"]) == ("negative", "Q?", "ann")


def test_a_blank_reply_can_be_complained_of_and_corrected(site):
    blank = [
        item("negative", answer=""),
        item("correction", answer=" ", corrected_answer="B."),
        item("positive", answer=""),
        item("negative", answer=None),
    ]
    receipt = site.client("application").post("/v1/feedback", json=blank).json()
    assert [each["index"] for each in receipt["rejected"]] == [2, 3]
    inbox = site.client("owner").get("/feedback").text
    assert "B." in inbox
    feedback("approve", "--all")
    assert feedback("export")["train"] == 1
