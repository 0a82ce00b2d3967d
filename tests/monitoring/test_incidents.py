"""What an incident says, who hears of it, and how it is listed and drawn."""

import json
from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.support.monitoring import (
    ERROR_RATE,
    HOUR,
    LATENCY,
    RESPONSE_TIME,
    START,
    call,
    hourly,
    hours_ago,
    stamp,
    write_log,
    write_monitor,
)
from tests.support.webhook import Webhook

TIME = {"time": RESPONSE_TIME | {"unit": "s"}}


@pytest.fixture
def hooks():
    with ExitStack() as stack:
        pair = [stack.enter_context(Webhook()) for _ in range(2)]
        settings = {"notify": [hook.url for hook in pair], "public_url": "https://evals.example"}
        Path("evalcore.yaml").write_text(json.dumps(settings))
        yield pair


def titles(hook):
    return [message["title"] for message in hook.messages]


def two_models(large, small, **more):
    events = hourly(large, 20, noise=0.1, model="large", **more)
    events += hourly(small, 60, noise=0.1, model="small", **more)
    return [e | {"id": f"r{n}", "region": ["eu", "us"][n % 2]} for n, e in enumerate(events)]


def test_an_incident_names_the_change_its_slice_and_the_worst_events(evalcore):
    events = two_models([1] * 20 + [5], [1] * 21, input="我的电话是13812345678")
    write_log(events)
    write_monitor()
    incident = call("--until", stamp(21))["incidents"][0]
    assert (incident["expected"], incident["value"]) == pytest.approx((1, 2), abs=0.05)
    assert "to 2 (+10" in incident["summary"]
    assert "concentrated in model=large, which has 25% of the events" in incident["summary"]
    worst = sorted(events, key=lambda event: -event["latency"])[:3]
    assert [example["id"] for example in incident["examples"]] == [e["id"] for e in worst]
    assert "我的电话是" in evalcore("incidents", incident["id"]).stdout


def test_a_change_in_all_slices_is_one_incident_and_blames_none():
    write_log(two_models([2] * 20 + [6] * 2 + [2] * 6, [1] * 20 + [3] * 2 + [1] * 6))
    write_monitor(by="model")
    (incident,) = call("--until", stamp(28))["incidents"]
    assert (incident["slice"], incident["concentration"]) == (None, None)


def test_a_split_finds_what_the_whole_hides_and_a_retired_slice_lapses():
    write_log(two_models([1] * 20 + [1.3] * 2, [1] * 100))
    write_monitor(by="model")
    (incident,) = call("--until", stamp(100))["incidents"]
    assert (incident["slice"], incident["ending"]) == ("model=large", "lapsed")


def test_the_examples_of_an_error_rate_are_failed_requests():
    events = two_models([1] * 2, [1] * 2)
    for event in events[20:35]:
        event["error"] = "timeout"
    write_log(events)
    write_monitor({"errors": ERROR_RATE | {"warning": 5}})
    (incident,) = call()["incidents"]
    assert incident["concentration"]["slice"] == "model=large"
    assert [example["id"] for example in incident["examples"]] == ["r20", "r21", "r22"]


def test_opening_escalating_and_resolving_are_each_told_once_without_customers_text(hooks):
    write_log(hourly([1, 4, 4, 20, 6, 1, 1, 1], 20, noise=0.02, input="my secret question"))
    write_monitor(TIME)
    changed = [len(call("--until", stamp(hour))["incidents"]) for hour in range(1, 9)]
    assert changed == [0, 1, 0, 1, 0, 0, 0, 1]
    assert titles(hooks[0]) == [
        "Warning: time in live",
        "Escalated to critical: time in live",
        "Resolved (critical): time in live",
    ]
    body = hooks[0].messages[1]["message"]
    assert "critical threshold of 10 s" in body and "https://evals.example/incidents/1" in body
    assert "secret" not in json.dumps(hooks[0].messages)


def test_a_channel_that_is_down_gets_it_later_once_and_holds_up_no_other(hooks):
    write_log(hourly([60]))
    write_monitor(TIME)
    hooks[0].status = 500
    call()
    assert (titles(hooks[0]), len(titles(hooks[1]))) == ([], 1)
    hooks[0].status = 200
    call()
    call("--replay")
    assert titles(hooks[0]) == titles(hooks[1]) == ["Critical: time in live"]


