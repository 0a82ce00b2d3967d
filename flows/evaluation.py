"""Evaluating a suite as a flow: load, invoke and score each chunk, merge, gate, report."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evalcore.errors import InputError
from evalcore.flows.base import Outcome, current_flow_run, project_flow, run_flow
from evalcore.runs.manifest import RunOptions
from evalcore.runs.pipeline import Steps, SuiteSource, run_suite
from evalcore.runs.progress import RunProgress
from evalcore.runs.records import Run
from evalcore.runs.watching import awaits_run, mark_evaluated
from evalcore.runs.workers import require_cluster_support
from evalcore.settings.project import Project, find_project
from evalcore.settings.suite import Suite, load_suite
from evalcore.store.store import Store
from evalcore.tasks.artifacts import ProgressArtifact
from evalcore.tasks.evaluation import TASK_STEPS, announce, publish
from evalcore.tasks.flow_runs import SkippedError

_FAILED_STATES = {"failed": "GateFailed", "incomplete": "Incomplete"}
_OCCASIONS = {"schedule": "on schedule", "change": "after a change", "rescore": "rescored"}


@dataclass(frozen=True)
class _Caller:
    """What a caller in this process hands over beside the parameters, which Prefect stores."""

    project: Project
    suite: SuiteSource
    progress: RunProgress | None


_caller: ContextVar[_Caller | None] = ContextVar("caller", default=None)


def _find_caller(project: str, suite: str) -> _Caller:
    # Apart from the flow, which Dask pickles with the variables that it names.
    if caller := _caller.get():
        return caller
    found = find_project(project)
    return _Caller(found, found.folder / suite, None)


def _run_name(parameters: dict[str, Any]) -> str:
    options = RunOptions.model_validate(parameters.get("options") or {})
    path = Path(parameters["suite"])
    name = path.stem if path.suffix.lower() in (".yaml", ".yml") else path.name
    return " ".join(filter(None, [name, _OCCASIONS.get(options.trigger), options.label]))


@project_flow("evaluate", run_name=_run_name)
def evaluation_flow(
    project: str, suite: str, options: RunOptions | None = None, dask: str | None = None
) -> Outcome[Run]:
    """Evaluate a suite and gate it against its baseline.

    Args:
        project: The project folder.
        suite: The suite's file, relative to the project folder.
        options: How this run departs from the suite's file.
        dask: The address of a Dask scheduler, whose workers then answer and score the chunks.
    """
    flow_run, options = current_flow_run(), options or RunOptions()
    caller = _find_caller(project, suite)
    if options.trigger == "schedule":
        options = options.model_copy(update={"occasion": str(flow_run.id)})
    progress = caller.progress or RunProgress()
    with ExitStack() as stack:
        if options.trigger == "change" and flow_run.run_count <= 1:
            stack.enter_context(_newest_change(caller.project, suite, options.occasion))
        settings = _settings(caller.suite) if options.unattended else None
        steps = stack.enter_context(_cluster_steps(dask)) if dask else TASK_STEPS
        with ProgressArtifact("progress", "Answered and scored", lambda: _share_done(progress)):
            run = run_suite(caller.project, caller.suite, options, steps, progress)
        publish(caller.project, run, flow_run.id)
        if settings:
            announce(caller.project, suite, settings, run, flow_run.id)
    verdict = str(run.verdict)
    message = " ".join([f"Run {run.id}: {verdict}.", *run.summary()["reasons"][:1]])
    return Outcome(run, message, _FAILED_STATES.get(verdict))


def _cluster_steps(address: str) -> AbstractContextManager[Steps]:
    require_cluster_support()
    from evalcore.tasks.cluster import cluster_steps

    return cluster_steps(address)


def _settings(suite: SuiteSource) -> Suite:
    return suite if isinstance(suite, Suite) else load_suite(suite)


def _share_done(progress: RunProgress) -> float:
    return (progress.answered + progress.scored) / (2 * progress.total) if progress.total else 0


@contextmanager
def _newest_change(project: Project, file: str, digest: str | None) -> Iterator[None]:
    """Run a change once, and only the newest. If it is cut short, it still awaits its run."""
    with Store.open(project) as store, store.lock(f"change:{file}"):
        if not awaits_run(store, file, digest):
            raise SkippedError("This change has had its run, or a newer one has replaced it.")
        try:
            yield
        except InputError:
            mark_evaluated(store, file, digest)
            raise
        mark_evaluated(store, file, digest)


def evaluate_as_flow(
    project: Project,
    suite: SuiteSource,
    options: RunOptions,
    progress: RunProgress | None = None,
    dask: str | None = None,
) -> Run:
    """Run a suite as a flow, or a subflow, in this process. A failed gate is returned."""
    if isinstance(suite, Path | str):
        path = Path(suite).resolve()
        shown = str(
            path.relative_to(project.folder) if path.is_relative_to(project.folder) else path
        )
    else:
        suite = _settings(suite)
        shown = suite.name
    token = _caller.set(_Caller(project, suite, progress))
    try:
        return run_flow(evaluation_flow, str(project.folder), shown, options, dask)
    finally:
        _caller.reset(token)
