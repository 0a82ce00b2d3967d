import logging
from datetime import UTC, datetime
from pathlib import Path

import pytest
from pydantic import SecretStr

import evalcore
from evalcore.notify.heartbeat import send_heartbeat
from evalcore.notify.outbox import deliver
from evalcore.runs.announcements import (
    Breakdown,
    announce_breakdown,
    announce_overdue,
    announce_verdict,
)
from evalcore.settings.project import find_project
from evalcore.store.schema.unattended import schedules
from tests.support.suites import write_suite
from tests.support.webhook import Webhook

FILE = "suite.yaml"


@pytest.fixture
def hook():
    with Webhook() as webhook:
        settings = f"notify: {webhook.url}\npublic_url: https://evals.example.com"
        Path("evalcore.yaml").write_text(settings)
        yield webhook


@pytest.fixture
def night(store, hook):
    """Announce a night that went so, and return the titles of the messages that it caused."""

    def announce(outcome):
        project, before = find_project(), len(hook.messages)
        if outcome == "crashed":
            link = f"http://prefect.test/{datetime.now(UTC).timestamp()}"
            announce_breakdown(store, project, Breakdown("test", "No key.", "key", link, FILE))
        else:
            output = "对" if outcome == "passed" else "what the customer wrote"
            samples = [{"input": "好吗", "reference": "对", "output": output}]
            write_suite("recorded", samples, gate={"min": {"exact_match": 1}})
            run = evalcore.evaluate(FILE, trigger="schedule", no_baseline=True).run
            announce_verdict(store, project, FILE, run, None)
            announce_verdict(store, project, FILE, run, None)  # The task may be retried.
        deliver(store, project)
        return [each["title"].removeprefix("evalcore: test ") for each in hook.messages[before:]]

    return announce


def test_only_news_is_told(night):
    story = [
        ("passed", []),
        ("failed", ["failed"]),
        ("failed", []),
        ("passed", ["passes again"]),
        ("crashed", ["crashed"]),
        ("crashed", []),
        ("passed", ["passes again"]),
        ("crashed", ["crashed"]),
    ]
    assert [(outcome, night(outcome)) for outcome, _ in story] == story


def test_a_message_has_the_cause_and_a_link_but_no_answer(night, hook):
    night("failed")
    text = hook.messages[0]["message"]
    assert "exact_match" in text
    assert text.splitlines()[-1].startswith("https://evals.example.com/runs/2")
    assert "customer" not in text


def test_an_overdue_suite_is_told_once(store, hook):
    row = {"file": FILE, "suite": "test", "cron": "0 2 * * *", "timezone": "UTC"}
    with store.write() as connection:
        last = datetime(2026, 1, 1, tzinfo=UTC)
        connection.execute(schedules.insert().values(covered_until=last, **row))
    assert [len(announce_overdue(store, find_project())) for _ in range(2)] == [1, 0]
    deliver(store, find_project())
    assert [each["title"] for each in hook.messages] == ["evalcore: test is overdue"]


def test_a_refused_heartbeat_warns_without_its_address(hook, caplog, monkeypatch):
    monkeypatch.setattr(logging.getLogger("evalcore"), "propagate", True)
    monkeypatch.setenv("PING", f"{hook.url}/private-path")
    hook.status = 500
    send_heartbeat(SecretStr("${PING}"))
    assert hook.refused == 3
    assert "refused with code 500" in caplog.text
    assert "private-path" not in caplog.text
