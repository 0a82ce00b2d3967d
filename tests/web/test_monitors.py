import pytest

from tests.support.browser import PHONE
from tests.support.monitoring import RESPONSE_TIME, call, hourly, write_log, write_monitor

MARKUP = "<script>alert(1)</script>"


@pytest.fixture
def incident():
    events = hourly([1] * 30 + [20], 20, noise=0.1, model=MARKUP, output=f"七天{MARKUP}")
    events += hourly([1 + hour / 50 for hour in range(31)], 40, noise=0.1, model="small")
    write_log(event | {"id": f"r/{n}?"} for n, event in enumerate(events))
    write_monitor({"time": RESPONSE_TIME}, name="生产 1", by="model")
    return call()["incidents"][0]


@pytest.mark.browser
def test_from_the_overview_to_the_event_behind_an_incident(incident, site, open_page):
    page = open_page(site.owner_link)
    page.get_by_text("Incidents in 生产 1").click()
    chart = page.locator(".graphs section").first
    for part in (".series-0", ".band", ".threshold", ".span"):
        chart.locator(f"svg {part} path").first.wait_for(state="attached")
    with page.expect_navigation():
        page.select_option("[name=range]", "6h")
    assert "360 events" in page.inner_text("main")
    with page.expect_navigation():
        page.select_option("[name=slice]", "model=small")
    assert page.locator(".graphs section").count() == 1  # Traffic is not split.
    page.set_viewport_size(PHONE)
    assert page.evaluate("document.documentElement.scrollWidth") <= PHONE["width"]
    page.get_by_text("time rose from").click()
    assert f"concentrated in model={MARKUP}" in page.inner_text("main")
    page.get_by_text(incident["examples"][0]["id"]).click()
    assert f"七天{MARKUP}" in page.inner_text("main")


def test_the_pages_are_the_owners_and_explain_what_is_not_there(site, request):
    get = site.client("owner").get
    assert "No monitor has run yet" in get("/monitors").text
    assert "none has run yet" in get("/incidents").text
    incident = request.getfixturevalue("incident")
    write_monitor(file="idle.yaml", source=None)
    call(file="idle.yaml")
    assert "no events" in get("/monitors").text and "No events yet" in get("/monitors/idle").text
    assert "time rose" in get("/incidents?level=critical&state=open&monitor=").text
    assert "time rose" not in get("/incidents?monitor=idle").text
    assert "No events arrived" in get("/incidents/2").text
    assert "trend rising" in get("/monitors/生产 1?slice=model=small").text
    assert get("/monitors/生产 1?until=2020-01-01T00:00:00Z").status_code == 200
    for path in ("/monitors/idle", incident["link"], incident["examples"][0]["link"]):
        assert site.client("application").get(path).status_code == 403
    for path in ("/monitors/none", "/incidents/99", "/monitors/idle/event?id=gone"):
        assert get(path).status_code == 404
    assert get("/monitors/idle?range=ever").status_code == 400
