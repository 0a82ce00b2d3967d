"""Real Chromium, driven by Playwright."""

import shutil
from contextlib import contextmanager

import pytest

WIDE = {"width": 1280, "height": 900}
PHONE = {"width": 390, "height": 844}


def find_chromium():
    names = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def launch():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


def sign_in(page, link):
    page.goto(link)
    page.wait_for_url(lambda url: "/login" not in url)


@pytest.fixture(scope="module")
def chromium():
    """Lasts for a module only: Playwright keeps an event loop running in the main thread."""
    if find_chromium() is None:
        pytest.skip("Chromium is not on PATH")
    with launch() as browser:
        yield browser


@pytest.fixture
def open_page(chromium):
    """open_page(link) gives a signed-in page in a browser profile of its own.

    The test fails if a page's script throws or its Content-Security-Policy blocks something.
    """
    contexts, faults = [], []

    def open_one(link=None, **options):
        contexts.append(chromium.new_context(**{"viewport": WIDE} | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        if link:
            sign_in(page, link)
        return page

    yield open_one
    for context in contexts:
        context.close()
    assert faults == []
