"""Evaluating a suite in this process."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from evalcore.runs.answering import invoke, score
from evalcore.runs.concluding import gate, merge
from evalcore.runs.job import Job
from evalcore.runs.loading import load
from evalcore.runs.manifest import RunOptions
from evalcore.runs.pipeline import Steps, SuiteSource, run_suite
from evalcore.runs.records import Run, find_run
from evalcore.runs.rescoring import plan_rescore
from evalcore.runs.session import session_of
from evalcore.settings.loading import load_settings
from evalcore.settings.project import find_project
from evalcore.settings.suite import Suite, load_suite
from evalcore.store import files
from evalcore.store.store import Store

if TYPE_CHECKING:
    import pandas as pd


def report(job: Job, run_id: str) -> str:
    """The last step: write the HTML and Markdown reports."""
    from evalcore.reports.run_files import write_run_reports

    store = session_of(job).store
    run = find_run(store, run_id)
    write_run_reports(store, run)
    return run.report


PLAIN_STEPS = Steps(load, invoke, score, merge, gate, report)


@dataclass(frozen=True, repr=False)
class Evaluation:
    run: Run

    @cached_property
    def summary(self) -> dict[str, Any]:
        """The document that `evalcore run --json` prints."""
        return self.run.summary()

    @cached_property
    def results(self) -> "pd.DataFrame":
        """A row for each sample and repeat, in dataset order."""
        frame: pd.DataFrame = files.read_parquet(self.run.results).to_pandas()
        return frame

    @property
    def verdict(self) -> str:
        return str(self.run.verdict)

    def __repr__(self) -> str:
        return f"<Evaluation {self.run.id} of {self.run.suite!r}: {self.verdict}>"


def evaluate(
    suite: SuiteSource, *, project: Path | str | None = None, **options: Any
) -> Evaluation:
    """Run a suite, given as a file or a dict, and gate it against its baseline.

    The options are those of `evalcore run`: limit, label, baseline, no_baseline, reuse, fresh and
    early_stop. Bad input raises InputError; a failed or incomplete run is returned.
    """
    return Evaluation(
        run_suite(find_project(project), suite, load_settings(RunOptions, options), PLAIN_STEPS)
    )


def rescore(
    run: Evaluation | str,
    suite: SuiteSource | None = None,
    *,
    project: Path | str | None = None,
    **options: Any,
) -> Evaluation:
    """Score a run's stored answers again, as a new run, without calling its target."""
    found = find_project(project)
    with Store.open(found) as store:
        source = find_run(store, run if isinstance(run, str) else run.run.id)
    scorers_from = suite if suite is None or isinstance(suite, Suite) else load_suite(suite)
    planned = plan_rescore(source, scorers_from, load_settings(RunOptions, options))
    return Evaluation(run_suite(found, *planned, PLAIN_STEPS))
