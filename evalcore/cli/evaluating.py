"""What `run` and `rescore` share: their options, running the suite, and showing the result."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from evalcore.cli.engine import choose_engine, engine_option
from evalcore.cli.output import OUTPUT_FILE, json_option, note, print_json
from evalcore.errors import EvalcoreError

if TYPE_CHECKING:
    from evalcore.runs.manifest import RunOptions
    from evalcore.runs.pipeline import SuiteSource
    from evalcore.settings.project import Project

Command = TypeVar("Command", bound=Callable[..., Any])


def gate_and_output_options(command: Command) -> Command:
    options = [
        click.option("--label", help="A note to know this run by."),
        click.option(
            "--baseline", metavar="RUN|FILE", help="Compare with this, not the pinned baseline."
        ),
        click.option("--no-baseline", is_flag=True, help="Compare with nothing, and pin nothing."),
        click.option("--junit", type=OUTPUT_FILE, help="Also write JUnit XML here."),
        click.option("--markdown", type=OUTPUT_FILE, help="Also write the Markdown summary here."),
        engine_option,
        json_option,
    ]
    for option in reversed(options):
        command = option(command)
    return command


def evaluate_and_exit(
    project: "Project",
    suite: "SuiteSource",
    options: "RunOptions",
    *,
    engine: bool | None,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    dask: str | None = None,
) -> None:
    from evalcore.api.evaluation import PLAIN_STEPS
    from evalcore.cli.progress import show_progress
    from evalcore.runs.pipeline import run_suite
    from evalcore.runs.records import EXIT_STATUS
    from evalcore.store import files

    if dask:
        from evalcore.runs.workers import require_cluster_support

        if engine is False:
            raise click.UsageError("--dask runs a Prefect flow, so it rules out --no-prefect.")
        require_cluster_support()
        engine = True
    # Whatever the user's own functions print must not end up in the JSON.
    with (
        _errors_written(suite, junit, markdown),
        redirect_stdout(sys.stderr),
        choose_engine(project, engine) as as_flow,
        show_progress() as progress,
    ):
        if as_flow:
            from evalcore.flows.evaluation import evaluate_as_flow

            run = evaluate_as_flow(project, suite, options, progress, dask)
        else:
            run = run_suite(project, suite, options, PLAIN_STEPS, progress)
    if junit:
        from evalcore.reports.junit import write_junit

        write_junit(run, junit)
    if markdown:
        _write_markdown(markdown, files.read_bytes(run.markdown))
    if as_json:
        summary = run.summary()
        for reason in summary["reasons"]:
            note(reason)
        print_json(summary)
    else:
        from evalcore.reports.run_terminal import print_run

        print_run(run)
    sys.exit(EXIT_STATUS[str(run.verdict)])


def _write_markdown(path: Path, content: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@contextmanager
def _errors_written(
    suite: "SuiteSource", junit: Path | None, markdown: Path | None
) -> Iterator[None]:
    """Without these files a CI job would show nothing, or those of an earlier job that passed."""
    try:
        yield
    except EvalcoreError as error:
        from evalcore.notify.redaction import redact
        from evalcore.reports.junit import write_junit_error
        from evalcore.reports.run_markdown import error_markdown

        name = suite.stem if isinstance(suite, Path) else getattr(suite, "name", "suite")
        cause = redact(str(error))
        with suppress(OSError):  # The first error is the one to tell.
            if junit:
                write_junit_error(name, cause, junit)
            if markdown:
                _write_markdown(markdown, error_markdown(name, cause).encode())
        raise
