"""The list of runs, a run's report, and the comparison of two."""

from collections.abc import Iterator
from datetime import datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import StreamingResponse
from markupsafe import Markup

from evalcore.reports.comparison_page import comparison_body
from evalcore.reports.run_files import run_sections
from evalcore.reports.run_report import load_report
from evalcore.runs.baselines import Baseline, list_pins, set_baseline
from evalcore.runs.compare_runs import compare_runs
from evalcore.runs.flow_links import flow_run_url
from evalcore.runs.overview import suites_with_runs
from evalcore.runs.records import Run, find_run, list_runs
from evalcore.store import files
from evalcore.store.store import Store
from evalcore.web.pages import CurrentPager, attachment, page, redirect
from evalcore.web.runs import NamedRun, offered_runs, run_if_named, run_rows
from evalcore.web.site import CurrentSite, Feature

pages = APIRouter()
WORST_SHOWN = 20
COMPARISONS_KEPT = 32
_PIECE_BYTES = 2**20


@pages.get("/runs")
def show_runs(
    request: Request, site: CurrentSite, pager: CurrentPager, suite: str = "", verdict: str = ""
) -> Response:
    runs = list_runs(
        site.store,
        suite=suite or None,
        verdict=verdict or None,
        limit=pager.limit,
        offset=pager.offset,
    )
    return page(
        request,
        "runs/list.html",
        rows=run_rows(site.store, runs),
        suites=suites_with_runs(site.store),
        suite=suite,
        verdict=verdict,
        pager=pager,
    )


@pages.get("/runs/{run_id}")
def show_run(request: Request, site: CurrentSite, run: NamedRun) -> Response:
    [row] = run_rows(site.store, [run])
    prefect = flow_run_url(site.store, site.project, run)
    if run.verdict is None:
        return page(request, "runs/unfinished.html", row=row, prefect=prefect)
    report = load_report(run, most=WORST_SHOWN)
    sections = run_sections(site.store, report)
    return page(
        request, "runs/one.html", report=report, sections=sections, row=row, prefect=prefect
    )


@pages.get("/runs/{run_id}/files/{name}")
def download(run: NamedRun, name: Literal["report.html", "results.parquet"]) -> Response:
    location = f"{run.folder}/{name}"
    if not files.exists(location):
        raise HTTPException(404, f"Run {run.id} has no {name} yet.")

    def pieces() -> Iterator[bytes]:
        with files.open_file(location) as file:
            yield from iter(lambda: file.read(_PIECE_BYTES), b"")

    return StreamingResponse(pieces(), headers=attachment(f"{run.id}-{name}"))


@pages.post("/runs/{run_id}/baseline")
def pin_baseline(request: Request, site: CurrentSite, run: NamedRun) -> Response:
    set_baseline(site.store, [run])
    return redirect(request, f"/runs/{run.id}", f"This run is now the baseline of {run.suite}.")


@pages.get("/compare")
def show_comparison(
    request: Request, site: CurrentSite, baseline: str = "", candidate: str = ""
) -> Response:
    old, new = run_if_named(site.store, baseline), run_if_named(site.store, candidate)
    if new and not old and (pin := list_pins(site.store).get(new.suite)) and new.id not in pin.runs:
        old = find_run(site.store, pin.runs[0])
    body = old and new and _comparison(site.store, _state(old), _state(new))
    offered = offered_runs(site.store, old, new)
    return page(request, "runs/compare.html", body=body, old=old, new=new, offered=offered)


class _RunState(NamedTuple):
    """A finished run changes only when it is resumed or pruned."""

    id: str
    finished: datetime | None
    has_results: bool


def _state(run: Run) -> _RunState:
    return _RunState(run.id, run.finished, files.exists(run.results))


@lru_cache(COMPARISONS_KEPT)
def _comparison(store: Store, baseline: _RunState, candidate: _RunState) -> Markup:
    old, new = (find_run(store, run.id) for run in (baseline, candidate))
    # Opening a page must never call a paid judge.
    compared = compare_runs(store, Baseline.of(old), new, may_rescore=False)
    return comparison_body(compared.summary, compared.examples)


feature = Feature(10, pages, navigation={"Runs": "/runs", "Compare": "/compare"})
