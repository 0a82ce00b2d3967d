"""A started experiment: its states, what it takes in, and what its checks do."""

import time
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pytest

from evalcore.client.assignment import Definition
from evalcore.errors import InputError
from evalcore.events import kinds
from evalcore.events.journal import append
from evalcore.events.upkeep import compact, erase_user
from evalcore.experiments import states
from evalcore.experiments.catalog import describe
from evalcore.experiments.intake import receive
from evalcore.experiments.live import analyze_stored, check
from evalcore.notify.outbox import deliver
from evalcore.settings.experiment import load_experiment
from evalcore.settings.project import find_project
from tests.support.experiments import (
    HIGHER,
    LOWER,
    TONE,
    friendly_is_slow,
    friendly_wins,
    take_part,
)
from tests.support.webhook import Webhook


def start(store, **changes):
    return states.start(store, load_experiment(TONE | changes))


def analysis(store):
    with store.read() as connection:
        record = states.read_records(connection)["tone"]
    return analyze_stored(store, record)


def causes(store, *items):
    receipt = receive(store, [{"experiment": "tone"} | item for item in items])
    return [rejection.cause for rejection in receipt.rejected]


def nothing(variant, user):
    return {}


def test_the_life_of_an_experiment(any_store):
    store = any_store
    with pytest.raises(InputError, match="has not been started"):
        states.pause(store, "tone")
    started = start(store).started
    take_part(store, range(300), friendly_wins)
    assert states.pause(store, "tone").state == "paused"
    assert start(store).started == started
    record = states.stop(store, "tone")
    assert [change.state for change in record.changes] == [
        "running",
        "paused",
        "running",
        "completed",
    ]
    assert record.ended > started
    final = analysis(store)
    assert (final["winner"], final["split"]["users"]) == ("friendly", 300)

    for again in (lambda: start(store), lambda: states.pause(store, "tone")):
        with pytest.raises(InputError, match="is completed"):
            again()
    late = {"user": 1, "metric": "wait", "value": 9, "timestamp": started.timestamp() + 1e-3}
    assert causes(store, late) == ["tone is completed"]
    erase_user(store, "1")
    assert analysis(store) == final


def test_the_design_is_frozen_at_the_start(store, caplog):
    start(store)
    states.pause(store, "tone")
    with pytest.raises(InputError, match=r"frozen at its start.*differs in significance"):
        start(store, significance=0.2)
    edited = load_experiment(TONE | {"significance": 0.2})
    assert states.record_of(store, edited).design.significance == 0.05
    assert start(store, hypothesis="Reworded.").state == "running"


def test_a_factorial_is_the_same_once_stored(store):
    factors = {"config": ["b", "a"], "t": [1.0, 0.5], "p": {"x": {"config": {"k": [1]}}, "y": None}}
    design = load_experiment({"factors": factors, "control": {"t": 0.5}, "metrics": {"y": HIGHER}})
    stored = states.start(store, design).design
    assert (stored.cells, stored.control_variant) == (design.cells, design.control_variant)


def test_only_what_happened_while_it_ran_counts(store):
    start(store)
    variant = take_part(store, [1], nothing)[1]
    before_pause = time.time()
    states.pause(store, "tone")
    value = {"user": 1, "metric": "wait", "value": 2}
    assert (
        causes(store, {"user": 1, "variant": variant}, value)
        == ["tone was not running at that time"] * 2
    )
    assert causes(store, value | {"timestamp": before_pause}) == []
    assert not any("refused" in note for note in analysis(store)["notes"])


def test_bad_values_are_refused_one_by_one_and_reported(any_store):
    start(any_store)
    variant = take_part(any_store, [1], nothing)[1]
    good = {"user": 1, "metric": "wait", "value": 2}
    bad = [
        ({"metric": "wiat"}, "Did you mean 'wait'?"),
        ({"value": float("nan")}, "finite number"),
        ({"value": float("inf")}, "finite number"),
        ({"value": "2"}, "finite number"),
        ({"value": None}, "finite number"),
        ({"user": ""}, "the user must be"),
        ({"timestamp": "today"}, "seconds since 1970"),
        ({"user": "stranger"}, "never assigned"),
    ]
    found = causes(any_store, good, *(good | change for change, _ in bad))
    for (_, words), cause in zip(bad, found, strict=True):
        assert words in cause
    summary = analysis(any_store)
    assert [v["n"] for v in summary["metrics"][1]["variants"] if v["variant"] == variant] == [1]
    assert "Items refused: 8, the latest because the user was never" in summary["notes"][-1]


