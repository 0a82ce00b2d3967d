import re
from pathlib import Path

from tests.support.reviews import (
    answers,
    import_rows,
    rate_all,
    report,
    review_of_file,
    run_recorded,
    succeed,
)
from tests.support.site import crawl, text_of


def opens(site, link):
    return site.client().post("/login", data={"token": link})


def links_on(reply):
    return re.findall(r'value="(http[^"]*)"', reply.text)


def test_a_review_is_created_on_the_page_and_its_links_open_the_queue(any_store, site):
    owner = site.client("owner")
    form = {"name": "r", "run": run_recorded(answers(9)), "size": 4, "raters": "Ana，李娜"}
    created = owner.post("/reviews", data=form)
    added = owner.post("/reviews/r/raters", data={"rater": "Sam"})
    queues = [text_of(opens(site, link)) for link in links_on(created) + links_on(added)]
    assert ["0 rated, 4 to go" in queue for queue in queues] == [True] * 3
    assert "already is a review" in owner.post("/reviews", data=form).json()["error"]
    assert owner.post("/reviews", data=form | {"name": "b", "size": 0}).status_code == 400
    assert "No ratings yet" in crawl(owner, "/reviews")["/reviews/r"]
    assert "Deleted review 'r'" in text_of(owner.post("/reviews/r/delete"))
    assert succeed("review", "list") == []


def test_a_raters_link_is_renewed_and_revoked_on_the_page(site):
    owner, ana = site.client("owner"), {"name": "Ana"}
    [first] = links_on(owner.post("/raters", data=ana | {"language": "zh"}))
    [second] = links_on(owner.post("/raters/link", data=ana))
    assert opens(site, first).status_code == 401
    assert "Ana，你好" in text_of(opens(site, second))
    owner.post("/raters/revoke", data=ana)
    changed = owner.post("/raters", data=ana | {"expertise": "returns"})
    assert "Ana returns 中文" in text_of(changed)
    assert (links_on(changed), opens(site, second).status_code) == ([], 401)


def test_items_are_listed_in_each_order(any_store, site):
    review_of_file(answers(4))
    rate_all({"s0": 3, "s1": 5, "s2": 1})
    import_rows([("s1", "a", "clarity", 3)])
    owner = site.client("owner")
    orders = {"": "0123", "disputed": "1", "best": "102", "worst": "201", "unfinished": "3"}
    for show, order in orders.items():
        listed = owner.get("/reviews/r/items", params={"show": show}).text
        assert "".join(re.findall(r">question (\d)<", listed)) == order
    assert "clarity 3 5 5 4.33 5 1.15 3 to 5 3" in text_of(owner.get("/reviews/r/items/2"))
    assert owner.get("/reviews/r/items/5").status_code == 404


def test_imported_ratings_have_their_pages_too(site):
    run = run_recorded(answers(2))
    import_rows([("s0", "a", "tone", 5), ("s0", "b", "tone", 1), ("s1", "a", "tone", 5)])
    owner = site.client("owner")
    assert "without the text" in crawl(owner, "/reviews/r")["/reviews/r/items/1"]
    calibration = text_of(owner.get("/reviews/r/calibration", params={"run": run}))
    assert "Agrees with a person 75%" in calibration


def test_a_draw_of_failures_shows_its_refusal(site):
    run_recorded(answers(30, wrong=range(12)))
    rate_all(dict.fromkeys(succeed("review", "create", "r", "--failures")["items"], 5))
    shown = text_of(site.client("owner").get("/reviews/r/calibration"))
    assert "drawn from failures" in shown and "whole run – cannot be told" in shown
    assert "too strict" in shown


def test_an_answer_is_promoted_from_its_page_and_only_within_the_project(site):
    run_recorded(answers(2, wrong=(0, 1)))
    succeed("review", "create", "r")
    rate_all({"s0": 4, "s1": 1})
    owner, path = site.client("owner"), "/reviews/r/promote"
    [bad] = [item["position"] for item in report()["items"] if item["item"] == "s1"]
    assert path not in owner.get(f"/reviews/r/items/{bad}").text
    assert "1 given another reference" in text_of(owner.post(path, data={"item": "s0"}))
    promoted = succeed("dataset", "show", "samples.jsonl")[0]
    assert (promoted["quality"], promoted["annotator"]) == (0.75, "a, b, c")
    assert "1 new" in text_of(owner.post(path, data={"item": "s0", "to": "data/new.csv"}))
    for target in ("../outside.csv", "app.py"):
        assert owner.post(path, data={"item": "s0", "to": target}).status_code == 400
        assert not Path(target).exists()
