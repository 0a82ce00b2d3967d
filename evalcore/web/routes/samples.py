"""Every answer of a run, and one answer in full."""

from fastapi import APIRouter, HTTPException, Request, Response

from evalcore.reports.run_answers import read_answers, worst_first
from evalcore.reports.run_report import RunReport
from evalcore.runs.history import latest_runs
from evalcore.runs.records import Run
from evalcore.runs.scored import Scored
from evalcore.runs.searching import OUTCOMES, matching_answers, sample_in_runs
from evalcore.runs.sides import Side
from evalcore.web.pages import PAGE_SIZE, CurrentPager, page
from evalcore.web.runs import NamedRun
from evalcore.web.site import CurrentSite, Feature

pages = APIRouter()
OTHER_RUNS = 10


def _report(run: Run, rows: list[int]) -> RunReport:
    answers = read_answers(Scored(run.results), run.manifest.scorers, rows)
    return RunReport(run, run.summary(), answers)


@pages.get("/runs/{run_id}/samples")
def show_samples(
    request: Request,
    run: NamedRun,
    pager: CurrentPager,
    q: str = "",
    outcome: str = "",
    low: str = "",
) -> Response:
    results = Side.of(run)
    ranked = worst_first(results)
    found = ranked[matching_answers(results, words=q, outcome=outcome, low=low)[ranked]]
    fetched = found[pager.window].tolist()
    return page(
        request,
        "runs/samples.html",
        report=_report(run, fetched[:PAGE_SIZE]),
        found=len(found),
        fetched=fetched,
        pager=pager,
        outcomes=OUTCOMES,
        chosen={"q": q, "outcome": outcome, "low": low},
    )


@pages.get("/runs/{run_id}/samples/{row}")
def show_sample(request: Request, site: CurrentSite, run: NamedRun, row: int) -> Response:
    if not 0 <= row < Side.of(run).answers:
        raise HTTPException(404, f"Run {run.id} has no answer in row {row}.")
    report = _report(run, [row])
    answer = report.answers[row]
    latest = latest_runs(site.store, run.suite)[:OTHER_RUNS]
    history = list(sample_in_runs(answer.fields["id"], latest))
    return page(request, "runs/sample.html", report=report, answer=answer, history=history)


feature = Feature(11, pages)
