import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import count

import httpx
import pytest

from tests.support.postgres import PostgresServer
from tests.support.reviews import (
    CRITERIA,
    answers,
    rate_all,
    report,
    review_of_file,
    run_recorded,
    succeed,
    write_csv,
)
from tests.support.site import serve, serve_in_process_of_its_own, text_of

FOURS = {f"score-{position}": 4 for position in range(4)}


def stored_ratings():
    return {
        (item["position"], rater, CRITERIA.index(criterion)): score
        for item in report()["items"]
        for rater, given in item["ratings"].items()
        for criterion, score in given.items()
    }


def test_the_page_shows_what_is_to_be_rated_and_hides_the_rest(site):
    fields = {"id": "gpt-x-1", "model": "gpt-x", "context": ["a passage"]}
    run = run_recorded(answers(1, wrong=[0], **fields), "--label", "gpt-x", name="gpt-x")
    succeed("review", "create", "r", "--rater", "Ana", "--rater", "Bob")
    ana, bob = site.client("rater", "Ana"), site.client("rater", "Bob")
    bob.post(bob.get("/rate/1").url, data=FOURS | {"comment": "Bob's view"}).raise_for_status()
    shown = ana.get("/rate/1")
    for wanted in ("question 0", "a passage", "mistake 0", "Right in every detail"):
        assert wanted in shown.text
    for hidden in ("gpt-x", run, "exact_match", "failed", "Bob", " checked"):
        assert hidden not in shown.text
    assert "每个细节都正确" in ana.get("/rate/1", headers={"Accept-Language": "zh-CN,en"}).text


def test_a_rater_reaches_only_their_reviews_and_the_items_handed_to_them(site):
    review_of_file(answers(2))
    review_of_file(answers(2), "--rater", "Other", name="private")
    ana = site.client("rater", "Ana")
    assert "private" not in text_of(ana.get("/rate"))
    assert ana.get("/rate/1").url.path == "/rate/1/1"
    for path in ("/rate/2/1", "/rate/1/2", "/rate/3/1"):
        assert ana.get(path).status_code == ana.post(path, data=FOURS).status_code == 404
    assert ana.get(f"/rate/{2**64}").status_code == 400


@pytest.mark.parametrize("form", [{"score-0": 99}, {"score-0": "x"}, {"comment": "x" * 10_001}])
def test_a_bad_form_is_refused_whole(site, form):
    review_of_file(answers(1))
    ana = site.client("rater", "Ana")
    assert ana.post(ana.get("/rate/1").url, data=FOURS | form).status_code == 400
    assert stored_ratings() == {}


def test_the_buttons_work_without_a_script(any_store, site):
    review_of_file(answers(3))
    ana = site.client("rater", "Ana")

    def press(position, button, **form):
        return ana.post(f"/rate/1/{position}", data=form | {"go": button}).url.path

    ana.get("/rate/1")
    assert press(1, "next", **{"score-0": 1}) == "/rate/1/1"
    assert press(1, "next", **FOURS, comment="a\r\nb\0") == "/rate/1/2"
    assert press(2, "back") == "/rate/1/1"
    assert press(1, "next", **{"score-3": 2}) == "/rate/1/2"
    assert press(2, "skip") == "/rate/1/3"
    assert press(3, "next", **FOURS) == "/rate/1"
    assert "Return to the 1 you skipped" in text_of(ana.get("/rate/1"))
    first = report()["items"][0]
    assert list(first["ratings"]["Ana"].values()) == [4, 4, 4, 2]
    assert first["comments"] == {"Ana": "a\nb\ufffd"}