def test_a_backtest_tells_only_what_is_still_open(hooks):
    write_log(hourly([1] * 20 + [7] + [1] * 20 + [20], 20))
    write_monitor(TIME)
    assert len(call()["incidents"]) == 3  # The third is the silence after the log's end.
    assert titles(hooks[0]) == ["Critical: time in live"]


def test_a_live_monitor_tells_that_traffic_stopped(hooks):
    write_log(hourly([1] * 30, 20, hours_ago(33)))
    write_monitor()
    call()
    assert titles(hooks[0]) == ["Error: traffic stopped in live"]


def test_incidents_are_listed_narrowed_and_counted_for_the_last_day(evalcore, any_store):
    assert "No incidents in the last 24 hours." in evalcore("incidents").stdout
    write_log(hourly([4] + [1] * 40 + [7] + [1] * 5 + [20], 1, hours_ago(48)))
    write_monitor(TIME | {"other": LATENCY | {"warning": 15, "sensitivity": "low"}})
    call()

    def levels(*options):
        return [
            each["level"] for each in evalcore("incidents", "--json", *options).json["incidents"]
        ]

    assert levels("--metric", "time") == ["critical", "error", "warning"]
    assert levels("--level", "error") == levels("--since", "1d", "--metric", "time")
    assert levels("--open", "--metric", "time") == ["critical"]
    counts = evalcore("incidents", "--json").json["last_24_hours"]
    assert counts["by_level"] == {"critical": 1, "error": 1, "warning": 2, "info": 0}
    assert counts["by_metric"] == {"time": 2, "other": 2}
    assert "By level: critical 1, error 1, warning 2." in evalcore("incidents").stdout
    assert "There is no incident 99." in evalcore("incidents", 99).stderr
    assert "Did you mean 'live'?" in evalcore("incidents", "--monitor", "liv").stderr


def test_the_terminal_draws_series_band_thresholds_trend_and_incidents(evalcore):
    write_log(hourly([1 + hour / 100 for hour in range(40)] + [6], 20, noise=0.05, model="\x1b[2J"))
    write_monitor(TIME, by="model")
    text = evalcore("monitor", "live.yaml", "--no-prefect").stdout
    drawing = text[text.index("p95 of latency") : text.index("count of events")]
    assert set("•░╌▲") <= set(drawing)
    assert "rising (+" in text and "Handled 41 windows with 820 events" in text
    assert "\x1b" not in text
    shorter = evalcore("monitor", "live.yaml", "--show", "--range", "6h").stdout
    assert f"{START + 35 * HOUR:%Y-%m-%d %H:%M} UTC to" in shorter and "120 events" in shorter


@pytest.mark.parametrize(
    "large", [[40] * 8, [3.5] * 5 + [40] * 3], ids=["in both at once", "in the slice first"]
)
def test_a_fault_of_one_slice_that_shows_in_the_whole_too_is_one_incident(evalcore, hooks, large):
    write_log(two_models([1] * 20 + large + [1] * 4, [1] * 32))
    limits = {"warning": 3, "error": 5, "critical": 20}
    write_monitor({"time": LATENCY | limits}, by="model")
    for hour in (21, 26, 32):
        call("--until", stamp(hour))
    stepwise = evalcore("incidents", "--json").json["incidents"]
    at_once = call("--replay", "--until", stamp(32))["incidents"]
    for (incident,) in (stepwise, at_once):
        assert (incident["slice"], incident["level"]) == ("model=large", "critical")
        assert (incident["opened"], incident["resolved"]) == (stamp(20), stamp(28))
    assert len(titles(hooks[0])) == 2 + (large[0] < 40)


def test_a_slice_that_is_always_slow_does_not_hide_a_fault_of_the_whole():
    write_log(two_models([4] * 26, [1] * 24 + [2] * 2))
    write_monitor({"time": LATENCY | {"warning": 3}}, by="model")
    found = call("--until", stamp(26))["incidents"]
    assert [(each["slice"], each["opened"]) for each in found] == [
        ("model=large", stamp(0)),
        (None, stamp(24)),
    ]


def test_a_list_says_when_an_incident_escalated_and_expects_nothing_of_a_short_past(evalcore):
    write_log(hourly([1, 4, 4, 20]))
    write_monitor(TIME)
    (incident,) = call()["incidents"]
    assert (incident["opened"], incident["escalated"]) == (stamp(1), stamp(3))
    assert incident["expected"] is None
    assert "03:00" in evalcore("incidents").stdout
