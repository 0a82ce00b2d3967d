from hashlib import sha256

import pytest

from tests.support.browser import PHONE
from tests.support.experiments import friendly_wins, take_part, write_experiment


@pytest.fixture
def api(site):
    return site.client("application")


def users_of(evalcore):
    return evalcore("experiment", "analyze", "tone", "--json").json["split"]["users"]


def test_another_language_can_assign_and_record(api, evalcore):
    write_experiment()

    def assign(user):
        return api.post("/v1/experiments/tone/assign", json={"user": user}).json()

    def record(**fields):
        value = {"user": 42, "metric": "wait", "value": 2} | fields
        return api.post("/v1/experiments/tone/record", json=value)

    assert assign("u-17") == {"variant": "plain", "config": {"temperature": 0.2}, "running": False}
    evalcore("experiment", "start", "tone")
    assert users_of(evalcore) == 0
    assert assign(42) == assign("42")
    assert record().json()["accepted"] == 1
    for change, cause in [
        ({"user": 43}, "never assigned"),
        ({"metric": "speed"}, "no recorded metric 'speed'"),
        ({"value": "NaN"}, "finite number"),
    ]:
        refusal = record(**change)
        assert (refusal.status_code, cause in refusal.text) == (400, True)
    assert users_of(evalcore) == 1


def test_another_language_can_compute_the_variant_itself(api, evalcore):
    evalcore("experiment", "start", write_experiment())
    [definition] = api.get("/v1/experiments").json()["experiments"]
    items = []
    for user in map(str, range(40)):
        place = int(sha256(f"tone:{user}".encode()).hexdigest()[:12], 16) / 2**48
        variant = next(each["name"] for each in definition["variants"] if place < each["below"])
        items.append({"experiment": "tone", "user": user, "variant": variant})
    receipt = api.post("/v1/experiments/events", json=[*items, items[0], "junk"]).json()
    assert (receipt["accepted"], receipt["duplicates"]) == (40, 1)
    assert [rejection["index"] for rejection in receipt["rejected"]] == [41]


def test_bad_requests_are_answered_with_their_cause(site, api):
    write_experiment()
    assert site.client().get("/v1/experiments").status_code == 401
    assert api.post("/experiments/tone/start").status_code == 403
    unknown = api.post("/v1/experiments/tnoe/assign", json={"user": 1})
    assert (unknown.status_code, "Did you mean 'tone'?" in unknown.text) == (404, True)
    for body in ([], {}, {"user": 1.5}, {"user": "x" * 201}):
        assert api.post("/v1/experiments/tone/assign", json=body).status_code == 400


def test_users_text_stays_text_and_a_broken_file_is_shown(site, evalcore, tmp_path):
    markup = "<img src=x>"
    variants = {"plain": {}, markup: {"config": {markup: markup}}}
    write_experiment(name="语气 2", hypothesis=markup, variants=variants)
    (tmp_path / "experiments" / "broken.yaml").write_text("varients: []")
    owner = site.client("owner")
    assert "varients" in owner.get("/experiments").text
    for page in (owner.get("/experiments/语气 2"), owner.post("/experiments/语气 2/start")):
        assert "&lt;img src=x&gt;" in page.text
        assert markup not in page.text
    assert "Not enough data." in page.text


@pytest.mark.browser
def test_an_owner_starts_watches_and_stops_an_experiment_on_a_phone(site, store, open_page):
    write_experiment()
    page = open_page(site.owner_link, viewport=PHONE)
    page.on("dialog", lambda dialog: dialog.accept())
    page.goto(f"{site.url}/experiments")
    page.get_by_role("link", name="tone").click()
    page.get_by_role("button", name="Start").click()
    page.get_by_text("Not enough data.").wait_for()
    for first in (0, 150):
        take_part(store, range(first, first + 150), friendly_wins)
    page.get_by_role("button", name="Stop").click()
    page.get_by_text("Ship friendly.").wait_for()
    assert page.locator(".heading button").count() == 0
    assert page.locator("#metric-1 svg.meter").count() == 1
    assert page.get_by_role("img", name="friendly: difference over time").count() == 2
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
