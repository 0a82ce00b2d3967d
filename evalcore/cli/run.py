"""evalcore run"""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from evalcore.cli.evaluating import evaluate_and_exit, gate_and_output_options
from evalcore.cli.output import print_json


@click.command("run")
@click.argument("suite")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Use the first N samples.")
@click.option("--reuse", is_flag=True, help="Take stored answers where the request is unchanged.")
@click.option("--fresh", is_flag=True, help="Start anew instead of resuming an unfinished run.")
@click.option("--early-stop", is_flag=True, help="Stop as soon as a regression is certain.")
@click.option("--dry-run", is_flag=True, help="Show the first request and the likely cost.")
@click.option("--dask", metavar="ADDRESS", help="Answer and score on this Dask cluster.")
@gate_and_output_options
def command(
    suite: str,
    dry_run: bool,
    dask: str | None,
    engine: bool | None,
    as_json: bool,
    junit: Path | None,
    markdown: Path | None,
    **chosen: Any,
) -> None:
    """Evaluate SUITE, a file or the name of one in suites/, and gate it against its baseline."""
    from evalcore.runs.manifest import RunOptions
    from evalcore.settings.project import find_project

    project, options = find_project(), RunOptions(**chosen)
    path = project.find_file("suites", suite)
    if not dry_run:
        evaluate_and_exit(
            project,
            path,
            options,
            engine=engine,
            as_json=as_json,
            junit=junit,
            markdown=markdown,
            dask=dask,
        )
        return
    from evalcore.runs.estimating import estimate_run
    from evalcore.runs.pipeline import make_job

    with redirect_stdout(sys.stderr):  # The user's own modules may print as they load.
        estimate = estimate_run(make_job(project, path, options))
    (print_json if as_json else _print_estimate)(estimate)


def _print_estimate(estimate: dict[str, Any]) -> None:
    if estimate["first_request"]:
        click.echo("First request:")
        print_json(estimate["first_request"])
    click.echo(f"\nEstimate for {estimate['samples']:,} samples (nothing was sent):")
    for part in ("target", "judge"):
        figures = estimate[part]
        if figures["calls"]:
            cost = "price unknown" if figures["cost"] is None else f"about ${figures['cost']:,.4f}"
            click.echo(
                f"  {part}: {figures['calls']:,} calls, about {figures['input_tokens']:,} tokens "
                f"in and {figures['output_tokens']:,} out, {cost}"
            )
    if not estimate["calls"]:
        click.echo("  no calls to a target or a remote judge")
