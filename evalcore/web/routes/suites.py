"""A suite's page: its verdict, the trend of each scorer, and its runs."""

from collections.abc import Iterator
from datetime import UTC, datetime

from fastapi import APIRouter, HTTPException, Request, Response
from markupsafe import Markup

from evalcore.reports import charts
from evalcore.runs.baselines import list_pins
from evalcore.runs.overview import Standing, read_suite_files, standings
from evalcore.runs.records import find_run, list_runs
from evalcore.settings.schedule import next_firing
from evalcore.web.pages import CurrentPager, page
from evalcore.web.runs import run_rows
from evalcore.web.site import CurrentSite, Feature, Site

pages = APIRouter()


def _trends(site: Site, suite: Standing) -> Iterator[Markup]:
    runs = suite.trend
    if len(runs) < 2:
        return
    history = [(run.headline or {})["scores"] for run in runs]
    floors = suite.settings.gate.min if suite.settings else {}
    for name in history[-1]:
        means, lows, highs = (
            [scores.get(name, {}).get(key) for scores in history] for key in ("mean", "low", "high")
        )
        if name != "overall" or len(history[-1]) > 2:
            yield charts.time_series(
                [run.started for run in runs],
                {name: means},
                title=name,
                band=(lows, highs),
                thresholds={"floor": floors[name]} if name in floors else None,
                zone=site.project.zone,
            )


@pages.get("/suites/{name}")
def show_suite(request: Request, site: CurrentSite, name: str, pager: CurrentPager) -> Response:
    found = standings(site.store, read_suite_files(site.project), only=name)
    if not found:
        raise HTTPException(404, f"There is no suite '{name}'.")
    suite, pin = found[0], list_pins(site.store).get(name)
    schedule = suite.settings and suite.settings.schedule
    runs = list_runs(site.store, suite=name, limit=pager.limit, offset=pager.offset)
    return page(
        request,
        "runs/suite.html",
        suite=suite,
        baseline=pin and find_run(site.store, pin.runs[0]),
        pinned=len(pin.runs) if pin else 0,
        next_run=next_firing(schedule, site.project.zone, datetime.now(UTC)) if schedule else None,
        trends=list(_trends(site, suite)) if pager.number == 1 else [],
        rows=run_rows(site.store, runs),
        pager=pager,
    )


feature = Feature(5, pages)
