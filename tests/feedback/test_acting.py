from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from evalcore.feedback import alerts
from evalcore.feedback.acting import act
from evalcore.feedback.intake import receive
from evalcore.notify.outbox import deliver
from evalcore.settings.project import find_project
from tests.support.feedback import configure, give, item, listed, write_lines
from tests.support.prefect_server import wait_for
from tests.support.site import serve
from tests.support.webhook import Webhook

HANDLERS = """
import sys, threading

def note(feedback):
    print("noise")
    with open("seen.txt", "a") as file:
        file.write(feedback["id"] + " ")

async def note_later(feedback):
    note({"id": "async-" + feedback["id"]})

def crash(feedback):
    raise ValueError("for ann@example.com")

def leave(feedback):
    sys.exit(1)

def hang(feedback):
    threading.Event().wait()
"""


@pytest.fixture
def webhook():
    with Webhook() as hook:
        configure(notify=hook.url.replace("http", "json"), public_url="https://evals.example.com")
        yield hook


def seen():
    return Path("seen.txt").read_text().split() if Path("seen.txt").exists() else []


def test_a_bad_hour_is_one_message(any_store, webhook):
    give(item("negative", rating=3), item(rating=5), item("neutral"))
    assert webhook.messages == []
    bad = [item("negative", f"secret {n}", user=f"u{n}") for n in range(30)]
    give(*bad, item("neutral", rating=2))
    give(*bad, item("negative", id="later"), item(rating=1))
    [message] = webhook.messages
    assert message["title"] == "Unhappy feedback on 31 answers"
    assert "Rated 2 or less: 1. Negative without a rating: 30." in message["message"]
    assert "https://evals.example.com/feedback/all" in message["message"]
    assert "secret" not in message["message"]

    project = find_project()
    for hours in (1, 2):
        alerts.alert_team(any_store, project, datetime.now(UTC) + timedelta(hours=hours))
    deliver(any_store, project)
    assert [each["title"] for each in webhook.messages[1:]] == ["Unhappy feedback on 2 answers"]


def test_the_service_gathers_a_bad_hour_into_one_message(any_store, webhook):
    project, start = find_project(), datetime.now(UTC)
    sent = []
    for minute in range(0, 200, 10):
        if minute < 60:
            receive(any_store, project, [item("negative"), item()])
        if alerts.alert_team(any_store, project, start + timedelta(minutes=minute), gather=True):
            sent.append(minute)
    deliver(any_store, project)
    assert sent == [60]
    assert [each["title"] for each in webhook.messages] == ["Unhappy feedback on 6 answers"]


def test_an_alert_is_delivered_later_and_once_if_the_webhook_is_down(store, webhook):
    webhook.status = 500
    give(item("negative"))
    webhook.status = 200
    for _ in range(2):
        deliver(store, find_project())
    assert (webhook.refused, len(webhook.messages)) == (1, 1)


def test_a_crash_after_queueing_neither_repeats_nor_loses_an_alert(store, webhook, monkeypatch):
    project, enqueue = find_project(), alerts.enqueue

    def enqueue_and_die(*arguments):
        enqueue(*arguments)
        raise KeyboardInterrupt

    receive(store, project, [item("negative", id="first")])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(alerts, "enqueue", enqueue_and_die)
        alerts.alert_team(store, project)
    receive(store, project, [item("negative", id="second")])
    for hours in (0, 2):
        alerts.alert_team(store, project, datetime.now(UTC) + timedelta(hours=hours))
    deliver(store, project)
    named = [each["message"].split("Newest: ")[1].split()[0] for each in webhook.messages]
    assert named == ["first", "second"]


def test_handlers_see_new_feedback_once_whatever_the_others_do(evalcore, any_store):
    give(item(id="old"))
    Path("hooks.py").write_text(HANDLERS)
    handlers = [
        *("hooks.py:crash", "hooks.py:leave", "hooks.py:absent", "hooks.py:note"),
        {"python": "hooks.py:hang", "timeout": "0.01s"},
        {"python": "hooks.py:note_later", "types": "negative"},
    ]
    configure(feedback={"handlers": handlers})
    file = write_lines("new.jsonl", [item(id="a"), item("negative", id="b")])
    outcome = evalcore("feedback", "import", file, "--json")
    assert (outcome.status, outcome.json["added"]) == (0, 2)
    assert "hooks.py:crash failed on feedback a (ValueError: for [EMAIL])" in outcome.stderr
    assert "did not return in time" in outcome.stderr
    assert "hooks.py:absent cannot run" in outcome.stderr
    evalcore("feedback", "import", file)
    assert seen() == ["a", "b", "async-b"]

    Path("hooks.py").write_text(HANDLERS + "absent = note\n")
    act(any_store, find_project())
    assert seen()[3:] == ["a", "b"]
    assert listed() == ["a", "b", "old"]


def test_the_service_acts_by_itself(tmp_path):
    Path("hooks.py").write_text(HANDLERS)
    with Webhook() as hook:
        settings = {"handlers": "hooks.py:note", "alert_every": "0s"}
        configure(notify=hook.url.replace("http", "json"), feedback=settings)
        with serve(tmp_path) as site:
            batch = [item("negative", id=name) for name in "ab"]
            site.client("application").post("/v1/feedback", json=batch)
            wait_for(lambda: hook.messages and len(seen()) == 2)
    assert [each["title"] for each in hook.messages] == ["Unhappy feedback on 2 answers"]
