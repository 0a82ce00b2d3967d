"""evalcore rescore"""

from pathlib import Path
from typing import Any

import click

from evalcore.cli.evaluating import evaluate_and_exit, gate_and_output_options
from evalcore.cli.output import open_project


@click.command("rescore")
@click.argument("run")
@click.option("--suite", help="Take the scorers from this suite, not from the run's own file.")
@gate_and_output_options
def command(
    run: str,
    suite: str | None,
    engine: bool | None,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    **chosen: Any,
) -> None:
    """Score the stored answers of RUN with today's scorers, without calling the target."""
    from evalcore.runs.manifest import RunOptions
    from evalcore.runs.records import find_run
    from evalcore.runs.rescoring import plan_rescore
    from evalcore.settings.suite import load_suite

    with open_project() as (project, store):
        source = find_run(store, run)
    scorers_from = load_suite(project.find_file("suites", suite)) if suite else None
    planned, options = plan_rescore(source, scorers_from, RunOptions(**chosen))
    evaluate_and_exit(
        project, planned, options, engine=engine, as_json=as_json, junit=junit, markdown=markdown
    )