def test_an_exposure_must_agree_with_the_hash_and_a_resent_item_counts_once(store):
    start(store, metrics={"spent": HIGHER | {"per_user": "sum"}})
    variant = take_part(store, [1, 1], nothing)[1]
    [other] = {"plain", "friendly"} - {variant}
    assert "which the hash gives" in causes(store, {"user": 1, "variant": other})[0]
    for name in ("first", "first", "second"):
        assert causes(store, {"user": "1", "metric": "spent", "value": 5, "id": name}) == []
    summary = analysis(store)
    assert summary["split"]["users"] == 1
    assert {each["mean"] for each in summary["metrics"][0]["variants"]} == {10, None}


def test_a_value_that_overtakes_its_exposure_counts_and_a_strangers_does_not(any_store):
    started = start(any_store).started.timestamp()
    value = {"metric": "wait", "value": 2, "timestamp": started + 2e-5}
    early = [value | {"user": user, "id": user} for user in ("u-17", "stranger")]
    assert ["never assigned" in cause for cause in causes(any_store, *early)] == [True, True]
    exposure = {"user": "u-17", "variant": "plain", "timestamp": started + 1e-5}
    assert causes(any_store, exposure, early[0]) == []
    summary = analysis(any_store)
    assert [(v["n"], v["mean"]) for v in summary["metrics"][1]["variants"]] == [(1, 2), (0, None)]
    assert summary["notes"][-1] == "Values left out because their user was never assigned: 1."


def log(store, kind, users, when=None, **columns):
    times = [when or datetime.now(UTC)] * len(users)
    append(store, kind, pa.table({"timestamp": times, "user": list(map(str, users)), **columns}))


def test_logged_events_are_metrics_without_a_second_call(store):
    metrics = {
        "stars": HIGHER | {"event": "feedback.rating"},
        "grounded": HIGHER | {"event": "score.faithfulness"},
        "seconds": LOWER | {"event": "latency"},
        "used": LOWER | {"event": "tokens", "per_user": "sum"},
        "failed": LOWER | {"event": "error"},
        "misspelt": LOWER | {"event": "latncy"},
    }
    start(store, metrics=metrics)
    log(store, kinds.REQUEST, [1], latency=[100.0])
    variant = take_part(store, [1], nothing)[1]
    requests = {"latency": [1, 3, 100], "tokens": [10, 20, 99], "error": ["timeout", None, None]}
    log(store, kinds.REQUEST, [1, 1, "outsider" * 1000], **requests)
    log(store, kinds.RATING, [1], rating=[4])
    log(store, kinds.SCORE, [1], **{"score.faithfulness": [0.75]})
    states.pause(store, "tone")
    log(store, kinds.REQUEST, [1], latency=[100.0])
    summary = analysis(store)
    means = [
        v["mean"] for m in summary["metrics"] for v in m["variants"] if v["variant"] == variant
    ]
    assert means == [4, 0.75, 2, 30, 0.5, None]
    assert "`latncy`" in summary["notes"][-1]
    compact(store)
    assert analysis(store)["metrics"] == summary["metrics"]


def test_a_monitors_log_file_can_hold_the_events(store, evalcore):
    start(store, metrics={"seconds": LOWER | {"event": "took", "monitor": "app"}})
    variant = take_part(store, [7], nothing)[7]
    Path("app.jsonl").write_text(f'{{"timestamp": {time.time()}, "user_id": 7, "took": 1.5}}\n')
    Path("app.yaml").write_text("source: app.jsonl\nmetrics: {seconds: {column: took}}")
    assert evalcore("monitor", "app.yaml").status == 0
    [metric] = analysis(store)["metrics"]
    assert [each["mean"] for each in metric["variants"] if each["variant"] == variant] == [1.5]


