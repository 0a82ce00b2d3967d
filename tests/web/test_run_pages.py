import io
import re
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pyarrow.parquet as pq
from sqlalchemy import update

from evalcore.runs.baselines import list_pins
from evalcore.runs.flow_links import link_flow_run
from evalcore.runs.overview import read_suite_files
from evalcore.runs.records import lock_name
from evalcore.runs.schedules import expect_schedules
from evalcore.store.schema.runs import runs
from evalcore.store.schema.unattended import schedules
from evalcore.store.services import Services, advertise, sole_supervisor
from tests.support.reviews import answers, rate_all, run_recorded, succeed
from tests.support.site import crawl, text_of
from tests.support.suites import write_suite

MARKUP = '"><script>alert(1)</script><img src=x>{{ 7*7 }}'


def write_own_suite(name, **settings):
    Path("suites").mkdir(exist_ok=True)
    settings |= {"name": name, "dataset": "../samples.jsonl"}
    return write_suite("recorded", path=f"suites/{name}.yaml", **settings)


def test_every_page_of_an_empty_project_says_what_would_be_there(site):
    pages = crawl(site.client("owner"))
    assert "No verdict yet" in pages["/"]
    for path in ("/", "/runs", "/compare", "/reviews", "/raters"):
        assert 'class="blank"' in pages[path]


def test_every_link_works_users_text_stays_text_and_nothing_is_loaded_from_outside(any_store, site):
    fields = {"context": [MARKUP], "category": MARKUP, "tags": [MARKUP]}
    for output in ("right", MARKUP):
        samples = [
            {"id": f"{n}{MARKUP}", "input": MARKUP, "reference": "right", "output": output} | fields
            for n in range(12)
        ]
        run_recorded(samples, "--label", MARKUP, name="客服 1.0+")
    items = succeed("review", "create", "评审 1+", "--rater", MARKUP)["items"]
    rate_all(dict.fromkeys(items, 5), raters=(MARKUP, "b"), name="评审 1+")
    rate_all(dict.fromkeys(items, 4), raters="c", name="评审 1+")
    pages = crawl(site.client("owner")) | crawl(site.client("rater", MARKUP), "/rate")
    for part in ("/suites/", "/samples/", "/compare?", "/items/", "/calibration", "/rate/"):
        assert any(part in address for address in pages), part
    for address, text in pages.items():
        assert "<script>alert" not in text and "<img" not in text, address
        assert not re.search(r'(href|src|action)="(https?:)?//', text), address


def test_the_home_page_follows_the_latest_ordinary_run(any_store, site):
    owner = site.client("owner")
    run_recorded(answers(30))
    assert "Every suite passed" in text_of(owner.get("/"))
    run_recorded(answers(30, wrong=range(15)))
    run_recorded(answers(30), "--limit", 5)
    home = owner.get("/")
    assert "1 suite failed test failed 0.500" in text_of(home)
    assert "exact_match fell from 1.000 to 0.500" in text_of(home)
    assert "last 2 runs, from 1.000 to 0.500" in home.text
    assert 'aria-label="exact_match"' in owner.get("/suites/test").text
    assert owner.get("/runs?verdict=failed").text.count('href="/runs/') == 1


def test_an_overdue_suite_is_not_called_all_right(site, store, evalcore):
    run_recorded(answers(3))
    assert evalcore("run", write_own_suite("nightly", schedule="0 2 * * *")).status == 0
    suites = {str(path): suite for path, suite in read_suite_files(site.project).loaded.values()}
    expect_schedules(store, site.project, suites, [])
    owner = site.client("owner")
    assert "Every suite passed" in text_of(owner.get("/"))
    with store.write() as connection:
        long_ago = datetime.now(UTC) - timedelta(days=2)
        connection.execute(update(schedules).values(covered_until=long_ago))
    assert "1 suite overdue nightly passed overdue" in text_of(owner.get("/"))
    assert "Suite nightly is overdue" in text_of(owner.get("/suites/nightly"))


def test_a_failure_counts_while_its_file_is_broken_but_not_once_it_is_gone(site, evalcore):
    run_recorded(answers(3, wrong=[0]))
    file = Path(write_own_suite("old", gate={"min": {"exact_match": 1}}))
    assert evalcore("run", file).status == 1
    owner = site.client("owner")
    file.write_text("scorer: []")
    assert re.search("1 suite failed .*old.yaml", text_of(owner.get("/")))
    file.unlink()
    write_own_suite("new")
    home = text_of(owner.get("/"))
    assert "1 suite passed, 1 not run yet" in home and "old retired" in home


def test_pages_link_to_prefect_while_it_is_up(site, store):
    run, owner = run_recorded(answers(3)), site.client("owner")
    link_flow_run(store, run, "abc", None)
    with sole_supervisor(site.project):
        advertise(site.project, Services("", "http://prefect.invalid", True, None))
        assert 'href="http://prefect.invalid"' in owner.get("/").text
        assert 'href="http://prefect.invalid/runs/flow-run/abc"' in owner.get(f"/runs/{run}").text
    assert "Prefect" not in owner.get("/").text + owner.get(f"/runs/{run}").text


def test_an_unfinished_run_says_whether_it_still_runs(site, store):
    run, owner = run_recorded(answers(3)), site.client("owner")
    with store.write() as connection:
        connection.execute(update(runs).values(verdict=None, summary=None))
    with store.lock(lock_name(run)):
        assert "It is still running" in text_of(owner.get(f"/runs/{run}"))
    assert "It stopped before its verdict" in crawl(owner)[f"/runs/{run}"]


def test_samples_are_searched_filtered_and_paged_over_the_whole_run(site):
    samples = answers(120, wrong=range(60))
    samples[119]["input"] = "可以退货吗 100% (Refund)"
    path, owner = f"/runs/{run_recorded(samples)}/samples", site.client("owner")

    def rows(**query):
        return list(map(int, re.findall(r'id="answer-(\d+)', owner.get(path, params=query).text)))

    assert rows() + rows(page=2) + rows(page=3) == list(range(120))
    assert rows(q="(refund 退货") == rows(q="100%", outcome="passed") == [119]
    assert rows(outcome="failed", page=2) == rows(low="exact_match", page=2) == list(range(50, 60))
    assert rows(q="退货", outcome="failed") == rows(outcome="error") == []
    assert owner.get(path, params={"low": "f1"}).status_code == 400
    assert owner.get(f"{path}/120").status_code == 404


def test_two_runs_are_compared_and_one_becomes_the_baseline(site, store):
    first, second = run_recorded(answers(30)), run_recorded(answers(30, wrong=range(15))[::-1])
    owner = site.client("owner")
    compared = text_of(owner.get("/compare", params={"candidate": second}))
    assert f"{second} against {first}" in compared and "15 samples got worse" in compared
    history = text_of(owner.get(f"/runs/{second}/samples/29"))
    assert re.search("failed 0.000 mistake 0 .* passed 1.000 answer 0", history)
    assert "now the baseline" in text_of(owner.post(f"/runs/{second}/baseline"))
    assert list_pins(store)["test"].runs == [second]
    results = owner.get(f"/runs/{second}/files/results.parquet")
    assert pq.read_table(io.BytesIO(results.content)).num_rows == 30
