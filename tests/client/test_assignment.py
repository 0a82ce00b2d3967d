import uuid
from collections import Counter

import numpy as np
import pytest
from scipy import stats

from evalcore import Client
from evalcore.client.assignment import Definition, position, user_id
from evalcore.experiments import states
from evalcore.experiments.catalog import describe
from evalcore.settings.experiment import load_experiment
from tests.support.command import free_port
from tests.support.experiments import HIGHER, LOWER, TONE, write_experiment
from tests.support.prefect_server import wait_for
from tests.support.site import serve

USERS = [f"u{number}" for number in range(10_000)]


def running(**changes):
    record = states.Record(load_experiment(TONE | changes), (states.Change(None, "running", None),))
    return Definition(describe(record))


def test_the_hash_is_the_documented_one():
    """The digits are those of `printf tone:u-17 | sha256sum`."""
    assert position("tone", "u-17") == 0x78CC9FE0C5D8 / 2**48
    assert position("语气", "用户") == 0x64F75FD19514 / 2**48


def test_users_are_shared_by_weight_and_none_gets_a_weight_of_zero():
    weights = {"first": 0, "plain": 8, "b": 1, "off": 0, "c": 1, "last": 0}
    definition = running(variants={name: {"weight": w} for name, w in weights.items()})
    counts = Counter(map(definition.variant_of, USERS))
    assert set(counts) == {"plain", "b", "c"}
    assert stats.chisquare([counts[v] for v in ("plain", "b", "c")], [8e3, 1e3, 1e3]).pvalue > 0.01


def test_experiments_are_independent():
    first, second = (list(map(running(name=name).variant_of, USERS)) for name in ("x1", "x2"))
    assert stats.chi2_contingency(stats.contingency.crosstab(first, second).count).pvalue > 0.01


def test_an_id_is_the_same_user_whatever_its_type():
    assert {user_id(user) for user in (42, "42", np.int64(42), " 42 ")} == {"42"}
    assert user_id(uuid.UUID(int=1)) == "00000000-0000-0000-0000-000000000001"


@pytest.fixture(autouse=True)
def quick_refresh(monkeypatch):
    monkeypatch.setattr("evalcore.client.experiments.REFRESH_SECONDS", 0.1)


def test_an_application_from_draft_to_winner(site, evalcore):
    logged = {"wait": LOWER | {"event": "latency"}, "stars": HIGHER | {"event": "feedback.rating"}}
    write_experiment(metrics=TONE["metrics"] | logged)
    client = Client(site.url, site.token("application"))
    control = ("plain", {"temperature": 0.2}, False)
    assert {client.assign("tone", user) == control for user in range(1000, 1020)} == {True}

    evalcore("experiment", "start", "tone")
    wait_for(lambda: client.assign("tone", 0).running)
    for user in range(300):
        variant, config, _ = client.assign("tone", user)
        assert config == TONE["variants"][variant]["config"]
        config.clear()
        event = client.log(user=user, input="Hello", output="Hi", latency=2)
        if user < 20:
            client.feedback(event=event, rating=4)
        assert client.record("tone", user, "satisfaction", user % 3 + (variant == "friendly"))
    assert client.flush(60)

    evalcore("experiment", "pause", "tone")
    wait_for(lambda: not client.assign("tone", 0).running)
    assert {client.assign("tone", user) == control for user in range(1000, 1020)} == {True}
    assert not client.record("tone", 0, "satisfaction", 1)
    summary = evalcore("experiment", "analyze", "tone", "--json").json
    assert (summary["winner"], summary["split"]["users"], client.dropped) == ("friendly", 300, 0)
    wait, stars = (metric["variants"] for metric in summary["metrics"][1:])
    assert [each["mean"] for each in wait + stars] == [2, 2, 4, 4]
    assert sum(each["n"] for each in stars) == 20


def test_what_cannot_be_recorded_is_reported_and_never_raises(site, evalcore, monkeypatch):
    evalcore("experiment", "start", write_experiment())
    said = []
    monkeypatch.setattr("evalcore.client.sender.log.warning", lambda *parts: said.append(parts))
    client = Client(site.url, site.token("application"))
    assert client.assign("tone", None) == ("plain", {"temperature": 0.2}, False)
    assert client.assign("tnoe", 1, {"temperature": 1}) == (None, {"temperature": 1}, False)
    client.assign("tone", 1)
    assert not client.record("tone", 1, "wiat", 1)
    assert not client.record("tone", 1, "wait", float("nan"))
    client.record("tone", "stranger", "wait", 1)
    assert client.flush(60)
    assert client.dropped == 3
    for words in ("Did you mean 'wait'?", "finite number", "never assigned", "tnoe is not known"):
        assert words in str(said)


def test_assignment_goes_on_while_the_service_is_down(tmp_path, project, evalcore):
    from evalcore.web.serving import serving

    evalcore("experiment", "start", write_experiment())
    with serve(tmp_path) as site:
        client = Client(site.url, site.token("application"))
        client.assign("tone", USERS[0])
    variants = [client.assign("tone", user).variant for user in USERS[:50]]
    assert variants == list(map(running().variant_of, USERS[:50]))
    with serving(project, port=int(site.url.rpartition(":")[2])):
        assert client.flush(60)
    assert evalcore("experiment", "analyze", "tone", "--json").json["split"]["users"] == 50


def test_a_client_that_never_reached_the_service_gives_the_default():
    client = Client(f"http://127.0.0.1:{free_port()}")
    assert client.assign("tone", 1, {"temperature": 0}) == (None, {"temperature": 0}, False)