def test_a_covariate_comes_from_the_events_before_the_start(store):
    users = range(400)
    habits = [user % 17 for user in users]
    log(store, kinds.REQUEST, users, datetime.now(UTC) - timedelta(days=3), latency=habits)
    start(store, metrics={"seconds": LOWER | {"event": "latency", "covariate": "latency"}})
    variants = take_part(store, users, nothing)
    now = [habits[u] + u % 2 - 0.5 * (variants[u] == "friendly") for u in users]
    log(store, kinds.REQUEST, users, latency=now)
    summary = analysis(store)
    assert summary["metrics"][0]["variance_removed"] > 0.95
    assert summary["results"][0]["diff"] == pytest.approx(-0.5, abs=0.1)
    assert summary["winner"] == "friendly"


def test_a_win_holds_while_the_evidence_dips_but_not_once_it_is_gone(store):
    def rate_again(bonus):
        take_part(store, range(300), lambda v, u: {"satisfaction": u % 3 + bonus * (v != "plain")})

    start(store)
    take_part(store, range(300), friendly_wins)
    assert analysis(store)["results"][0]["significant"]
    rate_again(-0.25)
    dipped = analysis(store)
    assert (dipped["results"][0]["significant"], dipped["winner"]) == (False, "friendly")
    assert "at an earlier look" in dipped["reasons"][0]
    rate_again(-0.4)
    states.stop(store, "tone")
    assert analysis(store)["conclusion"] == "No difference was shown. Keep the control, plain."


@pytest.fixture
def news(store):
    """news() checks the experiment, and returns every notification so far."""
    with Webhook() as hook:
        Path("evalcore.yaml").write_text(f"notify: [{hook.url}]\npublic_url: http://eval.test")

        def checked():
            check(store, find_project(), "tone")
            deliver(store, find_project())
            return hook.messages

        yield checked


def test_a_decision_is_announced_once(store, news):
    start(store)
    take_part(store, range(50), friendly_wins)
    assert news() == []
    take_part(store, range(50, 300), friendly_wins)
    news()
    [message] = news()
    assert message["title"] == "Experiment tone: Ship friendly."
    assert message["message"].endswith("http://eval.test/experiments/tone")


def users_of(store, variant, first, last):
    with store.read() as connection:
        definition = Definition(describe(states.read_records(connection)["tone"]))
    return [u for u in range(3000) if definition.variant_of(str(u)) == variant][first:last]


def test_a_split_that_chance_could_give_at_some_look_is_not_announced(store, news):
    start(store)
    for variant, count in (("plain", 553), ("friendly", 447)):
        take_part(store, users_of(store, variant, 0, count), nothing)
    assert (analysis(store)["decision"], news()) == ("invalid", [])
    take_part(store, users_of(store, "plain", 553, 650), nothing)
    [message] = news()
    assert "the traffic split is broken" in message["title"]


@pytest.mark.parametrize(("answering", "messages"), [(200, 0), (120, 1)])
def test_response_rates_are_announced_once_they_differ_beyond_doubt(
    store, news, answering, messages
):
    start(store)
    for variant, count in (("plain", 250), ("friendly", answering)):
        take_part(store, users_of(store, variant, 0, count), friendly_wins)
        take_part(store, users_of(store, variant, count, 500), nothing)
    assert analysis(store)["conclusion"] == "No winner: the response rates differ."
    assert len(news()) == messages


@pytest.mark.parametrize(("pausing", "state"), [(True, "paused"), (False, "running")])
def test_harm_is_announced_once_and_pauses_only_if_that_is_set(store, news, pausing, state):
    start(store, pause_on_harm=pausing)
    take_part(store, range(300), friendly_is_slow)
    [message] = news()
    assert "A guardrail was harmed" in message["title"]
    assert ("It is paused" in message["message"]) == pausing
    assert analysis(store)["state"] == state
    start(store, pause_on_harm=pausing)
    assert len(news()) == 1
    assert analysis(store)["state"] == "running"
