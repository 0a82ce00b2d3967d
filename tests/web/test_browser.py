from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.support.browser import PHONE
from tests.support.reviews import (
    CRITERIA,
    answers,
    report,
    review_of_file,
    run_recorded,
    succeed,
    write_csv,
)

pytestmark = pytest.mark.browser
expect.set_options(timeout=30_000)


def press_and_leave(page, key="Enter"):
    with page.expect_navigation():
        page.keyboard.press(key)


def saved(page):
    expect(page.locator("output")).to_have_attribute("data-state", "saved")


def fits_its_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def rate_by_keyboard(page):
    expect(page.get_by_role("link", name="Start")).to_be_focused()
    press_and_leave(page)
    page.keyboard.type("5444")
    press_and_leave(page)
    expect(page.get_by_role("status").first).to_contain_text("You differed on Accuracy")
    press_and_leave(page)
    page.keyboard.type("55")
    page.keyboard.press("Enter")  # Two criteria are still open, so the page stays.
    page.keyboard.type("15")
    page.keyboard.press("ArrowUp")
    page.keyboard.type("4cbad is 12 <b>")
    press_and_leave(page, "Control+Enter")
    page.keyboard.type("5555")
    press_and_leave(page)
    expect(page.get_by_role("heading")).to_have_text("All done. Thank you!")


def rate_by_tapping(page, start, check, onward):
    with page.expect_navigation():
        page.get_by_role("link", name=start).tap()
    for buttons in ([check, onward], [onward], [onward]):
        for criterion in page.get_by_role("group").all():
            criterion.get_by_role("radio").nth(3).tap()
        assert fits_its_screen(page)
        for name in buttons:
            with page.expect_navigation():
                page.get_by_role("button", name=name).tap()


def test_three_raters_finish_a_review_and_the_owner_promotes_an_answer(site, open_page):
    run_recorded(answers(2, wrong=(0, 1), context=["x" * 300]))
    practice = write_csv("p.csv", [["question", "answer", *CRITERIA], ["Q?", "A.", 1, 4, 4, 4]])
    raters = ["--rater", "Ana", "--rater", "李娜", "--rater", "Sam"]
    links = succeed("review", "create", "r", "--practice", practice, *raters)["links"]
    phone = {"viewport": PHONE, "has_touch": True}

    rate_by_keyboard(open_page(links["Ana"]))
    rate_by_tapping(open_page(links["李娜"], locale="zh-CN", **phone), "开始", "对照", "下一条")
    sam = open_page(links["Sam"], locale="zh-CN", **phone)
    with sam.expect_navigation():
        sam.get_by_role("button", name="English").tap()
    rate_by_tapping(sam, "Start", "Check", "Next")

    first = report()["items"][0]
    assert {name: list(given.values()) for name, given in first["ratings"].items()} == {
        "Ana": [5, 5, 4, 5],
        "李娜": [4, 4, 4, 4],
        "Sam": [4, 4, 4, 4],
    }
    owner = open_page(site.owner_link, viewport=PHONE)
    for path in ("/", "/runs/latest", "/reviews/r/calibration", "/reviews/r"):
        owner.goto(site.url + path)
        assert fits_its_screen(owner), path
    expect(owner.get_by_text("2 of 2")).to_be_visible()
    owner.goto(f"{site.url}/reviews/r/items/1")
    expect(owner.get_by_text("bad is 12 <b>")).to_be_visible()
    owner.on("dialog", lambda dialog: dialog.accept())
    owner.get_by_role("button", name="Promote").click()
    expect(owner.get_by_role("status")).to_contain_text("1 given another reference")


def test_a_rating_is_saved_at_once_and_again_after_the_network_was_down(site, open_page):
    Path("c.yaml").write_text("criteria: [{name: tone, points: 10}, {name: depth, points: 7}]")
    links = review_of_file(answers(1), "--criteria", "c.yaml", "--rater", "Ana")["links"]
    page = open_page(links["Ana"])
    page.goto(f"{site.url}/rate/1")
    page.keyboard.type("0")
    saved(page)
    assert report()["items"][0]["ratings"] == {"Ana": {"tone": 10}}
    page.context.set_offline(True)
    page.keyboard.type("97")
    expect(page.locator("output")).to_contain_text("Not saved yet")
    with page.expect_navigation():
        page.keyboard.press("Enter")
        page.keyboard.type("1")  # Meant for the next item.
        page.context.set_offline(False)
    assert report()["items"][0]["ratings"] == {"Ana": {"tone": 10, "depth": 7}}
