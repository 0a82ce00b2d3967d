"""evalcore sweep"""

import sys
from contextlib import redirect_stdout
from pathlib import Path

import click

from evalcore.cli.engine import choose_engine, engine_option
from evalcore.cli.output import OUTPUT_FILE, json_option, print_json
from evalcore.errors import IncompleteError


@click.command("sweep")
@click.argument("suite")
@click.option("--limit", type=click.IntRange(min=1), metavar="N", help="Use the first N samples.")
@click.option("--fresh", is_flag=True, help="Start anew instead of finishing an unfinished sweep.")
@click.option("--dry-run", is_flag=True, help="Show the combinations and their likely cost.")
@click.option("--markdown", type=OUTPUT_FILE, help="Also write the ranking as Markdown here.")
@engine_option
@json_option
def command(
    suite: str,
    limit: int | None,
    fresh: bool,
    dry_run: bool,
    markdown: Path | None,
    engine: bool | None,
    as_json: bool,
) -> None:
    """Run and rank every combination of prompts, models and parameters in SUITE's `sweep:`."""
    from evalcore.api.sweep import sweep
    from evalcore.cli.progress import show_progress
    from evalcore.reports.sweep import print_sweep, print_sweep_estimate, sweep_markdown
    from evalcore.runs.manifest import RunOptions
    from evalcore.runs.sweep import estimate_sweep
    from evalcore.settings.project import find_project
    from evalcore.store import files

    project = find_project()
    path = project.find_file("suites", suite)
    if dry_run:
        estimate = estimate_sweep(project, path, RunOptions(limit=limit))
        (print_json if as_json else print_sweep_estimate)(estimate)
        return
    with redirect_stdout(sys.stderr), choose_engine(project, engine) as as_flow:
        if as_flow:
            from evalcore.flows.sweep import sweep_as_flow

            summary = sweep_as_flow(project, path, limit=limit, fresh=fresh, watch=show_progress)
        else:
            summary = sweep(path, limit=limit, fresh=fresh, watch=show_progress)
    if markdown:
        files.write_bytes(str(markdown), sweep_markdown(summary).encode())
    (print_json if as_json else print_sweep)(summary)
    sys.exit(0 if summary["complete"] else IncompleteError.exit_status)