def test_practice_comes_first_shows_the_difference_afterwards_and_does_not_count(any_store, site):
    rows = [["question", "answer", *CRITERIA, "notes"], ["Q?", "A.", 2, 4, 4, 4, "It is made up."]]
    review_of_file(answers(1), "--practice", write_csv("practice.csv", rows))
    ana = site.client("rater", "Ana")
    before = ana.get("/rate/1")
    assert "Practice 1 of 1" in text_of(before)
    assert "It is made up." not in before.text and 'class="agreed"' not in before.text
    after = text_of(ana.post(before.url, data=FOURS | {"go": "check"}))
    assert "You differed on Accuracy. It is made up." in after
    assert ana.post(before.url, data={"score-0": 2, "go": "next"}).url.path == "/rate/1/1"
    assert (stored_ratings(), report()["raters"][0]["practice_error"]) == ({}, 0.5)


def test_a_rating_of_an_item_that_others_completed_meanwhile_is_kept(site):
    review_of_file(answers(1))
    ana = site.client("rater", "Ana")
    address = ana.get("/rate/1").url
    rate_all({"s0": 5})
    assert "All done" in text_of(ana.post(address, data=FOURS | {"go": "next"}))
    assert report()["items"][0]["finished"] == 4


def rate_until_done(client, name, acknowledged, after_each=lambda: None):
    """Send each rating by itself, as the page does, and note those that the server confirms."""
    turns = count(len(name))
    while (path := client.get("/rate/1").raise_for_status().url.path) != "/rate/1":
        for criterion in range(4):
            score = next(turns) % 5 + 1
            client.post(path, data={f"score-{criterion}": score}).raise_for_status()
            acknowledged[int(path.rpartition("/")[2]), name, criterion] = score
            after_each()


def test_twenty_raters_at_once_lose_nothing(any_store, site):
    review_of_file(answers(14))
    names, acknowledged = [f"rater {number}" for number in range(20)], {}
    clients = [site.client("rater", name) for name in names]
    with ThreadPoolExecutor(20) as pool:
        list(pool.map(rate_until_done, clients, names, [acknowledged] * 20))
    assert stored_ratings() == acknowledged
    for item in report()["items"]:
        assert item["complete"] and item["finished"] == len(item["ratings"])
    assert succeed("review", "list")[0]["complete"] == 14


def test_kill_9_loses_no_acknowledged_rating(any_store, tmp_path):
    review_of_file(answers(50))
    acknowledged, enough = {}, threading.Event()
    with serve_in_process_of_its_own(tmp_path) as site, ThreadPoolExecutor(3) as pool:

        def kill_when_enough():
            if len(acknowledged) >= 30:
                site.process.kill()
                enough.set()

        def work(client, name):
            with suppress(httpx.TransportError):
                rate_until_done(client, name, acknowledged, kill_when_enough)

        list(pool.map(work, [site.client("rater", name) for name in "abc"], "abc"))
        assert enough.is_set() and site.process.wait() == -9
    assert acknowledged.items() <= stored_ratings().items()


@pytest.mark.postgres
def test_a_database_outage_is_a_503_and_rating_goes_on_afterwards(tmp_path, monkeypatch):
    with PostgresServer() as database:
        monkeypatch.setenv("EVALCORE_DATABASE_URL", database.new_database())
        review_of_file(answers(1))
        with serve(tmp_path) as site:
            ana = site.client("rater", "Ana")
            address = ana.get("/rate/1").url
            database.stop()
            refused = ana.post(address, data=FOURS, headers={"Accept": "text/html"})
            database.start()
            assert (refused.status_code, refused.headers["retry-after"]) == (503, "5")
            assert ana.post(address, data=FOURS).json()["done"]


def test_a_raters_error_pages_are_in_their_language(site):
    rater, html = site.client("rater", "李娜"), {"Accept": "text/html"}
    assert "Back to your queue" in rater.get("/rate/9", headers=html).text
    rater.post("/rate/language", data={"language": "zh"})
    for path, title in [("/rate/9", "页面不存在"), ("/runs", "无权访问")]:
        shown = rater.get(path, headers=html).text
        assert title in shown and "返回你的评审任务" in shown and "Sign out" not in shown
    stranger = site.client().post("/login", data={"token": "x"}, headers={"Accept-Language": "zh"})
    assert "此链接已失效" in stranger.text
